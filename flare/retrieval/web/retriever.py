"""A site as a retriever. When the site fails, the run goes on without it."""

import logging
import math
from collections.abc import Sequence

from flare.records import Passage
from flare.retrieval.web.errors import WebError
from flare.retrieval.web.pages import Site
from flare.retrieval.web.ranking import best_passages
from flare.text.safe import one_line

FEWEST_PAGES = 3
MOST_PAGES = 12
PASSAGES_PER_PAGE = 4

log = logging.getLogger(__name__)


class WebRetriever:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._warned = False

    @property
    def fingerprint(self) -> str:
        """Names the site only: when its contents change cannot be known."""
        return f"web: {self._site.name}"

    def search(self, query: str, top_k: int) -> Sequence[Passage]:
        if top_k < 1 or not any(map(str.isalnum, query)):
            return ()
        count = min(MOST_PAGES, max(FEWEST_PAGES, math.ceil(top_k / PASSAGES_PER_PAGE)))
        try:
            return best_passages(query, self._site.find(query, count), top_k)
        except WebError as error:
            return self._nothing(error)

    def openings(self, limit: int) -> Sequence[Passage]:
        """The web cannot be listed."""
        return ()

    def titled(self, title: str, limit: int) -> Sequence[Passage]:
        try:
            page = self._site.page(one_line(title))
        except WebError as error:
            return self._nothing(error)
        return page[:limit] if page and page[0].title == title else ()

    def _nothing(self, error: WebError) -> Sequence[Passage]:
        if not self._warned:
            self._warned = True
            log.warning(
                "Cannot use %s: %s. Going on with local sources.", self._site.name, one_line(str(error))
            )
        return ()

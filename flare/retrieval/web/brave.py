"""The open web, through Brave's Web Search API."""

import contextlib
import html
import logging
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import httpx

from flare.retrieval.web.api import Api, check_status, parsed
from flare.retrieval.web.cache import ReplyCache
from flare.retrieval.web.download import Downloader, Reply
from flare.retrieval.web.errors import RefusedError, WebError
from flare.retrieval.web.pages import HtmlReader, Page, stamped
from flare.retrieval.web.result_pages import fetch_page, paragraphs_as_html
from flare.text.safe import one_line

# The API's limits.
MOST_CHARACTERS = 400
MOST_WORDS = 50
RESULTS_PER_REQUEST = 20
# It allows ten, and bills each.
MOST_REQUESTS_PER_QUERY = 2
_BAD_KEY = "SUBSCRIPTION_TOKEN_INVALID"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Result:
    url: str
    title: str = ""
    description: str | None = None
    extra_snippets: tuple[str, ...] | None = None
    page_age: str | None = None


@dataclass(frozen=True)
class _Results:
    results: tuple[_Result, ...] = ()


@dataclass(frozen=True)
class _Query:
    more_results_available: bool | None = None


@dataclass(frozen=True)
class _SearchReply:
    type: str
    query: _Query | None = None
    web: _Results | None = None


@dataclass(frozen=True)
class _Error:
    code: str = ""


@dataclass(frozen=True)
class _ErrorReply:
    error: _Error


class BraveApi(Api):
    def __init__(self, url: httpx.URL, key: str, downloader: Downloader, cache: ReplyCache) -> None:
        super().__init__(url, downloader, cache)
        self.headers["X-Subscription-Token"] = key

    def check(self, reply: Reply) -> None:
        code = ""
        with contextlib.suppress(WebError):
            code = parsed(reply.body, _ErrorReply).error.code
        if code == _BAD_KEY or reply.status in (401, 403):
            raise WebError("it did not accept the key. Check FLARE_BRAVE_KEY")
        check_status(reply, f" ({code[:60]})" if code else "")

    def wait_after(self, reply: Reply) -> float:
        """The headers list a value for each window, such as a second and a month."""
        limits, remaining, resets = (
            map(int, re.findall(r"\d{1,12}", reply.headers.get(f"x-ratelimit-{name}", "")))
            for name in ("limit", "remaining", "reset")
        )
        # A limit of 0 is a window without a quota.
        spent = [
            reset for limit, left, reset in zip(limits, remaining, resets, strict=False) if limit and not left
        ]
        return max([super().wait_after(reply), *spent])


class Brave:
    name = "Brave Search"

    def __init__(
        self, api: BraveApi, downloader: Downloader, cache: ReplyCache, read_html: HtmlReader
    ) -> None:
        self._api = api
        self._downloader = downloader
        self._cache = cache
        self._read_html = read_html
        # By the result's URL, so that a failing page is tried and reported once.
        self._pages: dict[str, Page | None] = {}

    def find(self, query: str, count: int) -> list[Page]:
        results = self._results(query)
        pages: dict[str, Page] = {}
        with ThreadPoolExecutor(count) as pool:
            while wanted := list(islice(results, count - len(pages))):
                for page in filter(None, pool.map(self._page_of, wanted)):
                    pages.setdefault(page[0].location, page)
        return list(pages.values())

    def page(self, title: str) -> Page | None:
        """Only among the pages that searches have found."""
        return next((page for page in list(self._pages.values()) if page and page[0].title == title), None)

    def _results(self, query: str) -> Iterator[tuple[_Result, str]]:
        words = " ".join(one_line(query).split()[:MOST_WORDS])[:MOST_CHARACTERS]
        for offset in range(MOST_REQUESTS_PER_QUERY):
            reply, accessed = self._api.get(
                _SearchReply,
                q=words,
                count=RESULTS_PER_REQUEST,
                offset=offset,
                result_filter="query,web",
                text_decorations="false",
            )
            yield from ((result, accessed) for result in (reply.web.results if reply.web else ()))
            if not (reply.query and reply.query.more_results_available):
                return

    def _page_of(self, found: tuple[_Result, str]) -> Page | None:
        result, accessed = found
        if result.url not in self._pages:
            shown = one_line(result.url)[:200]
            try:
                page = self._fetched(result)
            except RefusedError as error:
                log.warning("Skipped %s: %s.", shown, error)
                page = None
            except WebError as error:
                log.warning("Could not read %s: %s. Using its search snippet.", shown, one_line(str(error)))
                page = self._snippets(result, accessed)
            self._pages[result.url] = page
        return self._pages[result.url]

    def _fetched(self, result: _Result) -> Page:
        url, text, accessed = fetch_page(result.url, self._downloader, self._cache)
        passages = self._read_html(text, url)
        title = _plain(result.title) or url
        if page := stamped(passages, url=url, title=title, accessed=accessed, date=_date(result)):
            return page
        raise WebError("it has no text")

    def _snippets(self, result: _Result, accessed: str) -> Page | None:
        text = "\n\n".join(map(_plain, [result.description or "", *(result.extra_snippets or ())]))
        passages = self._read_html(paragraphs_as_html(text), result.url) if text.strip() else ()
        title = f"{_plain(result.title)} (search snippet)".strip()
        return stamped(passages, url=result.url, title=title, accessed=accessed, date=_date(result))


def _plain(text: str) -> str:
    return one_line(html.unescape(re.sub(r"</?strong>", "", text)))


def _date(result: _Result) -> str:
    match = _ISO_DATE.match(result.page_age or "")
    return match[0] if match else ""

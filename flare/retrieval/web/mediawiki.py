"""Wikipedia, or any other MediaWiki site, with no extension required."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice, zip_longest
from urllib.parse import quote, urljoin

import msgspec

from flare.retrieval.web.articles import article_page
from flare.retrieval.web.keywords import likely_titles, loosening_queries
from flare.retrieval.web.mediawiki_api import MediaWikiApi
from flare.retrieval.web.pages import HtmlReader, Page, stamped

HITS_PER_REQUEST = 10
MOST_REQUESTS_PER_QUERY = 3
ARTICLES = 0
PAGES_IN_MEMORY = 256


@dataclass(frozen=True)
class _Title:
    title: str = ""
    ns: int = -1
    missing: bool = False
    pageprops: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Found:
    search: tuple[_Title, ...] = ()
    pages: tuple[_Title, ...] = ()


class _SearchReply(msgspec.Struct):
    query: _Found
    rest: dict[str, str | int] = msgspec.field(default_factory=dict, name="continue")


@dataclass(frozen=True)
class _Parsed:
    title: str
    text: str
    properties: dict[str, object] | list[object] = field(default_factory=dict)


@dataclass(frozen=True)
class _ParseReply:
    parse: _Parsed | None = None


@dataclass(frozen=True)
class _General:
    server: str
    articlepath: str


@dataclass(frozen=True)
class _SiteInfo:
    general: _General


@dataclass(frozen=True)
class _SiteReply:
    query: _SiteInfo


class MediaWiki:
    def __init__(self, api: MediaWikiApi, read_html: HtmlReader) -> None:
        self.name = f"the wiki at {api.url.netloc.decode()}"
        self._api = api
        self._read_html = read_html
        self._article = lru_cache(PAGES_IN_MEMORY)(self._read_article)

    def find(self, query: str, count: int) -> list[Page]:
        pages: dict[str, Page] = {}
        # Some titles turn out to be redirects to the same article, or lists of other articles.
        for title in islice(self._titles(query), 2 * count):
            if page := self.page(title):
                pages.setdefault(page[0].location, page)
            if len(pages) == count:
                break
        return list(pages.values())

    def page(self, title: str) -> Page | None:
        return self._article(title) if title.strip() else None

    def _titles(self, query: str) -> Iterator[str]:
        """Articles that the query names, in turn with those that mention its words."""
        named = self._existing(likely_titles(query))
        queries = loosening_queries(query)
        hits: Iterator[str] = iter(())
        # With an article in hand, the loosest queries would only add noise.
        for keywords in filter(None, queries[:2] if named else queries):
            hits = self._hits(keywords)
            if first := next(hits, None):
                hits = chain([first], hits)
                break
        seen = set()
        for title in chain.from_iterable(zip_longest(named, hits)):
            if title and title not in seen:
                seen.add(title)
                yield title

    def _existing(self, titles: list[str]) -> list[str]:
        if not titles:
            return []
        reply, _ = self._api.get(
            _SearchReply,
            action="query",
            titles="|".join(titles),
            redirects=1,
            prop="pageprops",
            ppprop="disambiguation",
        )
        pages = [p for p in reply.query.pages if p.ns == ARTICLES and not p.missing and not p.pageprops]
        # The longest name is the most specific.
        return sorted((page.title for page in pages), key=len, reverse=True)

    def _hits(self, keywords: str) -> Iterator[str]:
        rest: dict[str, str | int] = {}
        for _ in range(MOST_REQUESTS_PER_QUERY):
            reply, _ = self._api.get(
                _SearchReply,
                action="query",
                list="search",
                srsearch=keywords,
                # Without this, MediaWiki's own engine looks only at titles.
                srwhat="text",
                srlimit=HITS_PER_REQUEST,
                srprop="",
                **rest,
            )
            yield from (hit.title for hit in reply.query.search)
            if not (rest := reply.rest):
                return

    def _read_article(self, title: str) -> Page | None:
        reply, accessed = self._api.get(
            _ParseReply,
            action="parse",
            page=title,
            redirects=1,
            prop="text|properties",
            disableeditsection=1,
            disabletoc=1,
            disablelimitreport=1,
        )
        if not (article := reply.parse) or "disambiguation" in article.properties:
            return None
        url = self._url_of(article.title)
        passages = self._read_html(article_page(article.title, article.text), url)
        return stamped(passages, url=url, title=article.title, accessed=accessed)

    def _url_of(self, title: str) -> str:
        site = self._api.get(_SiteReply, action="query", meta="siteinfo")[0].query.general
        path = site.articlepath.replace("$1", quote(title.replace(" ", "_"), safe="/:,"))
        # Wikipedia gives its server without a scheme.
        return urljoin(str(self._api.url), site.server + path)

"""Opens the web source that the settings name. Nothing is sent before the first search."""

import os
from collections.abc import Sequence

from flare.errors import InputError
from flare.files import cache_folder
from flare.records import Passage
from flare.retrieval.web.addresses import web_url
from flare.retrieval.web.brave import Brave, BraveApi
from flare.retrieval.web.cache import ReplyCache
from flare.retrieval.web.download import Downloader, user_agent
from flare.retrieval.web.errors import RefusedError
from flare.retrieval.web.mediawiki import MediaWiki
from flare.retrieval.web.mediawiki_api import MediaWikiApi, api_url
from flare.retrieval.web.retriever import WebRetriever
from flare.settings import Settings


def open_web(settings: Settings) -> WebRetriever:
    if settings.web is None:
        raise InputError("No web source is chosen. Add --web wikipedia or --web brave.")
    downloader = Downloader(user_agent(settings.web_contact), settings.web_hosts)
    cache = ReplyCache(cache_folder("web"))
    if settings.web == "wikipedia":
        return WebRetriever(MediaWiki(MediaWikiApi(api_url(settings.wiki), downloader, cache), _read_html))
    try:
        api = BraveApi(web_url(settings.brave_url), _brave_key(), downloader, cache)
    except RefusedError as error:
        raise InputError("The `brave_url` setting must be an http or https address.") from error
    return WebRetriever(Brave(api, downloader, cache, _read_html))


def _brave_key() -> str:
    key = os.environ.get("FLARE_BRAVE_KEY", "").strip()
    if not key:
        raise InputError(
            "--web brave needs a Brave Search API key. Set FLARE_BRAVE_KEY, or use --web wikipedia, "
            "which needs none."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError("FLARE_BRAVE_KEY holds characters that no key has. Copy the key again.")
    return key


def _read_html(html: str, url: str) -> Sequence[Passage]:
    from flare.documents.html import html_passages

    return html_passages(html, url) if html.strip() else ()

"""Fetching the pages that a search engine points to."""

import codecs
import re
from email.message import EmailMessage
from html import escape

import charset_normalizer
import msgspec

from flare.retrieval.web.api import check_status, parsed
from flare.retrieval.web.cache import ReplyCache
from flare.retrieval.web.download import Downloader, Reply
from flare.retrieval.web.errors import WebError

_HTML = ("text/html", "application/xhtml+xml")
_PLAIN = ("text/plain", "text/markdown")
_META_CHARSET = re.compile(rb"<meta[^>]+charset=[\"']?([\w-]+)", re.IGNORECASE)


def fetch_page(url: str, downloader: Downloader, cache: ReplyCache) -> tuple[str, str, str]:
    """The page's address after redirects, its HTML, and the day on which it was read."""

    def fetch() -> str:
        reply = downloader.fetch(url)
        check_status(reply)
        final = reply.url.copy_with(userinfo=b"", fragment=None)
        return msgspec.json.encode((str(final), _as_html(reply))).decode()

    # A page that was read from a host that is no longer trusted must not be served.
    entry = cache.get(f"page {sorted(downloader.trusted_hosts)} {url}", fetch)
    final, html = parsed(entry.text, tuple[str, str])
    return final, html, entry.accessed


def paragraphs_as_html(text: str) -> str:
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in re.split(r"\n\s*\n", text))


def _as_html(reply: Reply) -> str:
    header = EmailMessage()
    header["content-type"] = reply.headers.get("content-type", "text/html")
    kind = header.get_content_type()
    if kind not in _HTML + _PLAIN:
        raise WebError(f"it is {kind}, not a web page")
    text = _decoded(reply.body, header.get_content_charset())
    return text if kind in _HTML else paragraphs_as_html(text)


def _decoded(body: bytes, declared: str | None) -> str:
    in_page = _META_CHARSET.search(body[:2048])
    for name in filter(None, (declared, in_page and in_page[1].decode(), "utf-8")):
        try:
            # As browsers do: pages that say Latin-1 use the Windows quotation marks.
            encoding = "cp1252" if codecs.lookup(name).name == "iso8859-1" else name
            return body.decode(encoding).removeprefix("\ufeff")
        except (LookupError, ValueError):
            continue
    if guess := charset_normalizer.from_bytes(body).best():
        return str(guess)
    raise WebError("it is not text")

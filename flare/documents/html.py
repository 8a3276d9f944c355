"""Web pages, saved or fetched: the main content without the navigation around it."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import urldefrag

from flare.documents.blocks import Document
from flare.documents.cleaning import clean, ends_sentence
from flare.documents.dates import parse_date
from flare.documents.elements import Element, text_of
from flare.documents.encoding import decode, require_text
from flare.documents.limits import UnreadableError, read_bytes
from flare.documents.markup import Place, embedded_pictures, parse_html, walk
from flare.documents.passages import document_passages
from flare.records import Passage

_CHARSET = re.compile(rb"(?:charset|encoding)=[\"']?([\w-]+)", re.IGNORECASE)
_FURNITURE_ROLES = {
    *("navigation", "banner", "contentinfo", "complementary", "search", "menu", "menubar", "dialog"),
    *("alertdialog", "doc-toc", "doc-index", "doc-pagebreak", "toc", "landmarks", "pagebreak"),
}
_FURNITURE_NAME = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navbox|navigation|sidebar|breadcrumbs?|footer|masthead|toc|cookies?|advert"
    r"|advertisement|ads|newsletter|pagination|noprint|hatnote|editsection|catlinks|printfooter|ambox"
    r"|sistersitebox|headerlink|sr-only|visually-hidden|pagenum|pageno|redirectedfrom|boilerplate|linenos"
    r"|comments)(?:$|[\s_-])",
    re.IGNORECASE,
)
# These also name content, as in "market-share", so they count only around links and buttons.
_CONTROLS_NAME = re.compile(r"\b(?:menu|share|sharing|social|promo|related|skip|consent)\b", re.IGNORECASE)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_DATE_NAMES = (
    "article:published_time",
    "datepublished",
    "date",
    "dc.date",
    "dcterms.date",
    "citation_publication_date",
    "citation_date",
    "dcterms.created",
    "article:modified_time",
)
_JSON_DATE = re.compile(r'"date(Modified|Published)"\s*:\s*"([^"]{4,40})"')


def read_html(path: Path) -> Document:
    def locate(place: Place) -> str:
        return f"{path}#{place.anchor or f'L{place.line}'}"

    root = parse_html(decode_html(read_bytes(path)))
    about = _about(root)
    return replace(about, parts=walk(main_content(root), locate, embedded_pictures, own_lines=True))


def html_passages(html: str, url: str) -> list[Passage]:
    """For a fetched page. Empty if it has no readable text."""
    page = urldefrag(url).url
    try:
        root = parse_html(html)
        about = _about(root)
        parts = walk(main_content(root), lambda place: f"{page}#{place.anchor}" if place.anchor else url)
        return list(document_passages(replace(about, parts=parts), url, untitled=url))
    except UnreadableError:
        return []


def decode_html(data: bytes) -> str:
    declared = _CHARSET.search(data[:2048])
    html = decode(data, declared[1].decode() if declared else "")
    require_text(html)
    return html


def main_content(root: Element) -> Element:
    """Changes the tree."""
    for element in root.xpath("//script | //style | //template | //noscript"):
        _remove(element)
    main = root
    # A lone <article> may be a teaser beside the real content.
    for query, share in (("//main | //*[@role='main']", 0.1), ("//article[not(ancestor::article)]", 0.5)):
        found = [
            element for element in root.xpath(query) if element is main or main in element.iterancestors()
        ]
        if len(found) == 1 and _length(found[0]) > share * _length(main):
            main = found[0]
    remove_furniture(main)
    return main


def remove_furniture(main: Element) -> None:
    total = _length(main)
    waiting = list(main)
    while waiting:
        element = waiting.pop()
        if _is_furniture(element, total):
            _remove(element)
        elif element.tag not in ("pre", "code"):
            waiting.extend(element)


def _is_furniture(element: Element, total: int) -> bool:
    hidden = element.get("hidden") not in (None, "until-found") or element.get("aria-hidden") == "true"
    if hidden or element.tag in ("nav", "dialog") or _HIDDEN_STYLE.search(element.get("style", "")):
        return True
    if _FURNITURE_ROLES.intersection(f"{element.get('role', '')} {element.get('epub:type', '')}".split()):
        return True
    if element.tag in ("body", "h1", "h2", "h3", "h4", "h5", "h6"):
        return False
    if element.tag == "header":
        return not element.xpath(
            "boolean(ancestor::article | ancestor::section | ancestor::main | .//h1[not(a)])"
        )
    if element.tag == "footer" or (
        element.tag == "aside" and not element.xpath("boolean(ancestor::article | ancestor::section)")
    ):
        return True
    # Generators make a section's id from its heading, which may well be "Cookies".
    titled = element.tag == "section" or element.xpath("boolean(*[1][self::h2 or self::h3] and count(p) > 0)")
    names = element.get("class", "") if titled else f"{element.get('class', '')} {element.get('id', '')}"
    controls = _CONTROLS_NAME.search(names) and next(element.iter("a", "button"), None) is not None
    if element.tag == "form" or controls or _FURNITURE_NAME.search(names):
        # Classes such as "has-sidebar" are put on the wrapper of the whole page.
        return _length(element) < total / 2 and not element.xpath(
            "boolean(ancestor::h2 | ancestor::h3) and @id"
        )
    return element.tag in ("ul", "ol", "div", "p", "table") and _is_only_links(element)


def _is_only_links(element: Element) -> bool:
    links = element.xpath(".//a[@href]")
    if len(links) < (3 if element.tag in ("p", "table") else 2) or element.xpath(
        "boolean(.//h1 | .//h2 | .//th)"
    ):
        return False
    text = "".join(element.itertext())
    linked = sum(character.isalnum() for link in links for character in "".join(link.itertext()))
    return linked > 0.85 * sum(map(str.isalnum, text)) and not ends_sentence(text.strip())


def _length(element: Element) -> int:
    return int(element.xpath("string-length(normalize-space())"))


def _remove(element: Element) -> None:
    """Keeps the text after it."""
    tail = element.tail
    element.clear()
    element.tag, element.tail = "span", tail


def _about(root: Element) -> Document:
    meta = {
        (tag.get("name") or tag.get("property") or tag.get("itemprop") or "").lower(): tag.get("content", "")
        for tag in root.iter("meta")
    }
    title = clean(meta.get("og:title") or root.findtext("head/title") or "")
    # <title> usually adds the site's name to the page's heading.
    headings = [text_of(heading).rstrip("¶# ") for heading in root.iter("h1")]
    title = next((heading for heading in headings if heading and title.startswith(heading)), title)
    linked = dict(_JSON_DATE.findall(" ".join(root.xpath("//script[@type='application/ld+json']/text()"))))
    times = root.xpath(
        "//article//header//time/@datetime | //time[@pubdate or @itemprop='datePublished']/@datetime"
    )
    dates = [
        *(meta.get(name) for name in _DATE_NAMES),
        linked.get("Modified"),
        linked.get("Published"),
        *times[:1],
    ]
    date = next(filter(None, map(parse_date, dates)), "")
    return Document((), title, date, written_by_flare=meta.get("generator") == "flare")

"""The text of an HTML element, without footnote marks."""

import re
from typing import TypeAlias

from lxml import etree

from flare.documents.cleaning import clean, ends_sentence, superscript, unwrap, without_footnote_marks

Element: TypeAlias = etree._Element

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = {
    *HEADINGS,
    *("address", "article", "aside", "blockquote", "body", "center", "details", "div", "fieldset", "footer"),
    *(
        "form",
        "header",
        "hr",
        "legend",
        "main",
        "nav",
        "p",
        "pre",
        "section",
        "summary",
        "figure",
        "figcaption",
    ),
    *("dd", "dl", "dt", "li", "ol", "ul", "caption", "table", "tbody", "td", "tfoot", "th", "thead", "tr"),
}
UNREAD = {
    *(
        "annotation",
        "audio",
        "button",
        "canvas",
        "del",
        "head",
        "iframe",
        "noscript",
        "object",
        "rp",
        "rt",
        "s",
    ),
    *("script", "select", "style", "svg", "template", "textarea", "title", "video"),
}
_CODE = {"code", "kbd", "samp", "tt"}
_NOTE_MARK = re.compile(r"\[.{1,30}\]|\(?[\d*†‡,– ]{1,9}\)?")
# Stands for "[" in code while footnote marks are removed. Unicode reserves it for such internal use.
_CODE_BRACKET = "\ufdd0"
LINE_BREAK = "\ufdd1"


def text_of(element: Element) -> str:
    return tidy(inline_text(element).replace(LINE_BREAK, " "))


def inline_text(element: Element) -> str:
    if element.tag in UNREAD:
        return ""
    if element.tag == "br":
        return LINE_BREAK
    text = (element.text or "") + "".join(inline_text(child) + (child.tail or "") for child in element)
    if element.tag in _CODE:
        return text.replace("[", _CODE_BRACKET)
    if _is_note_mark(element, text.strip()):
        return ""
    if element.tag == "sup":
        before = element.getparent().text if element.getprevious() is None else element.getprevious().tail
        return superscript(text, before or "")
    if element.tag == "li" and element.getnext() is not None and not ends_sentence(text.rstrip()):
        return f" {text.rstrip()}, "
    return f" {text} " if element.tag in BLOCKS else text


def _is_note_mark(element: Element, text: str) -> bool:
    if element.tag == "sup":
        return text.startswith("[") or (element.find(".//a") is not None and bool(_NOTE_MARK.fullmatch(text)))
    if element.tag != "a":
        return False
    marked = "noteref" in element.get("role", "") + element.get("epub:type", "")
    raised = text.startswith("[") or element.find("sup") is not None
    return marked or (raised and "#" in element.get("href", "") and bool(_NOTE_MARK.fullmatch(text)))


def tidy(text: str) -> str:
    prose = without_footnote_marks(clean(unwrap(text.split("\n"))))
    return re.sub(r"(?<=\w) ([.,])(?= |$)", r"\1", prose).replace(_CODE_BRACKET, "[")

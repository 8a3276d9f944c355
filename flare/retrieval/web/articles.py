"""From a wiki page as rendered to the article's own prose."""

from html import escape

import lxml.etree
import lxml.html

# Boxes, notes and controls. Class names are the same in every language, unlike headings.
_FURNITURE = frozenset(
    """
    ambox catlinks gallery hatnote infobox metadata mw-editsection mw-empty-elt mw-references-wrap navbox
    navigation-not-searchable noprint refbegin reference references reflist shortdescription sidebar
    sistersitebox thumb toc vertical-navbox
    """.split()  # noqa: SIM905
)
_MOSTLY = 0.8


def article_page(title: str, rendered: str) -> str:
    """An HTML page that starts with the article's lead."""
    try:
        root = lxml.html.fragment_fromstring(rendered, create_parent="article")
    except (lxml.etree.LxmlError, ValueError):
        return ""
    for element in list(root.iterdescendants(lxml.etree.Element)):
        if _is_furniture(element):
            element.drop_tree()
    body = lxml.html.tostring(root, encoding="unicode")
    return f"<html><head><title>{escape(title)}</title></head><body>{body}</body></html>"


def _is_furniture(element: lxml.html.HtmlElement) -> bool:
    if element.tag in ("style", "figure", "annotation") or _FURNITURE & set(element.get("class", "").split()):
        return True
    if element.tag != "li":
        return False
    # The entries of "See also", "Further reading" and "External links".
    linked = sum(len(link.text_content()) for link in element.iter("a"))
    cites = element.xpath("cite | a[contains(@class, 'external')]")
    return bool(cites) or linked >= _MOSTLY * len(element.text_content().strip())

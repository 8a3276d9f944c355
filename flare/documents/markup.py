"""A tree of HTML elements as blocks. Markdown, RST and EPUB are read through it too."""

import base64
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote

from lxml import etree

from flare.documents.blocks import Block, Kind, Picture
from flare.documents.cleaning import (
    clean,
    prose_lines,
    unwrap,
)
from flare.documents.elements import BLOCKS, HEADINGS, LINE_BREAK, UNREAD, Element, inline_text, text_of, tidy
from flare.documents.limits import MAX_NESTING, too_deep
from flare.documents.rows import table_blocks

# From an image's `src` to a way to load it; None if it is not at hand.
PictureSource = Callable[[str], Callable[[], bytes] | None]

# "Wood ducks" means nothing without its picture.
_MIN_CAPTION_WORDS = 6
_IS_TOO_DEEP = etree.XPath(f"boolean({'/*' * MAX_NESTING})")
_MAX_SPAN = 100


@dataclass(frozen=True)
class Place:
    line: int = 1
    heading: str = ""
    # The id of the heading or of its section.
    anchor: str = ""


def parse_html(html: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(html.replace("\x00", "").encode("utf-8", "replace") or b"<p>", parser)
    if root is None:
        return etree.Element("html")
    if _IS_TOO_DEEP(root):
        raise too_deep()
    return root


def walk(
    root: Element,
    locate: Callable[[Place], str],
    pictures: PictureSource | None = None,
    *,
    own_lines: bool = False,
) -> Iterator[Block | Picture]:
    """Lines come from `data-line` attributes, or with `own_lines` from the HTML itself."""
    return _Walker(locate, pictures, own_lines).read(root, "paragraph")


def embedded_pictures(address: str) -> Callable[[], bytes] | None:
    """Only images inside the page. Files beside it are found as files, and nothing is fetched."""
    if re.match(r"data:image/(?:png|jpe?g|gif|webp);base64,", address):
        return lambda: base64.b64decode(unquote(address.partition(",")[2]))
    return None


class _Walker:
    def __init__(
        self, locate: Callable[[Place], str], pictures: PictureSource | None, own_lines: bool
    ) -> None:
        self._locate = locate
        self._pictures = pictures
        self._own_lines = own_lines
        self._place = Place()

    def read(self, element: Element, kind: Kind) -> Iterator[Block | Picture]:
        self._move_to(element)
        if element.tag in HEADINGS:
            yield from self._heading(element)
        elif element.tag == "pre":
            self._move_to(element[0] if len(element) else element)
            lines = filter(None, map(clean, "".join(element.itertext()).split("\n")))
            yield Block("code", "\n".join(lines), self._locate(self._place))
        elif element.tag == "table" and not _is_layout(element):
            yield from self._table(element)
        elif element.tag != "figcaption" or len(text_of(element).split()) >= _MIN_CAPTION_WORDS:
            yield from self._container(element, _kind_inside(element, kind))

    def _container(self, element: Element, kind: Kind) -> Iterator[Block | Picture]:
        run = [element.text or ""]
        term = ""
        for child in element:
            if child.tag == "dt" and child.getnext() is not None and child.getnext().tag == "dd":
                term = text_of(child).rstrip(":")
            elif child.tag not in UNREAD and _holds_blocks(child):
                yield from self._paragraphs("".join(run), kind)
                run = []
                for part in self.read(child, kind):
                    if term and isinstance(part, Block) and part.kind != "code":
                        part, term = replace(part, text=f"{term}: {part.text}"), ""
                    yield part
            else:
                if not "".join(run[:2]).strip():
                    self._move_to(child)
                run.append(inline_text(child))
                yield from self._images(child)
            run.append(child.tail or "")
        yield from self._paragraphs("".join(run), kind)

    def _paragraphs(self, text: str, kind: Kind) -> Iterator[Block]:
        for line in prose_lines(unwrap(line.split("\n")) for line in text.split(LINE_BREAK)):
            yield Block(kind, tidy(line), self._locate(self._place))

    def _heading(self, element: Element) -> Iterator[Block]:
        if text := text_of(element).rstrip("¶#§ " if element.find("a") is not None else " "):
            parent = element.getparent()
            opens_parent = parent is not None and element.getprevious() is None and parent.tag != "body"
            anchors = element.xpath("@id | .//@id | .//a/@name") or [
                parent.get("id", "") if opens_parent else ""
            ]
            self._place = Place(self._place.line, text, str(anchors[0]))
            yield Block("heading", text, self._locate(self._place), HEADINGS[element.tag])

    def _table(self, table: Element) -> Iterator[Block | Picture]:
        if (caption := table.find("caption")) is not None:
            yield from self._paragraphs(inline_text(caption), "paragraph")
        rows = table.xpath("tr | */tr")
        places = []
        for row in rows:
            self._move_to(row)
            places.append(self._locate(self._place))
        grid = _grid(rows)
        header_rows = 0
        while header_rows < len(rows) and _is_header_row(rows[header_rows]):
            header_rows += 1
        if not header_rows and any(len(row) == 2 and row[0].tag == "th" for row in rows[:3]):
            grid = [
                [f"{cells[0].rstrip(':')}:", cells[1]] if len(set(cells)) == 2 else cells for cells in grid
            ]
        titled = header_rows > 0 and len(set(grid[0])) == 1 and len(grid[0]) > 1
        if titled:
            yield from self._paragraphs(grid[0][0], "paragraph")
        numbered = list(enumerate(grid))[titled:]
        yield from table_blocks(numbered, places.__getitem__, header_rows=header_rows - titled)
        yield from self._images(table)

    def _images(self, element: Element) -> Iterator[Picture]:
        for image in element.iter("img") if self._pictures else ():
            if self._pictures and (load := self._pictures(image.get("src", ""))):
                captions = image.xpath("ancestor::figure[1]//figcaption")
                caption = text_of(captions[0]) if captions else clean(image.get("alt", ""))
                yield Picture(load, self._locate(self._place), caption)

    def _move_to(self, element: Element) -> None:
        line = element.sourceline if self._own_lines else element.get("data-line")
        if line and str(line).isdecimal():
            self._place = replace(self._place, line=int(line))


def _kind_inside(element: Element, kind: Kind) -> Kind:
    names = " ".join(element.get(name, "") for name in ("class", "role", "epub:type")).split()
    if kind == "reference" or {"references", "bibliography", "doc-bibliography", "citation-list"} & set(
        names
    ):
        return "reference"
    return "item" if element.tag in ("li", "dd") else kind


def _holds_blocks(element: Element) -> bool:
    return element.tag in BLOCKS or (len(element) > 0 and next(element.iter(*BLOCKS), None) is not None)


def _is_layout(table: Element) -> bool:
    if table.get("role") == "presentation" or table.xpath("boolean(.//table | .//h1 | .//h2 | .//h3)"):
        return True
    return not table.xpath("boolean(.//th)") and (
        len(table.xpath("tr | */tr")) < 2 or table.xpath("boolean(.//td[count(p) > 2])")
    )


def _is_header_row(row: Element) -> bool:
    cells = [cell for cell in row if cell.tag == "th" or (cell.tag == "td" and text_of(cell))]
    return row.getparent().tag == "thead" or (bool(cells) and all(cell.tag == "th" for cell in cells))


def _grid(rows: list[Element]) -> list[list[str]]:
    """A merged cell is repeated in each place that it covers."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in grid[index]:
                column += 1
            text, width = text_of(cell), _span(cell, "colspan")
            for covered in grid[index : index + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(range(column, column + width), text))
    return [[cells.get(column, "") for column in range(max(cells, default=-1) + 1)] for cells in grid]


def _span(cell: Element, name: str) -> int:
    value = cell.get(name, "")[:5]
    return min(max(int(value), 1), _MAX_SPAN) if value.isdecimal() else 1

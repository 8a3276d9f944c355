"""DOCX. The XML is walked directly, since python-docx's text omits insertions, controls and text boxes."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import docx

from flare.documents.bibliography import is_citation
from flare.documents.blocks import Block, Document, Kind, Picture
from flare.documents.cleaning import BULLET, CAPTION, clean, ends_sentence, prose_lines, superscript
from flare.documents.office import parse_xml, read_properties
from flare.documents.rows import table_blocks

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_NOT_TEXT = {_FALLBACK, *(_W + name for name in ("del", "moveFrom", "txbxContent", "pPr", "rPr", "rt"))}
_CHARACTERS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
_BODY_LEVEL = 9
_MAX_SPAN = 63


def read_docx(path: Path) -> Document:
    properties = read_properties(path)
    with path.open("rb") as file:
        package = docx.Document(file)
    parts = _Reader(package, str(path)).read(package.element.body)
    own = properties.comments == "Written by flare"
    return Document(parts, properties.title, properties.date, written_by_flare=own)


class _Reader:
    def __init__(self, package: Any, name: str) -> None:
        self._name = name
        self._related = package.part.related_parts
        self._styles = {style.get(f"{_W}styleId"): style for style in package.styles.element}
        self._notes = {
            (f"{note.tag}Reference", note.get(f"{_W}id")): note
            for part in self._related.values()
            if part.partname.endswith(("footnotes.xml", "endnotes.xml"))
            for note in parse_xml(part.blob)
        }
        self._heading = ""
        self._paragraphs = 0

    def read(self, container: Any) -> Iterator[Block | Picture]:
        for element in container:
            if element.tag == f"{_W}p":
                self._paragraphs += 1
                yield from self._paragraph(element)
                yield from self._attachments(element)
            elif element.tag == f"{_W}tbl":
                yield from self._table(element)
            elif element.tag not in _NOT_TEXT:
                yield from self.read(element)

    def _location(self) -> str:
        place = f"heading={self._heading}" if self._heading else f"paragraph={max(self._paragraphs, 1)}"
        return f"{self._name}#{place}"

    def _paragraph(self, paragraph: Any) -> Iterator[Block]:
        text = _text(paragraph)
        if not text.strip():
            return
        styles = self._styles_of(paragraph)
        names = " ".join(_value(style, "name") for style in styles).lower()
        if re.match(r"toc\b|table of figures|index \d", names):
            return
        if (level := _heading_level(paragraph, styles, names, text)) is not None:
            self._heading = clean(text)
            yield Block("heading", self._heading, self._location(), level)
        elif re.match(r"(?:source )?code\b|html preformatted", names):
            yield Block("code", "\n".join(map(clean, text.split("\n"))), self._location())
        else:
            listed = "list" in names or paragraph.find(f"{_W}pPr/{_W}numPr") is not None
            for line in prose_lines(text.split("\n")):
                bullet = BULLET.match(line)
                kind: Kind = "item" if listed or bullet else "paragraph"
                kind = "reference" if "bibliography" in names else kind
                yield Block(kind, line[bullet.end() :] if bullet else line, self._location())

    def _styles_of(self, paragraph: Any) -> list[Any]:
        """Its style, then those that it is based on."""
        styles: list[Any] = []
        name = _value(paragraph, "pPr", "pStyle")
        while (style := self._styles.get(name)) is not None and style not in styles:
            styles.append(style)
            name = _value(style, "basedOn")
        return styles

    def _attachments(self, element: Any) -> Iterator[Block | Picture]:
        tags = (
            f"{_W}txbxContent",
            f"{_W}footnoteReference",
            f"{_W}endnoteReference",
            "{*}blip",
            "{*}imagedata",
        )
        for found in element.iter(*tags):
            if any(parent.tag in _NOT_TEXT for parent in _ancestors_below(found, element)):
                continue
            if found.tag == f"{_W}txbxContent":
                yield from self.read(found)
            elif (note := self._notes.get((found.tag, found.get(f"{_W}id")))) is not None:
                text = clean(" ".join(map(_text, note)))
                yield Block("reference" if is_citation(text) else "paragraph", text, self._location())
            elif image := self._related.get(found.get(f"{_R}embed") or found.get(f"{_R}id")):
                yield Picture(partial(getattr, image, "blob"), self._location(), self._caption(element))

    def _caption(self, paragraph: Any) -> str:
        for neighbour in (paragraph, paragraph.getnext(), paragraph.getprevious()):
            if neighbour is not None and neighbour.tag == f"{_W}p":
                text = clean(_text(neighbour))
                styled = any(
                    _value(style, "name").lower() == "caption" for style in self._styles_of(neighbour)
                )
                if CAPTION.match(text) or (text and styled and not text.startswith("Tab")):
                    return text
        alternative = next((found.get("descr", "") for found in paragraph.iter("{*}docPr")), "")
        return "" if re.search(r"generated|\.\w{3,4}$", alternative) else clean(alternative)

    def _table(self, table: Any) -> Iterator[Block | Picture]:
        rows = [row for row in _own(table, "tr", "tbl") if row.find(f"{_W}trPr/{_W}del") is None]
        cells = [_own(row, "tc", "tr") for row in rows]
        if len(rows) == 1 or all(len(row) == 1 for row in cells):
            # A box or a layout, not data.
            for cell in (cell for row in cells for cell in row):
                yield from self.read(cell)
            return
        grid: list[list[str]] = []
        for row, row_cells in zip(rows, cells, strict=True):
            texts = [""] * _count(row, "trPr", "gridBefore", default=0)
            for cell in row_cells:
                merge = cell.find(f"{_W}tcPr/{_W}vMerge")
                continued = merge is not None and merge.get(f"{_W}val") != "restart"
                above = grid[-1][len(texts) :] if grid and continued else []
                text = above[0] if above else " ".join(prose_lines(map(_text, cell.iter(f"{_W}p"))))
                texts += [text] * _count(cell, "tcPr", "gridSpan", default=1)
            grid.append(texts)
        location = self._location()
        yield from table_blocks(enumerate(grid), lambda _: location)
        yield from self._attachments(table)


def _heading_level(paragraph: Any, styles: list[Any], names: str, text: str) -> int | None:
    if len(text) > 200:
        return None
    if names.startswith("title"):
        return 0
    if named := re.search(r"\bheading (\d)", names):
        return int(named[1])
    outline = next(filter(None, (_value(owner, "pPr", "outlineLvl") for owner in (paragraph, *styles))), "")
    if outline.isdecimal() and int(outline) < _BODY_LEVEL:
        return int(outline) + 1
    # Many people make a heading by making a line bold.
    runs = [run for run in paragraph.iter(f"{_W}r") if _text(run).strip()]
    is_label = len(text.split()) < 10 and not ends_sentence(text.strip()) and ":" not in text
    listed = "list" in names or paragraph.find(f"{_W}pPr/{_W}numPr") is not None
    bold = bool(runs) and all(_is_on(run, "b") for run in runs)
    return _BODY_LEVEL if bold and is_label and not listed and not CAPTION.match(text) else None


def _text(element: Any) -> str:
    if element.tag in _NOT_TEXT or (element.tag == f"{_W}r" and _is_on(element, "vanish")):
        return ""
    if str(element.tag).endswith("}t"):
        return element.text or ""
    text = _CHARACTERS.get(element.tag) or "".join(map(_text, element))
    raised = element.tag == f"{_W}r" and _value(element, "rPr", "vertAlign") == "superscript"
    if raised and (previous := element.getprevious()) is not None:
        return superscript(text, "".join(child.text or "" for child in previous.iter(f"{_W}t")))
    return text


def _own(element: Any, name: str, owner: str) -> list[Any]:
    """Children, also those inside content controls, but not those of a nested table."""
    return [child for child in element.iter(_W + name) if next(child.iterancestors(_W + owner)) is element]


def _ancestors_below(element: Any, top: Any) -> Iterator[Any]:
    while (element := element.getparent()) is not top:
        yield element


def _value(element: Any, *names: str) -> str:
    found = element.find("/".join(_W + name for name in names))
    return "" if found is None else found.get(f"{_W}val", "on")


def _count(element: Any, *names: str, default: int) -> int:
    value = _value(element, *names)
    return min(int(value), _MAX_SPAN) if value.isdecimal() else default


def _is_on(run: Any, name: str) -> bool:
    return _value(run, "rPr", name) in ("on", "1", "true")

"""PPTX: each slide's title, text, tables, charts and speaker's notes."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from flare.documents.blocks import Block, Document, Kind, Picture
from flare.documents.cleaning import BULLET, CAPTION, clean, prose_lines
from flare.documents.office import parse_xml, read_properties
from flare.documents.rows import table_blocks

_R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_FURNITURE = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.SLIDE_NUMBER)


def read_pptx(path: Path) -> Document:
    properties = read_properties(path)
    with path.open("rb") as file:
        slides = pptx.Presentation(file).slides
    parts = (
        part for number, slide in enumerate(slides, 1) for part in _slide(slide, f"{path}#slide={number}")
    )
    return Document(parts, properties.title, properties.date, paged=True)


def _slide(slide: Any, location: str) -> Iterator[Block | Picture]:
    title = slide.shapes.title
    heading = clean(title.text) if title is not None and title.has_text_frame else ""
    parts = [part for shape in _in_order(slide.shapes) if shape != title for part in _shape(shape, location)]
    texts = [part.text for part in parts if isinstance(part, Block)]
    yield Block("heading", heading, location, level=1)
    # A title is often the slide's finding, and sometimes all its text.
    if heading and (not texts or len(heading.split()) > 6):
        yield Block("paragraph", heading, location)
    caption = next((text for text in texts if CAPTION.match(text)), "")
    for part in parts:
        yield Picture(part.load, location, caption or part.caption) if isinstance(part, Picture) else part
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        yield from _text_blocks(notes, location, "paragraph")


def _in_order(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _in_order(shape.shapes)
        elif not (shape.is_placeholder and shape.placeholder_format.type in _FURNITURE):
            yield shape


def _shape(shape: Any, location: str) -> Iterator[Block | Picture]:
    if shape.has_text_frame:
        yield from _text_blocks(shape.text_frame, location, "item" if shape.is_placeholder else "paragraph")
    elif getattr(shape, "has_table", False):
        yield from table_blocks(enumerate(_grid(shape.table)), lambda _: location)
    elif getattr(shape, "has_chart", False):
        yield from _chart(shape.chart, location)
    for smart_art in shape.element.iter("{*}relIds"):
        data = parse_xml(shape.part.related_part(smart_art.get(f"{_R}dm")).blob)
        for line in prose_lines("".join(paragraph.itertext("{*}t")) for paragraph in data.iter("{*}p")):
            yield Block("item", line, location)
    for image in shape.element.iter("{*}blip"):
        if relation := image.get(f"{_R}embed"):
            alternative = next((found.get("descr", "") for found in shape.element.iter("{*}cNvPr")), "")
            caption = "" if re.search(r"generated|\.\w{3,4}$", alternative) else clean(alternative)
            yield Picture(partial(getattr, shape.part.related_part(relation), "blob"), location, caption)


def _text_blocks(frame: Any, location: str, kind: Kind) -> Iterator[Block]:
    for paragraph in frame.paragraphs:
        for line in prose_lines(paragraph.text.split("\v")):
            bullet = BULLET.match(line)
            yield Block(kind, line[bullet.end() :] if bullet else line, location)


def _grid(table: Any) -> list[list[str]]:
    cells = [list(row.cells) for row in table.rows]
    grid = [[cell.text for cell in row] for row in cells]
    for top, row in enumerate(cells):
        for left, cell in enumerate(row):
            for covered in grid[top : top + cell.span_height] if cell.is_merge_origin else ():
                width = len(covered[left : left + cell.span_width])
                covered[left : left + width] = [cell.text] * width
    return grid


def _chart(chart: Any, location: str) -> Iterator[Block]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield from _text_blocks(chart.chart_title.text_frame, location, "paragraph")
    try:
        plots = [(list(plot.categories), list(plot.series)) for plot in chart.plots]
    except (ValueError, NotImplementedError):
        # python-pptx knows no 3-D, stock or surface charts.
        return
    for categories, series in plots:
        columns = [["Category", *categories]]
        for one in series:
            columns.append([one.name, *("" if value is None else f"{value:.12g}" for value in one.values)])
        rows = [list(row) for row in zip(*columns, strict=False)]
        if len(rows) > 1:
            yield from table_blocks(enumerate(rows), lambda _: location, header_rows=1)

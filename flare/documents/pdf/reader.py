"""PDF files, with OCR for the pages that are scans."""

import io
import logging
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pypdfium2

from flare.documents import ocr
from flare.documents.blocks import Block, Document, Picture
from flare.documents.cleaning import CAPTION, clean
from flare.documents.dates import property_date
from flare.documents.limits import MAX_PAGES, UnreadableError, enormous_image
from flare.documents.office import real_title
from flare.documents.pdf.extraction import extract, has_enormous_image, render
from flare.documents.pdf.figures import take_figures
from flare.documents.pdf.margins import remove_running_text
from flare.documents.pdf.page import Figure, Page
from flare.documents.pdf.paragraphs import Flow, body_size

log = logging.getLogger(__name__)

# PDFium may be used by one thread at a time, even on different files.
_LOCK = threading.RLock()
# A scan may carry a stamp or a page number as text.
_MAX_STAMP_CHARACTERS = 60
_SCAN_PIXELS = 2000
_FIGURE_PIXELS = 1200


def read_pdf(path: Path) -> Document:
    with _opened(path) as pdf:
        if len(pdf) > MAX_PAGES:
            raise UnreadableError(f"it has more pages than the limit of {MAX_PAGES:,}; split it")
        about = pdf.get_metadata_dict()
    title = real_title(clean(about.get("Title", "")))
    date = property_date(about.get("CreationDate"), about.get("ModDate"))
    return Document(_parts(path), title, date, written_by_flare=about.get("Creator") == "flare", paged=True)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with _LOCK, path.open("rb") as file:
        try:
            pdf = pypdfium2.PdfDocument(file)
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower() or "security" in str(error).lower():
                raise UnreadableError("it is encrypted; save it again without a password") from error
            raise UnreadableError("it is corrupt or cut short, or not a PDF") from error
        with closing(pdf):
            yield pdf


def _parts(path: Path) -> Iterator[Block | Picture]:
    with _opened(path) as pdf:
        pages = [page for index in range(len(pdf)) if (page := _read_page(pdf, index, path))]
    remove_running_text(pages, body_size(pages))
    figures = {page.number: take_figures(page) for page in pages}
    if unread := [page.number for page in pages if page.scanned and not ocr.is_installed()]:
        if not any(figures[page.number] or (page.spans and not page.scanned) for page in pages):
            raise UnreadableError(f"it has no text: it is a scan; {ocr.HOW_TO_INSTALL}")
        listed = ", ".join(map(str, unread[:10])) + (" and more" if len(unread) > 10 else "")
        log.warning("%s: no text on scanned page %s; %s.", path, listed, ocr.HOW_TO_INSTALL)
    blocks: dict[int, list[Block]] = defaultdict(list)
    for number, block in Flow(pages, str(path)).blocks():
        blocks[number].append(block)
    for page in pages:
        waiting = figures[page.number]
        for block in blocks[page.number]:
            yield block
            # A figure belongs under the heading of the text that mentions it.
            for figure in [figure for figure in waiting if _mentions(block.text, figure)]:
                waiting.remove(figure)
                yield from _figure_parts(path, page, figure)
        for figure in waiting:
            yield from _figure_parts(path, page, figure)


def _mentions(text: str, figure: Figure) -> bool:
    name = CAPTION.match(f"{figure.caption} ")
    return bool(name and re.search(rf"{re.escape(name[0].rstrip('.:：|–— '))}(?!\d)", text))


def _figure_parts(path: Path, page: Page, figure: Figure) -> Iterator[Block | Picture]:
    location, caption = f"{path}#page={page.number}", clean(figure.caption)
    yield Block("paragraph", caption, location)
    if figure.labels:
        yield Block("paragraph", f"Labels in the figure: {clean(figure.labels)}.", location)
    yield Picture(partial(_figure_image, path, page, figure), location, caption)


def _read_page(pdf: Any, index: int, path: Path) -> Page | None:
    try:
        with closing(pdf[index]) as source:
            page = extract(source, index + 1)
            covered = sum(image.width * image.height for image in page.images) / (page.width * page.height)
            characters = sum(len(span.text) for span in page.spans)
            page.scanned = covered > (0.7 if characters else 0.3) and characters < _MAX_STAMP_CHARACTERS
            if page.scanned and ocr.is_installed() and not has_enormous_image(source):
                scale = _SCAN_PIXELS / max(page.width, page.height)
                page.spans = ocr.read_spans(render(source, page, scale), scale) or page.spans
            return page
    except pypdfium2.PdfiumError:
        log.warning("%s: page %d is corrupt, and was left out.", path, index + 1)
        return None


def _figure_image(path: Path, page: Page, figure: Figure) -> bytes:
    """Drawn, not extracted: that applies rotation and masks, and works for vector drawings."""
    with _opened(path) as pdf, closing(pdf[page.number - 1]) as source:
        if has_enormous_image(source):
            raise enormous_image()
        image = render(source, page, min(3, _FIGURE_PIXELS / max(figure.width, figure.height)), figure)
    data = io.BytesIO()
    image.save(data, "BMP")
    return data.getvalue()

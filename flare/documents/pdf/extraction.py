"""Words, lines and pictures out of PDFium."""

import ctypes
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as pdfium

from flare.documents.cleaning import CJK, superscript
from flare.documents.limits import MAX_IMAGE_PIXELS
from flare.documents.pdf.page import Box, Page, Span, is_raised

# PDFium's mark for a hyphen at the end of a line. The next line follows with no break.
_LINE_END_HYPHEN = "\x02"
# Trailing digits stand apart, since they may be raised.
_WORD = re.compile(r"[^\s\x02\d]*\x02|[^\s\x02\d]+|\d+\s*⁄\s*\d+|\d+(?:,\d+)*")
_STYLES = (
    ("code", re.compile(r"mono|courier|consol|cmtt|nimbusmon|sftt", re.IGNORECASE)),
    ("bold", re.compile(r"bold|black|heavy|demi|-medi|cmbx|cmb10|sfbx", re.IGNORECASE)),
    ("italic", re.compile(r"ital|oblique|-it\b|cmti|cmsl", re.IGNORECASE)),
)
# In font sizes. A wider gap parts columns or cells.
_WIDE_GAP = 0.85
_MAX_OBJECTS = 20_000


def extract(source: Any, number: int) -> Page:
    text_page = source.get_textpage()
    try:
        turns = _main_direction(text_page.raw, source.get_rotation() // 90)
        frame = _Frame(source.get_bbox(), turns)
        page = Page(number, frame.width, frame.height, _spans(_words(text_page.raw, frame)), turns=turns)
    finally:
        text_page.close()
    _add_graphics(source, page, frame)
    return page


def render(source: Any, page: Page, scale: float, area: Box | None = None) -> Any:
    """A Pillow image of the page, or part of it, with its text upright."""
    crop = (area.left, page.height - area.bottom, page.width - area.right, area.top) if area else (0, 0, 0, 0)
    rotation = (page.turns * 90 - source.get_rotation()) % 360
    return source.render(scale, rotation, tuple(max(side, 0) for side in crop)).to_pil().convert("RGB")


def has_enormous_image(source: Any) -> bool:
    images = source.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])
    return any(math.prod(image.get_px_size()) > MAX_IMAGE_PIXELS for image in images)


class _Frame:
    """From the PDF's coordinates to those of the upright page."""

    def __init__(self, bounds: tuple[float, float, float, float], turns: int) -> None:
        self.turns = turns
        self._left, bottom, right, self._top = bounds
        size = (right - self._left, self._top - bottom)
        self.width, self.height = size[::-1] if turns % 2 else size

    def point(self, x: float, y: float) -> tuple[float, float]:
        x, y = x - self._left, self._top - y
        if not self.turns:
            return x, y
        return ((self.width - y, x), (self.width - x, self.height - y), (y, self.height - x))[self.turns - 1]

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        (x1, y1), (x2, y2) = self.point(left, top), self.point(right, bottom)
        return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))


def _direction(matrix: Any) -> float:
    """Quarter turns counter-clockwise."""
    return math.atan2(matrix.b, matrix.a) / (math.pi / 2)


def _main_direction(text_page: Any, default: int) -> int:
    matrix = pdfium.FS_MATRIX()
    count = pdfium.FPDFText_CountChars(text_page)
    turns = Counter(
        round(_direction(matrix)) % 4
        for index in range(0, count, 1 + count // 100)
        if not pdfium.FPDFText_IsGenerated(text_page, index)
        and pdfium.FPDFText_GetMatrix(text_page, index, matrix)
    )
    return turns.most_common(1)[0][0] if turns else default


def _words(text_page: Any, frame: _Frame) -> Iterator[tuple[Span, bool]]:
    """Each with whether a space comes before it. Slanted text, such as a watermark, is left out."""
    codes = (pdfium.FPDFText_GetUnicode(text_page, i) for i in range(pdfium.FPDFText_CountChars(text_page)))
    text = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes)
    matrix, rect = pdfium.FS_MATRIX(), pdfium.FS_RECTF()
    x, y = ctypes.c_double(), ctypes.c_double()
    font = ctypes.create_string_buffer(200)
    styles: dict[bytes, str] = {}
    for word in _WORD.finditer(text):
        first, last = word.start(), word.end() - 1
        pdfium.FPDFText_GetMatrix(text_page, first, matrix)
        if abs((_direction(matrix) - frame.turns + 2) % 4 - 2) > 0.15:
            continue
        size = abs(pdfium.FPDFText_GetFontSize(text_page, first)) * math.hypot(matrix.c, matrix.d) or 1
        pdfium.FPDFText_GetCharOrigin(text_page, first, x, y)
        left, baseline = frame.point(x.value, y.value)
        pdfium.FPDFText_GetLooseCharBox(text_page, last, rect)
        end = frame.box(rect.left, rect.bottom, rect.right, rect.top)
        pdfium.FPDFText_GetFontInfo(text_page, first, font, len(font), None)
        if font.value not in styles:
            name = font.value.decode("latin-1").rpartition("+")[2]
            styles[font.value] = next((style for style, pattern in _STYLES if pattern.search(name)), "")
        letters = word[0].replace(_LINE_END_HYPHEN, "-")
        if not letters.isascii():
            letters = letters.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        box = (min(left, end.left), baseline - 0.8 * size, max(left, end.right), baseline + 0.2 * size)
        yield Span(*box, letters, size, styles[font.value]), text[first - 1 : first].isspace()


def _spans(words: Iterator[tuple[Span, bool]]) -> list[Span]:
    spans: list[Span] = []
    for word, spaced in words:
        if not word.text:
            continue
        if not spans or not _continues(spans[-1], word):
            spans.append(word)
            continue
        span = spans[-1]
        gap = word.left - span.right
        text = word.text
        if "⁄" in text:
            text, spaced = "".join(text.split()).replace("⁄", "/"), True
        elif is_raised(word, span):
            text, spaced = superscript(text, span.text), False
        else:
            # Inline code is often set smaller than the line that it starts.
            if word.size > span.size and (len(span.text) < 3 or word.size < 1.25 * span.size):
                span.size, span.top, span.bottom = word.size, word.top, word.bottom
            if word.style != span.style and any(map(str.isalpha, text)):
                span.style = "" if any(map(str.isalpha, span.text)) else word.style
        space = (spaced or gap > 0.2 * span.size) and not (CJK.match(text) and CJK.match(span.text[-1]))
        span.text += f" {text}" if space else text
        span.left, span.right = min(span.left, word.left), max(span.right, word.right)
    return spans


def _continues(span: Span, word: Span) -> bool:
    size = max(span.size, word.size)
    gap = max(word.left - span.right, span.left - word.right)
    # A bullet stands well apart from its text.
    is_bullet = len(span.text) == 1 and not span.text.isalnum() and span.text not in "-–—✓"
    return abs(word.middle - span.middle) < 0.6 * size and gap < size * (3 if is_bullet else _WIDE_GAP)


def _add_graphics(source: Any, page: Page, frame: _Frame) -> None:
    matrices: list[Any] = []
    for item in itertools.islice(source.get_objects(max_depth=6), _MAX_OBJECTS):
        if item.type == pdfium.FPDF_PAGEOBJ_TEXT:
            continue
        del matrices[item.level :]
        if item.type == pdfium.FPDF_PAGEOBJ_FORM:
            matrices.append(item.get_matrix())
            continue
        bounds = item.get_bounds()
        for matrix in reversed(matrices):
            bounds = matrix.on_rect(*bounds)
        box = frame.box(*bounds)
        if item.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            page.images.append(box)
        elif box.height < 3 and box.width > 12:
            page.rules.append(box)
        else:
            page.drawings.append(box)

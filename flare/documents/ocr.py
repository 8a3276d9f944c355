"""Text in scans and pictures, through the `ocr` extra."""

import importlib.util
import math
import statistics
from functools import cache
from typing import Any

from flare.documents.pdf.page import Span
from flare.errors import FlareError

HOW_TO_INSTALL = "for OCR, run: pip install 'flare-writer[ocr]'"
_MIN_CONFIDENCE = 0.75


@cache
def is_installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("rapidocr", "onnxruntime"))


def read_spans(image: Any, scale: float = 1) -> list[Span]:
    """The lines of text in a Pillow image, placed as if it were `scale` times smaller."""
    result = _engine()(image)
    if not getattr(result, "txts", None):
        return []
    spans = []
    for corners, text, confidence in zip(result.boxes / scale, result.txts, result.scores, strict=True):
        if confidence >= _MIN_CONFIDENCE and text.strip():
            across, middle = corners[:, 0].tolist(), float(corners[:, 1].mean())
            size = 0.8 * math.dist(corners[0], corners[3])
            # The engine pads its boxes, which would close the gap between columns.
            left, right = min(across) + size / 4, max(across) - size / 4
            spans.append(Span(left, middle - size / 2, right, middle + size / 2, text.strip(), size))
    _even_sizes(spans)
    return spans


def _even_sizes(spans: list[Span]) -> None:
    """A line's height depends on its letters, so only a large difference means another font."""
    usual = statistics.median(span.size for span in spans) if spans else 0
    for span in spans:
        if span.size < 1.5 * usual:
            span.size = usual


@cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR

        return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})
    except Exception as error:
        raise FlareError(f"The OCR engine cannot start: {error}. Reinstall or remove rapidocr.") from error

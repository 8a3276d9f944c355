"""Text in scans and pictures, through the `ocr` extra."""

import hashlib
import importlib.util
import math
import os
import statistics
from functools import cache
from typing import Any

import msgspec

from flare.documents.pdf.page import Span
from flare.errors import FlareError
from flare.files import cache_folder, write_atomically

HOW_TO_INSTALL = "for OCR, run: pip install 'flare-writer[ocr]'"
_MIN_CONFIDENCE = 0.75


@cache
def is_installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("rapidocr", "onnxruntime"))


def read_spans(image: Any, scale: float = 1) -> list[Span]:
    """The lines of text in a Pillow image, placed as if it were `scale` times smaller."""
    key = hashlib.sha256(repr((image.size, scale)).encode() + image.tobytes()).hexdigest()
    entry = cache_folder("ocr-1") / f"{key}.json"
    try:
        return msgspec.json.decode(entry.read_bytes(), type=list[Span])
    except (OSError, msgspec.DecodeError):
        spans = _recognise(image, scale)
    write_atomically(entry, msgspec.json.encode(spans))
    return spans


def _recognise(image: Any, scale: float) -> list[Span]:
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
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options = {
        "Global.log_level": "critical",
        "Global.use_cls": False,
        "EngineConfig.onnxruntime.intra_op_num_threads": int(threads) if threads.isdecimal() else -1,
    }
    # ONNX Runtime reports to Microsoft unless this is set before it loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        from rapidocr import RapidOCR

        return RapidOCR(params=options)
    except Exception as error:
        raise FlareError(f"The OCR engine cannot start: {error}. Reinstall or remove rapidocr.") from error

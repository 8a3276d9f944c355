"""Pictures on a page, with their captions."""

import math

from flare.documents.cleaning import CAPTION, count_words, ends_sentence, unwrap
from flare.documents.pdf.page import Box, Figure, Page, Span, enclosing

_MIN_SIDE = 40
_CAPTION_DISTANCE = 45
# More of the page than this is a background or a scan.
_MAX_SHARE = 0.85
_MAX_CLUSTERS = 300


def take_figures(page: Page) -> list[Figure]:
    """Takes their captions and labels out of the page's text, where they would break its sentences."""
    limit = _MAX_SHARE * page.width * page.height
    images = [image for image in page.images if image.width * image.height < limit]
    captions = [span for span in page.spans if CAPTION.match(f"{span.text} ")]
    drawings = [box for box in page.drawings + page.rules if box.width * box.height < limit]
    clusters = _clusters(images + drawings) if captions else []
    figures = []
    for first in captions:
        if area := _area_above(first, clusters, captions, page.spans):
            lines = _caption_lines(first, page.spans)
            labels = [s for s in page.spans if area.touches(s, -1) and not _is_prose(s) and s not in lines]
            page.spans = [span for span in page.spans if span not in lines and span not in labels]
            caption = unwrap(line.text for line in lines)
            names = ", ".join(span.text for span in labels)
            figures.append(Figure(area.left, area.top, area.right, area.bottom, caption, names))
    for box in _clusters([image for image in images if not any(map(image.touches, figures))]):
        figures.append(Figure(box.left, box.top, box.right, box.bottom))
    return [figure for figure in figures if min(figure.width, figure.height) >= _MIN_SIDE or figure.caption]


def _area_above(caption: Span, clusters: list[Box], captions: list[Span], spans: list[Span]) -> Box | None:
    """Shapes reach beyond what is seen of them, so the text around a figure bounds it."""
    reach = Box(caption.left - 20, caption.top - _CAPTION_DISTANCE, caption.right + 150, caption.top)
    neighbours = [other for other in captions if other is not caption and abs(other.top - caption.top) < 100]
    right = min((other.left - 4 for other in neighbours if other.left > caption.right), default=math.inf)
    left = max((other.right for other in neighbours if other.right < caption.left), default=0)
    reach.right = min(reach.right, right)
    near = [box for box in clusters if box.touches(reach) and min(box.width, box.height) >= _MIN_SIDE]
    if not (near := [box for box in near if box.overlap_across(caption) > 0] or near):
        return None
    area = enclosing(near)
    if area.left < left:
        area.left = caption.left - 4
    area.right, area.bottom = min(area.right, right), min(area.bottom, caption.top)
    upper = Box(area.left, area.top, area.right, area.bottom - _MIN_SIDE)
    prose = [span for span in spans if _is_prose(span) and upper.touches(span, -2)]
    area.top = max((span.bottom + 1 for span in prose), default=area.top)
    return area if min(area.width, area.height) >= _MIN_SIDE / 2 else None


def _is_prose(span: Span) -> bool:
    return count_words(span.text) > 6 or (ends_sentence(span.text) and span.text[0].islower())


def _clusters(shapes: list[Box]) -> list[Box]:
    clusters: list[Box] = []
    for shape in sorted(shapes, key=lambda shape: -shape.width * shape.height):
        while touching := [cluster for cluster in clusters if cluster.touches(shape, margin=3)]:
            clusters = [cluster for cluster in clusters if cluster not in touching]
            shape = enclosing([shape, *touching])
        if len(clusters) < _MAX_CLUSTERS:
            clusters.append(shape)
    return sorted(clusters, key=lambda cluster: (cluster.top, cluster.left))


def _caption_lines(first: Span, spans: list[Span]) -> list[Span]:
    lines = [first]
    for span in sorted(spans, key=lambda span: (span.top, span.left)):
        last = lines[-1]
        beside = (
            abs(span.middle - last.middle) < 2
            and 0 < span.left - last.right < 2 * last.size
            and len(last.text) < 14
        )
        below = 0.5 < (span.middle - last.middle) / last.size < 1.4 and span.overlap_across(first) > 0
        complete = ends_sentence(last.text) and last.width < 0.8 * span.width
        if beside or (below and not complete and abs(span.size - last.size) < 0.3):
            lines.append(span)
    return lines

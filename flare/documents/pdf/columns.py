"""Reading order: a page as regions of one column each."""

from collections import Counter
from collections.abc import Iterator

from flare.documents.cleaning import CJK, count_words
from flare.documents.pdf.page import Box, Span, rows_of

_PROSE_WORDS = 4
_MAX_DEPTH = 12

Row = list[Span]


def regions(spans: list[Span], rules: list[Box], depth: int = 0) -> Iterator[list[Span]]:
    rows = rows_of(spans)
    for gutter in _gutters(spans) if depth < _MAX_DEPTH else ():
        for start, end in _bands(rows, gutter):
            band = [span for row in rows[start:end] for span in row]
            left = [span for span in band if span.left < gutter]
            right = [span for span in band if span.left >= gutter]
            if _are_columns(left, right, gutter, rules):
                above = [span for row in rows[:start] for span in row]
                below = [span for row in rows[end:] for span in row]
                for part in filter(None, (above, left, right, below)):
                    yield from regions(part, rules, depth + 1)
                return
    if spans:
        yield spans


def _gutters(spans: list[Span]) -> list[float]:
    """Just left of where several lines start."""
    starts = Counter(int(span.left // 4) for span in spans)
    margin = min((span.left for span in spans), default=0)
    return [
        step * 4 - 1.0
        for step in sorted(starts)
        if starts[step] + starts[step + 1] > 1 and step * 4 > margin + 60
    ]


def _bands(rows: list[Row], gutter: float) -> Iterator[tuple[int, int]]:
    """Runs of rows in which nothing crosses the gutter."""
    start = 0
    for end in range(len(rows) + 1):
        if end < len(rows) and not any(span.left < gutter < span.right for span in rows[end]):
            continue
        last = end
        # A heading for the full-width text below belongs to neither column.
        if end < len(rows) and last - start > 2 and rows[last - 1][-1].left < gutter:
            line, above = rows[last - 1][0], rows[last - 2][0]
            last -= line.style == "bold" or line.top - above.bottom > 0.5 * line.size
        if last - start > 1:
            yield start, last
        start = end + 1


def _are_columns(left: list[Span], right: list[Span], gutter: float, rules: list[Box]) -> bool:
    """As opposed to the cells of a table."""
    if not left or not right:
        return False
    top, bottom = min(span.top for span in right), max(span.bottom for span in right)
    beside = rows_of(span for span in left if top - span.size < span.middle < bottom + span.size)
    prose = [row[0] for row in beside if len(row) == 1 and _is_prose(row[0])]
    first = [span for span in right if span.left < gutter + 3 * span.size]
    right_prose = [span for span in first if _is_prose(span)]
    crossing = {
        round(rule.top)
        for rule in rules
        if rule.left - 8 < gutter < rule.right + 8 and top < rule.top < bottom
    }
    if len(crossing) > 1 and len(crossing) * 8 > len(beside):
        return False
    flowing = sum(span.text[0].islower() or bool(CJK.match(span.text)) for span in prose)
    if len(prose) > 4 and len(prose) > 0.6 * len(beside) and flowing > 0.4 * len(prose):
        # A table with wrapped labels has a short cell beside each of them.
        return len(right_prose) > 0.25 * len(first) or len(first) > 0.7 * len(beside) or len(prose) > 15
    is_left_prose = len(prose) > 1 and len(prose) >= 0.5 * len(beside)
    return is_left_prose and len(right_prose) > 1 and len(right_prose) >= 0.5 * len(first)


def _is_prose(span: Span) -> bool:
    return span.width > 7 * span.size and (count_words(span.text) >= _PROSE_WORDS or len(span.text) > 28)

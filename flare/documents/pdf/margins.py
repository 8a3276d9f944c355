"""Running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator

from flare.documents.pdf.page import Page, Span, joined, rows_of

_MARGIN = 0.14
_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:(?:page|seite|p\.|第) ?)?(?:(?:\w{1,2}-)?\d{1,4}|[ivx]{1,6})"
    r"(?: ?(?:of|von|/) ?\d+| ?页)?[-–— ]*",
    re.IGNORECASE,
)

Key = tuple[object, ...]


def remove_running_text(pages: list[Page], body_size: float) -> None:
    """What recurs at the edge of the pages, apart from their text, unchanged or counting with them."""
    edges = [(page, row) for page in pages for row in _edge_rows(page)]
    counts = Counter(key for page, row in edges for key in set(_keys(page, row, body_size)))
    needed = 2 if len(pages) < 6 else 3
    for page, row in edges:
        is_number = len(row) == 1 and _PAGE_NUMBER.fullmatch(row[0].text) and row[0].size < 1.3 * body_size
        if is_number or any(counts[key] >= needed for key in _keys(page, row, body_size)):
            page.spans = [span for span in page.spans if not any(span is other for other in row)]


def _edge_rows(page: Page) -> Iterator[list[Span]]:
    rows = rows_of(page.spans)
    for ordered, edge in ((rows, 0.0), (rows[::-1], page.height)):
        outer = [row for row in ordered[:4] if abs(row[0].middle - edge) < _MARGIN * page.height]
        # A table's header, repeated on each page, is followed closely by its rows.
        while outer and len(outer) < len(ordered):
            last, following = outer[-1][0], ordered[len(outer)][0]
            spacing = 2.6 if len(outer[-1]) == len(ordered[len(outer)]) > 1 else 1.7
            if abs(following.middle - last.middle) > spacing * last.size:
                break
            outer.pop()
        yield from outer


def _keys(page: Page, row: list[Span], body_size: float) -> Iterator[Key]:
    line = joined(row)
    place = (round(line.size), line.middle < page.height / 2)
    yield (*place, line.text)
    if line.size > 1.15 * body_size:
        return
    for number in re.finditer(r"\d{1,5}", line.text):
        rest = line.text[: number.start()], line.text[number.end() :]
        yield (*place, int(number[0]) - page.number, rest)
    # The chapter's name changes, and the page number beside it gives the line away.
    for span in (row[0], row[-1]) if 1 < len(row) < 4 else ():
        if _PAGE_NUMBER.fullmatch(span.text) and (digits := re.search(r"\d+", span.text)):
            yield (*place, int(digits[0]) - page.number)

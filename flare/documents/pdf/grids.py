"""Tables, found by how their cells line up."""

import itertools
import re

from flare.documents.cleaning import BULLET, unwrap
from flare.documents.pdf.page import Box, Span, enclosing

Row = list[Span]
Column = tuple[float, float]

_FIGURE = re.compile(r"[-+−($€£]*\d[\d.,]*[%)]*")
_LABEL = re.compile(r"\[\w+\]|(?:\d+\.)+\d*")


def table_at(rows: list[Row], start: int, rules: list[Box]) -> tuple[list[list[str]], int] | None:
    """The cells of the table that starts at this row, and the row after it."""
    if len(rows[start]) < 2 or _is_list_item(rows[start]):
        return None
    columns = _columns(rows[start])
    end = start + 1
    while end < len(rows) and _belongs(rows[end], rows[end - 1], columns):
        columns = _columns([*rows[end], *(Box(left, 0, right, 0) for left, right in columns)])
        end += 1
    lines = rows[start:end]
    if sum(len(line) > 1 for line in lines) < 2:
        # Only a header, whose rows are on the next page.
        is_header = end == len(rows) and len(columns) > 2 and all(span.style == "bold" for span in lines[0])
        return ([_cells(lines, columns)], end) if is_header else None
    if len(columns) < 2 or _is_justified(lines):
        return None
    return [_cells(group, columns) for group in _group_lines(lines, columns, rules)], end


def _is_list_item(row: Row) -> bool:
    label = row[0].text
    mark = BULLET.match(f"{label} x")
    return len(row) == 2 and bool(_LABEL.fullmatch(label) or (mark and mark.end() > len(label)))


def _columns(boxes: list[Span] | list[Box]) -> list[Column]:
    columns: list[Column] = []
    for box in sorted(boxes, key=lambda box: box.left):
        if columns and box.left < columns[-1][1] + 1:
            columns[-1] = (columns[-1][0], max(columns[-1][1], box.right))
        else:
            columns.append((box.left, box.right))
    return columns


def _touched(span: Span, columns: list[Column]) -> list[int]:
    return [index for index, (left, right) in enumerate(columns) if span.left < right and span.right > left]


def _belongs(row: Row, above: Row, columns: list[Column]) -> bool:
    gap = (row[0].middle - above[0].middle) / above[0].size
    if gap > 3.6 or any(len(_touched(span, columns)) > 1 for span in row):
        return False
    if len(row) > 1:
        return True
    # Alone on its line, it is the rest of a wrapped cell or else the text below the table.
    return gap < 1.45 or (row[0].left > columns[0][1] and gap < 2.2)


def _is_justified(lines: list[Row]) -> bool:
    """Stretched lines of prose have wide gaps too, but no two in line."""
    split = [line for line in lines if len(line) > 1]
    gaps = [(b.left - a.right) / a.size for line in split for a, b in itertools.pairwise(line)]
    return len(split) < 3 and max(gaps) < 1.6 and len(split[0]) != len(split[1])


def _group_lines(lines: list[Row], columns: list[Column], rules: list[Box]) -> list[list[Row]]:
    """A row of the table takes several lines where its cells wrap."""
    area = enclosing(span for line in lines for span in line)
    levels = [rule.middle for rule in rules if rule.overlap_across(area) > 0]
    pairs = list(itertools.pairwise(line[0].middle for line in lines))
    ruled = [any(upper < level < lower for level in levels) for upper, lower in pairs]
    steps = [lower - upper for upper, lower in pairs]
    # Rules only under the header and above the total don't part the rows between them.
    full = [len(line) == len(columns) and not line[0].text[0].islower() for line in lines[1:]]
    all_ruled = sum(ruled) > 1 and sum(ruled) >= 0.6 * sum(full)
    # Padding sets rows further apart than the lines of one cell.
    row_step = sorted(steps)[-min(2, len(steps))]
    groups = [[lines[0]]]
    for line, has_rule, step in zip(lines[1:], ruled, steps, strict=True):
        tight = step < 1.6 * line[0].size
        padded = step * 1.25 < row_step
        if has_rule or not (all_ruled or (tight and _wraps(line, groups[-1][-1], columns, padded=padded))):
            groups.append([])
        groups[-1].append(line)
    return groups


def _wraps(line: Row, above: Row, columns: list[Column], *, padded: bool) -> bool:
    figures = [span for span in line if _FIGURE.fullmatch(span.text)]
    if figures and (not padded or any(a.overlap_across(b) > 0 for a in figures for b in above)):
        return False
    if padded or line[0].left > columns[0][1]:
        return True
    if len(line) == len(columns):
        return all(span.text[0].islower() for span in line) and not above[0].text[0].islower()
    # A line that would have fitted on the one above is a row of its own.
    first_word = line[0].width * len(line[0].text.split()[0]) / len(line[0].text)
    overflows = above[0].left <= columns[0][1] < above[0].right + first_word
    return overflows and (len(line) == 1 or any(span.text[0].islower() for span in line))


def _cells(lines: list[Row], columns: list[Column]) -> list[str]:
    cells: list[list[str]] = [[] for _ in columns]
    for span in itertools.chain.from_iterable(lines):
        cells[next(iter(_touched(span, columns)), 0)].append(span.text)
    return [unwrap(cell) for cell in cells]

"""A table's rows as sentences that keep their column names."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from flare.documents.blocks import Block
from flare.documents.cleaning import clean, ends_sentence
from flare.documents.tables import Row

_NUMBER = re.compile(r"[-+−($€£¥ ]*\d[\d\s.,:/'-]*[%)$€£ ]*")
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d){0,2}")
_LOOKAHEAD = 40


def row_sentence(names: Sequence[str], cells: Sequence[str]) -> str:
    pairs = itertools.zip_longest((name.rstrip(":") for name in names), cells, fillvalue="")
    text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
    return text if not text or ends_sentence(text) else f"{text}."


def table_blocks(
    rows: Iterable[Row], locate: Callable[[int], str], *, header_rows: int = 0
) -> Iterator[Block]:
    """A table in a document. `header_rows` is what its markup says; 0 if it doesn't."""
    filled = [(number, [clean(cell) for cell in cells]) for number, cells in rows]
    names = _stack([cells for _, cells in filled[:header_rows]]) if header_rows < len(filled) else []
    filled = [row for row in filled[header_rows if names else 0 :] if any(row[1])]
    if not any(names):
        while len(filled) > 1 and len(_distinct(filled[0][1])) == 1 and not _is_header(filled[0][1], filled):
            number, cells = filled.pop(0)
            yield Block("paragraph", _distinct(cells)[0], locate(number))
        if len(filled) > 1 and _is_header(filled[0][1], filled) and not _is_list_of_fields(filled):
            names = filled.pop(0)[1]
            merged = any(name and name == following for name, following in itertools.pairwise(names))
            if merged and len(filled) > 1 and _is_header(filled[0][1], filled):
                names = _stack([names, filled.pop(0)[1]])
    for number, cells in filled:
        if len(cells) > 1 and len(set(cells)) == 1:
            yield Block("paragraph", cells[0], locate(number))
        else:
            yield Block("row", _sentence(names, cells), locate(number))


def sheet_blocks(rows: Iterable[Row], locate: Callable[[int], str]) -> Iterator[Block]:
    """A sheet may have titles above its header, notes below, and several tables with empty rows between."""
    source = ((number, [clean(cell) for cell in cells]) for number, cells in rows)
    names: list[str] = []
    for filled, group in itertools.groupby(source, key=lambda row: any(row[1])):
        if not filled:
            continue
        head = list(itertools.islice(group, _LOOKAHEAD))
        start = _find_header(head, names)
        if start is not None:
            yield from _titles(head[:start], locate)
            names, head = head[start][1], head[start + 1 :]
            if len(head) > 1 and _continues_header(names, head[0][1], head[1][1]):
                names = _stack([_spread(names), head.pop(0)[1]])
            elif len(head) > 1 and _holds_units(head[0][1], head[1][1]):
                units = itertools.zip_longest(names, head.pop(0)[1], fillvalue="")
                names = [f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in units]
        elif not names and all(_count(cells) == 1 for _, cells in head):
            yield from _titles(head, locate)
            head = []
        edge = _side_table_edge(names, head)
        beside = [(head[0][0] - 1, names[edge:])] if edge else []
        names = names[:edge]
        for number, cells in itertools.chain(head, group):
            if edge:
                beside.append((number, cells[edge:]))
                cells = cells[:edge]
            if cells == names or not any(cells):
                continue
            is_note = _count(cells) == 1 and (not names or (cells[0].count(" ") > 2 and _count(names) > 1))
            text = _distinct(cells)[0] if is_note else _sentence(names, cells)
            yield Block("paragraph" if is_note else "row", text, locate(number))
        if beside:
            yield from sheet_blocks(beside, locate)


def _side_table_edge(names: list[str], rows: list[Row]) -> int | None:
    """The column at which another table starts, to the right of this one."""
    named = [index for index, name in enumerate(names) if name]
    if len(named) < 2 or not rows:
        return None
    for left, right in itertools.pairwise(named[1:-1]):
        # An empty column may only be for looks; then both sides fill the same rows.
        parted = right > left + 1 and not any(any(cells[left + 1 : right]) for _, cells in rows)
        repeats = names[right] == names[named[0]]
        if parted and (repeats or any(rows[-1][1][:right]) != any(rows[-1][1][right:])):
            return right
    edge = named[-1] + 1
    outside = [(number, cells[edge:]) for number, cells in rows if any(cells[edge:])]
    return (
        edge
        if len(outside) > 2 and _count(outside[0][1]) > 1 and _is_header(outside[0][1], outside)
        else None
    )


def _find_header(rows: list[Row], previous: list[str]) -> int | None:
    counts = [_count(cells) for _, cells in rows]
    widths = Counter(len(_trim(cells)) for _, cells in rows if _count(cells) > 1)
    if not widths:
        return None
    usual = max(widths, key=lambda width: (widths[width], width))
    enough = max(2, min(usual, max(counts)) / 2)
    start = next(index for index, count in enumerate(counts) if count >= enough)
    # "Exported by, Finance" above a wider table is not its header.
    while start + 2 < len(rows) and counts[start] == 2 and len(_trim(rows[start][1])) < usual:
        next_rows = [cells for _, cells in rows[start + 1 : start + 6]]
        has_better = any(_count(cells) >= usual and _is_header(cells, rows) for cells in next_rows)
        if not has_better or _continues_header(rows[start][1], *next_rows[:2]):
            break
        start = next(index for index in range(start + 1, len(rows)) if counts[index] > 1)
    cells = rows[start][1]
    if not _is_header(cells, rows):
        return None
    if not previous or cells == previous or (len(_trim(cells)) > len(_trim(previous))):
        return start
    # After an empty row the same table may simply go on: only a change of types shows a new header.
    below = rows[start + 1][1] if start + 1 < len(rows) else []
    retyped = any(name and _is_figure(cell) for name, cell in zip(cells, below, strict=False))
    return (
        start if retyped and not any(map(_NUMBER.fullmatch, cells[:1])) and not _like(cells, below) else None
    )


def _like(first: list[str], second: list[str]) -> bool:
    pairs = zip(first, second, strict=False)
    return all(bool(_NUMBER.fullmatch(one)) == bool(_NUMBER.fullmatch(other)) for one, other in pairs)


def _is_header(cells: list[str], rows: list[Row]) -> bool:
    if len(_distinct(cells)) < 2 and (cells[0] or len(cells) != 2):
        return False
    if any(_is_figure(cell) or len(cell) > 150 for cell in cells):
        return False
    years = [cell for cell in cells if _YEAR.fullmatch(cell)]
    # A lone year is a value if the rows below have years too.
    return len(years) != 1 or not any(_YEAR.fullmatch(cell) for _, below in rows[-1:] for cell in below)


def _is_list_of_fields(rows: list[Row]) -> bool:
    return all(len(cells) == 2 and cells[0].endswith(":") for _, cells in rows[:2])


def _continues_header(first: list[str], second: list[str], third: list[str]) -> bool:
    """A merged cell leaves gaps in the first row, which the second fills."""
    gaps = [cell for name, cell in itertools.zip_longest(first[1:], second[1:]) if not name and cell]
    both = [bool(name and cell) for name, cell in zip(first, second, strict=False) if name or cell]
    # Two cells side by side above a wider row are a label and its value.
    spans = any(both) and (not both[0] or "" in _trim(first))
    return bool(gaps) and spans and not any(map(_is_figure, second)) and any(map(_is_figure, third))


def _holds_units(cells: list[str], below: list[str]) -> bool:
    pairs = [(cell, value) for cell, value in itertools.zip_longest(cells, below, fillvalue="") if cell]
    return not cells[0] and all(
        len(cell) < 13 and not _NUMBER.fullmatch(cell) and _is_figure(value) for cell, value in pairs
    )


def _spread(names: list[str]) -> list[str]:
    spread = names[:1]
    for name in names[1:]:
        spread.append(name or spread[-1])
    return spread


def _stack(rows: list[list[str]]) -> list[str]:
    width = max(map(len, rows), default=0)
    columns = zip(*(cells + cells[-1:] * (width - len(cells)) for cells in rows if cells), strict=True)
    return [" ".join(_distinct(column)) for column in columns]


def _titles(rows: list[Row], locate: Callable[[int], str]) -> Iterator[Block]:
    for index, (number, cells) in enumerate(rows):
        text = _sentence([], cells) if _count(cells) > 1 else _distinct(cells)[0]
        text = text.removeprefix("# ")
        is_title = index == 0 and not ends_sentence(text) and len(text) < 120
        yield Block("heading" if is_title else "paragraph", text, locate(number), level=2 if is_title else 0)


def _sentence(names: list[str], cells: list[str]) -> str:
    values = [cell for cell in cells if cell]
    if not any(names) and len(values) == 2:
        return row_sentence(values[:1], values[1:])
    return row_sentence(names, cells)


def _is_figure(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not _YEAR.fullmatch(cell)


def _distinct(cells: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, cells)))


def _count(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _trim(cells: list[str]) -> list[str]:
    filled = [index for index, cell in enumerate(cells) if cell]
    return cells[filled[0] : filled[-1] + 1] if filled else []

"""Topics in rows with named columns: CSV, TSV, XLSX, Markdown tables and JSON Lines."""

import csv
import json
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from flare.batch.topic_lists import without_markup
from flare.documents.limits import UnreadableError
from flare.documents.tables import Row, delimited_rows, xlsx_sheets

log = logging.getLogger(__name__)

# A line number, and that line's values by column or what is wrong with it.
Record = tuple[int, dict[str, Any] | str]

NO_TOPIC_COLUMN = "it has no `topic` column; add a header row that names one, or save it as .txt"
_ALIASES = {
    "topic": ("topic", "topics"),
    "words": ("words", "wordcount"),
    "outline": ("outline",),
    "corpus": ("corpus",),
    "instructions": ("instructions",),
    "output": ("output", "outputname", "outputfile", "outputfilename", "filename", "name"),
}
_COLUMNS = {alias: column for column, aliases in _ALIASES.items() for alias in aliases}
_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 30
_TABLE_RULE = re.compile(r"^\s*\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|\s*(:?-+:?\s*)?$", re.MULTILINE)


def delimited_records(text: str, *, surely_table: bool) -> list[Record] | None:
    """None if no row is a header. The header, not the commas in topics, tells the delimiter."""
    lines = text.split("\n")
    fit, index, delimiter = max(
        (
            (_header_fit(next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])), index, mark)
            for index, line in enumerate(lines[:_MOST_TITLE_ROWS])
            for mark in _DELIMITERS
        ),
        key=lambda candidate: candidate[0],
    )
    if not fit:
        return None
    known, _, width = fit
    # Plain lists may hold the topic "Topic, focus and comment".
    plain_header = not "".join(lines[:index]).strip() and (width == 1 or f"{delimiter} " not in lines[index])
    if not (surely_table or known > 1 or plain_header):
        return None
    if width == 1 and delimiter not in lines[index]:
        return list(_single_column(lines, index + 1))
    rows = delimited_rows(["\n"] * index + [f"{line}\n" for line in lines[index:]], delimiter)
    return list(_records([row for row in rows if row[0] > index], delimiter))


def markdown_records(text: str) -> list[Record] | None:
    if not _TABLE_RULE.search(text):
        return None
    rows = [
        (n, [without_markup(cell).strip() for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))])
        for n, line in enumerate(text.split("\n"), 1)
        if "|" in line and not _TABLE_RULE.fullmatch(line)
    ]
    return _under_header(rows)


def workbook_records(path: Path) -> list[Record]:
    """From the first sheet that has a topic column."""
    try:
        sheets = [(title, list(rows)) for title, rows in xlsx_sheets(path)]
    except UnreadableError:
        raise
    except Exception as error:
        # Each layer under openpyxl has errors of its own for a damaged file.
        raise UnreadableError("it is not a whole XLSX workbook; save it again as XLSX or CSV") from error
    titles = [t for t, rows in sheets if any(_header_fit(cells) for _, cells in rows[:_MOST_TITLE_ROWS])]
    if not titles:
        raise UnreadableError(NO_TOPIC_COLUMN)
    if len(titles) > 1:
        log.warning("Only the sheet %r is read, not %s.", titles[0], ", ".join(map(repr, titles[1:])))
    return _under_header(dict(sheets)[titles[0]]) or []


def json_records(text: str) -> list[Record]:
    """JSON Lines, or one JSON array. Each item is an object or a bare topic."""
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        records = [(n, _json_line(line.lstrip("\ufeff"))) for n, line in lines]
    else:
        if isinstance(whole, dict) and isinstance(whole.get("topics"), list):
            whole = whole["topics"]
        items = whole if isinstance(whole, list) else [whole]
        records = [(n, _json_values(item)) for n, item in enumerate(items, 1)]
    _name_unknown(key for _, values in records if isinstance(values, dict) for key in values)
    return records


def _json_line(line: str) -> dict[str, Any] | str:
    try:
        return _json_values(json.loads(line))
    except (ValueError, RecursionError):
        return 'it is not JSON; write it as {"topic": "tidal power"}'


def _json_values(item: Any) -> dict[str, Any] | str:
    if isinstance(item, str):
        return {"topic": item}
    if not isinstance(item, dict):
        return 'it is not an object; write it as {"topic": "tidal power"}'
    values = {_column(key) or key: value for key, value in item.items()}
    return values if "topic" in values or not values else 'it has no "topic"; add one'


def _column(cell: str) -> str | None:
    return _COLUMNS.get(re.sub(r"[\s_:*\ufeff\u200b-]+|\(.*\)", "", cell.lower()))


def _header_fit(cells: list[str]) -> tuple[int, ...]:
    """Larger for a likelier header: a title such as "Topics" must lose to the real one."""
    columns = [_column(cell) for cell in cells]
    if "topic" not in columns:
        return ()
    singular = "topics" not in cells[columns.index("topic")].lower()
    return len(set(filter(None, columns))), singular, sum(bool(cell.strip()) for cell in cells)


def _under_header(rows: list[Row]) -> list[Record] | None:
    fits = [_header_fit(cells) for _, cells in rows[:_MOST_TITLE_ROWS]]
    return list(_records(rows[fits.index(max(fits)) :])) if any(fits) else None


def _single_column(lines: list[str], start: int) -> Iterator[Record]:
    """With no other column, a comma belongs to the topic whether or not it is in quotes."""
    cell = re.compile(r' *"((?:[^"]|"")*)" *\n|([^\n]*)\n')
    number = start + 1
    for match in cell.finditer("\n".join(lines[start:]) + "\n"):
        yield number, {"topic": match[2] if match[1] is None else match[1].replace('""', '"')}
        number += match[0].count("\n")


def _records(rows: list[Row], delimiter: str = "") -> Iterator[Record]:
    (start, header), *body = rows
    columns = [_column(cell) for cell in header]
    for name in _ALIASES:
        places = [place for place, column in enumerate(columns) if column == name]
        if len({header[place].lower() for place in places}) < len(places):
            yield start, f"there are two `{name}` columns; keep one"
        # "output" beside "name": the plainer word wins.
        for place in sorted(places, key=lambda place: not header[place].lower().startswith(name))[1:]:
            columns[place] = None
    _name_unknown(column or cell for column, cell in zip(columns, header, strict=True) if cell)
    for number, cells in body:
        if delimiter and any(cells[len(header) :]):
            yield number, f"it has more cells than the header; put text that holds {delimiter!r} in quotes"
        elif cells != header:
            yield number, {column: cell for column, cell in zip(columns, cells, strict=False) if column}


def _name_unknown(names: Iterable[str]) -> None:
    if unknown := [name for name in dict.fromkeys(names) if name not in _ALIASES]:
        log.info("Columns not used: %s. flare reads %s.", ", ".join(unknown[:10]), ", ".join(_ALIASES))

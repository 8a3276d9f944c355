"""The raw rows of CSV, TSV and XLSX files."""

import csv
import datetime
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flare.documents.encoding import read_lines
from flare.documents.limits import MAX_LINE_CHARACTERS, UnreadableError, check_archive

# The line or row number, from 1, and the cells.
Row = tuple[int, list[str]]

_DELIMITERS = "\t;,|"
_SAMPLE_LINES = 100
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


def sniff_delimiter(text: str, default: str = ",") -> str:
    """The one that gives the most rows the same width, whatever the title rows and decimal commas."""
    lines = text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    if hint := _EXCEL_HINT.fullmatch(lines[0]):
        return hint[1]

    def fit(delimiter: str) -> int:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        widths = [len(row) for row in rows if row]
        agreeing = max(Counter(width for width in widths if width > 1).values(), default=0)
        # Punctuation in a file of one column splits only a few of its rows.
        return agreeing if delimiter == default or agreeing > 1 or len(widths) == 1 else 0

    best = max(_DELIMITERS, key=fit)
    return best if fit(best) else default


def delimited_rows(lines: Iterable[str], delimiter: str | None = None, default: str = ",") -> Iterator[Row]:
    """`lines` keep their line ends. Empty rows are kept, and cells are stripped."""
    lines = iter(lines)
    head = list(itertools.islice(lines, _SAMPLE_LINES))
    delimiter = delimiter or sniff_delimiter("".join(head), default)
    if head and _EXCEL_HINT.fullmatch(head[0]):
        head[0] = "\n"
    exhausted = False

    def source() -> Iterator[str]:
        nonlocal exhausted
        yield from itertools.chain(head, lines)
        exhausted = True

    reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if exhausted and reader.line_num > number:
                raise csv.Error("a quotation mark is never closed")
            yield number, [cell.strip() for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        raise UnreadableError(f"line {number}: {error}; mend that line") from error


def csv_rows(path: Path) -> Iterator[Row]:
    """For CSV and TSV, gzipped or not, in any encoding."""
    return delimited_rows(read_lines(path), default="\t" if ".tsv" in path.name.lower() else ",")


def xlsx_sheets(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    """Each visible sheet's name and rows. Read the rows before asking for the next sheet."""
    with open_workbook(path) as workbook:
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, _sheet_rows(sheet)


@contextmanager
def open_workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    # openpyxl warns of the styles and extensions that it would lose on saving.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    check_archive(path)
    with path.open("rb") as file:
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        try:
            yield workbook
        finally:
            workbook.close()


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    # Many programs declare a wrong size.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, ["" if cell.value is None else _shown(cell.value, cell.number_format) for cell in cells]


def _shown(value: Any, number_format: str | None) -> str:
    """As the spreadsheet shows it where that changes the meaning: 0.25 as 25%."""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).strip()
    pattern = (number_format or "").partition(";")[0]
    percent = "%" in re.sub(r'"[^"]*"|\\.', "", pattern)
    value = value * 100 if percent else value
    places = re.search(r"0\.(0+)(?![0#E])", pattern)
    digits = f"{value:.{len(places[1])}f}" if places else f"{value:.15g}"
    if re.fullmatch("00+", pattern):
        digits = digits.zfill(len(pattern))
    currency = re.search(r"[$€£¥]", pattern.replace("[$", "["))
    return f"{currency[0] if currency else ''}{digits}{'%' if percent else ''}"

"""CSV, TSV and XLSX as documents."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from flare.documents.blocks import Block, Document
from flare.documents.office import read_properties
from flare.documents.rows import sheet_blocks
from flare.documents.tables import csv_rows, xlsx_sheets

_UNNAMED = re.compile(r"(?:Sheet|Tabelle|Feuil|Hoja|工作表) ?\d*")


def read_csv(path: Path) -> Document:
    return Document(sheet_blocks(csv_rows(path), lambda line: f"{path}#L{line}"), paged=True)


def read_xlsx(path: Path) -> Document:
    properties = read_properties(path)
    return Document(_workbook_blocks(path), properties.title, properties.date, paged=True)


def _workbook_blocks(path: Path) -> Iterator[Block]:
    for name, rows in xlsx_sheets(path):
        locate = partial("{}#sheet={}&row={}".format, path, name)
        yield Block("heading", "" if _UNNAMED.fullmatch(name) else name, locate(1), level=2)
        yield from sheet_blocks(rows, locate)

"""Collections with one document a record: JSON Lines, JSON and DPR's TSV."""

import csv
import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from flare.documents.chunking import split_text
from flare.documents.cleaning import clean, count_words
from flare.documents.dates import parse_date
from flare.documents.encoding import decode, read_lines, read_raw_lines, read_text
from flare.documents.limits import UnreadableError, open_bytes, too_deep
from flare.documents.rows import row_sentence
from flare.records import Passage

log = logging.getLogger(__name__)

OWN_REPORT = "it is a report written by flare"
MAX_RECORD_WORDS = 400

_TEXT_FIELDS = ("text", "contents", "content", "body", "passage", "page_content", "abstract")
_ID_FIELDS = ("id", "_id", "docid", "doc_id", "pid")
_DATE_FIELDS = ("date", "published", "published_at", "created", "created_at", "year")
_REPORT_FIELDS = {"version", "topic", "method", "sections", "sources"}
_WRAPPED = re.compile(r"\n(?=[a-z])(?<![\n.!?:]\n)")
_ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_MAX_WARNINGS = 5

# A record's number, and the record or what is wrong with it.
Numbered = Iterable[tuple[int, Any]]


def read_json_lines(path: Path) -> Iterator[Passage]:
    with open_bytes(path) as file:
        is_array = _ARRAY_OF_OBJECTS.match(decode(file.read(256)))
    return read_json(path) if is_array else _passages(path, _decode_lines(read_raw_lines(path)), "L")


def read_json(path: Path) -> Iterator[Passage]:
    text = read_text(path)
    try:
        value = msgspec.json.decode(text)
    except RecursionError as error:
        raise too_deep() from error
    except msgspec.DecodeError as error:
        # Pyserini's collections are often JSON Lines under the name .json.
        if isinstance(next(_decode_lines(text.split("\n", 20)), (0, None))[1], dict):
            return read_json_lines(path)
        raise UnreadableError(f"it is not valid JSON ({error})") from error
    return _passages(path, enumerate(_find_records(value), 1), "record=")


def is_dpr(path: Path) -> bool:
    return set(_column_names(next(read_lines(path), ""))) - {"", "title"} == {"id", "text"}


def read_dpr(path: Path) -> Iterator[Passage]:
    return _passages(path, _decode_dpr(read_lines(path)), "L")


def _decode_lines(lines: Iterable[bytes | str]) -> Iterator[tuple[int, Any]]:
    parse = msgspec.json.Decoder().decode
    for number, line in enumerate(lines, 1):
        try:
            yield number, parse(line)
        except (ValueError, RecursionError):
            if text := (decode(line) if isinstance(line, bytes) else line).strip(" \t\n\x1a"):
                yield number, _decode_leniently(text)


def _decode_leniently(line: str) -> Any:
    """Python's own writer emits NaN and half surrogate pairs, which strict JSON forbids."""
    try:
        record = json.loads(line, strict=False)
        return json.loads(json.dumps(record, ensure_ascii=False).encode("utf-8", "replace"))
    except (ValueError, RecursionError):
        return ValueError("is not valid JSON")


def _column_names(header: str) -> list[str]:
    return [name.strip('" \n').lower() for name in header.split("\t")]


def _decode_dpr(lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
    names = _column_names(next(lines))
    numbered = enumerate(lines, 2)
    for number, line in numbered:
        # A quoted text may run over lines, but a stray quotation mark must not swallow the records after it.
        while line.count('"') % 2 and line.count("\t") < len(names) - 1 and '\t"' in line:
            if not (more := next(numbered, (0, ""))[1]):
                break
            line += more
        try:
            cells = next(csv.reader([line], delimiter="\t", strict=True))
        except csv.Error:
            cells = line.rstrip("\n").split("\t")
        if len(cells) > 1 and not any(cells[len(names) :]):
            yield number, dict(zip(names, cells, strict=False))
        elif line.strip():
            yield number, ValueError(f"does not have the {len(names)} columns of the header")


def _find_records(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        return [value]
    if value.keys() >= _REPORT_FIELDS:
        raise UnreadableError(OWN_REPORT)
    if _has_text(value):
        return [value]
    if value and all(_has_text(item) for item in value.values()):
        return [{"id": key, **item} for key, item in value.items()]
    lists = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
    if not lists:
        raise UnreadableError('it has no list of records and no "text" or "contents" field')
    return [record for records in lists for record in records]


def _has_text(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(name), str) for name in _TEXT_FIELDS)


def _passages(path: Path, records: Numbered, unit: str) -> Iterator[Passage]:
    name = str(path)
    stem = path.name.partition(".")[0]
    position = 0
    problems = _Problems(name, "line" if unit == "L" else "record")
    for number, record in records:
        try:
            identifier, title, text, date = _fields(record)
        except ValueError as error:
            problems.add(number, str(error))
            continue
        location = f"{name}#{unit}{number}"
        for piece in (text,) if _is_ordinary(text) else split_text(text):
            yield Passage(
                f"{name}:{position}", identifier or name, title or stem, location, piece, "", date, position
            )
            position += 1
    problems.report(read_any=position > 0)


def _is_ordinary(text: str) -> bool:
    """Cheap tests first: this runs millions of times."""
    if len(text) <= 2 * MAX_RECORD_WORDS:
        return True
    spaces = text.count(" ")
    return len(text) < 6000 and (spaces if spaces * 12 > len(text) else count_words(text)) <= MAX_RECORD_WORDS


def _fields(record: Any) -> tuple[str, str, str, str]:
    """Id, title, text and date. Raises ValueError with what is wrong."""
    if type(record) is not dict:
        if isinstance(record, str) and record.strip():
            return "", "", record, ""
        raise record if isinstance(record, ValueError) else ValueError("is not a JSON object")
    text, title, identifier = record.get("text"), record.get("title"), record.get("id", record.get("_id"))
    usual = len(record) == 3 or (len(record) == 4 and record.get("metadata") == {})
    if usual and type(text) is type(title) is type(identifier) is str and (text := text.strip()):
        return identifier, title, _unwrapped(text) if "\n" in text else text, ""
    return _unusual_fields({key.strip().lower(): value for key, value in record.items()}, record)


def _unusual_fields(fields: Mapping[str, Any], record: Mapping[str, Any]) -> tuple[str, str, str, str]:
    if fields.get("format") == "flare-trace":
        raise UnreadableError("it is a trace written by flare")
    metadata = fields.get("metadata")
    described = {**metadata, **fields} if isinstance(metadata, dict) else fields
    title = clean(_first(described, ("title",)))
    text = _first(fields, _TEXT_FIELDS)
    if not any(name in fields for name in _TEXT_FIELDS):
        cells = {key: value for key, value in _flatten(record) if key.lower() not in (*_ID_FIELDS, "title")}
        text = row_sentence(list(cells), list(cells.values()))
    elif not title and "contents" in fields:
        # Pyserini puts the title on the first line.
        first, _, rest = text.partition("\n")
        if rest.strip() and len(first) < 200 and not first.endswith((".", ",")) and not rest[0].islower():
            title, text = first.strip().strip('"'), rest.strip()
    if not text:
        raise ValueError('has no text in a "text" or "contents" field')
    date = _first(described, _DATE_FIELDS)
    return _first(fields, _ID_FIELDS), title, _unwrapped(text), date and parse_date(date)


def _unwrapped(text: str) -> str:
    """The one change to a record's text: a line break inside a sentence would end that sentence."""
    return _WRAPPED.sub(" ", text.replace("\r\n", "\n") if "\r" in text else text)


def _first(fields: Mapping[str, Any], names: Iterable[str]) -> str:
    for name in names:
        value = fields.get(name)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = "\n".join(value)
        if isinstance(value, str | int) and (text := str(value).strip()):
            return text
    return ""


def _flatten(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and prefix.count(" ") < 4:
                yield from _flatten(item, f"{prefix}{key} ")
        scalars = [str(item) for item in (value if isinstance(value, list) else [value]) if _is_scalar(item)]
        if scalars:
            yield f"{prefix}{key}", clean(", ".join(scalars))


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float)


class _Problems:
    def __init__(self, file: str, unit: str) -> None:
        self._file = file
        self._unit = unit
        self._first: list[str] = []
        self._count = 0

    def add(self, number: int, problem: str) -> None:
        self._count += 1
        if self._count <= _MAX_WARNINGS:
            self._first.append(f"{self._unit} {number} {problem}")

    def report(self, *, read_any: bool) -> None:
        if self._first and not read_any:
            raise UnreadableError(f"none of its records can be read: {self._first[0]}")
        for problem in self._first:
            log.warning("%s: %s, and was left out.", self._file, problem)
        if self._count > _MAX_WARNINGS:
            log.warning("%s: %d more were left out.", self._file, self._count - _MAX_WARNINGS)

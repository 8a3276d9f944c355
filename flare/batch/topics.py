"""Reads a topics file of any kind, and checks all of it."""

import json
import logging
import os
import re
import sys
import tempfile
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from flare.batch import topic_tables
from flare.batch.topic_lists import listed_topics
from flare.batch.topic_tables import Record
from flare.documents.encoding import decode, require_text
from flare.documents.limits import UnreadableError
from flare.errors import InputError
from flare.settings import Settings
from flare.text.safe import one_line

log = logging.getLogger(__name__)

OutlineReader = Callable[[Path], tuple[str, ...]]

MOST_WORDS = 100_000
_MOST_LISTED = 20
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CODE_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_EXPONENT = re.compile(r"\d([.,]\d+)?e\+?0?\d", re.IGNORECASE)
_EMPTY_CELLS = ("", "-", "–", "—", "n/a", "na", "null")
_WHOLE_NUMBER = re.compile(r"\+?(\d{1,3}(?:[,. '’]\d{3})+|\d{1,9})(?:[.,]0{1,2})?(?: ?words)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Topic:
    text: str
    line: int = field(default=0, compare=False)
    words: int | None = None
    outline: tuple[str, ...] = ()
    corpus: tuple[str, ...] = ()
    instructions: str = ""
    # The file name asked for, as it was typed.
    output: str = ""

    def settings(self, shared: Settings) -> Settings:
        own: dict[str, Any] = {"words": self.words, "corpus": self.corpus, "instructions": self.instructions}
        return replace(shared, **{name: value for name, value in own.items() if value})


def read_topics(path: Path, read_outline: OutlineReader) -> list[Topic]:
    """`-` is stdin. One error lists every bad line. Repeated topics are reported and kept once."""
    name = "the standard input" if path == Path("-") else str(path)
    try:
        data = sys.stdin.buffer.read() if path == Path("-") else path.read_bytes()
        records = _records(data, path.suffix.lower())
    except OSError as error:
        raise InputError(f"Cannot read the topics in {name}: {error.strerror}. Check the path.") from error
    except UnreadableError as error:
        raise InputError(f"Cannot read the topics in {name}: {error.reason}.") from error
    topics, problems = [], []
    for line, values in records:
        try:
            if isinstance(values, str):
                raise InputError(values)
            if topic := _topic(line, values, path.parent, read_outline):
                topics.append(topic)
        except InputError as error:
            problems.append(f"line {line}: {str(error).rstrip('.')}.")
    if problems:
        raise InputError(f"Nothing was started. Mend these lines of {name}:{_listed(problems)}")
    if not topics:
        raise InputError(f"There are no topics in {name}. Write one on each line.")
    return _without_duplicates(_without_totals(topics))


def _records(data: bytes, suffix: str) -> Iterable[Record]:
    """By content where that is clear, since stdin has no extension and people rename files."""
    if data.startswith(_WORKBOOK_MARKS):
        with tempfile.TemporaryDirectory() as folder:
            (workbook := Path(folder, "topics.xlsx")).write_bytes(data)
            return topic_tables.workbook_records(workbook)
    text = _CODE_FENCE.sub("", decode(data))
    require_text(text)
    if not text.strip():
        return []
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*(\[\s*)?\{\s*"|\s*\[\s*"', text):
        return topic_tables.json_records(text)
    markdown, table = suffix in (".md", ".markdown"), suffix in (".csv", ".tsv", ".tab")
    records = None if table else topic_tables.markdown_records(text)
    if records is None and not markdown:
        records = topic_tables.delimited_records(text, surely_table=table)
    if records is not None:
        return records
    if table:
        raise UnreadableError(topic_tables.NO_TOPIC_COLUMN)
    return [(line, {"topic": topic}) for line, topic in listed_topics(text, markdown=markdown)]


def _without_totals(topics: list[Topic]) -> list[Topic]:
    """A spreadsheet's last row may add up the words."""
    *others, last = topics
    if re.fullmatch(r"(grand )?totals?:?|sum", last.text.lower()) and last.words == sum(
        topic.words or 0 for topic in others
    ):
        log.info("Line %d adds up the words, and is not read as a topic.", last.line)
        return others
    return topics


def _topic(line: int, values: dict[str, Any], folder: Path, read_outline: OutlineReader) -> Topic | None:
    if isinstance(values.get("topic"), list | dict | bool):
        raise InputError("the topic is not text; give one topic a line")
    given = {name: value for name, value in values.items() if _text(value).lower() not in _EMPTY_CELLS}
    if not (text := _text(values.get("topic"))):
        if given.keys() & {"words", "outline", "corpus", "instructions", "output"}:
            raise InputError("the topic is empty; fill it in or delete the row")
        return None
    return Topic(
        text,
        line,
        _words(_text(given["words"])) if "words" in given else None,
        _outline(given["outline"], folder, read_outline) if "outline" in given else (),
        _corpus(given["corpus"], folder) if "corpus" in given else (),
        _text(given.get("instructions")),
        _text(given.get("output")),
    )


def _text(value: Any) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    return one_line(unicodedata.normalize("NFC", re.sub("[\ufeff\u200b]", "", text)))


def _words(cell: str) -> int:
    plain = f"{float(cell.replace(',', '.')):f}".rstrip("0") + "0" if _EXPONENT.fullmatch(cell) else cell
    number = _WHOLE_NUMBER.fullmatch(plain)
    if not number or not 1 <= (words := int(re.sub(r"\D", "", number[1]))) <= MOST_WORDS:
        raise InputError(f"`words` cannot be {cell!r}; give a whole number from 1 to {MOST_WORDS:,}")
    return words


def _outline(value: Any, folder: Path, read_outline: OutlineReader) -> tuple[str, ...]:
    if not isinstance(value, list):
        cell = str(value).strip()
        if path := _find(cell, folder):
            if path.is_file():
                return read_outline(path)
        elif re.fullmatch(r"[^;|\n]*\.(md|markdown|txt|text|rst|docx|pdf)", cell, re.IGNORECASE):
            raise InputError(f"the outline {cell} does not exist; check the path")
        value = re.split("\n" if "\n" in cell else "[;|]", cell)
    headings = (re.sub(r"^(#+|[-*•]|\d{1,2}[.)]) ", "", _text(heading)) for heading in value)
    return tuple(dict.fromkeys(filter(None, headings)))


def _corpus(value: Any, folder: Path) -> tuple[str, ...]:
    if not isinstance(value, list):
        value = [value] if _find(str(value).strip(), folder) else re.split(r"[;|\n]", str(value))
    found = {name: _find(name, folder) for item in value if (name := str(item).strip())}
    if missing := [name for name, path in found.items() if path is None]:
        raise InputError(f"the corpus {one_line(missing[0])} does not exist; check the path")
    return tuple(_tidy(path) for path in found.values() if path)


def _tidy(path: Path) -> str:
    """Without "folder/..", which would show in every citation, unless the folder is a link."""
    short = Path(os.path.normpath(path))
    return str(short if short.resolve() == path.resolve() else path)


def _find(name: str, folder: Path) -> Path | None:
    """Beside the topics file, else in the working folder."""
    for spelling in (name, name.replace("\\", "/")):
        for base in (folder, Path()):
            try:
                if (path := base / Path(spelling).expanduser()).exists():
                    return path
            except (OSError, RuntimeError):
                continue  # Too long for a path, or "~5 examples".
    return None


def _without_duplicates(topics: list[Topic]) -> list[Topic]:
    kept: dict[Topic, Topic] = {}
    similar: dict[str, Topic] = {}
    notes = []
    for topic in topics:
        if (first := kept.setdefault(topic, topic)) is not topic:
            notes.append(f"line {topic.line} repeats line {first.line} and is written once: {topic.text}")
        elif (first := similar.setdefault(topic.text.casefold(), topic)) is not topic:
            difference = "its other columns" if first.text == topic.text else "letter case"
            notes.append(
                f"line {topic.line} differs from line {first.line} only in {difference}, "
                f"and both are written: {topic.text}"
            )
    if notes:
        log.warning("Duplicate topics:%s", _listed(notes))
    return list(kept)


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED:,} more."] if len(lines) > _MOST_LISTED else []
    return "".join(f"\n  {line}" for line in lines[:_MOST_LISTED] + more)

"""The lines of a data set's files. Every complaint names the file and the line."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from flare.errors import InputError


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    fields: dict[str, Any]

    def error(self, problem: str) -> InputError:
        return line_error(self.path, self.line, problem)

    def first(self, *names: str) -> Any:
        """Data sets name their fields differently."""
        return next((self.fields[name] for name in names if self.fields.get(name) is not None), None)

    def text(self, *names: str) -> str:
        value = self.first(*names)
        if not isinstance(value, str) or not any(map(str.isalnum, value)):
            raise self.error(f"`{names[0]}` must be text with a word in it")
        return " ".join(value.split())

    def texts(self, *names: str) -> tuple[str, ...]:
        value = self.first(*names)
        values = value if isinstance(value, list) else [value]
        if all(isinstance(each, str | int | float) for each in values):
            spelled = (("yes" if each else "no") if isinstance(each, bool) else str(each) for each in values)
            if texts := tuple(filter(None, map(str.strip, spelled))):
                return texts
        raise self.error(f"`{names[0]}` must be a list of one or more texts")


def line_error(path: Path, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}. Mend or delete that line.")


def find(folder: Path, *names: str) -> Path | None:
    candidates = (folder / f"{name}{suffix}" for name in names for suffix in ("", ".gz"))
    return next((path for path in candidates if path.is_file()), None)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    try:
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}. Check the file, or fetch it again.") from error
    # Not str.splitlines, which also breaks at characters that JSON allows in a string.
    for number, line in enumerate(io.StringIO(_decode(path, data), newline=None), start=1):
        if text := line.lstrip("\ufeff").strip():
            yield number, text


def read_rows(path: Path) -> Iterator[Row]:
    for number, line in read_lines(path):
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise line_error(path, number, f"it is not JSON ({getattr(error, 'msg', error)})") from error
        if not isinstance(fields, dict):
            raise line_error(path, number, "it is not a JSON object")
        yield Row(path, number, fields)


def _decode(path: Path, data: bytes) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in data[:100]:
        if guess := from_bytes(data, cp_isolation=["utf_16", "utf_16_le", "utf_16_be", "utf_32"]).best():
            return str(guess)
        raise InputError(f"{path} is not text. Save it as UTF-8.")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        # A guessed code page could misspell a gold answer and lower a score unnoticed.
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: it is not UTF-8. Save the file as UTF-8.") from error

"""The trace file: JSON Lines, a versioned header and then one record per event. See docs/traces.md."""

import json
import re
import secrets
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import msgspec

from flare.errors import FlareError, InputError
from flare.files import runs_folder
from flare.records import End, Event, Header, Plan, Step

TRACE_VERSION = 1
TRACE_SUFFIX = ".trace.jsonl"
_KINDS: dict[str, type[Event]] = {"header": Header, "plan": Plan, "step": Step, "end": End}
_NAMES = {record: name for name, record in _KINDS.items()}


class TraceWriter:
    """Writes each event as it happens, so a killed run keeps all of its finished steps."""

    def __init__(self, path: Path, *, append: bool = False) -> None:
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("a+b" if append else "wb", buffering=0)
            if append:
                self._file.seek(0)
                self._file.truncate(self._file.read().rfind(b"\n") + 1)
        except OSError as error:
            raise self._failure(error) from error

    def write(self, event: Event) -> None:
        record: dict[str, Any] = {"type": _NAMES[type(event)]}
        if isinstance(event, Header):
            record |= {"format": "flare-trace", "version": TRACE_VERSION}
        record |= msgspec.to_builtins(event)
        data = (json.dumps(record, ensure_ascii=False) + "\n").encode("utf-8", "replace")
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> FlareError:
        return FlareError(
            f"Cannot write {self.path}: {error.strerror}. Free some space or choose another path."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._file.close()


class TraceReader:
    """Each call of `read` gives the events written since the last one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0
        self._line = 0

    def read(self) -> Iterator[Event]:
        try:
            with self.path.open("rb") as file:
                file.seek(self._offset)
                lines = file.readlines()
        except OSError as error:
            raise InputError(
                f"Cannot read the trace {self.path}: {error.strerror}. Check the path."
            ) from error
        for line in lines:
            try:
                event = self._parse(line) if line.strip() else None
            except (ValueError, msgspec.ValidationError) as error:
                if self._line == 0:
                    raise _not_a_trace(self.path) from error
                if not line.endswith(b"\n"):
                    return  # Torn by a kill, or still being written.
                raise InputError(
                    f"{self.path}, line {self._line + 1}, is damaged: {error}. Delete it to read the rest."
                ) from error
            self._offset += len(line)
            self._line += line.endswith(b"\n") or self._line == 0
            if event:
                yield event

    def _parse(self, line: bytes) -> Event | None:
        record = json.loads(line)
        if not isinstance(record, dict):
            raise ValueError("not a record")
        if self._line == 0:
            if record.get("format") != "flare-trace" or not isinstance(record.get("version"), int):
                raise ValueError("no header")
            if record["version"] > TRACE_VERSION:
                raise InputError(
                    f"{self.path} is a version {record['version']} trace, and this flare reads up to "
                    f"version {TRACE_VERSION}. Upgrade flare."
                )
        kind = _KINDS.get(str(record.get("type")))
        return msgspec.convert(record, kind) if kind else None


def read_events(path: Path) -> list[Event]:
    events = list(TraceReader(path).read())
    if not events or not isinstance(events[0], Header):
        raise _not_a_trace(path)
    return events


def new_trace_path(topic: str) -> Path:
    slug = re.sub(r"\W+", "-", topic.lower()).strip("-")[:40]
    return runs_folder() / f"{datetime.now():%Y%m%d-%H%M%S}-{slug}-{secrets.token_hex(2)}{TRACE_SUFFIX}"


def remember_latest(path: Path) -> None:
    """Lets `flare trace` find a run whose trace is outside the runs folder."""
    try:
        runs_folder().mkdir(parents=True, exist_ok=True)
        (runs_folder() / "latest").write_bytes(bytes(path.resolve()))
    except OSError:
        pass  # A convenience is not worth failing a run for.


def latest_trace() -> Path:
    pointer = runs_folder() / "latest"
    if pointer.is_file() and (path := Path(pointer.read_text("utf-8", "surrogateescape"))).is_file():
        return path
    if traces := sorted(runs_folder().glob(f"*{TRACE_SUFFIX}")):
        return traces[-1]
    raise InputError('There is no run yet. Start one with: flare write "a topic"')


def _not_a_trace(path: Path) -> InputError:
    return InputError(f"{path} is not a flare trace. Give a {TRACE_SUFFIX} file, or none for the latest run.")

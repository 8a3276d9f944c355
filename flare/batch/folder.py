"""A batch's folder: where its files go, and who may write there."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import filelock

from flare.batch.manifest import MANIFEST_NAME, Entry, Manifest, load_manifest
from flare.batch.names import folded
from flare.errors import FlareError, InputError
from flare.files import require_writable
from flare.records import Header
from flare.render.formats import FORMATS
from flare.trace import TRACE_SUFFIX, TraceReader

INDEX_NAME = "index.md"
SUMMARY_NAME = "summary.csv"
_LOCK_NAME = ".flare-batch.lock"
_LEFT_BY_A_KILL = re.compile(r"\.[0-9a-f]{12}\.part")


@dataclass(frozen=True)
class Folder:
    path: Path
    format: str

    @property
    def traces(self) -> Path:
        return self.path / "traces"

    def report(self, name: str, format: str | None = None) -> Path:
        return self.path / f"{name}.{format or self.format}"

    def trace(self, name: str) -> Path:
        return self.traces / f"{name}{TRACE_SUFFIX}"

    def has_report(self, name: str, format: str | None = None) -> bool:
        """Reports appear whole or not at all, so any content is a finished report or the user's own."""
        try:
            return (path := self.report(name, format)).is_file() and path.stat().st_size > 0
        except OSError:
            return False

    def has_report_in_any_format(self, name: str) -> bool:
        return any(self.has_report(name, format) for format in FORMATS)

    def names_in_use(self) -> set[str]:
        reports = {path.stem for path in self.path.glob("*") if path.suffix[1:].lower() in FORMATS}
        return set(map(folded, reports | set(self._traced_names())))

    def read_manifest(self) -> Manifest:
        """A lost manifest is made again from the traces."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out {self.path} is a file. Name a folder.")
        if manifest := load_manifest(self.path):
            return manifest
        manifest = Manifest()
        for name in self._traced_names():
            with contextlib.suppress(InputError, ValueError):
                if isinstance(header := next(TraceReader(self.trace(name)).read(), None), Header):
                    manifest.entries.append(Entry(name, header.topic))
        for own in (self.path / INDEX_NAME, self.path / SUMMARY_NAME):
            if own.exists() and not manifest.entries:
                raise InputError(
                    f"{own} is not from a batch, and would be overwritten. Move it, or choose another --out."
                )
        return manifest

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """The system drops the lock when the process ends, however it ends."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out {self.path} is a file. Name a folder.")
        require_writable(self.path / MANIFEST_NAME)
        lock = filelock.FileLock(self.path / _LOCK_NAME, blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout as error:
            raise InputError(
                f"Another batch is already running in {self.path}. Wait for it, or choose another --out."
            ) from error
        except OSError as error:
            raise FlareError(f"Cannot lock {self.path}: {error.strerror}. Choose another --out.") from error
        try:
            for path in (*self.path.glob(".*.part"), *self.traces.glob(".*.part")):
                if _LEFT_BY_A_KILL.fullmatch(path.name):
                    path.unlink()
            yield
        finally:
            lock.release()

    def _traced_names(self) -> list[str]:
        return sorted(path.name.removesuffix(TRACE_SUFFIX) for path in self.traces.glob(f"*{TRACE_SUFFIX}"))

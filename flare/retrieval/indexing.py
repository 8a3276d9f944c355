"""Brings an index up to date. Replacing the manifest is the one step that changes what readers see."""

import contextlib
import logging
import re
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from flare.errors import FlareError, InputError
from flare.retrieval.changes import Changes, Library, compare, follow_move
from flare.retrieval.data_writer import DataWriter, Progress
from flare.retrieval.engines import load_engine
from flare.retrieval.manifest import (
    DATA_PATTERN,
    FORMAT_VERSION,
    MANIFEST,
    DamagedIndexError,
    IndexedFile,
    Manifest,
    Recipe,
    is_index,
    read_manifest,
    write_manifest,
)

log = logging.getLogger(__name__)

_LOCK = ".lock"
_DATA = re.compile(DATA_PATTERN)
_LEFTOVER = re.compile(rf"{DATA_PATTERN}|\.[0-9a-f]+\.part")


class NoTextError(InputError):
    def __init__(self, skipped: Sequence[tuple[Path, str]]) -> None:
        super().__init__("The sources hold no text.")
        self.skipped = skipped


@dataclass(frozen=True)
class Update:
    """An index that matches its sources, and what it took."""

    folder: Path
    manifest: Manifest
    changes: Changes
    skipped: list[tuple[Path, str]]


@dataclass(frozen=True)
class Indexer:
    recipe: Recipe
    library: Library
    progress: Callable[[Progress], None] | None = None

    def current(self, folder: Path, manifest: Manifest | None) -> Update | None:
        """The index as it stands, unless that is out of date. Writes nothing."""
        if not (earlier := self._reusable(folder, manifest)):
            return None
        changes, left_out = self._survey(earlier)
        if changes.stale:
            return None
        return Update(folder, replace(earlier, files=changes.kept), changes, _skipped(changes.kept, left_out))

    def update(self, folder: Path, *, seed: Path | None = None) -> Update:
        """`seed` is another index of the same sources to start from, if `folder` has none yet."""
        load_engine(self.recipe.engine)
        with _locked(folder):
            base, earlier = folder, self._reusable(folder, _manifest_unless_damaged(folder))
            if seed and not earlier:
                base, earlier = seed, self._reusable(seed, read_manifest(seed))
            changes, left_out = self._survey(earlier)
            if earlier and base == folder and not changes.stale:
                manifest = replace(earlier, recipe=self.recipe, home=str(folder), files=changes.kept)
                if changes.restamped or (earlier.recipe, earlier.home) != (self.recipe, str(folder)):
                    write_manifest(folder, manifest)
            else:
                manifest = self._write(folder, base / earlier.data if earlier else None, changes, left_out)
            _sweep(folder, keep=manifest.data)
        return Update(folder, manifest, changes, _skipped(manifest.files, left_out))

    def _reusable(self, folder: Path, manifest: Manifest | None) -> Manifest | None:
        if not manifest or not manifest.is_whole(folder):
            return None
        same = (manifest.recipe.engine, manifest.recipe.language) == (
            self.recipe.engine,
            self.recipe.language,
        )
        return follow_move(manifest, folder) if same else None

    def _survey(self, earlier: Manifest | None) -> tuple[Changes, list[tuple[Path, str]]]:
        gone = [source for source in self.recipe.sources if not Path(source).exists()]
        present = [Path(source) for source in self.recipe.sources if source not in gone]
        found, left_out = self.library.find(present) if present else ((), ())
        return compare(earlier.files if earlier else (), found, self.library.version, gone), list(left_out)

    def _write(
        self, folder: Path, earlier: Path | None, changes: Changes, left_out: list[tuple[Path, str]]
    ) -> Manifest:
        manifest = Manifest(FORMAT_VERSION, self.recipe, str(folder))
        first = not is_index(folder)
        if first:
            # Marks the folder as an index, so that what a kill leaves behind is never read as documents.
            write_manifest(folder, manifest)
        manifest.data = f"data-{secrets.token_hex(6)}"
        engine = load_engine(self.recipe.engine)
        writer = DataWriter(folder / manifest.data, engine, self.library, self.recipe.language)
        try:
            writer.start_from(earlier)
            manifest.files = writer.apply(changes, self.progress)
            if not any(file.passages for file in manifest.files):
                raise NoTextError(_skipped(manifest.files, left_out))
            manifest.sizes = writer.commit()
        except BaseException:
            writer.abandon()
            if first:
                (folder / MANIFEST).unlink(missing_ok=True)
            raise
        try:
            write_manifest(folder, manifest)
        except FlareError:
            writer.abandon()
            raise
        return manifest


def require_index_folder(folder: Path, shown: Path) -> None:
    """An index is never written among other files."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"Cannot write the index to {shown}: it is a file. Name a new or empty folder.")
    with contextlib.suppress(OSError):
        others = (e for e in folder.iterdir() if e.name[0] != "." and not _DATA.fullmatch(e.name))
        if any(others) and not is_index(folder):
            raise InputError(
                f"{shown} holds other files and is not a flare index. Name a new or empty folder."
            )


def _manifest_unless_damaged(folder: Path) -> Manifest | None:
    try:
        return read_manifest(folder)
    except DamagedIndexError:
        log.warning("The index %s was damaged, so it is built again.", folder)
        return None


def _skipped(files: Sequence[IndexedFile], left_out: Sequence[tuple[Path, str]]) -> list[tuple[Path, str]]:
    return sorted([*left_out, *((Path(file.path), file.problem) for file in files if file.problem)])


def _sweep(folder: Path, keep: str) -> None:
    for entry in folder.iterdir():
        if entry.name != keep and _LEFTOVER.fullmatch(entry.name):
            with contextlib.suppress(OSError):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=2)
        except Timeout:
            log.info("Waiting for another run that is writing the index %s.", folder)
            lock.acquire()
    except OSError as error:
        raise InputError(
            f"Cannot write an index in {folder}: {error.strerror}. Choose another folder, with --out for "
            "`flare index` and with FLARE_HOME for the cache."
        ) from error
    try:
        yield
    finally:
        lock.release()

"""Which files differ from what an index holds."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from flare.records import Passage
from flare.retrieval.manifest import IndexedFile, Manifest


class SkipFile(Exception):
    """A file can't be read; the message says why."""


@dataclass(frozen=True)
class Library:
    """How documents are found and read."""

    # The files under these paths, and (path, reason) for those that are left out.
    find: Callable[[Sequence[Path]], tuple[Sequence[Path], Sequence[tuple[Path, str]]]]
    # Raises SkipFile, possibly midway.
    read: Callable[[Path], Iterator[Passage]]
    # Files that another version read are read again.
    version: str


@dataclass
class Changes:
    kept: list[IndexedFile] = field(default_factory=list)
    # Each with its earlier entry, if it has one.
    to_read: list[tuple[Path, IndexedFile | None]] = field(default_factory=list)
    deleted: list[IndexedFile] = field(default_factory=list)
    # Some kept files have new times but the same contents.
    restamped: bool = False

    @property
    def stale(self) -> bool:
        return bool(self.to_read or self.deleted)


def compare(
    indexed: Sequence[IndexedFile], found: Sequence[Path], version: str, gone: Sequence[str]
) -> Changes:
    """Files under the sources in `gone` are kept: an index outlives its documents."""
    changes = Changes()
    known = {file.path: file for file in indexed}
    for name, path in {str(path): path for path in found}.items():
        file = known.pop(name, None)
        if file is None or file.reader != version:
            changes.to_read.append((path, file))
        elif (stamp := stamp_of(name)) and stamp == file.stamp:
            changes.kept.append(file)
        elif digest_of(path) == file.digest:
            changes.kept.append(replace(file, stamp=stamp))
            changes.restamped |= stamp != file.stamp
        else:
            changes.to_read.append((path, file))
    for file in known.values():
        outlives = any(is_within(file.path, source) for source in gone)
        (changes.kept if outlives else changes.deleted).append(file)
    return changes


def stamp_of(path: str) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 (twice as fast as Path.stat, and called for every file)
    except OSError:
        return ""
    # A second write within one tick of the file system's clock would leave the times as they are.
    tick = 2e9 if status.st_ctime_ns % 10_000_000 == 0 else 2e7
    if abs(time.time_ns() - status.st_ctime_ns) < tick:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def digest_of(path: Path) -> str:
    digest = hashlib.sha256()
    try:
        with path.open("rb", buffering=0) as file:
            while block := file.read(1 << 16):
                digest.update(block)
    except OSError:
        return ""
    return digest.hexdigest()[:24]


def is_within(path: str, source: str) -> bool:
    return path == source or path.startswith(source.rstrip(os.sep) + os.sep)


def follow_move(manifest: Manifest, folder: Path) -> Manifest:
    """When an index was moved or copied together with its sources, use the sources that came along."""
    if manifest.home == str(folder):
        return manifest
    files, sources = manifest.files, []
    for source in manifest.recipe.sources:
        try:
            beside = os.path.normpath(folder / os.path.relpath(source, manifest.home))
        except ValueError:
            beside = source
        inside = {
            file.path: beside + file.path[len(source) :] for file in files if is_within(file.path, source)
        }
        sample = list(inside.values())[:: len(inside) // 50 + 1]
        # The path alone proves nothing: ".." exists everywhere.
        came_along = 2 * sum(map(os.path.exists, sample)) >= len(sample) > 0
        sources.append(beside if came_along else source)
        if came_along:
            files = [
                replace(file, path=inside[file.path], read_as=file.read_as or file.path)
                if file.path in inside
                else file
                for file in files
            ]
    return replace(manifest, recipe=replace(manifest.recipe, sources=tuple(sources)), files=files)

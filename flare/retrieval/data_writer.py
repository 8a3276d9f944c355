"""Writes changes into a new data folder, which starts as hard links to the last one."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from flare.errors import FlareError
from flare.records import Passage
from flare.retrieval.changes import Changes, Library, SkipFile, digest_of, stamp_of
from flare.retrieval.engines import Engine, Entry, ShardWriter
from flare.retrieval.manifest import IndexedFile
from flare.text.language import detect_language

# Passages of one file whose language is judged together. A wrong guess costs only the right stemmer.
_BATCH = 32


@dataclass(frozen=True)
class Progress:
    """Counts only the files that have to be read."""

    files_done: int
    files: int
    passages: int
    path: Path

    def __str__(self) -> str:
        return f"file {self.files_done + 1:,} of {self.files:,}, {self.passages:,} passages so far"


class DataWriter:
    def __init__(self, data: Path, engine: Engine, library: Library, language: str | None) -> None:
        self._data = data
        self._engine = engine
        self._library = library
        self._language = language
        self._shards: dict[str, ShardWriter] = {}

    def start_from(self, earlier: Path | None) -> None:
        with self._failing_clearly():
            self._data.mkdir()
            for file in earlier.glob("*/*") if earlier else ():
                if file.suffix != ".lock":
                    (self._data / file.parent.name).mkdir(exist_ok=True)
                    _link_or_copy(file, self._data / file.parent.name / file.name)

    def apply(self, changes: Changes, progress: Callable[[Progress], None] | None) -> list[IndexedFile]:
        """Returns the files that the index now holds."""
        replaced = [earlier for _, earlier in changes.to_read if earlier]
        numbers = count(1 + max((f.number for f in (*changes.kept, *changes.deleted, *replaced)), default=-1))
        for file in (*changes.deleted, *replaced):
            self._remove(file)
        files = list(changes.kept)
        passages = 0
        for done, (path, earlier) in enumerate(changes.to_read):
            number = earlier.number if earlier else next(numbers)
            # Taken before reading, so that a change during the read shows up next time.
            file = IndexedFile(
                str(path), number, stamp_of(str(path)), digest_of(path), self._library.version, {}
            )
            if progress:
                progress(Progress(done, len(changes.to_read), passages, path))
            for added in self._add(path, file):
                passages += added
                if progress:
                    progress(Progress(done, len(changes.to_read), passages, path))
            files.append(file)
        return files

    def commit(self) -> dict[str, int]:
        """Returns the size of each file written."""
        with self._failing_clearly():
            while self._shards:
                self._shards.popitem()[1].commit()
            return {
                file.relative_to(self._data).as_posix(): file.stat().st_size
                for file in self._data.glob("*/*")
                if file.suffix != ".lock" and not file.name.startswith(".")
            }

    def abandon(self) -> None:
        for shard in self._shards.values():
            shard.abandon()
        shutil.rmtree(self._data, ignore_errors=True)

    def _add(self, path: Path, file: IndexedFile) -> Iterator[int]:
        language, title, place = self._language or "en", None, 0
        try:
            passages = self._library.read(path)
            while batch := list(islice(passages, _BATCH)):
                language = self._language or _language_of(batch) or language
                with self._failing_clearly():
                    shard = self._shard(language)
                    for passage in batch:
                        shard.add(Entry(passage, file.number, place, passage.title != title))
                        title, place = passage.title, place + 1
                file.passages[language] = file.passages.get(language, 0) + len(batch)
                yield len(batch)
            if not place:
                raise SkipFile("it holds no text")
        except SkipFile as error:
            self._remove(file)
            file.passages, file.problem = {}, str(error)

    def _remove(self, file: IndexedFile) -> None:
        with self._failing_clearly():
            for language in file.passages:
                self._shard(language).remove(file.number)

    def _shard(self, language: str) -> ShardWriter:
        if language not in self._shards:
            (self._data / language).mkdir(exist_ok=True)
            self._shards[language] = self._engine.writer(self._data / language, language)
        return self._shards[language]

    @contextlib.contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except FlareError:
            raise
        except Exception as error:
            # Each engine reports a full disk with an exception of its own.
            cause = getattr(error, "strerror", None) or error
            raise FlareError(
                f"Cannot write the index in {self._data.parent}: {cause}. The last good index, if any, is "
                "unchanged. Check that the disk has free space, and run the command again."
            ) from error


def _language_of(batch: list[Passage]) -> str:
    sample = batch[len(batch) // 8 :: len(batch) // 4 + 1]
    return detect_language(" ".join(passage.text[: 600 // len(sample)] for passage in sample))


def _link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)

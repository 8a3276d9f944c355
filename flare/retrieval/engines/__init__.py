"""The contract of a search engine. It holds one shard: the passages of an index that share a language."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Literal, Protocol, cast

import msgspec

from flare.records import Passage

EngineName = Literal["tantivy", "pyserini", "rank-bm25"]


class Entry(msgspec.Struct, array_like=True, gc=False):
    passage: Passage
    # The number of its file in the manifest.
    file: int
    # Its place among that file's passages.
    place: int
    # Its title differs from that of the passage before.
    opens: bool

    @property
    def order(self) -> int:
        return self.file << 32 | self.place


class ShardWriter(Protocol):
    """Never changes a file in place: the last good index shares its files through hard links."""

    def add(self, entry: Entry) -> None: ...

    def remove(self, file: int) -> None:
        """Remove what was added for this file so far."""

    def commit(self) -> None: ...

    def abandon(self) -> None: ...


class Shard(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def counted(self) -> int:
        """The number of passages in its idf: deleted ones count until their files are merged."""

    def terms(self, word: str) -> Sequence[str]: ...

    def frequency(self, term: str) -> int:
        """How many passages hold the term."""

    def search(self, boosts: Sequence[tuple[str, float]], limit: int) -> Iterator[tuple[float, Entry]]:
        """Best first, by BM25 with `idf` and the factor k1 + 1. Entries are fetched when asked for."""

    def titled(self, title: str, limit: int) -> Sequence[Entry]:
        """In reading order."""

    def openings(self, limit: int) -> Sequence[Entry]:
        """The entries that open a title, by rising `title_key`."""


class Engine(Protocol):
    def require(self) -> None:
        """Raise InputError if something that the engine needs is missing."""

    def writer(self, folder: Path, language: str) -> ShardWriter: ...

    def reader(self, folder: Path, language: str) -> Shard: ...


_MODULES: Mapping[EngineName, str] = {"tantivy": "tantivy", "pyserini": "lucene", "rank-bm25": "memory"}


def load_engine(name: EngineName) -> Engine:
    engine = cast(Engine, import_module(f"{__name__}.{_MODULES[name]}"))
    engine.require()
    return engine


def idf(frequency: int, size: int) -> float:
    return math.log(1 + (max(size - frequency, 0) + 0.5) / (frequency + 0.5))


def title_key(title: str) -> int:
    """Sorting by it spreads a sample of titles over the corpus, and the same way on every run."""
    data = title.encode("utf-8", "replace")
    return zlib.crc32(data) << 31 | zlib.crc32(data[::-1]) >> 1


encode_entry = msgspec.json.Encoder().encode
decode_entry = msgspec.json.Decoder(Entry).decode

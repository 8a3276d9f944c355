"""rank-bm25: the passages lie in a JSON Lines file and are scored in memory, every one for every query."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from flare.errors import InputError
from flare.files import write_atomically
from flare.retrieval.analysis import analyze, searched_text
from flare.retrieval.engines import Entry, decode_entry, encode_entry, idf, title_key

_FILE = "passages.jsonl"


def require() -> None:
    if not find_spec("rank_bm25"):
        raise InputError("The rank-bm25 engine is not installed. Run: pip install rank-bm25")


def _read(folder: Path) -> list[Entry]:
    with (folder / _FILE).open("rb") as lines:
        return [decode_entry(line) for line in lines]


class MemoryWriter:
    def __init__(self, folder: Path, language: str) -> None:
        self._path = folder / _FILE
        self._lines: dict[int, list[bytes]] = {}
        for entry in _read(folder) if self._path.exists() else ():
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self._lines.setdefault(entry.file, []).append(encode_entry(entry) + b"\n")

    def remove(self, file: int) -> None:
        self._lines.pop(file, None)

    def commit(self) -> None:
        write_atomically(
            self._path, b"".join(line for file in sorted(self._lines) for line in self._lines[file])
        )

    def abandon(self) -> None:
        pass


class MemoryShard:
    def __init__(self, folder: Path, language: str) -> None:
        self._language = language
        self._entries = _read(folder)
        self.size = self.counted = len(self._entries)

    @cached_property
    def _model(self) -> Any:
        from rank_bm25 import BM25Okapi

        class LuceneIdf(BM25Okapi):
            """Okapi's idf is negative for a word in half of the passages, which breaks tiny corpora."""

            def _calc_idf(self, frequencies: dict[str, int]) -> None:
                self.frequencies = Counter(frequencies)
                self.idf = {term: idf(count, self.corpus_size) for term, count in frequencies.items()}

        texts = (analyze(searched_text(entry.passage), self._language) for entry in self._entries)
        return LuceneIdf(texts, k1=1.2, b=0.75)

    def terms(self, word: str) -> list[str]:
        return analyze(word, self._language)

    def frequency(self, term: str) -> int:
        return self._model.frequencies[term]

    def search(self, boosts: Sequence[tuple[str, float]], limit: int) -> Iterator[tuple[float, Entry]]:
        scores: Any = sum(boost * self._model.get_scores([term]) for term, boost in boosts)
        best = (-scores).argsort(kind="stable")[:limit]
        return ((float(scores[index]), self._entries[index]) for index in best if scores[index] > 0)

    def titled(self, title: str, limit: int) -> list[Entry]:
        return [entry for entry in self._entries if entry.passage.title == title][:limit]

    def openings(self, limit: int) -> list[Entry]:
        opening = (entry for entry in self._entries if entry.opens)
        return sorted(opening, key=lambda entry: title_key(entry.passage.title))[:limit]


writer = MemoryWriter
reader = MemoryShard

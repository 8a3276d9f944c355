"""Searches any number of shards as if they were one index."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from flare.records import Passage
from flare.retrieval.analysis import query_words
from flare.retrieval.duplicates import DuplicateFilter
from flare.retrieval.engines import Entry, Shard, idf, title_key
from flare.retrieval.manifest import DamagedIndexError

# A search looks no further than this many hits in each shard for passages that aren't copies.
_DEEPEST = 50_000


@dataclass(frozen=True)
class Member:
    """One index."""

    folder: Path
    # By language.
    shards: Mapping[str, Shard]
    # Gives the passage with its score and a location that the user can open.
    locate: Callable[[Entry, float], Passage]
    fingerprint: str


@dataclass(frozen=True)
class Part:
    shard: Shard
    language: str
    member: Member
    # The member's place in the corpus.
    index: int

    def locate(self, entry: Entry, score: float = 0.0) -> Passage:
        return self.member.locate(entry, score)

    @contextmanager
    def reading(self) -> Iterator[Shard]:
        try:
            yield self.shard
        except (KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError):
            raise
        except BaseException as error:
            # Not only Exception: tantivy reports some broken files as a Rust panic.
            raise DamagedIndexError(self.member.folder, error) from error


class Corpus:
    """A Retriever that is also Browsable. It shows its sources as they were when it was opened."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._parts = [
            Part(shard, language, member, index)
            for index, member in enumerate(members)
            for language, shard in member.shards.items()
            if shard.size
        ]
        self._size = sum(part.shard.size for part in self._parts)
        self._language = max(self._parts, key=lambda part: part.shard.size).language if self._parts else ""
        fingerprints = " ".join(sorted(member.fingerprint for member in members))
        self.fingerprint = hashlib.sha256(fingerprints.encode()).hexdigest()[:16]

    def __len__(self) -> int:
        return self._size

    def search(self, query: str, top_k: int) -> list[Passage]:
        words = query_words(query, self._language)
        queries = [(part, boosts) for part, boosts in self._weigh(words) if boosts]
        found: list[Passage] = []
        depth = 2 * top_k
        while top_k > 0:
            found, seen = [], 0
            duplicates = DuplicateFilter(words)
            ranked = heapq.merge(*(_hits(*each, depth) for each in queries), key=lambda hit: -hit[0])
            for score, entry, part in islice(ranked, depth):
                seen += 1
                if duplicates.is_new(entry.passage):
                    found.append(part.locate(entry, score))
                    if len(found) == top_k:
                        return found
            if seen < depth or depth >= _DEEPEST:
                break
            depth = min(depth * 8, _DEEPEST)
        return found

    def _weigh(self, words: Sequence[str]) -> Iterator[tuple[Part, list[tuple[str, float]]]]:
        """Boosts turn each shard's own idf into that of the whole corpus, which makes scores comparable."""
        total: Counter[tuple[str, int]] = Counter()
        matches = []
        for part in self._parts:
            held = []
            with part.reading() as shard:
                for word, repeats in Counter(words).items():
                    for place, term in enumerate(shard.terms(word)):
                        if frequency := shard.frequency(term):
                            total[word, place] += frequency
                            held.append(((word, place), term, repeats / idf(frequency, shard.counted)))
            matches.append(held)
        counted = sum(part.shard.counted for part in self._parts)
        for part, held in zip(self._parts, matches, strict=True):
            yield part, [(term, boost * idf(total[key], counted)) for key, term, boost in held]

    def titled(self, title: str, limit: int) -> list[Passage]:
        if limit <= 0:
            return []
        found = [
            (entry, part)
            for part in self._parts
            for entry in part.shard.titled(title, min(limit, part.shard.size))
            if entry.passage.title == title
        ]
        found.sort(key=lambda each: (each[1].index, each[0].order))
        duplicates = DuplicateFilter(())
        return [part.locate(entry) for entry, part in found if duplicates.is_new(entry.passage)][:limit]

    def openings(self, limit: int) -> list[Passage]:
        if limit <= 0:
            return []
        first: dict[str, tuple[tuple[int, int], Entry, Part]] = {}
        for part in self._parts:
            for entry in _distinct_openings(part.shard, limit):
                title, order = entry.passage.title, (part.index, entry.order)
                if title not in first or order < first[title][0]:
                    first[title] = order, entry, part
        chosen = [first[title] for title in heapq.nsmallest(limit, first, key=title_key)]
        return [part.locate(entry) for _, entry, part in sorted(chosen, key=lambda each: each[0])]


def _hits(part: Part, boosts: list[tuple[str, float]], depth: int) -> Iterator[tuple[float, Entry, Part]]:
    with part.reading() as shard:
        for score, entry in shard.search(boosts, min(depth, shard.size)):
            yield score, entry, part


def _distinct_openings(shard: Shard, limit: int) -> Sequence[Entry]:
    """All the openings of at least `limit` titles. Several files may share a title."""
    depth = limit + 1
    while True:
        entries = shard.openings(min(depth, shard.size))
        if len(entries) < depth or depth >= _DEEPEST or len({e.passage.title for e in entries}) > limit:
            return entries
        depth *= 4

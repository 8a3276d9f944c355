"""Pyserini's engine. Shards have Anserini's fields and analyzers, so Pyserini can open them too."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from flare.records import Passage
from flare.retrieval.analysis import searched_text
from flare.retrieval.engines import Entry, decode_entry, encode_entry, title_key
from flare.retrieval.engines.java import as_type, java, require, serialised

__all__ = ["reader", "require", "writer"]

_K1, _B = 0.9, 0.4
# Lucene refuses a query with more than 1,024 clauses.
_MAX_CLAUSES = 1000


def _lucene(name: str) -> Any:
    return java(f"org.apache.lucene.{name}")


@cache
def _analyzer(language: str) -> Any:
    analyzers = java("io.anserini.analysis.AnalyzerMap")
    if language in ("zh", "ja", "ko"):
        # Queries arrive as characters and pairs, which dictionary-based analyzers don't index.
        return _lucene("analysis.cjk.CJKAnalyzer")()
    if language != "en" and analyzers.analyzerMap.containsKey(language):
        return analyzers.getLanguageSpecificAnalyzer(language)
    return java("io.anserini.analysis.DefaultEnglishAnalyzer").newDefaultInstance()


def _directory(folder: Path) -> Any:
    directory = _lucene("store.FSDirectory").open(java("java.io.File")(str(folder.absolute())).toPath())
    return as_type("org.apache.lucene.store.Directory", directory)


def _term(field: str, text: object) -> Any:
    return _lucene("index.Term")(field, str(text))


class LuceneWriter:
    @serialised
    def __init__(self, folder: Path, language: str) -> None:
        config = _lucene("index.IndexWriterConfig")(_analyzer(language))
        config.setSimilarity(_lucene("search.similarities.BM25Similarity")(_K1, _B))
        config.setRAMBufferSizeMB(128.0)
        self._writer = _lucene("index.IndexWriter")(_directory(folder), config)

    @serialised
    def add(self, entry: Entry) -> None:
        passage, store = entry.passage, _lucene("document.Field$Store")
        keyword, stored = _lucene("document.StringField"), _lucene("document.StoredField")
        number = _lucene("document.NumericDocValuesField")
        name = passage.id[-1000:]
        raw = {"id": name, "title": passage.title, "contents": passage.text, "location": passage.location}
        fields = [
            keyword("id", name, store.YES),
            _lucene("document.BinaryDocValuesField")(
                "id", _lucene("util.BytesRef")(name.encode(), signature="([B)V")
            ),
            _lucene("document.TextField")("contents", searched_text(passage), store.NO),
            stored("raw", json.dumps(raw), signature="(Ljava/lang/String;Ljava/lang/String;)V"),
            stored(
                "flare", encode_entry(entry).decode(), signature="(Ljava/lang/String;Ljava/lang/String;)V"
            ),
            keyword("flare-file", str(entry.file), store.NO),
            keyword("flare-title", str(title_key(passage.title)), store.NO),
            keyword("flare-opens", str(entry.opens), store.NO),
            number("flare-by-title", title_key(passage.title), signature="(Ljava/lang/String;J)V"),
            number("flare-by-order", entry.order, signature="(Ljava/lang/String;J)V"),
        ]
        document = _lucene("document.Document")()
        for field in fields:
            document.add(field)
        self._writer.addDocument(document)

    @serialised
    def remove(self, file: int) -> None:
        # pyjnius can't tell the overloads of deleteDocuments apart.
        self._writer.updateDocuments(_term("flare-file", file), java("java.util.ArrayList")())

    @serialised
    def commit(self) -> None:
        self._writer.close()

    @serialised
    def abandon(self) -> None:
        with contextlib.suppress(Exception):
            self._writer.rollback()


class LuceneShard:
    @serialised
    def __init__(self, folder: Path, language: str) -> None:
        self._folder = folder
        self._analyzer = _analyzer(language)
        self._reader = _lucene("index.DirectoryReader").open(_directory(folder))
        self._searcher = _lucene("search.IndexSearcher")(
            self._reader, signature="(Lorg/apache/lucene/index/IndexReader;)V"
        )
        self._searcher.setSimilarity(_lucene("search.similarities.BM25Similarity")(_K1, _B))
        self.size: int = self._reader.numDocs()
        self.counted: int = self._reader.getDocCount("contents")

    @serialised
    def terms(self, word: str) -> list[str]:
        return list(java("io.anserini.analysis.AnalyzerUtils").analyze(self._analyzer, word).toArray())

    @serialised
    def frequency(self, term: str) -> int:
        return self._reader.docFreq(_term("contents", term))

    @serialised
    def search(self, boosts: Sequence[tuple[str, float]], limit: int) -> Iterator[tuple[float, Entry]]:
        query = _lucene("search.BooleanQuery$Builder")()
        for term, boost in boosts[:_MAX_CLAUSES]:
            clause = _lucene("search.BoostQuery")(_lucene("search.TermQuery")(_term("contents", term)), boost)
            query.add(clause, _lucene("search.BooleanClause$Occur").SHOULD)
        hits = [(hit.score, hit.doc) for hit in self._searcher.search(query.build(), limit).scoreDocs]
        # Lucene leaves out the factor that the other engines have.
        return ((score * (_K1 + 1), self.entry(number)) for score, number in hits)

    @serialised
    def titled(self, title: str, limit: int) -> list[Entry]:
        return self._sorted(_term("flare-title", title_key(title)), "flare-by-order", limit)

    @serialised
    def openings(self, limit: int) -> list[Entry]:
        return self._sorted(_term("flare-opens", True), "flare-by-title", limit)

    def _sorted(self, term: Any, field: str, limit: int) -> list[Entry]:
        order = _lucene("search.Sort")(
            _lucene("search.SortField")(field, _lucene("search.SortField$Type").LONG)
        )
        hits = self._searcher.search(_lucene("search.TermQuery")(term), limit, order).scoreDocs
        return [self.entry(hit.doc) for hit in hits]

    @serialised
    def entry(self, number: int) -> Entry:
        return decode_entry(self._searcher.storedFields().document(number).get("flare"))


class ForeignShard(LuceneShard):
    """An index that Pyserini or Anserini made. It has no field for titles, so browsing goes by search."""

    @serialised
    def has_text(self) -> bool:
        return bool(self.size) and any(entry.passage.text for entry in self._spread(5))

    @serialised
    def entry(self, number: int) -> Entry:
        stored = self._searcher.storedFields().document(number)
        name = stored.get("id") or str(number)
        record = _record(stored.get("raw") or stored.get("contents") or "")
        title, text = (
            record.get("title", ""),
            record.get("text") or record.get("contents") or record.get("segment", ""),
        )
        first_line, _, rest = text.partition("\n")
        # DPR's Wikipedia starts each passage with its title in quotes.
        if not title and rest and len(first_line) > 2 and first_line[0] == first_line[-1] == '"':
            title, text = first_line[1:-1], rest
        location = record.get("url") or record.get("location") or f"{self._folder}#id={name}"
        passage = Passage(f"{self._folder}#{name}", name, title, location, text.strip(), position=number)
        return Entry(passage, 0, number, True)

    @serialised
    def titled(self, title: str, limit: int) -> list[Entry]:
        boosts = [(term, 1.0) for term in self.terms(title)]
        entries = [entry for _, entry in self.search(boosts, limit + 100) if entry.passage.title == title]
        return sorted(entries, key=lambda entry: entry.place)[:limit]

    @serialised
    def openings(self, limit: int) -> list[Entry]:
        return self._spread(limit)

    def _spread(self, limit: int) -> list[Entry]:
        last = self._reader.maxDoc()
        return [self.entry(number) for number in range(0, last, max(1, last // limit))[:limit]]


def _record(raw: str) -> dict[str, str]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(raw), dict):
            return {name: value for name, value in record.items() if isinstance(value, str)}
    return {"text": raw}


writer = LuceneWriter
reader = LuceneShard

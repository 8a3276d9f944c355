"""The default engine: on disk, memory-mapped, no JVM."""

import contextlib
import json
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path

from tantivy import DocAddress, Document, Index, Occur, Order, Query, Schema, SchemaBuilder

from flare.retrieval.analysis import analyze, analyzer_for, searched_text
from flare.retrieval.engines import Entry, decode_entry, encode_entry, title_key

_WRITER_HEAP_BYTES = 128_000_000


def _schema() -> Schema:
    builder = SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="flare", index_option="freq")
    builder.add_bytes_field("entry", stored=True)
    builder.add_integer_field("file", indexed=True)
    builder.add_integer_field("title", indexed=True, fast=True)
    builder.add_integer_field("order", fast=True)
    builder.add_boolean_field("opens", indexed=True)
    return builder.build()


_SCHEMA = _schema()


def require() -> None:
    pass


class TantivyWriter:
    def __init__(self, folder: Path, language: str) -> None:
        self._folder = folder
        index = Index(_SCHEMA, str(folder))
        index.config_reader("manual")
        index.register_tokenizer("flare", analyzer_for(language))
        # One thread keeps passages in order, so that equal scores rank the same way after every build.
        self._writer = index.writer(_WRITER_HEAP_BYTES, num_threads=1)

    def add(self, entry: Entry) -> None:
        document = Document()
        document.add_text("words", searched_text(entry.passage))
        document.add_bytes("entry", encode_entry(entry))
        document.add_integer("file", entry.file)
        document.add_integer("title", title_key(entry.passage.title))
        document.add_integer("order", entry.order)
        if entry.opens:
            document.add_boolean("opens", True)
        self._writer.add_document(document)

    def remove(self, file: int) -> None:
        self._writer.delete_documents_by_query(Query.term_query(_SCHEMA, "file", file))

    def commit(self) -> None:
        self._writer.commit()
        self._writer.wait_merging_threads()
        # tantivy makes these private, which would lock other users out of a shared index.
        for name in ("meta.json", ".managed.json"):
            (self._folder / name).chmod(self._folder.stat().st_mode & 0o666)

    def abandon(self) -> None:
        with contextlib.suppress(ValueError, RuntimeError):
            self._writer.wait_merging_threads()


class TantivyShard:
    def __init__(self, folder: Path, language: str) -> None:
        try:
            index = Index.open(str(folder))
        except ValueError as error:
            if "lock" not in str(error).lower():
                raise
            index = Index.open(self._mirror(folder))
        index.config_reader("manual")
        self._searcher = index.searcher()
        self._language = language
        self.size = self._searcher.num_docs
        segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        self.counted = sum(segment["max_doc"] for segment in segments)

    def _mirror(self, folder: Path) -> str:
        """tantivy writes a lock file even to read, so a read-only shard is opened through links."""
        mirror = tempfile.mkdtemp(prefix="flare-index-")
        weakref.finalize(self, shutil.rmtree, mirror, ignore_errors=True)
        for file in folder.iterdir():
            if file.suffix != ".lock":
                try:
                    Path(mirror, file.name).symlink_to(file)
                except OSError:
                    shutil.copyfile(file, Path(mirror, file.name))
        return mirror

    def terms(self, word: str) -> list[str]:
        return analyze(word, self._language)

    def frequency(self, term: str) -> int:
        return self._searcher.doc_freq("words", term)

    def search(self, boosts: Sequence[tuple[str, float]], limit: int) -> Iterator[tuple[float, Entry]]:
        clauses = [
            (Occur.Should, Query.boost_query(Query.term_query(_SCHEMA, "words", term, "freq"), boost))
            for term, boost in boosts
        ]
        hits = self._searcher.search(Query.boolean_query(clauses), limit, count=False).hits
        return ((score, self._entry(address)) for score, address in hits)

    def titled(self, title: str, limit: int) -> list[Entry]:
        return self._sorted(Query.term_query(_SCHEMA, "title", title_key(title)), "order", limit)

    def openings(self, limit: int) -> list[Entry]:
        return self._sorted(Query.term_query(_SCHEMA, "opens", True), "title", limit)

    def _sorted(self, query: Query, field: str, limit: int) -> list[Entry]:
        hits = self._searcher.search(query, limit, count=False, order_by_field=field, order=Order.Asc).hits
        return [self._entry(address) for _, address in hits]

    def _entry(self, address: DocAddress) -> Entry:
        return decode_entry(self._searcher.doc(address)["entry"][0])


writer = TantivyWriter
reader = TantivyShard

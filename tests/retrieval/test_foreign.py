"""Lucene indexes pass between flare and Anserini, whose indexer and searcher Pyserini wraps."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from flare.errors import InputError
from flare.retrieval.engines import java
from flare.settings import Settings
from flare.wiring.corpus import build_index
from tests.retrieval.corpora import TOWN, documents, opened, skip_without_pyserini, write_files

RECORDS = [
    {"id": "7", "contents": '"Old Quay"\nThe quay was paved with granite.'},
    {"id": "8", "contents": '"Old Quay"\nCranes came later.'},
    {"id": "9", "contents": "Barley grew on the hill.", "url": "https://example.org/hill"},
]


def anserini_index(*flags):
    skip_without_pyserini()
    write_files("collection", {"all.jsonl": "\n".join(map(json.dumps, RECORDS))})
    jar = next(Path(find_spec("pyserini").origin).parent.glob("resources/jars/*-fatjar.jar"))
    indexer = [Path(sys.prefix, "bin/java"), "-cp", jar, "io.anserini.index.IndexCollection"]
    arguments = ["-collection", "JsonCollection", "-input", "collection", "-index", "lucene", "-threads", "1"]
    subprocess.run([*indexer, *arguments, *flags], check=True, capture_output=True)
    return "lucene"


@pytest.mark.full
@pytest.mark.parametrize("flag", ["-storeRaw", "-storeContents"])
def test_an_existing_index_is_searched_beside_documents(flag):
    corpus = opened(anserini_index(flag), write_files("town", TOWN))
    (found,) = corpus.search("paving", 5)
    assert (found.document, found.title, found.text) == ("7", "Old Quay", "The quay was paved with granite.")
    assert sorted(documents(corpus, "barley")) == ["9", "town/mill.md"]
    assert [each.document for each in corpus.titled("Old Quay", 5)] == ["7", "8"]
    assert "Old Quay" in [each.title for each in corpus.openings(20)]


@pytest.mark.full
def test_an_index_without_text_is_refused():
    with pytest.raises(InputError, match="storeRaw"):
        opened(anserini_index())


@pytest.mark.full
def test_anserini_searches_what_flare_built():
    skip_without_pyserini()
    build_index([write_files("town", TOWN)], "index", Settings(engine="pyserini"))
    searcher = java.java("io.anserini.search.SimpleSearcher")(
        str(next(Path("index").resolve().glob("data-*/en")))
    )
    (hit,) = searcher.search("barley")
    assert json.loads(searcher.doc_raw(hit.docid))["title"] == "Tide Mill"


@pytest.mark.full
def test_an_unknown_prebuilt_name_is_refused():
    skip_without_pyserini()
    with pytest.raises(InputError, match="no prebuilt BM25 index"):
        opened("no-such-index", engine="pyserini")


@pytest.mark.parametrize(
    ("homes", "cause"), [([], "no Java was found"), ([(Path("jdk"), 17)], "is version 17")]
)
def test_what_is_missing_is_named(monkeypatch, homes, cause):
    monkeypatch.setattr(java, "_java_homes", lambda: homes)
    with pytest.raises(InputError, match=f"Python 3.12, Java 21.*{cause}.*micromamba"):
        java._autoclass.__wrapped__()

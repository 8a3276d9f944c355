"""Small corpora for tests. All the texts are model-written."""

import json
from pathlib import Path

import pytest

from flare.settings import Settings
from flare.wiring.corpus import open_corpus

ENGINES = ["tantivy", "rank-bm25", pytest.param("pyserini", marks=pytest.mark.full)]

TOWN = {
    "bridge.md": "# Harbour Bridge\n\nThe bridge opened in 1887.\n\n"
    "## Repairs\n\nIts deck was replaced in 1952.\n",
    "mill.md": "# Tide Mill\n\nThe mill ground barley until the flood.\n",
    "school/history.txt": "The school was founded by a retired ferry captain.\n",
}


def write_files(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return Path(folder)


def write_records(path, texts):
    """`texts` maps an id to a text, or to a title and a text."""
    pairs = {name: text if isinstance(text, tuple) else ("Notes", text) for name, text in texts.items()}
    lines = [json.dumps({"id": name, "title": title, "text": text}) for name, (title, text) in pairs.items()]
    write_files(".", {path: "\n".join(lines)})
    return Path(path)


def spoil(path, size=None):
    """Swap in a file of junk. A tantivy thread may have the old one mapped, and dies if it shrinks."""
    size = path.stat().st_size if size is None else size
    path.unlink()
    path.write_bytes(b"?" * size)


def opened(*paths, **settings):
    return open_corpus(Settings(corpus=tuple(map(str, paths)), **settings))


def documents(corpus, query, top_k=5):
    return [passage.document for passage in corpus.search(query, top_k)]


def skip_without_pyserini():
    pytest.importorskip("jnius_config", reason="needs the Python that .ci/pyserini-env prints")


@pytest.fixture(params=ENGINES)
def engine(request):
    if request.param == "pyserini":
        skip_without_pyserini()
    return request.param

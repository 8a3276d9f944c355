import os
from pathlib import Path

import pytest

from flare.documents.discovery import discover
from flare.errors import InputError
from tests.documents.samples import write


def names(paths, **options):
    return [path.as_posix() for path in discover([Path(path) for path in paths], **options).files]


def test_hidden_things_and_own_output_are_left_out():
    for name in (
        "b.PDF",
        "a/x.md",
        ".git/x.md",
        "~$b.docx",
        "r.trace.jsonl",
        "i/flare-index.json",
        "i/x.json",
    ):
        write(f"docs/{name}", "x")
    assert names(["docs"]) == ["docs/a/x.md", "docs/b.PDF"]
    assert discover([Path("docs")]).skipped == []
    assert names(["docs/.git"]) == ["docs/.git/x.md"]


def test_links_neither_loop_nor_repeat():
    write("docs/z.md", "x")
    write("other/y.md", "x")
    for name, target in {"up": "..", "here": ".", "a.md": "z.md", "self": "self", "more": "../other"}.items():
        Path("docs", name).symlink_to(target)
    assert names(["docs", "docs/z.md"]) == ["docs/more/y.md", "docs/z.md"]


def test_each_skipped_file_has_its_reason():
    for name in ("old.doc", "photo.jpg"):
        write(f"docs/{name}", "x")
    os.mkfifo("docs/pipe.txt")
    reasons = {item.path.name: item.reason for item in discover([Path("docs")]).skipped}
    assert ".docx" in reasons["old.doc"]
    assert "--images" in reasons["photo.jpg"]
    assert "regular" in reasons["pipe.txt"]
    assert names(["docs"], images=True) == ["docs/photo.jpg"]


def test_a_test_sets_questions_are_not_documents():
    for name in ("corpus.jsonl.gz", "questions.jsonl.gz", "qrels/test.tsv"):
        write(f"set/{name}", "x")
    assert names(["set"]) == ["set/corpus.jsonl.gz"]


def test_a_missing_path_is_an_error():
    with pytest.raises(InputError, match="nowhere does not exist"):
        discover([Path("nowhere")])

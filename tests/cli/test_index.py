from pathlib import Path

import pytest

from tests.retrieval.corpora import TOWN, write_files


def test_the_summary_counts_files_and_names_each_skipped_one(run_flare):
    write_files("town", TOWN | {f"bad{n}\x1b[2J.docx": "not a zip" for n in range(30)})
    result = run_flare("index", "town", "--out", "town/index")
    assert result.returncode == 0
    assert "4 passages from 3 files (3 added, 0 changed, 0 deleted, 30 skipped)" in result.stdout
    assert all(f"town/bad{n}\ufffd[2J.docx: it " in result.stderr for n in range(30))
    assert "3 files (0 added" in run_flare("index", "town", "--out", "town/index").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing", "--out", "index"], "missing does not exist"),
        (["town", "--out", "town"], "holds other files"),
        (["town", "--out", "town/mill.md"], "it is a file"),
        (["town", "--out", "town/mill.md/index"], "Cannot write"),
        (["town", "--out", "index", "--engine", "solr"], "tantivy, pyserini, rank-bm25"),
    ],
)
def test_bad_input(run_flare, arguments, message):
    write_files("town", TOWN)
    result = run_flare("index", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert Path("town/mill.md").read_text() == TOWN["mill.md"]

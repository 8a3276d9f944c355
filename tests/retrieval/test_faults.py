"""Kills, full disks, races and read-only folders, on real processes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from flare.settings import Settings
from flare.wiring.corpus import build_index
from tests.retrieval.corpora import TOWN, documents, opened, write_files, write_records

KILL_AT = """
import os, sys
from flare.retrieval import data_writer, indexing
from flare.settings import Settings
from flare.wiring.corpus import build_index
owner = data_writer.DataWriter if sys.argv[1] == "commit" else indexing
setattr(owner, sys.argv[1], lambda *_, **__: os.kill(os.getpid(), 9))
build_index(["town"], "index", Settings(engine=sys.argv[2]))
"""
FLARE = [sys.executable, "-m", "flare"]


def prepare(engine):
    build_index([write_files("town", TOWN)], "index", Settings(engine=engine))
    Path("town/mill.md").unlink()
    write_records("town/log.jsonl", {f"r{n}": f"Oats, sack {n * 7919} of lot {n}." for n in range(1500)})


def as_it_stands():
    """With its sources out of the way, an index can't be refreshed."""
    Path("town").rename("away")
    corpus = opened("index")
    Path("away").rename("town")
    return len(documents(corpus, "barley", 1)), len(documents(corpus, "oats", 1))


@pytest.mark.parametrize(
    ("moment", "left"), [("commit", (1, 0)), ("write_manifest", (1, 0)), ("_sweep", (0, 1))]
)
def test_a_kill_leaves_a_whole_index(engine, moment, left):
    prepare(engine)
    assert subprocess.run([sys.executable, "-c", KILL_AT, moment, engine]).returncode == -9
    assert as_it_stands() == left
    build_index(["town"], "index", Settings(engine=engine))
    assert as_it_stands() == (0, 1)
    assert len(list(Path("index").glob("data-*"))) == 1


def test_a_full_disk_leaves_the_last_good_index(engine):
    prepare(engine)
    command = ["bash", "-c", 'ulimit -f 40; exec "$@"', "-", *FLARE, "index", "town", "--out", "index"]
    result = subprocess.run([*command, "--engine", engine], capture_output=True, text=True)
    assert result.returncode == 1
    assert "space" in result.stderr and "Traceback" not in result.stderr
    assert as_it_stands() == (1, 0)
    assert len(list(Path("index").glob("data-*"))) == 1


def test_runs_at_once_agree():
    prepare("tantivy")
    index = [*FLARE, "index", "town", "--out", "index"]
    search = [*FLARE, "search", "oats barley", "--corpus", "index"]
    runs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in (index, search, index)
    ]
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert "Oats" in outputs[1] and "barley" not in outputs[1]
    assert len(opened("index")) == 1503


def test_a_read_only_index_is_searched_and_never_stale():
    # Root ignores permissions until it gives up this capability.
    unprivileged = [] if os.geteuid() else ["setpriv", "--bounding-set", "-dac_override"]
    if unprivileged and not shutil.which("setpriv"):
        pytest.skip("running as root, without setpriv")
    build_index([write_files("town", TOWN)], "index", Settings())
    subprocess.run(["chmod", "-R", "a-w", "index"], check=True)
    before = Path("index/flare-index.json").read_bytes()

    def search():
        command = [*unprivileged, *FLARE, "search", "barley", "--corpus", "index", "--format", "json"]
        return sorted(hit["document"] for hit in json.loads(subprocess.check_output(command)))

    assert search() == ["town/mill.md"]
    write_files("town", {"inn.md": "The inn serves barley soup."})
    assert search() == ["town/inn.md", "town/mill.md"]
    assert Path("index/flare-index.json").read_bytes() == before
    subprocess.run(["chmod", "-R", "u+w", "index"], check=True)

"""Updates, moves and stored formats."""

import gzip
import json
import os
import shutil
from pathlib import Path

import pytest

from flare.errors import InputError
from flare.settings import Settings
from flare.wiring.corpus import build_index
from tests.retrieval.corpora import TOWN, documents, opened, spoil, write_files


def build(engine="tantivy", source="town", out="index"):
    read = set()
    summary = build_index(
        [source], out, Settings(engine=engine), lambda progress: read.add(progress.path.name)
    )
    return summary, read


def test_only_changed_files_are_read(engine):
    write_files("town", TOWN | {"empty.md": ""})
    assert build(engine)[0].added == 3
    Path("town/bridge.md").touch()
    assert build(engine)[1] == set()
    write_files("town", {"mill.md": "The mill ground oats.", "inn.md": "The inn has nine rooms."})
    Path("town/school/history.txt").unlink()
    summary, read = build(engine)
    assert (summary.added, summary.changed, summary.deleted, read) == (1, 1, 1, {"mill.md", "inn.md"})
    assert [path for path, _ in summary.skipped] == ["town/empty.md"]
    corpus = opened("index")
    assert documents(corpus, "barley captain") == []
    assert sorted(documents(corpus, "oats rooms deck")) == ["town/bridge.md", "town/inn.md", "town/mill.md"]
    assert len(corpus) == summary.passages == 4
    assert len(list(Path("index").glob("data-*"))) == 1


@pytest.mark.parametrize("corpus", ["town", "index"])
def test_an_edit_that_keeps_size_and_time_is_noticed(corpus):
    mill = write_files("town", TOWN) / "mill.md"
    build()
    before, status = opened(corpus), mill.stat()
    assert opened(corpus).fingerprint == before.fingerprint
    mill.write_text(mill.read_text().replace("barley", "millet"))
    os.utime(mill, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = opened(corpus)
    assert (documents(after, "millet"), documents(after, "barley")) == (["town/mill.md"], [])
    assert after.fingerprint != before.fingerprint
    assert documents(before, "barley") == ["town/mill.md"], "a run in progress keeps its view"


def test_a_file_that_fails_midway_leaves_nothing(engine):
    lines = "".join(json.dumps({"text": f"Lighthouse number {n} " + "x" * 300}) + "\n" for n in range(2000))
    write_files("town", TOWN).joinpath("cut.jsonl.gz").write_bytes(gzip.compress(lines.encode())[:-3000])
    summary, _ = build(engine)
    assert [path for path, _ in summary.skipped] == ["town/cut.jsonl.gz"]
    assert documents(opened("index"), "lighthouse") == []


def test_a_new_reader_reads_everything_again(monkeypatch):
    write_files("town", TOWN)
    build()
    monkeypatch.setattr("flare.wiring.library.READER_VERSION", "newer")
    assert len(build()[1]) == 3


def test_the_engine_can_be_changed():
    write_files("town", TOWN)
    build()
    assert build("rank-bm25")[0].added == 3
    assert documents(opened("index"), "barley") == ["town/mill.md"]


def test_an_index_outlives_its_sources(caplog):
    write_files("town", TOWN)
    build()
    shutil.rmtree("town")
    assert documents(opened("index"), "barley") == ["town/mill.md"]
    assert "searched as last indexed: town" in caplog.text


def test_an_emptied_source_is_an_error_and_costs_nothing():
    write_files("town", TOWN)
    build()
    Path("town").rename("unmounted")
    Path("town").mkdir()
    with pytest.raises(InputError, match="no text"):
        opened("index")
    Path("unmounted").replace("town")
    assert build()[1] == set()


def test_an_index_moved_alone_follows_its_sources():
    write_files("town", TOWN)
    build(out="town/index")
    write_files("elsewhere", {"private.md": "A secret about oats."})
    Path("town/index").rename("elsewhere/index")
    write_files("town", {"inn.md": "The inn serves oats."})
    assert documents(opened("elsewhere/index"), "oats") == ["town/inn.md"]


def test_an_index_copied_with_its_sources_follows_the_copies():
    write_files("old/town", TOWN)
    build(source="old/town", out="old/index")
    shutil.copytree("old", "new")
    write_files("new/town", {"inn.md": "The inn serves oats."})
    assert build(source="new/town", out="new/index")[1] == {"inn.md"}
    (found,) = opened("new/index").search("barley", 5)
    assert found.location.startswith("new/town/mill.md#L")
    assert "old" not in found.id
    assert documents(opened("old/index"), "oats") == []


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: spoil(path, size=0)])
def test_missing_data_is_built_again(engine, damage):
    write_files("town", TOWN)
    build(engine)
    damage(max(Path("index").glob("data-*/en/*"), key=lambda path: path.stat().st_size))
    assert documents(opened("index"), "barley") == ["town/mill.md"]


def test_scrambled_data_is_reported(engine):
    write_files("town", TOWN)
    build(engine)
    for path in Path("index").glob("data-*/en/*"):
        spoil(path)
    with pytest.raises(InputError, match="damaged"):
        opened("index").search("barley", 5)


@pytest.mark.parametrize("change", [{"data": "../town"}, {"files": 3}])
def test_a_damaged_manifest_is_reported_and_flare_index_mends_it(change):
    write_files("town", TOWN)
    build()
    manifest = Path("index/flare-index.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match="damaged"):
        opened("index")
    assert build()[0].files == 3


def test_a_newer_format_is_refused_and_left_alone():
    write_files("town", TOWN)
    write_files("index", {"flare-index.json": '{"version": 99}'})
    for attempt in (build, lambda: opened("index")):
        with pytest.raises(InputError, match=r"version 99.*Upgrade"):
            attempt()
    assert Path("index/flare-index.json").read_text() == '{"version": 99}'


def test_format_1_still_opens(engine):
    shutil.copytree(Path(__file__).parent / "format-1" / engine, "index")
    (found,) = opened("index").search("grinding barley", 5)
    assert (found.title, found.text) == ("Tide Mill", "The mill ground barley until the flood.")

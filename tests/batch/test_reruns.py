"""The same folder, run again after something changed."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

from flare.batch.topics import Topic
from flare.errors import InputError, NotCoveredError
from flare.settings import Settings
from flare.wiring import parts as wiring
from flare.wiring.batch import load_topics, plan_batch, run_batch
from tests.batch.folders import assert_each_written_once, reports, summary
from tests.batch.scripted_server import ScriptedServer

OUT = Path("out")
STORED = Path(__file__).parent / "version-1"


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def write(server):
    def write(*topics, format=None, **more):
        server.log.clear()
        settings = Settings(**{"server": (server.url,), "method": "none", "words": 18, "retries": 0} | more)
        topics = [Topic(topic) if isinstance(topic, str) else topic for topic in topics]
        plan = run_batch(topics, OUT, settings, format, lambda _: nullcontext(), wait=0)
        return {task.topic.text: task.entry for task in plan.tasks}

    return write


def cut_short(name, lines, tail=b""):
    """As a kill leaves a topic."""
    trace = OUT / "traces" / f"{name}.trace.jsonl"
    trace.write_bytes(b"".join(trace.read_bytes().splitlines(keepends=True)[:lines]) + tail)
    (OUT / f"{name}.md").unlink()


def test_a_finished_batch_needs_no_server_and_edits_survive(write, server):
    write("T0", "T1")
    (OUT / "t0.md").write_text("Mine now.")
    before = [path.stat().st_mtime_ns for path in reports(OUT)]
    server.stop()
    assert {entry.status for entry in write("T0", "T1", words=50).values()} == {"done"}
    assert [path.stat().st_mtime_ns for path in reports(OUT)] == before
    assert (OUT / "t0.md").read_text() == "Mine now."


@pytest.mark.parametrize(
    ("lines", "tail", "asked"),
    [
        (0, b"", [1, 2, 3]),
        (1, b"", [1, 2, 3]),
        (3, b'{"type": "st', [2, 3]),
        (4, b"\0\0\n{}\n", [3]),
        (6, b"", []),
    ],
)
def test_a_half_written_report_goes_on_from_its_trace(write, server, lines, tail, asked):
    write("T0")
    cut_short("t0", lines, tail)
    write("T0")
    assert [number for _, number, _ in server.log] == asked
    assert_each_written_once(OUT, 1, 3)


def test_changed_settings_are_named_and_never_mixed_in_one_report(write, server, caplog):
    write("T0", "T1")
    write("T0", "T1", concurrency=3, timeout=9)
    assert "changed" not in caplog.text
    cut_short("t1", 4)
    server.model = "newer"
    entries = write("T0", "T1", words=24)
    assert "words was 18 and is now 24 (2 topics)" in caplog.text
    assert "model was scripted and is now newer" in caplog.text
    assert [(topic, number) for topic, number, _ in server.log] == [("T1", n) for n in (1, 2, 3, 4)]
    assert (entries["T0"].words, entries["T1"].words) == (18, 24)


def test_an_edited_topics_file_renames_nothing(write, server):
    first = write("T1 Polish", "T2", "T3")
    second = write("T4", "T1 polish", Topic("T3", words=30), "T1 Polish")
    assert [second[topic].name for topic in ("T1 Polish", "T3")] == [first["T1 Polish"].name, "t3"]
    assert second["T1 polish"].name.startswith("t1-polish-")
    assert [number for _, number, _ in server.log].count(1) == 2
    assert "[T2](t2.md)" in (OUT / "index.md").read_text().partition("No longer in the topics file")[2]
    assert write("T2")["T2"].words == 18
    assert not server.log


def test_rows_with_one_topic_keep_their_own_reports_when_swapped(write):
    short, long = Topic("T0", words=6), Topic("T0", words=24)
    write(short, long)
    before = [(row["words"], row["report"]) for row in summary(OUT)]
    write(long, short)
    assert [(row["words"], row["report"]) for row in summary(OUT)] == before[::-1]
    assert [words for words, _ in before] == ["6", "24"]


def test_files_that_were_there_first_are_left_alone(write):
    OUT.mkdir()
    for name in ("T0.md", "index.md"):
        (OUT / name).write_text("Mine.")
    with pytest.raises(InputError, match=r"index\.md is not from a batch"):
        write("T0")
    (OUT / "index.md").unlink()
    assert write("T0")["T0"].name.startswith("t0-")
    assert (OUT / "T0.md").read_text() == "Mine."


def test_a_report_that_the_user_finished_by_hand_is_kept(write, server):
    write("T0")
    cut_short("t0", 3)
    server.broken_topics = {"T0"}
    assert write("T0")["T0"].status == "failed"
    (OUT / "t0.md").write_text("Mine.")
    assert write("T0")["T0"].status == "kept"
    assert (OUT / "t0.md").read_text() == "Mine."


def test_a_lost_manifest_is_rebuilt_and_a_damaged_or_newer_one_is_named(write, server):
    names = {topic: entry.name for topic, entry in write("T0 a", "T0 A").items()}
    manifest = OUT / "flare-batch.json"
    whole = manifest.read_text()
    for text, message in (
        (whole[:99], "damaged"),
        (whole.replace(names["T0 a"], "../elsewhere"), "not a plain file name"),
        (whole.replace('"version": 1', '"version": 2'), "version 2 batch.*Upgrade"),
    ):
        manifest.write_text(text)
        with pytest.raises(InputError, match=message):
            write("T0 a")
    manifest.unlink()
    assert {topic: entry.name for topic, entry in write("T0 a", "T0 A").items()} == names
    assert not server.log


def test_another_format_is_made_from_the_traces_and_remembered(write, server):
    write("T0")
    write("T0", format="json")
    assert not server.log
    assert json.loads((OUT / "t0.json").read_text())["topic"] == "T0"
    write("T0", "T1")
    assert [row["report"] for row in summary(OUT)] == ["t0.json", "t1.json"]


def test_topics_search_their_own_corpus_and_a_bad_one_fails_alone(write):
    for name in ("shared", "own", "empty"):
        Path(name).mkdir()
    for name in ("shared", "own"):
        Path(name, "notes.txt").write_text(f"T0 and T1 are described in the {name} notes.")
    topics = ("T0", Topic("T1", corpus=("own",)), Topic("T2", corpus=("empty",)))
    entries = write(*topics, method="once", corpus=("shared",))
    assert [entry.status for entry in entries.values()] == ["done", "done", "failed"]
    assert "shared notes" in (OUT / "traces/t0.trace.jsonl").read_text()
    assert "own notes" in (OUT / "traces/t1.trace.jsonl").read_text()


def test_reports_inside_the_corpus_are_not_its_documents_but_new_files_are_noticed(write, caplog):
    Path("notes.txt").write_text("T0 is described here.")
    write("T0", method="once", corpus=(".",))
    write("T0", method="once", corpus=(".",))
    assert "changed" not in caplog.text
    Path("more.txt").write_text("T0 again.")
    write("T0", method="once", corpus=(".",))
    assert "the documents of the corpus changed" in caplog.text
    with pytest.raises(InputError, match="also the corpus"):
        load_topics(Path("notes.txt"), OUT, Settings(corpus=("out",)))


class Picky:
    def __init__(self, error, *topics):
        self.error, self.topics, self.queries = error, topics, []

    def search(self, query, top_k):
        self.queries.append(query)
        if query in self.topics:
            raise self.error
        return ()


def test_a_refusal_stays_its_own_and_stands_until_something_changes(write, monkeypatch):
    retriever = Picky(NotCoveredError("Nothing on that."), "T1")
    monkeypatch.setattr(wiring, "load_retriever", lambda settings: retriever)
    for _ in range(2):
        entries = write("T0", "T1", "???", method="once")
        assert [entry.status for entry in entries.values()] == ["done", "refused", "refused"]
    assert entries["T1"].note == "Nothing on that."
    assert retriever.queries.count("T1") == 1
    assert [path.name for path in reports(OUT)] == ["t0.md"]
    retriever.topics = ()
    assert write("T1", method="once", top_k=9)["T1"].status == "done"


def test_a_bug_fails_one_topic_and_a_bad_setting_stops_the_batch(write, monkeypatch):
    retriever = Picky(KeyError("oops"), "T0")
    monkeypatch.setattr(wiring, "load_retriever", lambda settings: retriever)
    assert [entry.status for entry in write("T0", "T1", method="once").values()] == ["failed", "done"]
    retriever.error, retriever.topics = InputError("No such checker."), [f"T{n}" for n in range(2, 50)]
    with pytest.raises(InputError, match="No such checker"):
        write(*retriever.topics, method="once", concurrency=1)
    assert [row["status"] for row in summary(OUT)].count("waiting") == 43


def test_a_stored_version_1_folder_goes_on(write, server):
    shutil.copytree(STORED, OUT)
    plan = plan_batch([Topic("T0"), Topic("T1")], OUT, Settings(), None)
    assert [(task.entry.status, task.entry.words) for task in plan.tasks] == [
        ("done", 18),
        ("unfinished", None),
    ]
    write("T0", "T1")
    assert server.topics() == {"T1"}
    assert_each_written_once(OUT, 2, 3)

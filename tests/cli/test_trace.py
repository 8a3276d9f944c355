import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from flare.cli.trace import trace
from flare.errors import InputError
from flare.render.formats import FORMATS
from flare.trace import TraceWriter, remember_latest
from tests.render.runs import HOSTILE, hostile_run, run_of, save, town_run
from tests.render.terminal import in_terminal

FLARE = (sys.executable, "-m", "flare")
VERSION_1 = Path(__file__).parents[1] / "render" / "version-1.trace.jsonl"


@pytest.fixture
def town():
    return save(town_run(), Path("town.trace.jsonl"))


def append(path, events):
    with TraceWriter(path, append=True) as writer:
        for event in events:
            writer.write(event)


def test_a_pipe_gets_the_latest_run_in_plain_text_without_loading_a_model(town):
    remember_latest(town)
    command = [sys.executable, "-X", "importtime", "-m", "flare", "trace"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    for words in ("[-Romans-] {+Ada Voss in 1742+}", "«Ada Voss founded Marrowby in 1742»", "by(0.95)"):
        assert words in result.stdout
    for words in ("1 of 5 steps searched (20%)", "0.1–0.2     1", "75% cached", "model     1.5 s  75%"):
        assert words in result.stdout
    assert "\x1b" not in result.stdout
    assert not re.search(r"\| +(torch|transformers|textual)$", result.stderr, re.MULTILINE)


def test_one_step(town, capsys):
    trace(town, step=4)
    text = capsys.readouterr().out
    assert "✗ unsupported  No source says 1790." in text
    assert "Romans" not in text


@pytest.mark.parametrize(
    ("threshold", "line"),
    [
        (0.6, "step 4, 0.55, newly flagged"),
        (0.0, "step 1, 0.12, no longer flagged"),
        (0.55, "flagged 1 of 3"),
    ],
)
def test_what_another_threshold_would_have_flagged(town, capsys, threshold, line):
    trace(town, threshold=threshold)
    assert line in capsys.readouterr().out


def test_a_torn_last_line_is_tolerated(town, capsys):
    town.write_bytes(town.read_bytes()[:-200])
    trace(town)
    text = capsys.readouterr().out
    assert "unfinished" in text
    assert "step 4" in text


def test_control_codes_stay_text(capsys):
    path = save(hostile_run(), Path("a\x1b[2J.trace.jsonl"))
    trace(path, threshold=0.5)
    trace(Path())
    text = capsys.readouterr().out
    assert HOSTILE[:33] in text
    assert not re.search("[\x1b\x07\x9b]", text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a flare trace"),
        (b"%PDF-1.7\n\xff", "not a flare trace"),
        (b'{"id": 1, "text": "a"}\n', "not a flare trace"),
        (
            b'{"format": "flare-trace", "version": 1}\n{"type": "end", "reason": "length"}\n',
            "not a flare trace",
        ),
        (b'{"type": "header", "format": "flare-trace", "version": 99}\n', "Upgrade flare"),
    ],
)
def test_other_files_get_a_clear_message(content, message):
    Path("file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        trace(Path("file"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"step": 0}, "from 1 to 5"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"format": "html", "step": 1}, "Leave out"),
        ({"output": Path("town.trace.jsonl")}, "would overwrite the trace"),
        ({"output": Path()}, "it is a folder"),
    ],
)
def test_bad_flags_get_a_clear_message(town, flags, message):
    with pytest.raises(InputError, match=message):
        trace(town, **flags)


def test_exports_go_to_a_file_or_stdout(town, run_flare):
    assert run_flare("trace", town, "-o", "out/Town.PDF").returncode == 0
    assert Path("out/Town.PDF").read_bytes().startswith(b"%PDF")
    assert json.loads(run_flare("trace", town, "--format", "json").stdout)["stats"]["withheld"] == 1


def test_a_version_1_trace_from_a_real_run_still_opens(capsys):
    trace(VERSION_1)
    printed = capsys.readouterr().out
    for format in FORMATS:
        trace(VERSION_1, output=Path(f"report.{format}"))
    report = json.loads(Path("report.json").read_text("utf-8"))
    sentence = report["sections"][0]["sentences"][0]["text"]
    assert report["sources"]
    assert sentence in printed
    assert sentence in Path("report.md").read_text("utf-8")


def test_a_folder_lists_its_runs_even_if_one_is_damaged(capsys):
    save(town_run(), Path("out/traces/a.trace.jsonl"))
    save(run_of(topic="Rivers", end="interrupted"), Path("out/b.trace.jsonl"))
    Path("out/c.trace.jsonl").write_text("?")
    trace(Path("out"))
    rivers, damaged, town = capsys.readouterr().out.splitlines()
    assert re.match(r"interrupted +Rivers  0 sentences\.  out/b", rivers)
    assert "not a flare trace" in damaged
    assert re.match(r"done +Marrowby  4 sentences: 2 supported", town)


def test_follow_prints_steps_until_the_run_ends():
    events = town_run()
    path = save(events[:3], Path("run.trace.jsonl"))
    with subprocess.Popen(
        [*FLARE, "trace", path, "--follow"], stdout=subprocess.PIPE, encoding="utf-8"
    ) as run:
        assert "step 1\n" in run.stdout
        append(path, events[3:])
        assert "So the town is old." in run.stdout.read()
    assert run.returncode == 0


def test_in_a_real_terminal_a_run_is_picked_followed_and_searched():
    events = town_run()
    path = save(events[:3], Path("out/traces/town.trace.jsonl"))
    with in_terminal(*FLARE, "trace", "out") as terminal:
        terminal.wait_for("unfinished")
        terminal.press("Enter")
        terminal.wait_for("Romans(0.12)")
        append(path, events[3:])
        terminal.wait_for("Step 5 of 5")
        terminal.press("/", "zeppelins", "Enter")
        terminal.wait_for("Step 3 of 5")
        terminal.press("q")
        terminal.wait_for("1 run")
        terminal.press("q")
        terminal.wait_for("exit 0")

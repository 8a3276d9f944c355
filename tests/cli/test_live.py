import re
import sys
from pathlib import Path

import pytest

from flare.cli.live import live_view
from tests.render.runs import HOSTILE, hostile_run, save, town_run
from tests.render.terminal import in_terminal

REPLAY = """
import sys, time
from pathlib import Path
from flare.cli.live import live_view
from flare.trace import read_events
with live_view(60) as show:
    for event in read_events(Path("run.trace.jsonl"))[:3]:
        show(event)
    for percent in (50, 100):
        print(f"\\rDownloading {percent}%", end="", file=sys.stderr, flush=True)
        time.sleep(0.3)
    print(file=sys.stderr)
    while not Path("go").exists():
        time.sleep(0.1)
"""


def shown(events, capsys):
    with live_view(60) as show:
        for event in events:
            show(event)
    captured = capsys.readouterr()
    assert captured.out == ""
    return captured.err


def test_a_pipe_gets_plain_lines(capsys):
    lines = shown(town_run(), capsys).splitlines()
    assert "draft     Marrowby was founded by Romans." in lines
    assert "unsure    Romans(0.12)" in lines
    assert "query     Marrowby was founded by  (graded correct)" in lines
    assert "          2. Census  score 3.50  relevance 0.08" in lines
    assert "rewrite   Marrowby was founded by Ada Voss in 1742." in lines
    assert "verdict   withheld: no attempt passed the check" in lines


def test_markup_and_control_codes_stay_text(capsys):
    text = shown(hostile_run(), capsys)
    assert HOSTILE[:33] in text
    assert not re.search("[\x1b\x07\x9b\r]", text)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_and_a_progress_line_that_goes_away(no_color):
    save(town_run(), Path("run.trace.jsonl"))
    with in_terminal("env", f"NO_COLOR={no_color}", sys.executable, "-c", REPLAY, rows=40) as terminal:
        terminal.wait_for("100%")
        screen = terminal.wait_for("8/60 words · 2 searches")
        assert re.findall("^Downloading.*", screen, re.MULTILINE) == ["Downloading 100%"]
        assert bool(re.search(r"\x1b\[(3[0-8]|9\d)", terminal.with_colours())) != bool(no_color)
        Path("go").touch()
        screen = terminal.wait_for("exit 0")
        assert "8/60" not in screen
        assert "Romans(0.12)" in screen

"""`flare batch` in a process of its own, with signals, faults and a terminal."""

import json
import random
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.batch.folders import assert_each_written_once, reports, started, summary, topics_file, wait_until
from tests.batch.scripted_server import FAULTS, ScriptedServer


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


def flags(*servers, words=18):
    urls = [part for server in servers for part in ("--server", server.url)]
    return ["topics.txt", "--out", "out", "--method", "none", "--words", words, *urls]


def hold_after_first_sentence(server):
    server.gate_from_sentence = 2
    server.gate.clear()


def test_a_dry_run_touches_nothing_and_foretells_the_names(run_flare, server):
    Path("topics.txt").write_text("T0: a/b\nindex\nT0: a/b\n")
    dry = run_flare(
        "batch", "topics.txt", "--out", "out", "--model", "absent", "--dry-run", "--format", "json"
    )
    plan = json.loads(dry.stdout)
    assert [list(row) for row in plan] == [["topic", "output"]] * 2
    assert "line 3 repeats line 1" in dry.stderr
    assert not Path("out").exists()

    result = run_flare("batch", *flags(server))
    assert (result.returncode, result.stdout) == (0, "out/index.md\n")
    assert reports("out") == sorted(Path(row["output"]) for row in plan)
    assert re.search(r"\[2/2\] done .*words.*tokens/s, \d+ s left", result.stderr)
    assert "\x1b" not in result.stderr


def test_exit_codes(run_flare, server):
    Path("topics.txt").write_text("topic,words\nT0,12\nT1,lots\n")
    result = run_flare("batch", *flags(server))
    assert (result.returncode, Path("out").exists()) == (2, False)
    assert "line 3" in result.stderr
    for topics, code in (("T0\n???\n", 1), ("???\n", 3)):
        Path("topics.txt").write_text(topics)
        assert run_flare("batch", *flags(server)).returncode == code


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_the_same_command_goes_on_after_a_signal(run_flare, server, how, code):
    topics_file(3)
    hold_after_first_sentence(server)
    # A shell's background jobs ignore Ctrl-C, and their children with them.
    with started(*flags(server), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as batch:
        wait_until(lambda: len(server.log) == 6)
        if how == signal.SIGKILL:
            second = run_flare("batch", *flags(server))
            assert second.returncode == 2
            assert "already running" in second.stderr
        batch.send_signal(how)
        assert batch.wait(60) == code
    assert "Traceback" not in Path("batch.log").read_text()
    assert not reports("out")
    if code == 130:
        assert {row["status"] for row in summary("out")} == {"unfinished"}
    server.log.clear()
    server.gate.set()
    assert run_flare("batch", *flags(server)).returncode == 0
    assert {number for _, number, _ in server.log} == {2, 3}
    assert_each_written_once("out", 3, 3)


def test_a_disk_that_takes_no_more_stops_the_batch_and_loses_nothing(run_flare, server):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    topics_file(6)
    arguments = [*flags(server, words=60), "--concurrency", 2]
    with started(*arguments, preexec_fn=little_room) as batch:
        assert batch.wait(120) == 1
    assert re.search(r"Error: Cannot write .*Free some space", Path("batch.log").read_text())
    assert server.topics() <= {"T0", "T1"}
    assert run_flare("batch", *arguments).returncode == 0
    assert_each_written_once("out", 6, 10)


def test_random_faults_and_kills_end_with_every_report_exactly_once(monkeypatch):
    monkeypatch.setenv("FLARE_TIMEOUT", "1")
    chance, count = random.Random(6), 80
    topics_file(count)
    first_seen = {}

    def written():
        for path in reports("out"):
            first_seen.setdefault(path, (path.stat().st_ino, path.stat().st_mtime_ns))
        return len(first_seen)

    faulty = {"fault_rate": 0.2, "stall": 1.5, "delay": 0.01}
    with ScriptedServer(**faulty) as a, ScriptedServer(**faulty) as b:
        for kill_at in sorted(chance.sample(range(5, 40), 4)):
            with started(*flags(a, b, words=24)):
                wait_until(lambda: written() >= kill_at - 4)  # noqa: B023
                victim = chance.choice((a, b))
                victim.stop()
                wait_until(lambda: written() >= kill_at)  # noqa: B023
                victim.start()
        assert written() < count
        with started(*flags(a, b, words=24)) as batch:
            assert batch.wait(300) == 0, Path("batch.log").read_text()
    assert set(a.faults + b.faults) == set(FAULTS)
    assert_each_written_once("out", count, 4)
    assert all((path.stat().st_ino, path.stat().st_mtime_ns) == seen for path, seen in first_seen.items())


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_a_terminal_shows_each_topic_and_the_whole(server):
    def tmux(*arguments):
        command = ["tmux", "-u", "-S", "tmux.socket", "-f", "/dev/null", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    def screen():
        return tmux("capture-pane", "-p")

    Path("topics.txt").write_text("T0 [bold]tides\nT1 " + "long " * 40)
    hold_after_first_sentence(server)
    command = shlex.join([sys.executable, "-m", "flare", "batch", *map(str, flags(server))])
    tmux("new-session", "-d", "-x", "80", "-y", "24", f"{command}; cat")
    try:
        wait_until(lambda: screen().count("6/18 words") == 2 and "left" in screen())
        assert "T0 [bold]tides" in screen()
        assert re.search(r"0/2 topics +[\d.]+ tokens/s", screen())
        server.gate.set()
        wait_until(lambda: "2 topics: 2 done." in screen())
        assert "━" not in screen()
    finally:
        tmux("kill-server")

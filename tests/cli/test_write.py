import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from flare.trace import read_events
from tests.batch.folders import wait_until
from tests.batch.scripted_server import ScriptedServer
from tests.models.servers import Answer, Script, saying, serving

NO_LOGPROBS = [{"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop"}]}, "[DONE]"]


def assert_one_error(result, exit_code, words):
    errors = [line for line in result.stderr.splitlines() if line.startswith("Error:")]
    assert (result.returncode, len(errors), result.stdout) == (exit_code, 1, ""), result.stderr
    assert words in errors[0]
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([" "], "topic is empty"),
        (["x", "--corpus", "nowhere"], "nowhere"),
        (["x", "--corpus", "empty"], "empty"),
        (["x", "--method", "best"], "Choose from"),
        (["x", "--words", "0"], "--words"),
        (["x", "--format", "rtf"], "rtf"),
        (["x", "--outline", "nowhere.txt"], "outline"),
        (["x", "--model", "./nowhere"], "nowhere"),
        (["x", "-o", "empty"], "is a folder"),
        (["x", "-o", "file/report.md"], "Cannot write"),
        (["x", "-o", "same.md", "--trace", "same.md"], "same path"),
    ],
)
def test_bad_input_gets_one_message(run_flare, arguments, words):
    Path("empty").mkdir()
    Path("file").touch()
    assert_one_error(run_flare("write", *arguments), 2, words)


def test_a_dead_server_gets_one_message(run_flare, monkeypatch):
    monkeypatch.setenv("FLARE_RETRIES", "0")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert_one_error(run_flare("write", "x", "--server", address), 1, address)


@pytest.mark.parametrize(
    ("answer", "words"),
    [(NO_LOGPROBS, "log-probabilit"), (Answer("Oops", 503), "503"), ("<html>Log in</html>", "127.0.0.1")],
)
def test_a_bad_reply_gets_one_message(run_flare, monkeypatch, answer, words):
    monkeypatch.setenv("FLARE_RETRIES", "0")
    with serving(Script(answer)) as url:
        assert_one_error(run_flare("write", "x", "--method", "none", "--server", url), 1, words)


def test_the_key_reaches_the_server_and_nothing_else(run_flare, monkeypatch):
    monkeypatch.setenv("FLARE_API_KEY", "sesame-key")
    script = Script(saying("Marrowby", " is", " a", " harbour", " town", "."))
    with serving(script) as url:
        result = run_flare("write", "Marrowby", "--method", "once", "--server", url, "--trace", "t.jsonl")
    assert script.generations[0].headers["authorization"] == "Bearer sesame-key"
    assert "sesame" not in result.stdout + result.stderr + Path("t.jsonl").read_text("utf-8")
    assert "sample" in result.stderr and "--corpus" in result.stderr
    assert "Marrowby is a harbour town." in run_flare("trace", "--plain").stdout


def test_ctrl_c_keeps_the_text_and_the_trace_and_spares_an_earlier_report():
    Path("report.md").write_text("earlier")
    trace = Path("t.jsonl")
    with ScriptedServer() as server:
        server.gate_from_sentence = 2
        server.gate.clear()
        arguments = [
            "write",
            "T1",
            "--method",
            "none",
            "--server",
            server.url,
            "-o",
            "report.md",
            "--trace",
            trace,
        ]
        # A test run in the background passes on an ignored SIGINT.
        process = subprocess.Popen(
            [sys.executable, "-m", "flare", *arguments],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_until(lambda: trace.exists() and '"committed"' in trace.read_text("utf-8") and server.in_flight)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        server.gate.set()
    assert Path("report.md").read_text() == "earlier"
    assert "about T1 is here." in Path("report.partial.md").read_text("utf-8")
    assert read_events(trace)[-1].reason == "interrupted"


def test_help_loads_nothing_heavy():
    heavy = {"torch", "httpx", "msgspec", "tantivy", "numpy"}
    code = f"import sys, flare.cli.main; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_an_outline_file_may_be_a_list_or_headings(run_flare):
    Path("outline.md").write_text("# Title\r\n\r\n## 1. Past\r\n- 1953 flood\r\n", "utf-16")
    with ScriptedServer() as server:
        arguments = ["--method", "none", "--outline", "outline.md", "--words", "12", "--format", "json"]
        result = run_flare("write", "T1", "--server", server.url, *arguments)
    assert [section["heading"] for section in json.loads(result.stdout)["sections"]] == ["Past", "1953 flood"]

"""Batches on real models."""

import os
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.batch.folders import assert_one_whole_run, reports, started, summary, wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOPICS = ["Tidal power", "Honey bees", "The Apollo 11 landing", "The Marrowby lighthouse"]


def assert_all_done(topics):
    rows = summary("out")
    assert [(row["topic"], row["status"]) for row in rows] == [(topic, "done") for topic in topics]
    assert len(reports("out")) == len(topics)
    for row in rows:
        assert int(row["words"]) > 0
        assert_one_whole_run(Path("out", row["trace"]))


@pytest.mark.real
def test_the_embedded_model_serves_two_topics_at_once(run_flare):
    flags = ("--model", MODEL, "--method", "none", "--words", 3, "--concurrency", 2, "--quantize", "none")
    result = run_flare("batch", "-", "--out", "out", *flags, input="\n".join(TOPICS[:2]))
    assert result.returncode == 0, result.stderr
    assert_all_done(TOPICS[:2])


def answers(url):
    with suppress(httpx.HTTPError):
        return httpx.get(f"{url}/v1/models", trust_env=False).is_success
    return False


def generated_tokens(url):
    lines = httpx.get(f"{url}/metrics", trust_env=False, timeout=60).text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("vllm:generation_tokens_total"))


@contextmanager
def own_vllm(tools):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    small = {"OMP_NUM_THREADS": "1", "VLLM_CPU_OMP_THREADS_BIND": "nobind", "VLLM_CPU_KVCACHE_SPACE": "1"}
    log = Path(f"vllm-{port}.log")
    with log.open("wb") as output:
        process = subprocess.Popen(
            [Path(tools, "vllm-server"), MODEL, str(port), "--dtype", "float32"],
            env=os.environ | small,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def kill():
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    try:
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: process.poll() is not None or answers(url), 1200)
        assert process.poll() is None, log.read_text()[-2000:]
        yield url, kill
    finally:
        if process.returncode is None:
            kill()
        process.wait()


@pytest.mark.real
@pytest.mark.full
def test_topics_move_when_one_of_two_vllm_servers_is_killed():
    if not (tools := os.environ.get("FLARE_TEST_TOOLS")):
        pytest.skip("FLARE_TEST_TOOLS is not set")
    Path("topics.txt").write_text("\n".join(TOPICS))
    with ExitStack() as stack:
        survivor = os.environ.get("FLARE_TEST_VLLM") or stack.enter_context(own_vllm(tools))[0]
        doomed, kill = stack.enter_context(own_vllm(tools))
        flags = ("--server", survivor, "--server", doomed, "--method", "once", "--top-k", 1, "--words", 60)
        batch = stack.enter_context(started("topics.txt", "--out", "out", *flags))
        # Well past the probe's two tokens, and short of what its two topics need.
        wait_until(lambda: batch.poll() is not None or generated_tokens(doomed) >= 30, 600)
        assert len(reports("out")) < len(TOPICS)
        kill()
        assert batch.wait(900) == 0, Path("batch.log").read_text()
    log = Path("batch.log").read_text()
    assert f"{doomed} does not answer" in log
    assert "paused" not in log
    assert_all_done(TOPICS)

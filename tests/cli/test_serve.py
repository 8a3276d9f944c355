import json
import os
import socket
import sys

import pytest

from flare.errors import InputError
from flare.models import launching
from flare.settings import Settings


@pytest.fixture
def vllm(tmp_path, monkeypatch):
    """A `vllm` on PATH that prints how it was started."""
    if launching.find_spec("vllm"):
        pytest.skip("the real vLLM would start")
    program = tmp_path / "bin" / "vllm"
    program.parent.mkdir()
    program.write_text(
        f"#!{sys.executable}\nimport json, os, sys\n"
        "own = {k: v for k, v in os.environ.items() if k.startswith(('VLLM', 'NUMBA'))}\n"
        "print(json.dumps([sys.argv[1:], own]))\n"
        "sys.exit(7)\n"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")


def planned(*further, **settings):
    return launching.plan_launch(
        Settings(model="m", device="cpu", **settings), "127.0.0.1", 8000, further
    ).command


def test_it_becomes_vllm_on_loopback_and_passes_flags_through(vllm, run_flare, monkeypatch):
    monkeypatch.setenv("FLARE_API_KEY", "made-up-key")
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = str(holder.getsockname()[1])
    done = run_flare(
        "serve", "--model", "m", "--device", "cpu", "--max-model-len", "999", "--port", port, "-tp", "2"
    )
    assert done.returncode == 7, done.stderr
    arguments, variables = json.loads(done.stdout)
    assert arguments[:6] == ["serve", "m", "--host", "127.0.0.1", "--port", port]
    assert arguments[-4:] == ["--max-model-len", "999", "-tp", "2"]
    assert arguments.count("--max-model-len") == 1
    assert {"--enable-prompt-tokens-details", "raw_logprobs", "--speculative-config"} <= set(arguments)
    assert (variables["VLLM_API_KEY"], variables["VLLM_NO_USAGE_STATS"]) == ("made-up-key", "1")
    assert variables["NUMBA_THREADING_LAYER"] == "workqueue"
    assert "made-up-key" not in done.stderr + " ".join(arguments)


def test_a_busy_port_is_bad_input(vllm, run_flare):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        done = run_flare("serve", "--device", "cpu", "--port", holder.getsockname()[1])
    assert (done.returncode, done.stdout) == (2, "")
    assert "--port" in done.stderr


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_float32_where_the_processor_lacks_bfloat16(vllm, monkeypatch, has_bfloat16):
    monkeypatch.setattr(launching, "cpu_has_bfloat16", lambda: has_bfloat16)
    assert ("float32" in planned()) != has_bfloat16
    assert "float32" not in planned("--dtype=half")


def test_own_flags_give_way(vllm):
    assert "--speculative-config" not in planned(speculate=False)
    assert "--enable-prefix-caching" not in planned("--no-enable-prefix-caching")


def test_without_vllm_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(launching, "find_spec", lambda _: None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"flare-writer\[vllm\]"):
        planned()

"""The command line and environment with which vLLM serves flare well."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

from flare.errors import InputError
from flare.models.devices import choose_device, cpu_has_bfloat16, cpu_threads, memory_gb
from flare.models.loading import default_model
from flare.settings import Settings

_NGRAMS = {"method": "ngram", "num_speculative_tokens": 4, "prompt_lookup_min": 2, "prompt_lookup_max": 5}
# (From, to, tokens). A CPU is already busy with a larger batch, so wrong guesses only slow it.
_CPU_GUESSES = {"num_speculative_tokens_per_batch_size": [(1, 6, 4), (7, 7, 0)]}
_SHORT_FLAGS = {"-sc": "--speculative-config"}
_CLUSTER_FLAGS = {
    "--nnodes",
    "--data-parallel-address",
    "--distributed-executor-backend",
    "--data-parallel-backend",
}


@dataclass(frozen=True)
class Installation:
    # The model's name comes next.
    command: tuple[str, ...]
    cpu_only: bool = False


@dataclass(frozen=True)
class Launch:
    model: str
    command: list[str]
    # To be added to the caller's own.
    environment: dict[str, str]


def find_vllm() -> Installation | None:
    """In flare's own environment, else on PATH."""
    if find_spec("vllm"):
        return _installation((sys.executable, "-m", "vllm.entrypoints.cli.main"), sys.executable, sys.path)
    if found := shutil.which("vllm"):
        scripts = Path(found).resolve().parent
        packages = [str(folder) for folder in scripts.parent.glob("lib/python*/site-packages")]
        return _installation((found,), str(scripts / "python"), packages)
    return None


def plan_launch(settings: Settings, host: str, port: int, further: Sequence[str]) -> Launch:
    """Flags in `further` replace flare's own."""
    vllm = find_vllm()
    if vllm is None:
        raise InputError(
            "vLLM is not installed. Install flare with the `vllm` extra (pip install 'flare-writer[vllm]'; "
            "Linux with a GPU), or put `vllm` on PATH. `flare write` also works without a server."
        )
    device = choose_device(settings.device or ("cpu" if vllm.cpu_only else None))
    on_cpu = not device.startswith("cuda")
    model = settings.model or default_model("cpu" if on_cpu else device)
    flags = {
        "--host": host,
        "--port": str(port),
        "--max-model-len": str(settings.context_tokens or "auto"),
        "--logprobs-mode": "raw_logprobs",
        "--generation-config": "vllm",
        "--enable-prefix-caching": "",
        "--enable-prompt-tokens-details": "",
    }
    if settings.speculate:
        flags["--speculative-config"] = json.dumps(_NGRAMS | _CPU_GUESSES if on_cpu else _NGRAMS)
    if settings.ranks > 1:
        flags["--data-parallel-size"] = str(settings.ranks)
    environment = {"VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1"}
    if on_cpu:
        # Compiling needs a C++ compiler and minutes. Only whole blocks are cached, and the default is 128.
        flags |= {"--enforce-eager": "", "--block-size": "32"}
        if not cpu_has_bfloat16():
            flags["--dtype"] = "float32"
        environment["VLLM_CPU_KVCACHE_SPACE"] = str(max(1, min(4, int(memory_gb("cpu") / 4))))
        # Otherwise the n-gram search, which shares OpenMP with the model, leaves it a single thread.
        environment["NUMBA_THREADING_LAYER"] = "workqueue"
        if cpu_threads() <= 4:
            environment["VLLM_CPU_NUM_OF_RESERVED_CPU"] = "0"
    elif settings.device and ":" in settings.device:
        environment["CUDA_VISIBLE_DEVICES"] = device.partition(":")[2]
    given = {_flag_name(argument) for argument in further if argument.startswith("-")}
    if not given & _CLUSTER_FLAGS:
        # Otherwise vLLM's workers listen for each other on every interface.
        environment["VLLM_HOST_IP"] = "127.0.0.1"
        environment["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    if key := os.environ.get("FLARE_API_KEY", "").strip():
        environment["VLLM_API_KEY"] = key
    own = [word for flag, value in flags.items() if flag not in given for word in (flag, value) if word]
    environment = {name: value for name, value in environment.items() if name not in os.environ}
    return Launch(model, [*vllm.command, model, *own, *further], environment)


def _installation(program: tuple[str, ...], python: str, packages: list[str]) -> Installation:
    if any(distributions(name="vllm-cpu", path=packages)):
        # This build's `vllm` command fails on its own package name.
        return Installation((python, "-m", "vllm.entrypoints.openai.api_server", "--model"), cpu_only=True)
    cpu_only = any("cpu" in found.version for found in distributions(name="vllm", path=packages))
    return Installation((*program, "serve"), cpu_only)


def _flag_name(argument: str) -> str:
    name = argument.partition("=")[0].partition(".")[0].replace("_", "-").replace("--no-", "--", 1)
    return _SHORT_FLAGS.get(name, name)

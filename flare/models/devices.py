"""Which processor runs local models, and in which number type."""

import os
import re
import warnings
from functools import cache
from pathlib import Path

from flare.errors import InputError


def choose_device(wanted: str | None) -> str:
    """A device that torch can use: the one asked for, else the fastest."""
    name = (wanted or "auto").strip().lower()
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise InputError(f"--device cannot be {wanted!r}. Choose from cpu, cuda, cuda:N and mps.")
    if name == "cpu":
        return name
    import torch

    with warnings.catch_warnings(action="ignore"):
        cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    present = [f"cuda:{index}" for index in range(cards)]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name == "auto":
        return present[0]
    if (name := "cuda:0" if name == "cuda" else name) not in present:
        raise InputError(
            f"--device {wanted} is not available: torch {torch.__version__} sees only {', '.join(present)}. "
            "Choose one of those, or install the driver and a build of torch for your GPU."
        )
    return name


def number_type(device: str) -> str:
    """For weights that are not quantised. Emulated bfloat16 is several times slower than float32."""
    if device == "cpu":
        return "bfloat16" if cpu_has_bfloat16() else "float32"
    import torch

    if device.startswith("cuda") and torch.cuda.get_device_capability(device)[0] >= 8:
        return "bfloat16"
    return "float16"


@cache
def cpu_has_bfloat16() -> bool:
    try:
        flags = Path("/proc/cpuinfo").read_text(encoding="utf-8").split()
    except OSError:
        return False
    return not {"avx512_bf16", "amx_bf16", "bf16"}.isdisjoint(flags)


def cpu_threads() -> int:
    """OMP_NUM_THREADS, else the cores that this process may use."""
    import torch

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(torch.get_num_threads(), allowed, _container_cores() or allowed))


def memory_gb(device: str) -> float:
    """Free memory on a CUDA card; elsewhere the machine's memory, or 0 where that is unknown."""
    if device.startswith("cuda"):
        import torch

        return torch.cuda.mem_get_info(device)[0] / 2**30
    if not hasattr(os, "sysconf"):
        return 0.0
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([total, *_container_limit("memory.max")]) / 2**30


def _container_cores() -> int | None:
    quota = _container_limit("cpu.max")
    return -(-quota[0] // quota[1]) if len(quota) == 2 else None


def _container_limit(name: str) -> list[int]:
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text(encoding="ascii").split()]
    except (OSError, ValueError):
        return []

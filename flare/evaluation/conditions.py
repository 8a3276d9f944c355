"""What can change a method's text. Results are reused only while all of it stays the same."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from flare.evaluation.folder import digest
from flare.settings import PLUMBING, Settings
from flare.writing.prompts import Prompts

CHECKING_METHODS = ("verified", "self-rag", "crag")
THRESHOLD_METHODS = ("flare", "verified", "self-rag")

_TRIGGER = ("threshold", "mask_threshold", "query", "keep_first_search")
_CRITIQUE = (
    "checker",
    "evaluator",
    "unsupported",
    "beam_width",
    "relevance_weight",
    "support_weight",
    "usefulness_weight",
)


def conditions(settings: Settings, prompts: Prompts, model: str, corpus: str) -> dict[str, Any]:
    """Values that are flare's defaults are left out: its version stands for them."""
    ignored = {*PLUMBING, "corpus", "model"}
    if settings.method not in CHECKING_METHODS:
        ignored.update(_CRITIQUE, () if settings.method == "flare" else _TRIGGER)
    chosen = _changed(settings.without_secrets(), Settings())
    return {name: value for name, value in chosen.items() if name not in ignored} | {
        "flare": version("flare-writer"),
        "method": settings.method,
        "model": model,
        "served": bool(settings.server),
        "corpus": corpus,
        "prompts": digest(_changed(prompts, Prompts())),
    }


def corpus_digest(paths: Sequence[str]) -> str:
    """Needs no index. A file counts by its bytes; a folder by its files' names, sizes and times."""
    parts: list[object] = []
    for path in map(Path, paths):
        if path.is_file():
            with path.open("rb") as file:
                parts.append(hashlib.file_digest(file, "sha256").hexdigest())
        else:
            files = {str(f.relative_to(path)): f.stat() for f in path.rglob("*") if f.is_file()}
            parts.append({name: (stat.st_size, stat.st_mtime_ns) for name, stat in files.items()})
    return digest(parts)


def _changed(value: Any, default: Any) -> dict[str, Any]:
    defaults = asdict(default)
    return {name: each for name, each in asdict(value).items() if each != defaults[name]}

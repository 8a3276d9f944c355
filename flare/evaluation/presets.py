"""The FLARE paper's settings for each of its tasks (Jiang et al., 2023, tables 7 and 9)."""

from dataclasses import replace
from typing import Any

from flare.errors import InputError
from flare.settings import Settings

_FIELDS = ("threshold", "mask_threshold", "query", "keep_first_search", "top_k")
PRESETS: dict[str, dict[str, Any]] = {
    name: dict(zip(_FIELDS, values, strict=True))
    for name, values in {
        "2wiki": (0.8, 0.4, "masked", False, 2),
        "strategyqa": (0.4, 0.4, "masked", False, 3),
        "asqa": (0.8, 0.4, "question", True, 3),
        "wikiasp": (0.8, 0.4, "question", True, 5),
    }.items()
}
PAPER_METHODS = ("none", "once", "previous-sentence", "previous-window", "flare", "flare-instruct")


def with_preset(settings: Settings, preset: str | None, flags: dict[str, Any]) -> Settings:
    """A preset applies to the paper's methods only, and gives way to the `flags` that are not None."""
    if preset is None:
        return settings
    if preset not in PRESETS:
        raise InputError(f"--preset cannot be {preset!r}. Choose from {', '.join(PRESETS)}.")
    if settings.method not in PAPER_METHODS:
        return settings
    return replace(settings, **{name: v for name, v in PRESETS[preset].items() if flags.get(name) is None})

"""From `--method`, `--preset` and `--sweep` to the rows of a comparison."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast, get_args

from flare.errors import InputError
from flare.evaluation.conditions import THRESHOLD_METHODS
from flare.evaluation.experiment import Arm
from flare.evaluation.presets import with_preset
from flare.settings import Method, Settings

DEFAULT_METHODS = ("none", "once", "flare", "verified")
DEFAULT_SWEEP_METHODS = ("once", "flare")


def plan_arms(
    settings: Settings, methods: Sequence[str], sweep: str | None, preset: str | None, flags: dict[str, Any]
) -> list[Arm]:
    thresholds = [] if sweep is None else _thresholds(sweep)
    names = _methods(methods or (DEFAULT_SWEEP_METHODS if thresholds else DEFAULT_METHODS))
    if thresholds and not set(names) & set(THRESHOLD_METHODS):
        raise InputError(f"--sweep needs a --method that has a threshold: {', '.join(THRESHOLD_METHODS)}.")
    arms = []
    for name in names:
        own = with_preset(replace(settings, method=name), preset, flags)
        if thresholds and name in THRESHOLD_METHODS:
            arms += [Arm(replace(own, threshold=threshold), swept=True) for threshold in thresholds]
        else:
            arms.append(Arm(own))
    return arms


def _methods(given: Sequence[str]) -> list[Method]:
    known = get_args(Method)
    names = [name.strip() for each in given for name in (known if each == "all" else each.split(","))]
    for name in names:
        if name not in known:
            raise InputError(f"--method cannot be {name!r}. Choose from {', '.join(known)}, or all.")
    return cast(list[Method], list(dict.fromkeys(names)))


def _thresholds(sweep: str) -> list[float]:
    try:
        thresholds = sorted({float(part) for part in sweep.split(",")})
    except ValueError:
        thresholds = []
    if not thresholds or not all(0 <= threshold <= 1 for threshold in thresholds):
        raise InputError(f"--sweep cannot be {sweep!r}. Give thresholds from 0 to 1, as in 0,0.2,0.5,0.8.")
    return thresholds

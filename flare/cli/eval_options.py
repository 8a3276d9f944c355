"""Flags of `eval` and `calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from flare.errors import InputError


def require_format(format: str) -> None:
    if format not in ("table", "json"):
        raise InputError(f"--format cannot be {format!r}. Choose from table, json.")


def judge_name(flag: str | None) -> str | None:
    from flare.evaluation.judge import DEFAULT_JUDGE

    return None if flag == "none" else flag or DEFAULT_JUDGE


def _flag(name: str, metavar: str, text: str, **limits: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False, **limits)


Methods = Annotated[
    list[str] | None,
    _flag(
        "--method",
        "NAME",
        "Any method of `flare write`, or all; repeatable. Default: none, once, flare, verified.",
    ),
]
Limit = Annotated[int | None, _flag("--limit", "N", "Only the first N items.", min=1)]
Out = Annotated[Path | None, _flag("--out", "FOLDER", "For predictions and traces. Default: in the cache.")]
Format = Annotated[str, _flag("--format", "FORMAT", "table (default) or json.")]
Task = Annotated[
    str | None,
    _flag(
        "--task", "NAME", "short-answer, yes-no, long-answer, reports or retrieval. Default: by the files."
    ),
]
Preset = Annotated[
    str | None, _flag("--preset", "NAME", "The paper's settings for 2wiki, strategyqa, asqa or wikiasp.")
]
Sweep = Annotated[
    str | None,
    _flag("--sweep", "P,P,...", "Run each of these thresholds, and plot quality against search rate."),
]
Judge = Annotated[
    str | None,
    _flag(
        "--judge",
        "ID",
        "The entailment model that marks reports, or none. Default: facebook/bart-large-mnli.",
    ),
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Write these items again, though they are done.")]
Concurrency = Annotated[
    int | None, _flag("--concurrency", "N", "Items at a time. Default: 8 for each server, else 1.")
]
Words = Annotated[int | None, _flag("--words", "N", "Length to aim for. Default: 250 for reports.")]
MoreCorpus = Annotated[
    list[str] | None, _flag("--corpus", "PATH", "Search this too, beside the set's own corpus; repeatable.")
]

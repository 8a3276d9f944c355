"""Flags that several commands share. A parameter named after a setting sets it."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from flare.settings import Settings


def settings_from(parameters: dict[str, Any], **overrides: Any) -> Settings:
    """`parameters` is a command's `locals()`."""
    from flare.settings import Settings, load_settings

    names = {field.name for field in fields(Settings)}
    return load_settings(**{name: value for name, value in parameters.items() if name in names} | overrides)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"flare {version('flare-writer')}")
        raise typer.Exit


def _option(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


Debug = Annotated[bool, typer.Option("--debug", help="Show tracebacks.")]
Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]

Corpus = Annotated[
    list[str] | None,
    _option("--corpus", "PATH", "A file, a folder or an index; repeatable. Default: the sample corpus."),
]
Engine = Annotated[str | None, _option("--engine", "NAME", "tantivy (default), pyserini or rank-bm25.")]
Web = Annotated[str | None, _option("--web", "SOURCE", "Also search the web: wikipedia or brave.")]

Model = Annotated[
    str | None,
    _option(
        "--model", "ID", "A hub name or a folder. Default: the server's, or one that suits the hardware."
    ),
]
Server = Annotated[
    list[str] | None, _option("--server", "URL", "A vLLM or other OpenAI-style server; repeatable.")
]
Device = Annotated[str | None, _option("--device", "D", "cpu, cuda, cuda:N or mps, for every local model.")]
Quantize = Annotated[str | None, _option("--quantize", "TYPE", "int8, int4 or none, for the embedded model.")]
Temperature = Annotated[
    float | None, _option("--temperature", "T", "Sample at this temperature. Default: greedy.")
]
Seed = Annotated[int | None, _option("--seed", "N", "Makes sampling repeatable.")]

Method = Annotated[
    str | None,
    _option(
        "--method",
        "NAME",
        "verified (default), flare, flare-instruct, self-rag, crag, once, previous-sentence, "
        "previous-window or none.",
    ),
]
Query = Annotated[
    str | None, _option("--query", "FORM", "How doubts become queries: masked (default) or question.")
]
Threshold = Annotated[
    float | None, _option("--threshold", "P", "Search when a token is less likely than this.")
]
MaskThreshold = Annotated[
    float | None,
    _option("--mask-threshold", "P", "Leave words less likely than this out of queries. Default: 0.4."),
]
TopK = Annotated[int | None, _option("--top-k", "N", "Passages for each search.")]

Words = Annotated[int | None, _option("--words", "N", "Length to aim for. Default: 300.")]
Instructions = Annotated[str | None, _option("--instructions", "TEXT", "Audience, tone, focus or language.")]

Checker = Annotated[
    str | None, _option("--checker", "ID", "An entailment model, or 'writer' to let the writing model judge.")
]
Unsupported = Annotated[
    str | None,
    _option("--unsupported", "ACTION", "withhold (default) or flag sentences that fail the check."),
]
RelevanceWeight = Annotated[
    float | None, _option("--relevance-weight", "W", "In ranking candidates. Default: 1.")
]
SupportWeight = Annotated[
    float | None, _option("--support-weight", "W", "In ranking candidates. Default: 1.")
]
UsefulnessWeight = Annotated[
    float | None, _option("--usefulness-weight", "W", "In ranking candidates. Default: 0.5.")
]

Format = Annotated[
    str | None,
    _option("--format", "NAME", "md, json, html, docx or pdf. Default: by the extension of -o, else md."),
]
Output = Annotated[Path | None, typer.Option("-o", "--output", help="Save to this file. Default: print.")]
Trace = Annotated[Path | None, typer.Option("--trace", help="Save the trace here. Default: the runs folder.")]

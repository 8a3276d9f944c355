from pathlib import Path
from typing import Annotated

import typer

from flare.cli import options


def batch(
    file: Annotated[
        Path,
        typer.Argument(
            help="Topics: a line each, a Markdown list, CSV, TSV, XLSX, JSON Lines, or - for stdin."
        ),
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for reports and traces.")],
    concurrency: Annotated[
        int | None,
        typer.Option(
            "--concurrency",
            metavar="N",
            help="Topics at a time. Default: 8 for each server and rank, else 1.",
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the file and show the plan.")] = False,
    format: Annotated[
        str | None,
        typer.Option(
            "--format", help="md (default), json, html, docx or pdf. With --dry-run, json is the plan's."
        ),
    ] = None,
    words: options.Words = None,
    outline: Annotated[
        Path | None, typer.Option("--outline", help="Headings for the topics that have none of their own.")
    ] = None,
    instructions: options.Instructions = None,
    corpus: options.Corpus = None,
    engine: options.Engine = None,
    web: options.Web = None,
    model: options.Model = None,
    server: options.Server = None,
    ranks: Annotated[
        int | None,
        typer.Option("--ranks", metavar="N", help="Data-parallel ranks behind each server. Default: 1."),
    ] = None,
    wait: Annotated[
        float | None,
        typer.Option(
            "--wait",
            metavar="SECONDS",
            min=0,
            help="Stop when no server has answered for this long. Default: never, or 60 at a batch's start.",
        ),
    ] = None,
    device: options.Device = None,
    quantize: options.Quantize = None,
    temperature: options.Temperature = None,
    seed: options.Seed = None,
    method: options.Method = None,
    query: options.Query = None,
    threshold: options.Threshold = None,
    mask_threshold: options.MaskThreshold = None,
    top_k: options.TopK = None,
    checker: options.Checker = None,
    unsupported: options.Unsupported = None,
    relevance_weight: options.RelevanceWeight = None,
    support_weight: options.SupportWeight = None,
    usefulness_weight: options.UsefulnessWeight = None,
    debug: options.Debug = False,
) -> None:
    """Write a report on each topic in a file. The same command goes on after any interruption."""
    settings = options.settings_from(locals())

    from flare.cli.batch_outcome import finish, show_plan, stopping_promptly
    from flare.cli.batch_progress import watch
    from flare.cli.console import debugging
    from flare.render.formats import choose_format
    from flare.wiring.batch import load_topics, plan_batch, run_batch

    format = None if format is None else choose_format(format, None)
    topics = load_topics(file, out, settings, outline)
    if dry_run:
        as_json = format == "json"
        show_plan(plan_batch(topics, out, settings, None if as_json else format), as_json=as_json)
        return
    with stopping_promptly():
        plan = run_batch(topics, out, settings, format, watch, wait=wait, debug=debugging())
    finish(plan)

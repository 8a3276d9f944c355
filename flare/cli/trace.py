"""`flare trace`: inspect a run, print it, or export its report."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flare.cli import options

if TYPE_CHECKING:
    from flare.records import Event
    from flare.trace import TraceReader


def trace(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A trace, or a batch's folder. Default: the latest run."),
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Print the run, as for a pipe.")] = False,
    step: Annotated[int | None, typer.Option("--step", metavar="N", help="Print only this step.")] = None,
    threshold: Annotated[
        float | None,
        typer.Option("--threshold", metavar="P", help="Show which drafts this threshold would have flagged."),
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="When printing, wait for a run in progress to end.")
    ] = False,
    format: Annotated[
        str | None,
        typer.Option("--format", metavar="FORMAT", help="Export the report: md, json, html, docx or pdf."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Export the report to this file.")
    ] = None,
    debug: options.Debug = False,
) -> None:
    """See why each sentence is there, or export a saved run. It needs no model, server or index."""
    from flare.errors import InputError
    from flare.trace import latest_trace

    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"--threshold cannot be {threshold:g}. Give a probability from 0 to 1.")
    exporting = format is not None or output is not None
    if exporting and (plain or follow or step is not None or threshold is not None):
        raise InputError(
            "--format and -o export the report. Leave out --plain, --step, --threshold and --follow."
        )
    path = file or latest_trace()
    if path.is_dir() and (exporting or step is not None):
        raise InputError(f"{path} is a folder. Name one of its traces; `flare trace {path}` lists them.")
    interactive = not plain and step is None and _at_a_terminal()
    if exporting:
        _export(path, format, output)
    elif path.is_dir():
        _list_runs(path, threshold, interactive)
    elif interactive:
        _inspect(path, threshold)
    else:
        _print(path, threshold, step, follow)


def _at_a_terminal() -> bool:
    return sys.stdout.isatty() and sys.stdin.isatty() and os.environ.get("TERM") != "dumb"


def _open(path: Path) -> tuple[TraceReader, list[Event]]:
    from flare.records import Header
    from flare.trace import TraceReader, read_events

    reader = TraceReader(path)
    events = list(reader.read())
    # For a file with no header, read_events has the message.
    return reader, events if events and isinstance(events[0], Header) else read_events(path)


def _export(path: Path, format: str | None, output: Path | None) -> None:
    from flare.cli.console import say
    from flare.errors import InputError
    from flare.files import require_writable, write_atomically
    from flare.render.formats import choose_format, is_binary, render
    from flare.trace import read_events

    format = choose_format(format, output)
    events = read_events(path)
    if output is None or output == Path("-"):
        if is_binary(format) and sys.stdout.isatty():
            raise InputError(f"A terminal cannot show a {format} file. Add -o report.{format}.")
        content = render(events, format)
        sys.stdout.buffer.write(content if isinstance(content, bytes) else content.encode("utf-8"))
        sys.stdout.flush()
        return
    if output.exists() and output.samefile(path):
        raise InputError(f"-o {output} would overwrite the trace. Choose another name.")
    require_writable(output)
    write_atomically(output, render(events, format, folder=output.parent))
    say(f"Wrote {output}")


def _inspect(path: Path, threshold: float | None) -> None:
    from flare.render.terminal.inspector import Inspector
    from flare.render.terminal.run import Run

    reader, events = _open(path)
    run = Run.of(events, threshold)
    inspector = Inspector(run, reader.read, 0 if run.end else max(len(run.steps) - 1, 0))
    inspector.run()
    if inspector.return_code:
        raise typer.Exit(1)


def _print(path: Path, threshold: float | None, number: int | None, follow: bool) -> None:
    from rich.console import Console

    from flare.errors import InputError
    from flare.render.terminal.printed import print_run, print_step
    from flare.render.terminal.run import Run

    reader, events = _open(path)
    run = Run.of(events, threshold)
    if number is None:
        print_run(Console(), run, reader.read if follow else None)
    elif step := next((step for step in run.steps if step.number == number), None):
        print_step(Console(), run, step)
    else:
        fix = f"Choose from 1 to {run.steps[-1].number}." if run.steps else "It has no steps at all."
        raise InputError(f"{path} has no step {number}. {fix}")


def _list_runs(folder: Path, threshold: float | None, interactive: bool) -> None:
    from rich.console import Console

    from flare.render.terminal.folder import DAMAGED, listing_row, traces_in
    from flare.render.terminal.rows import show

    paths = traces_in(folder)
    rows = [listing_row(path) for path in paths]
    if not interactive:
        show(Console(), rows)
        return
    from flare.render.terminal.picker import Picker

    index: int | None = 0
    while (index := Picker(rows, index or 0).run()) is not None:
        if rows[index][0] != DAMAGED:
            _inspect(paths[index], threshold)
            rows[index] = listing_row(paths[index])

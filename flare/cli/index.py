from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from flare.cli import options

if TYPE_CHECKING:
    from flare.retrieval.data_writer import Progress
    from flare.wiring.corpus import IndexSummary

_SECONDS_BETWEEN_LINES = 5


def index(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files and folders.")],
    out: Annotated[str, typer.Option("--out", "-o", metavar="DIR", help="The index to make or update.")],
    engine: options.Engine = None,
    language: Annotated[
        str | None,
        typer.Option(
            "--language", metavar="CODE", help="The documents' language, such as de. Default: detect it."
        ),
    ] = None,
    images: Annotated[
        bool | None, typer.Option("--images", help="Describe pictures, to search them too.")
    ] = None,
    vision_model: Annotated[
        str | None, typer.Option("--vision-model", metavar="ID", help="The model that describes pictures.")
    ] = None,
    vision_server: Annotated[
        str | None, typer.Option("--vision-server", metavar="URL", help="A server that runs that model.")
    ] = None,
    device: options.Device = None,
    debug: options.Debug = False,
) -> None:
    """Index documents for --corpus. Run again, it reads only what changed."""
    settings = options.settings_from(locals())
    from flare.wiring.corpus import build_index

    with _bar() if sys.stderr.isatty() else _lines() as progress:
        summary = build_index(paths, out, settings, progress)
    _summarise(summary)


def _summarise(summary: IndexSummary) -> None:
    from flare.cli.console import say
    from flare.text.safe import one_line

    if summary.skipped:
        say(f"Skipped {_count(len(summary.skipped), 'file')}:")
    for path, reason in summary.skipped:
        say(f"  {one_line(f'{path}: {reason}')}")
    print(
        f"{one_line(str(summary.index))}: {_count(summary.passages, 'passage')} from "
        f"{_count(summary.files, 'file')} ({summary.added:,} added, {summary.changed:,} changed, "
        f"{summary.deleted:,} deleted, {len(summary.skipped):,} skipped), "
        f"{summary.engine}, {summary.seconds:.1f} s"
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def _lines() -> Iterator[Callable[[Progress], None]]:
    from flare.cli.console import say

    due = 0.0

    def show(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due:
            say(f"Indexing: {progress}" if due else f"Indexing {_count(progress.files, 'file')}.")
            due = time.monotonic() + _SECONDS_BETWEEN_LINES

    yield show


@contextmanager
def _bar() -> Iterator[Callable[[Progress], None]]:
    from rich import progress as bars
    from rich.console import Console

    from flare.text.safe import one_line

    text = bars.TextColumn("{task.description}", markup=False)
    columns = (bars.SpinnerColumn(), bars.BarColumn(20), bars.TimeElapsedColumn(), text)
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Looking for files", total=None)

        def show(progress: Progress) -> None:
            description = f"{progress}: {one_line(progress.path.name)[:30]}"
            bar.update(task, completed=progress.files_done, total=progress.files, description=description)

        yield show

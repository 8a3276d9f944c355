"""What the inspector shows, printed from top to bottom."""

import time
from collections.abc import Callable, Iterable

from rich.console import Console

from flare.records import Event, Plan, Step
from flare.render.terminal.ink import Ink
from flare.render.terminal.rows import BLANK, Row, show
from flare.render.terminal.run import Run
from flare.render.terminal.steps import full_rows, plan_rows, title_row
from flare.render.terminal.summary import heading_rows, report_rows, summary_rows, what_if_rows

_POLL_SECONDS = 0.3


def print_run(console: Console, run: Run, read_more: Callable[[], Iterable[Event]] | None = None) -> None:
    """With `read_more`, it waits for the run to end and prints each step as it comes."""
    show(console, [*heading_rows(run), BLANK])
    _print_events(console, run.events)
    while read_more and not run.end:
        time.sleep(_POLL_SECONDS)
        news = list(read_more())
        run.extend(news)
        _print_events(console, news)
    for rows in filter(None, (report_rows(run), what_if_rows(run))):
        show(console, [*rows, BLANK])
    show(console, summary_rows(run))


def print_step(console: Console, run: Run, step: Step) -> None:
    show(console, _step_rows(step) + what_if_rows(Run(run.header, steps=[step], what_if=run.what_if)))


def _print_events(console: Console, events: list[Event]) -> None:
    for event in events:
        if isinstance(event, Plan) and (rows := plan_rows(event)):
            show(console, rows if rows[-1] is BLANK else [*rows, BLANK])
        elif isinstance(event, Step):
            show(console, [*_step_rows(event), BLANK])


def _step_rows(step: Step) -> list[Row]:
    rows = full_rows(step, Ink(spelled=True), tokens=True)
    return [title_row(step), *(row for row in rows if row is not BLANK)]

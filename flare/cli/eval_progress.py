"""A bar on a terminal; otherwise a line for each tenth."""

import sys
import time
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from flare.cli.console import say
from flare.evaluation.datasets import Item

QUIET_SECONDS = 5


def track(label: str, items: Iterable[Item], total: int, done: int) -> Iterator[Item]:
    if done:
        say(f"{label}: resuming, with {done} of {total} done.")
    if sys.stderr.isatty():
        columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
        with Progress(
            f"{label:<18}", *columns, console=Console(stderr=True), speed_estimate_period=3600
        ) as bar:
            task = bar.add_task(label, total=total, completed=done)
            for item in items:
                yield item
                bar.advance(task)
        return
    last_said = time.monotonic()
    for count, item in enumerate(items, start=done + 1):
        yield item
        if count == total or (
            count % max(1, total // 10) == 0 and time.monotonic() - last_said > QUIET_SECONDS
        ):
            last_said = time.monotonic()
            say(f"{label}: {count} of {total}")

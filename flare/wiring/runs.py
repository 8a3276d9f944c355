"""Runs the loop while keeping its trace."""

from collections.abc import Callable, Iterable
from pathlib import Path

from flare.errors import FlareError, NotCoveredError
from flare.records import End, Event
from flare.trace import TraceWriter, remember_latest


def record(events: Iterable[Event], path: Path, on_event: Callable[[Event], object]) -> None:
    """Each event reaches the trace and then `on_event`. A run that is cut short still gets its End."""
    with TraceWriter(path) as trace:
        remember_latest(path)

        def emit(event: Event) -> None:
            trace.write(event)
            on_event(event)

        try:
            for event in events:
                emit(event)
        except KeyboardInterrupt:
            emit(End("interrupted"))
            raise
        except FlareError as error:
            emit(End("refused" if isinstance(error, NotCoveredError) else "failed", (str(error),)))
            raise

"""What a topic's trace holds from earlier runs."""

import logging
import secrets
from collections.abc import Sequence
from pathlib import Path

from flare.errors import InputError
from flare.records import End, Event, Header
from flare.trace import TraceReader, TraceWriter

log = logging.getLogger(__name__)


def read_history(path: Path, topic: str) -> list[Event]:
    """The events up to any damage. Empty if there is no trace of this topic."""
    events: list[Event] = []
    if path.exists():
        try:
            for event in TraceReader(path).read():
                events.append(event)
        except InputError as error:
            log.debug("%s", error)
    return events if events and isinstance(events[0], Header) and events[0].topic == topic else []


def is_complete(history: Sequence[Event]) -> bool:
    end = history[-1] if history else None
    return isinstance(end, End) and end.reason not in ("interrupted", "failed", "refused")


def continue_trace(path: Path, history: Sequence[Event]) -> TraceWriter:
    """A trace that holds just `history`. Until all of that is written again, the old one stays."""
    if not history:
        return TraceWriter(path)
    partial = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with TraceWriter(partial) as writer:
            for event in history:
                writer.write(event)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return TraceWriter(path, append=True)

"""Where a command's report and trace go. Both paths are checked before any work."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from flare.cli.console import say
from flare.cli.live import live_view
from flare.errors import FlareError, InputError
from flare.files import require_writable, write_atomically
from flare.records import Event, Step
from flare.render.formats import choose_format, is_binary, render
from flare.trace import new_trace_path
from flare.wiring.runs import record


class Delivery:
    def __init__(self, topic: str, format: str | None, output: Path | None, trace: Path | None) -> None:
        self._output = None if output == Path("-") else output
        self.format = choose_format(format, self._output)
        self.trace = trace or new_trace_path(topic)
        if self._output:
            if self._output.resolve() == self.trace.resolve():
                raise InputError("The report and the trace have the same path. Give them different ones.")
            require_writable(self._output)
        elif is_binary(self.format) and sys.stdout.isatty():
            raise InputError(f"A terminal cannot show {self.format}. Add: -o report.{self.format}")
        require_writable(self.trace)

    def run(self, run: Iterable[Event], words: int) -> list[Event]:
        """Shows the run, keeps its trace and sends its report."""
        events: list[Event] = []
        try:
            with live_view(words) as show:

                def on_event(event: Event) -> None:
                    events.append(event)
                    show(event)

                record(run, self.trace, on_event)
        except (KeyboardInterrupt, FlareError):
            self._send_part(events)
            raise
        self._send(events, self._output)
        return events

    def _send_part(self, events: Sequence[Event]) -> None:
        """Keeps what a run wrote before it was cut short, but never in place of an earlier report."""
        if not any(isinstance(event, Step) and event.sentence for event in events):
            return
        output = self._output
        if output and output.is_file() and output.stat().st_size:
            output = output.with_stem(f"{output.stem}.partial")
        self._send(events, output)

    def _send(self, events: Sequence[Event], output: Path | None) -> None:
        say(f"Trace: {self.trace}")
        content = render(events, self.format, folder=output.parent if output else None)
        if output:
            write_atomically(output, content)
            say(f"Report: {output}")
        elif isinstance(content, bytes):
            sys.stdout.buffer.write(content)
        else:
            sys.stdout.write(content)
        sys.stdout.flush()

"""Shows a run on stderr while it is being written."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr
from typing import Any, TextIO, cast

from rich.console import Console
from rich.text import Text

from flare.records import Event, Header, Plan, Step
from flare.render.layout import counted
from flare.render.terminal.ink import BLUE, GREY, literal, quiet
from flare.render.terminal.rows import BLANK, Row, show
from flare.render.terminal.steps import brief_rows, plan_rows

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_FRAME_SECONDS = 0.2
_BAR_CELLS = 20
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def live_view(words: int) -> Iterator[Callable[[Event], None]]:
    """Gives a function to call with each event. `words` is the length aimed for, or 0 in a check."""
    progress = _Progress(words)
    console = Console(stderr=True, highlight=False, markup=False, emoji=False)
    animated = sys.stderr.isatty() and not console.is_dumb_terminal

    def on_event(event: Event) -> None:
        progress.count(event)
        if rows := _rows(event):
            show(console, [*rows, BLANK])

    with _status_line(progress.line) if animated else nullcontext():
        yield on_event


def _rows(event: Event) -> list[Row]:
    if isinstance(event, Header):
        return [
            ("topic", literal(event.topic, "bold") + "  " + literal(f"{event.method}, {event.model}", GREY))
        ]
    if isinstance(event, Plan):
        return plan_rows(event, brief=True)
    return brief_rows(event) if isinstance(event, Step) else []


class _Progress:
    def __init__(self, target: int) -> None:
        self._target = target
        self._started = time.monotonic()
        self._activity = "starting"
        self._words = 0
        self._searches = 0

    def count(self, event: Event) -> None:
        work = "writing" if self._target else "checking"
        self._activity = "reading the sources" if isinstance(event, Header) else work
        if isinstance(event, Plan | Step):
            self._searches += len(event.searches)
        if isinstance(event, Step) and event.sentence:
            self._words += len(event.sentence.text.split())

    def line(self) -> Text:
        elapsed = time.monotonic() - self._started
        cells = _BAR_CELLS if self._target else 0
        filled = min(cells, cells * self._words // max(self._target, 1))
        figures = (
            f"{self._words}/{self._target} words" if self._target else counted(self._words, "word"),
            counted(self._searches, "search", "searches"),
            f"{elapsed // 60:.0f}:{int(elapsed % 60):02}",
        )
        return Text.assemble(
            (_SPINNER[int(elapsed / _FRAME_SECONDS) % len(_SPINNER)], BLUE),
            f" {self._activity} ",
            ("━" * filled, BLUE),
            quiet("─" * (cells - filled) + " " + " · ".join(figures)),
        )


class _YieldingStream:
    """Stands in for stderr, and takes the status line away whenever anything else writes.

    Rich's own live display would print each update of a download's progress bar on a new line.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._console = Console(file=stream)
        self._lock = threading.RLock()
        self._drawn = False
        self._line_in_use = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._lock:
            if text:
                self.erase()
                self._line_in_use = not text.endswith("\n")
            return self._stream.write(text)

    def draw(self, status: Text) -> None:
        with self._lock:
            if self._line_in_use:
                return
            status.truncate(self._console.width - 1)
            with self._console.capture() as capture:
                self._console.print(status, end="")
            self._drawn = True
            self._stream.write(_ERASE_LINE + capture.get())
            self._stream.flush()

    def erase(self) -> None:
        if self._drawn:
            self._drawn = False
            self._stream.write(_ERASE_LINE)
            self._stream.flush()


@contextmanager
def _status_line(status: Callable[[], Text]) -> Iterator[None]:
    stream = _YieldingStream(sys.stderr)
    done = threading.Event()

    def animate() -> None:
        while not done.wait(_FRAME_SECONDS):
            stream.draw(status())

    thread = threading.Thread(target=animate, daemon=True)
    with redirect_stderr(cast(TextIO, stream)):
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            stream.erase()

"""A batch's progress on stderr: live bars in a terminal, plain lines in a log."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from flare.batch.manifest import Entry
from flare.batch.progress import Progress, Snapshot, Writing
from flare.render.layout import counted
from flare.render.terminal.ink import BLUE, GREEN, GREY, ORANGE, RED, YELLOW, literal
from flare.text.safe import one_line

LOG_SECONDS = 30.0
_FRAME_SECONDS = 0.25
_BAR_CELLS = 16
_MOST_ROWS = 16
_COLOURS = {"done": GREEN, "refused": YELLOW, "failed": RED}


@contextlib.contextmanager
def watch(progress: Progress) -> Iterator[None]:
    console = Console(stderr=True, highlight=False, markup=False, emoji=False)
    if not sys.stderr.isatty() or console.is_dumb_terminal:
        with _repeating(_Log(progress).update):
            yield
        return
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:

        def update() -> None:
            for settled, entry in progress.take_news():
                console.print(_settled_line(settled, progress.total, entry))
            live.update(_board(progress.snapshot(), console.height), refresh=True)

        with _repeating(update):
            yield


@contextlib.contextmanager
def _repeating(update: Callable[[], None]) -> Iterator[None]:
    """On a thread of its own: a terminal that is closed or paused must not hold up the writing."""
    done = threading.Event()

    def repeat() -> None:
        with contextlib.suppress(OSError):
            update()
            while not done.wait(_FRAME_SECONDS):
                update()
            update()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class _Log:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._reported: float | None = None

    def update(self) -> None:
        news, now = self._progress.take_news(), self._progress.snapshot()
        lines = [
            f"{_settled_line(settled, now.total, entry).plain} ({_pace(now)})" for settled, entry in news
        ]
        if self._reported is None:
            self._reported = time.monotonic()
            lines.insert(0, f"{counted(now.total, 'topic')}, {self._progress.to_write:,} to write.")
        elif time.monotonic() - self._reported >= LOG_SECONDS:
            self._reported = time.monotonic()
            lines.append(f"[{now.settled}/{now.total}] {_pace(now)}")
            if now.paused_seconds is None:
                lines += [f"  {_length(w)}: {one_line(w.topic)}" for w in now.writing[:_MOST_ROWS]]
        sys.stderr.write("".join(f"{time.strftime('%H:%M:%S')} {line}\n" for line in lines))
        sys.stderr.flush()


def _settled_line(settled: int, total: int, entry: Entry) -> Text:
    details = entry.note
    if entry.status == "done":
        supported = "unchecked" if entry.supported is None else f"{entry.supported:.0%} supported"
        details = f"{counted(entry.words or 0, 'word')}, {supported}"
    return Text.assemble(
        (f"[{settled}/{total}] ", GREY),
        (f"{entry.status:<7} ", _COLOURS.get(entry.status, GREY)),
        literal(entry.topic),
        ": ",
        literal(details, GREY),
        (", needs review" if entry.needs_review else "", ORANGE),
    )


def _board(now: Snapshot, height: int) -> Group:
    shown = now.writing[: max(0, min(_MOST_ROWS, height - 4))]
    rows = [_bar(w.counted_words / w.target) + f" {_length(w):>15}  " + literal(w.topic) for w in shown]
    if hidden := len(now.writing) - len(shown):
        rows.append(Text(f"and {hidden:,} more", GREY))
    overall = Text(f" {now.settled:,}/{now.total:,} topics", "bold")
    rows.append(_bar(now.settled / now.total, GREEN) + overall + f"  {_pace(now)}")
    for row in rows:
        row.no_wrap, row.overflow = True, "ellipsis"
    return Group(*rows)


def _bar(share: float, colour: str = BLUE) -> Text:
    filled = int(_BAR_CELLS * share)
    return Text.assemble(("━" * filled, colour), ("─" * (_BAR_CELLS - filled), GREY))


def _length(writing: Writing) -> str:
    return f"{writing.words}/{writing.target} words" if writing.planned else "searching"


def _pace(now: Snapshot) -> str:
    if now.paused_seconds is not None:
        return f"paused for {_duration(now.paused_seconds)}, waiting for a server"
    rate = f"{now.tokens_per_second:,.{0 if now.tokens_per_second >= 10 else 1}f} tokens/s"
    return rate if now.seconds_left is None else f"{rate}, {_duration(now.seconds_left)} left"


def _duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"

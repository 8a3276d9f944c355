"""Writes many items at once. Each step reaches its trace at once, so a kill loses only the steps in hand."""

import logging
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from flare.errors import ModelError, NotCoveredError, ServerUnavailableError
from flare.evaluation.datasets import Item
from flare.evaluation.folder import Run
from flare.records import End
from flare.trace import TraceWriter
from flare.writing import loop
from flare.writing.job import Job, Parts

MOST_FAILURES_IN_A_ROW = 5

log = logging.getLogger(__name__)


def write_items(run: Run, items: Sequence[Item], job: Job, parts: Parts, concurrency: int) -> Iterator[Item]:
    """Yields each item as it ends. `job` is the same for all but for its topic."""
    stop = threading.Event()
    failures = 0

    def write(item: Item) -> ModelError | None:
        return _write_item(run, item, replace(job, topic=item.text), parts, stop)

    try:
        for item, failure in _concurrently(write, items, concurrency, stop):
            failures = failures + 1 if failure else 0
            if failure and failures >= MOST_FAILURES_IN_A_ROW:
                raise failure
            if failure:
                log.warning("%s failed on %r: %s", job.settings.method, item.text, failure)
            yield item
    finally:
        stop.set()


def _write_item(run: Run, item: Item, job: Job, parts: Parts, stop: threading.Event) -> ModelError | None:
    history = run.events(item)
    if history and isinstance(history[-1], End):
        history = []
    with TraceWriter(run.trace(item)) as trace:
        for event in history:
            trace.write(event)
        try:
            for event in loop.run(job, parts, history):
                trace.write(event)
                if stop.is_set():
                    break
        except NotCoveredError as error:
            trace.write(End("refused", (str(error),)))
        except ServerUnavailableError:
            raise
        except ModelError as error:
            trace.write(End("failed", (str(error),)))
            return error
    return None


def _concurrently(
    work: Callable[[Item], ModelError | None], items: Sequence[Item], threads: int, stop: threading.Event
) -> Iterator[tuple[Item, ModelError | None]]:
    """Daemon threads, unlike a ThreadPoolExecutor's, do not make Ctrl-C wait for a slow server."""
    waiting = iter(items)
    turn = threading.Lock()
    ended: queue.Queue[tuple[Item, ModelError | None] | BaseException] = queue.Queue()

    def serve() -> None:
        while not stop.is_set():
            with turn:
                item = next(waiting, None)
            if item is None:
                return
            try:
                ended.put((item, work(item)))
            except BaseException as error:
                ended.put(error)
                return

    if threads == 1:
        yield from ((item, work(item)) for item in items)
        return
    for _ in range(min(threads, len(items))):
        threading.Thread(target=serve, daemon=True).start()
    for _ in items:
        if isinstance(outcome := ended.get(), BaseException):
            raise outcome
        yield outcome

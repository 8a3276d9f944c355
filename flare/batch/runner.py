"""Writes the topics of a plan, several at a time, and keeps the folder true at every moment."""

import contextlib
import errno
import logging
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Literal

from flare.batch.histories import continue_trace, is_complete, read_history
from flare.batch.plan import BatchPlan, Task, record_figures
from flare.batch.progress import Progress
from flare.batch.recipes import differences, recipe_in
from flare.batch.servers import NoServerError
from flare.batch.summary import write_summaries
from flare.errors import FlareError, ModelError, NotCoveredError
from flare.files import write_atomically
from flare.records import End, Event, Header
from flare.render.formats import render
from flare.trace import TraceWriter, remember_latest
from flare.writing.job import Job, Parts
from flare.writing.loop import header, run

log = logging.getLogger(__name__)

PartsFor = Callable[[Job], AbstractContextManager[Parts]]

WORKER_NAME = "flare-batch-worker"
_DISK_TROUBLE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO}
_SAVE_SECONDS = 2.0
# The summaries grow with the batch, so saving them is held to this share of the time.
_SAVING_SHARE = 0.02
# When so many topics fail alike before any succeeds, the settings are at fault.
_MOST_FAILURES_ALIKE = 5


class _StoppedError(Exception):
    """Ends a worker that comes back from the model after the batch has stopped."""


class Runner:
    def __init__(self, plan: BatchPlan, *, debug: bool = False) -> None:
        self._plan = plan
        self._folder = plan.folder
        self._debug = debug
        # Held for every change to the folder or the manifest, so that stopping leaves nothing half done.
        self._gate = threading.RLock()
        self._stopped = False
        self._cause: BaseException | None = None
        self._over = threading.Event()
        self._traces: dict[str, TraceWriter] = {}
        self._unsaved = False
        self._any_done = False
        self._failures: Counter[str] = Counter()

    def save(self) -> None:
        with self._gate:
            self._unsaved = False
            self._plan.manifest.report_format = self._folder.format
            self._plan.manifest.save(self._folder.path)
            write_summaries(self._folder, [task.entry for task in self._plan.tasks], self._plan.dropped)

    def convert(self) -> None:
        """A report that is finished in another format needs only its trace."""
        for entry in (task.entry for task in self._plan.tasks):
            if entry.status == "done" and not self._folder.has_report(entry.name):
                if is_complete(history := read_history(self._folder.trace(entry.name), entry.topic)):
                    content = render(history, self._folder.format, folder=self._folder.path)
                    write_atomically(self._folder.report(entry.name), content)
                else:
                    entry.restart("waiting")

    def write(self, tasks: Sequence[Task], parts_for: PartsFor, progress: Progress, concurrency: int) -> None:
        """Returns when every task is settled. Raises what stops the batch as a whole, and Ctrl-C."""
        queue = deque(tasks)
        working = min(concurrency, len(tasks))

        def work() -> None:
            nonlocal working
            try:
                while task := self._next(queue):
                    self._settle(task, parts_for, progress)
            except _StoppedError:
                pass
            except BaseException as error:
                self._stop(error)
            with self._gate:
                working -= 1
                if not working:
                    self._over.set()

        # Daemons, because one that waits on a stalled server cannot be called back.
        workers = [threading.Thread(target=work, name=WORKER_NAME, daemon=True) for _ in range(working)]
        try:
            for worker in workers:
                worker.start()
            self._save_until_over()
            if self._cause:
                raise self._cause
        except BaseException as error:
            self._stop(error)
            with contextlib.suppress(FlareError):
                self.save()
            raise
        for worker in workers:
            worker.join()
        self.save()

    def _save_until_over(self) -> None:
        pause = _SAVE_SECONDS
        while not self._over.wait(pause):
            if self._unsaved:
                started = time.thread_time()
                self.save()
                pause = max(_SAVE_SECONDS, (time.thread_time() - started) / _SAVING_SHARE)

    def _next(self, queue: deque[Task]) -> Task | None:
        with self._changing():
            return queue.popleft() if queue else None

    def _stop(self, cause: BaseException) -> None:
        with self._gate:
            if not self._stopped:
                self._stopped, self._cause = True, cause
                # After a failed write a trace may end in half a line, which must stay its last.
                for trace in () if _is_disk_trouble(cause) else self._traces.values():
                    with contextlib.suppress(FlareError):
                        trace.write(End("interrupted"))
        self._over.set()

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        with self._gate:
            if self._stopped:
                raise _StoppedError
            self._unsaved = True
            yield

    def _settle(self, task: Task, parts_for: PartsFor, progress: Progress) -> None:
        """Whatever goes wrong with this topic stays with it, unless it would go wrong with all."""
        entry, job = task.entry, self._plan.job(task)
        progress.start(entry, job.settings.words)
        begun = False
        try:
            with parts_for(job) as parts:
                begun = True
                events = self._write(task, job, parts, progress)
            content = render(events, self._folder.format, folder=self._folder.path)
            with self._changing():
                if not self._folder.has_report(entry.name):
                    write_atomically(self._folder.report(entry.name), content)
                record_figures(entry, events)
                self._any_done = True
        except Exception as error:
            if _stops_batch(error):
                raise
            if self._debug:
                log.warning("%s", "".join(traceback.format_exception(error)).rstrip())
            with self._changing():
                entry.restart(*_outcome(error))
                if begun:
                    self._stop_if_all_fail_alike(error)
        progress.settle(entry)

    def _write(self, task: Task, job: Job, parts: Parts, progress: Progress) -> list[Event]:
        entry, path = task.entry, self._folder.trace(task.entry.name)
        recipe = recipe_in(header(job, parts))
        events = read_history(path, entry.topic)
        if events and isinstance(events[0], Header) and differences(recipe_in(events[0]), recipe):
            events = []
        if not (complete := is_complete(events)):
            events = [event for event in events if not isinstance(event, End)]
        with self._changing():
            entry.restart("unfinished")
            entry.recipe = self._plan.manifest.remember(recipe)
            if complete:
                return events
            trace = self._traces[entry.name] = continue_trace(path, events)
            remember_latest(path)
        for event in events:
            progress.count(entry, event, fresh=False)
        try:
            for event in _rest_of(job, parts, tuple(events)):
                self._append(entry.name, event)
                events.append(event)
                progress.count(entry, event)
        except Exception as error:
            if _stops_batch(error):
                self._stop(error)
            else:
                status, note = _outcome(error)
                self._append(entry.name, End(status, (note,)))
            raise
        finally:
            with self._gate, trace:
                self._traces.pop(entry.name, None)
        return events

    def _append(self, name: str, event: Event) -> None:
        with self._changing():
            self._traces[name].write(event)
            if isinstance(event, End):
                del self._traces[name]

    def _stop_if_all_fail_alike(self, error: Exception) -> None:
        """Such as a checker that cannot be loaded. The model's errors depend on the topic."""
        if isinstance(error, FlareError) and not isinstance(error, ModelError | NotCoveredError):
            self._failures[str(error)] += 1
            if not self._any_done and self._failures[str(error)] >= _MOST_FAILURES_ALIKE:
                raise error


def _rest_of(job: Job, parts: Parts, history: Sequence[Event]) -> Iterator[Event]:
    if any(map(str.isalnum, job.topic)):
        yield from run(job, parts, history)
        return
    if not history:
        yield header(job, parts)
    raise NotCoveredError("The topic has no words to search for. Say it in words.")


def _outcome(error: Exception) -> tuple[Literal["refused", "failed"], str]:
    if isinstance(error, NotCoveredError):
        return "refused", str(error)
    if isinstance(error, FlareError):
        return "failed", str(error)
    return "failed", f"{type(error).__name__}: {error}. Run again with --debug to see where it happened."


def _stops_batch(error: BaseException) -> bool:
    return isinstance(error, _StoppedError | NoServerError) or _is_disk_trouble(error)


def _is_disk_trouble(error: BaseException) -> bool:
    return any(isinstance(e, OSError) and e.errno in _DISK_TROUBLE for e in (error, error.__cause__))

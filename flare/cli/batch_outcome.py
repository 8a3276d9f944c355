"""What `flare batch` says before and after its work, and how it ends."""

import contextlib
import json
import os
import signal
import sys
import threading
from collections.abc import Iterator

import typer

from flare.batch.folder import INDEX_NAME
from flare.batch.manifest import HAS_REPORT
from flare.batch.plan import BatchPlan, Task
from flare.batch.runner import WORKER_NAME
from flare.batch.summary import tally
from flare.cli.console import debugging, say
from flare.errors import FlareError, NotCoveredError
from flare.render.layout import counted
from flare.text.safe import printable

_INTERRUPTED = 130


def show_plan(plan: BatchPlan, *, as_json: bool) -> None:
    plan.name_changes()
    outputs = [str(plan.folder.report(task.entry.name)) for task in plan.tasks]
    if as_json:
        rows = [{"topic": t.topic.text, "output": path} for t, path in zip(plan.tasks, outputs, strict=True)]
        print(json.dumps(rows, ensure_ascii=False, indent=2))
        return
    for task, output in zip(plan.tasks, outputs, strict=True):
        print(printable(f"{_action(plan, task):<8}  {task.topic.text}  →  {output}{_columns(task)}"))
    sys.stdout.flush()
    to_write = sum(map(plan.needs_writing, plan.tasks))
    say(f"{counted(len(plan.tasks), 'topic')}, {to_write:,} to write. This was a dry run: nothing changed.")


def finish(plan: BatchPlan) -> None:
    entries = [task.entry for task in plan.tasks]
    statuses = {entry.status for entry in entries}
    say(tally(entries) + (" The same command tries the failed ones again." if "failed" in statuses else ""))
    print(printable(str(plan.folder.path / INDEX_NAME)))
    if statuses.difference(HAS_REPORT):
        raise typer.Exit(NotCoveredError.exit_code if statuses == {"refused"} else FlareError.exit_code)


@contextlib.contextmanager
def stopping_promptly() -> Iterator[None]:
    """A shutdown counts as Ctrl-C. By the time either arrives here, the folder is saved."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        say("Interrupted. Run the same command to go on.")
        _leave_workers_behind(_INTERRUPTED)
        raise typer.Exit(_INTERRUPTED) from None
    except FlareError as error:
        if not debugging() and _workers_remain():
            say(f"Error: {error}")
            _leave_workers_behind(error.exit_code)
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)


def _workers_remain() -> bool:
    return any(thread.name == WORKER_NAME for thread in threading.enumerate())


def _leave_workers_behind(exit_code: int) -> None:
    # An orderly exit would wait for their requests, and crashes if one is inside PyTorch.
    if _workers_remain():
        sys.stdout.flush()
        os._exit(exit_code)


def _action(plan: BatchPlan, task: Task) -> str:
    status = task.entry.status
    if not plan.needs_writing(task):
        return "convert" if status == "done" and not plan.folder.has_report(task.entry.name) else status
    if status == "waiting" or plan.changes(task):
        return "write"
    return "continue" if status == "unfinished" else "retry"


def _columns(task: Task) -> str:
    topic = task.topic
    details = (
        f"{topic.words} words" if topic.words else "",
        counted(len(topic.outline), "heading") if topic.outline else "",
        f"from {', '.join(topic.corpus)}" if topic.corpus else "",
    )
    return f"  ({'; '.join(filter(None, details))})" if any(details) else ""

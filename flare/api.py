"""The public Python surface. Keyword arguments are the settings of docs/settings.md."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from flare.files import require_writable, write_atomically
from flare.protocols import Model, Retriever
from flare.records import Event, Step
from flare.render.formats import choose_format, render
from flare.report import Report, assemble
from flare.settings import load_settings
from flare.trace import new_trace_path, read_events
from flare.wiring.checking import check_file
from flare.wiring.corpus import build_index
from flare.wiring.outlines import read_outline
from flare.wiring.parts import load_parts
from flare.wiring.runs import record
from flare.writing.job import Job
from flare.writing.loop import require_topic, run
from flare.writing.prompts import Prompts

FilePath = str | os.PathLike[str]


def write(
    topic: str,
    *,
    model: Model | FilePath | None = None,
    retriever: Retriever | None = None,
    prompts: Prompts | None = None,
    outline: Sequence[str] | FilePath = (),
    on_step: Callable[[Step], object] | None = None,
    output: FilePath | None = None,
    trace: FilePath | None = None,
    **settings: Any,
) -> Report:
    """Write a report on `topic`.

    `model` is a name, a folder or your own Model. `outline` is a list of headings or a file of them.
    `on_step` gets each step as it is made. `output` saves the report in the format of its extension.
    """
    require_topic(topic)
    name, own_model = (model, None) if isinstance(model, str | os.PathLike) else (None, model)
    chosen = load_settings(model=name, **settings)
    headings = read_outline(Path(outline)) if isinstance(outline, str | os.PathLike) else tuple(outline)
    job = Job(" ".join(topic.split()), chosen, headings, prompts or Prompts())

    def start() -> Iterator[Event]:
        return run(job, load_parts(chosen, model=own_model, retriever=retriever))

    return _complete(start, topic, on_step, output, trace)


def check(
    file: FilePath,
    *,
    retriever: Retriever | None = None,
    on_step: Callable[[Step], object] | None = None,
    output: FilePath | None = None,
    trace: FilePath | None = None,
    **settings: Any,
) -> Report:
    """Give each sentence of a Markdown, text, DOCX or PDF file a verdict."""
    path, chosen = Path(file), load_settings(**settings)
    return _complete(
        lambda: check_file(path, chosen, retriever), f"check {path.name}", on_step, output, trace
    )


def index(paths: FilePath | Sequence[FilePath], out: FilePath, **settings: Any) -> dict[str, str]:
    """Build or update the index in `out`. Returns the files that were skipped, each with the reason."""
    sources = [paths] if isinstance(paths, str | os.PathLike) else paths
    summary = build_index([Path(path) for path in sources], Path(out), load_settings(**settings))
    return {str(path): reason for path, reason in summary.skipped}


def read_trace(path: FilePath) -> Report:
    """Rebuild a run's report, with its steps, from its trace."""
    return assemble(read_events(Path(path)))


def _complete(
    start: Callable[[], Iterator[Event]],
    name: str,
    on_step: Callable[[Step], object] | None,
    output: FilePath | None,
    trace: FilePath | None,
) -> Report:
    target = Path(output) if output else None
    trace_path = Path(trace) if trace else new_trace_path(name)
    format = choose_format(None, target)
    for path in filter(None, (target, trace_path)):
        require_writable(path)
    events: list[Event] = []

    def on_event(event: Event) -> None:
        events.append(event)
        if on_step and isinstance(event, Step):
            on_step(event)

    record(start(), trace_path, on_event)
    if target:
        write_atomically(target, render(events, format, folder=target.parent))
    return assemble(events)

"""The one loop: draft, search where unsure, rewrite, decide."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime

from flare.errors import InputError
from flare.protocols import Browsable
from flare.records import Event, Header, Plan, Step
from flare.writing.job import Job, Parts
from flare.writing.methods import method_for
from flare.writing.tools import Tools


def run(job: Job, parts: Parts, history: Sequence[Event] = ()) -> Iterator[Event]:
    """Yields a Header, a Plan, Steps and an End. Given an unfinished run's `history`, yields the rest."""
    require_topic(job.topic)
    tools = Tools(parts, job.settings)
    method = method_for(job, tools)
    done = [event for event in history if isinstance(event, Plan | Step)]
    if not history:
        yield header(job, parts)
    if not done:
        tools.restart()
        plan = tools.billed(method.plan())
        done = [plan]
        yield plan
    for work in done:
        method.absorb(work)

    number = len(done)
    while not (end := method.ending()):
        tools.restart()
        draft = method.draft()
        searches = method.search(draft)
        step = replace(
            tools.billed(method.settle(draft, searches)),
            number=number,
            draft=draft.generation.tokens,
            draft_confidence=draft.confidence,
            threshold=draft.threshold,
            doubts=draft.doubts,
        )
        step = replace(step, searches=searches + step.searches)
        method.absorb(step)
        number += 1
        yield step
    yield end


def require_topic(topic: str) -> None:
    if not any(map(str.isalnum, topic)):
        raise InputError('The topic is empty. Say what to write about, as in: flare write "tidal power"')


def header(job: Job, parts: Parts) -> Header:
    settings = asdict(job.settings.without_secrets()) | {"outline": job.outline}
    corpus_hash = parts.retriever.fingerprint if isinstance(parts.retriever, Browsable) else ""
    started = datetime.now(UTC).isoformat(timespec="seconds")
    return Header(job.topic, job.settings.method, parts.model.name, settings, corpus_hash, started)

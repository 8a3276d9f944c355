"""Runs methods over a data set: first all the writing, then all the marking."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from flare.errors import FlareError
from flare.evaluation.conditions import conditions, corpus_digest
from flare.evaluation.datasets import Dataset, Item
from flare.evaluation.folder import EvalFolder, Run
from flare.evaluation.judge import Judge
from flare.evaluation.results import BASELINE, Outcome, summarise
from flare.evaluation.runner import write_items
from flare.evaluation.scoring import Scored, score
from flare.evaluation.task_prompts import PROMPTS
from flare.files import write_atomically
from flare.loading import Lazy
from flare.settings import Settings
from flare.writing.job import Job, Parts

SERVED_CONCURRENCY = 8

# Shows progress: given a label, the items as they end, their number, and how many were done before.
Track = Callable[[str, Iterable[Item], int, int], Iterable[Item]]


def untracked(label: str, items: Iterable[Item], total: int, done: int) -> Iterable[Item]:
    return items


@dataclass(frozen=True)
class Arm:
    """One row of the comparison."""

    settings: Settings
    # A point of a threshold sweep.
    swept: bool = False

    @property
    def label(self) -> str:
        return f"{self.settings.method} {self.settings.threshold:g}" if self.swept else self.settings.method


@dataclass(frozen=True)
class Experiment:
    dataset: Dataset
    folder: EvalFolder
    model: str
    # Not loaded when every item is already written.
    parts: Lazy[Parts]
    judge: Judge | None = None
    track: Track = untracked

    def compare(self, arms: Sequence[Arm], *, fresh: bool = False) -> tuple[Outcome, ...]:
        runs = {arm: self.write(arm, fresh=fresh) for arm in arms}
        scored = {arm: self._score(arm, run) for arm, run in runs.items()}
        baseline = next((arm for arm in arms if arm.label == BASELINE), None)
        return tuple(
            summarise(
                arm.settings.method,
                scored[arm],
                run.path,
                scored[baseline] if baseline and arm != baseline else (),
                arm.settings.threshold if arm.swept else None,
            )
            for arm, run in runs.items()
        )

    def write(self, arm: Arm, *, fresh: bool = False) -> Run:
        """Writes the items that the folder lacks; with `fresh`, all of them."""
        settings, items = arm.settings, self.dataset.items
        job = Job("", settings, prompts=PROMPTS[self.dataset.task])
        key = conditions(settings, job.prompts, self.model, corpus_digest(settings.corpus))
        run = self.folder.run(settings.method, key)
        with _alone(run.path):
            if fresh:
                for item in items:
                    run.trace(item).unlink(missing_ok=True)
            if not (waiting := [item for item in items if not run.is_done(item)]):
                return run
            concurrency = settings.concurrency or SERVED_CONCURRENCY * len(settings.server) or 1
            written = write_items(run, waiting, job, self.parts.get(), concurrency)
            for _ in self.track(arm.label, written, len(items), len(items) - len(waiting)):
                pass
        return run

    def _score(self, arm: Arm, run: Run) -> list[Scored]:
        items: Iterable[Item] = self.dataset.items
        if self.judge:
            items = self.track(f"judging {arm.label}", items, len(self.dataset.items), 0)
        scored = [score(self.dataset.task, item, run.events(item), self.judge) for item in items]
        write_atomically(run.path / "predictions.jsonl", "".join(_prediction(run, each) for each in scored))
        return scored


def _prediction(run: Run, scored: Scored) -> str:
    item = scored.item
    record = {"id": item.id, "input": item.text, "prediction": scored.prediction}
    gold = {"answers": item.facts[0].answers} if len(item.facts) == 1 else {}
    measures = {name: part / whole if whole else None for name, (part, whole) in scored.measures.items()}
    return (
        json.dumps({**record, **gold, **measures, "trace": run.trace(item).name}, ensure_ascii=False) + "\n"
    )


@contextmanager
def _alone(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise FlareError(
            f"Another flare is writing {folder}. Wait for it, or choose another --out."
        ) from error
    try:
        yield
    finally:
        lock.release()

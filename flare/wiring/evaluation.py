"""Gives an evaluation its real parts."""

import json
from collections.abc import Sequence
from pathlib import Path

from flare.errors import InputError
from flare.evaluation.conditions import CHECKING_METHODS, THRESHOLD_METHODS
from flare.evaluation.datasets import Dataset, Item
from flare.evaluation.experiment import Arm, Experiment, Track, untracked
from flare.evaluation.folder import EvalFolder, digest
from flare.evaluation.judge import Judge
from flare.evaluation.plot import PLOT_FILE, svg_plot
from flare.evaluation.ranking import rank
from flare.evaluation.results import Results, summarise
from flare.files import cache_folder, write_atomically
from flare.grading.entailment import EntailmentChecker
from flare.loading import Lazy
from flare.protocols import Browsable
from flare.settings import Settings
from flare.text.words import words
from flare.wiring.parts import lazy_classifier, load_parts, load_retriever
from flare.writing.loop import require_topic


def default_folder(source: Path) -> Path:
    source = source.resolve()
    return cache_folder("evaluations") / f"{source.name}-{digest(str(source))}"


def corpus_of(dataset: Dataset, flags: Sequence[str], settings: Settings) -> tuple[str, ...]:
    """The data set's corpus and those named by flags. The one in flare.toml is for a set that has none."""
    corpus = (str(dataset.corpus), *flags) if dataset.corpus else settings.corpus
    if not corpus and not settings.web:
        raise InputError(f"{dataset.folder} has no corpus.jsonl. Add one, or name a corpus with --corpus.")
    return corpus


def open_experiment(
    dataset: Dataset, arms: Sequence[Arm], out: Path, judge: str | None, track: Track = untracked
) -> Experiment:
    """All arms share one model and one index."""
    settings = arms[0].settings
    if judge and any(_takes_part(judge, arm.settings) for arm in arms):
        raise InputError(f"{judge} cannot both check sentences and judge them. Change --checker or --judge.")
    folder = EvalFolder(out)
    parts = Lazy(lambda: load_parts(settings))
    marker = load_judge(judge, settings, folder) if judge else None
    return Experiment(dataset, folder, settings.model or parts.get().model.name, parts, marker, track)


def load_judge(name: str, settings: Settings, folder: EvalFolder) -> Judge:
    return Judge(name, EntailmentChecker(name, lazy_classifier(name, settings)), folder.judgements)


def evaluate_retrieval(dataset: Dataset, settings: Settings, out: Path, track: Track = untracked) -> Results:
    EvalFolder(out)
    retriever = load_retriever(settings)
    items = track(settings.engine, dataset.items, len(dataset.items), 0)
    outcome = summarise(settings.engine, rank(items, retriever, out / f"{settings.engine}.trec"), out)
    return Results(str(dataset.folder), dataset.task, len(dataset.items), (outcome,), out)


def open_calibration(
    settings: Settings, topics: Sequence[str], limit: int, out: Path | None, track: Track = untracked
) -> Experiment:
    """With no topics, the titles of documents from all over the corpus."""
    if settings.method not in THRESHOLD_METHODS:
        raise InputError(
            f"{settings.method} has no threshold. Choose a --method from {', '.join(THRESHOLD_METHODS)}."
        )
    for topic in topics:
        require_topic(topic)
    folder = EvalFolder(out or cache_folder("evaluations") / "calibration")
    retriever = load_retriever(settings)
    if not topics and isinstance(retriever, Browsable):
        topics = [opening.title for opening in retriever.openings(limit) if words(opening.title)]
    if not topics:
        raise InputError('The corpus has no titles to write about. Name topics: flare calibrate "a topic"')
    dataset = Dataset(folder.path, "reports", tuple(Item(t, t) for t in dict.fromkeys(topics)), None)
    parts = load_parts(settings, retriever=retriever)
    return Experiment(dataset, folder, parts.model.name, Lazy(lambda: parts), track=track)


def save_results(results: Results) -> None:
    write_atomically(results.folder / "results.json", json.dumps(results.to_dict(), indent=2) + "\n")
    if results.sweep:
        write_atomically(results.folder / PLOT_FILE, svg_plot(results))


def _takes_part(judge: str, settings: Settings) -> bool:
    # By the last part of the name, so that a downloaded copy counts too.
    helpers = (settings.checker, settings.evaluator) if settings.method in CHECKING_METHODS else ()
    return Path(judge).name.lower() in (Path(name).name.lower() for name in helpers)

"""The comparison: each method's measures, their intervals, and their paired differences from `once`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flare.evaluation.datasets import Task
from flare.evaluation.scoring import Scored
from flare.evaluation.statistics import Estimate, estimate, paired_difference

RESULTS_VERSION = 1
BASELINE = "once"
_LABELS = {
    "f1": "F1",
    "mrr": "MRR",
    "ndcg_at_10": "nDCG@10",
    "recall_at_100": "recall@100",
    "search_rate": "sentences that searched",
}


def label_of(measure: str) -> str:
    return _LABELS.get(measure, measure.replace("_", " "))


@dataclass(frozen=True)
class Outcome:
    """One method's figures. A measure is None where there was nothing to measure."""

    method: str
    measures: Mapping[str, Estimate | None]
    # Empty for the baseline itself, and when it was not run.
    differences: Mapping[str, Estimate | None]
    folder: Path
    # Set for the points of a sweep.
    threshold: float | None = None

    @property
    def label(self) -> str:
        return self.method if self.threshold is None else f"{self.method} {self.threshold:g}"

    def value(self, measure: str) -> float | None:
        return _value(self.measures.get(measure))

    def to_dict(self) -> dict[str, Any]:
        figures: dict[str, Any] = {name: self.value(name) for name in self.measures}
        figures["intervals"] = {name: _interval(each) for name, each in self.measures.items()}
        if self.differences:
            figures[f"difference_from_{BASELINE}"] = {
                name: {"value": _value(each), "interval": _interval(each)}
                for name, each in self.differences.items()
            }
        return figures | {"folder": str(self.folder)}


@dataclass(frozen=True)
class Results:
    dataset: str
    task: Task
    items: int
    outcomes: tuple[Outcome, ...]
    folder: Path
    model: str | None = None
    judge: str | None = None
    preset: str | None = None

    @property
    def sweep(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.threshold is not None]

    @property
    def headline(self) -> str:
        """The task's main measure."""
        return next(iter(self.outcomes[0].measures))

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        about = {
            name: getattr(self, name) for name in ("dataset", "task", "items", "model", "judge", "preset")
        }
        figures = {"version": RESULTS_VERSION, **about, "folder": str(self.folder)}
        figures["methods"] = {o.method: o.to_dict() for o in self.outcomes if o.threshold is None}
        if self.sweep:
            figures["sweep"] = [
                {"method": o.method, "threshold": o.threshold, **o.to_dict()} for o in self.sweep
            ]
        return figures


def summarise(
    method: str,
    scored: Sequence[Scored],
    folder: Path,
    baseline: Sequence[Scored] = (),
    threshold: float | None = None,
) -> Outcome:
    """`baseline` holds the same items in the same order."""
    columns = {name: [each.measures[name] for each in scored] for name in scored[0].measures}
    differences = {
        name: paired_difference(column, [each.measures[name] for each in baseline])
        for name, column in columns.items()
        if baseline
    }
    measures = {name: estimate(column) for name, column in columns.items()}
    return Outcome(method, measures, differences, folder, threshold)


def _value(figure: Estimate | None) -> float | None:
    return round(figure.value, 6) if figure else None


def _interval(figure: Estimate | None) -> list[float] | None:
    return [round(end, 6) for end in figure.interval] if figure and figure.interval else None

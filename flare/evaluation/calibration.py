"""The threshold that gives a chosen search rate, and how well confidence predicts an unsupported draft."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from flare.errors import FlareError
from flare.evaluation.experiment import Arm, Experiment
from flare.evaluation.scoring import retrieved_passages
from flare.evaluation.statistics import Estimate, roc_auc
from flare.records import Event, Step
from flare.settings import Settings
from flare.writing.critic import Critic
from flare.writing.prose import plain_sentence
from flare.writing.queries import distinct
from flare.writing.tools import Tools

# A search changes the drafts after it, so a new threshold is tried before it is trusted.
CLOSE_ENOUGH = 0.05
PASSAGES_FOR_A_DRAFT = 3


@dataclass(frozen=True)
class Calibration:
    threshold: float
    wanted_rate: float
    # In a run at this threshold: the share of drafts under it, and of steps that searched for any reason.
    doubt_rate: float
    search_rate: float
    drafts: int
    # Of the drafts that the checker could read.
    judged: int
    unsupported: int
    roc_auc: Estimate | None


def calibrate(experiment: Experiment, settings: Settings, rate: float, rounds: int) -> Calibration:
    """Each round writes the topics again, at the threshold that the last round's drafts suggest."""
    tried = [_Round(experiment, settings)]
    while len(tried) < rounds and tried[-1].error(rate) > CLOSE_ENOUGH:
        tried.append(
            _Round(experiment, replace(settings, threshold=threshold_for(tried[-1].confidences, rate)))
        )
    best = min(tried, key=lambda each: each.error(rate))
    tools = Tools(experiment.parts.get(), settings)
    backed: list[float] = []
    unbacked: list[float] = []
    items = experiment.track("checking drafts", experiment.dataset.items, len(best.traces), 0)
    for _, events in zip(items, best.traces, strict=True):
        for confidence, supported in _checked_drafts(events, tools):
            (backed if supported else unbacked).append(confidence)
    return Calibration(
        threshold=best.threshold,
        wanted_rate=rate,
        doubt_rate=best.doubt_rate,
        search_rate=sum(bool(step.searches) for step in best.steps) / len(best.steps),
        drafts=len(best.steps),
        judged=len(backed) + len(unbacked),
        unsupported=len(unbacked),
        roc_auc=roc_auc(backed, unbacked),
    )


def threshold_for(confidences: Sequence[float], rate: float) -> float:
    """The shortest decimal that has this share of the confidences under it, as nearly as ties allow."""
    ordered = sorted(confidences)
    count = round(rate * len(ordered))
    if count in (0, len(ordered)):
        return float(count > 0)
    low, high = ordered[count - 1], ordered[count]
    middles = (round((low + high) / 2, digits) for digits in range(2, 17))
    return next((middle for middle in middles if low < middle <= high), high)


class _Round:
    def __init__(self, experiment: Experiment, settings: Settings) -> None:
        run = experiment.write(Arm(settings, swept=settings.threshold is not None))
        self.traces = [run.events(item) for item in experiment.dataset.items]
        self.steps = [step for events in self.traces for step in _drafting(events)]
        if not self.steps:
            raise FlareError(
                "The model drafted no sentence on these topics. Name topics that the corpus covers."
            )
        self.confidences = [step.draft_confidence or 0.0 for step in self.steps]
        self.threshold = self.steps[0].threshold or 0.0
        self.doubt_rate = sum(value < self.threshold for value in self.confidences) / len(self.steps)

    def error(self, rate: float) -> float:
        """Given no threshold, `verified` moves its own as it writes. Such a round has tried none."""
        is_fixed = all(step.threshold == self.threshold for step in self.steps)
        return abs(self.doubt_rate - rate) if is_fixed else math.inf


def _drafting(events: Sequence[Event]) -> list[Step]:
    steps = (event for event in events if isinstance(event, Step))
    return [s for s in steps if None not in (s.draft_confidence, s.threshold) and s.outcome != "empty"]


def _checked_drafts(events: Sequence[Event], tools: Tools) -> list[tuple[float, bool]]:
    """Each draft as it was before any search or repair, against the run's passages and the best for it."""
    critic, read = Critic(tools), retrieved_passages(events)
    said = [event for event in events if isinstance(event, Step)]
    checked = []
    for step in _drafting(events):
        if draft := plain_sentence("".join(token.text for token in step.draft)):
            before = [earlier.sentence.text for earlier in said[: step.number - 1] if earlier.sentence]
            passages = distinct([*read, *tools.search(draft, PASSAGES_FOR_A_DRAFT).passages])
            if (judgement := critic.check(draft, passages, before)).verdict != "unchecked":
                checked.append((step.draft_confidence or 0.0, judgement.passes))
    return checked

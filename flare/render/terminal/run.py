"""A run as far as it has got, and the questions that the views ask of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from flare.records import DOUBTFUL_VERDICTS, End, Event, Header, Plan, Step
from flare.render.terminal.steps import draft_of

_STATES = {
    "length": "done",
    "finished": "done",
    "evidence": "done, sources used up",
    "stalled": "done, stalled",
}


@dataclass
class Run:
    header: Header
    plan: Plan | None = None
    steps: list[Step] = field(default_factory=list)
    end: End | None = None
    # A threshold to try in place of the run's own.
    what_if: float | None = None

    @classmethod
    def of(cls, events: list[Event], what_if: float | None = None) -> "Run":
        run = cls(next(event for event in events if isinstance(event, Header)), what_if=what_if)
        run.extend(events)
        return run

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            # A run that was resumed goes on after its end.
            self.end = event if isinstance(event, End) else None
            if isinstance(event, Plan):
                self.plan = self.plan or event
            elif isinstance(event, Step):
                self.steps.append(event)

    @property
    def events(self) -> list[Event]:
        return [event for event in (self.header, self.plan, *self.steps, self.end) if event]

    @property
    def state(self) -> str:
        return _STATES.get(self.end.reason, self.end.reason) if self.end else "unfinished"

    @property
    def own_threshold(self) -> float | None:
        return next((step.threshold for step in self.steps if step.threshold is not None), None)

    def is_flagged(self, step: Step) -> bool:
        return is_under(step, step.threshold if self.what_if is None else self.what_if)

    def is_doubtful(self, step: Step) -> bool:
        return self.is_flagged(step) or failed_check(step)


def confidence_of(step: Step) -> float | None:
    """The draft's, which is what the trigger saw; failing that, the sentence's."""
    if step.draft_confidence is None and step.sentence:
        return step.sentence.confidence
    return step.draft_confidence


def is_under(step: Step, threshold: float | None) -> bool:
    confidence = confidence_of(step)
    return confidence is not None and threshold is not None and confidence < threshold


def failed_check(step: Step) -> bool:
    if step.sentence:
        return step.sentence.verdict in (*DOUBTFUL_VERDICTS, "conflict")
    return step.outcome == "withheld"


def mentions(step: Step, words: str) -> bool:
    """Whether its sentence, draft, attempts or queries hold the words."""
    texts = [
        step.sentence.text if step.sentence else "",
        draft_of(step),
        *(candidate.text for candidate in step.candidates),
        *(search.query for search in step.searches),
    ]
    return any(words.casefold() in text.casefold() for text in texts)

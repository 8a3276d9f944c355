"""What Self-RAG's two modes share: the evidence in hand, the candidates and their score."""

import copy
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal, Self

from flare.errors import ContextOverflowError
from flare.records import Candidate, Generation, Passage, Plan, Search, Step, Token
from flare.writing.continuation import Continuation
from flare.writing.job import Job
from flare.writing.method import Draft
from flare.writing.tools import Tools

# The paper retrieves when that is more likely than 0.2, so when doing without is less likely than this.
PAPER_THRESHOLD = 0.8

Action = Literal["retrieve", "continue", "no retrieval"]


@dataclass(frozen=True)
class Decision:
    action: Action
    draft: Draft


@dataclass(frozen=True)
class Critique:
    # From 0 to 1.
    relevance: float
    support: float
    # From -1 to 1.
    usefulness: float


class SegmentWriter(Continuation):
    # Tells the reader where the scores came from.
    mode: str

    def __init__(self, job: Job, tools: Tools) -> None:
        super().__init__(job, tools)
        self.threshold = PAPER_THRESHOLD if job.settings.threshold is None else job.settings.threshold

    @abstractmethod
    def decide(self) -> Decision: ...

    @abstractmethod
    def segments(self, decision: Decision, searches: tuple[Search, ...]) -> list[Step]:
        """One or more possible next steps, each made by `scored`."""

    def absorb(self, work: Plan | Step) -> None:
        """`self.passages` is the evidence in hand: the passage of the last segment, if it had one."""
        super().absorb(work)
        if isinstance(work, Step):
            known = [*self.passages, *(passage for search in work.searches for passage in search.passages)]
            self.passages = [passage for passage in known if passage.id == work.memo["evidence"]][:1]

    def extended(self, step: Step) -> Self:
        """A copy that has taken this step."""
        twin = copy.copy(self)
        vars(twin).update(
            {name: list(value) for name, value in vars(self).items() if isinstance(value, list)}
        )
        twin.absorb(step)
        return twin

    def look_up(self, top_k: int) -> Search:
        """With the topic and the last segment, as in the paper."""
        query = " ".join([self.job.topic, *(sentence.text for sentence in self.sentences[-1:])])
        search = self.tools.search(query, top_k)
        if not search.passages and self.tools.parts.web not in (None, self.tools.parts.retriever):
            return self.tools.search_web(query, top_k)
        return search

    def write_each(self, passages: Sequence[Passage]) -> list[Generation]:
        try:
            return self.tools.generate_all([self.request([passage]) for passage in passages])
        except ContextOverflowError:
            return [self.write([passage]) for passage in passages]

    def scored(
        self,
        step: Step,
        action: Action,
        passage: Passage | None,
        tokens: tuple[Token, ...],
        probability: float,
        critique: Critique,
    ) -> Step:
        """`step` with its candidate, and with what `absorb` needs."""
        total = (
            probability
            + self.settings.relevance_weight * critique.relevance
            + self.settings.support_weight * critique.support
            + self.settings.usefulness_weight * critique.usefulness
        )
        text = "".join(token.text for token in tokens).strip()
        objection = step.candidates[0].objection if step.candidates else "" if text else "It is empty."
        candidate = Candidate(
            step.sentence.text if step.sentence else text,
            "passage" if action == "retrieve" and passage else "draft",
            tokens,
            step.sentence.verdict if step.sentence else "unchecked",
            {"probability": probability, **vars(critique), "total": total},
            objection,
        )
        memo = {**step.memo, "decision": action, "evidence": passage.id if passage else None}
        memo["relevance"] = critique.relevance
        return replace(step, candidates=(candidate,), memo=memo)


def sequence_probability(tokens: Sequence[Token]) -> float:
    return math.exp(fmean(token.logprob for token in tokens)) if tokens else 0.0

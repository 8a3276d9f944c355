"""Self-RAG (Asai et al., 2023): a candidate for each passage, a critique of each, and a beam."""

from dataclasses import replace

from flare.protocols import Vocabulary
from flare.records import End, Plan, Search, Step
from flare.writing.job import Job
from flare.writing.method import Draft, Method
from flare.writing.methods.self_rag.beam import Node, best_next
from flare.writing.methods.self_rag.graded import GradedWriter
from flare.writing.methods.self_rag.reflecting import ReflectingWriter
from flare.writing.methods.self_rag.reflection import REQUIRED_TOKENS
from flare.writing.tools import Tools


class SelfRag(Method):
    def __init__(self, job: Job, tools: Tools) -> None:
        super().__init__(job, tools)
        model = tools.parts.model
        reflects = isinstance(model, Vocabulary) and all(map(model.has_token, REQUIRED_TOKENS))
        self._here = Node((ReflectingWriter if reflects else GradedWriter)(job, tools))

    def plan(self) -> Plan:
        return Plan(self.job.topic, notes=(self._here.writer.mode,))

    def absorb(self, work: Plan | Step) -> None:
        if isinstance(work, Step):
            self._here = self._here.after(work)

    def ending(self) -> End | None:
        return self._here.writer.ending()

    def draft(self) -> Draft:
        return self._here.decision.draft

    def search(self, draft: Draft) -> tuple[Search, ...]:
        return self._here.searches

    def settle(self, draft: Draft, searches: tuple[Search, ...]) -> Step:
        chosen, paths = best_next(self._here, self.settings.beam_width)
        candidates = []
        for branch in self._here.branches:
            candidate = branch.step.candidates[0]
            if branch in paths:
                candidate = replace(candidate, scores={**candidate.scores, "path": paths[branch]})
            if branch is not chosen and not candidate.objection:
                better = "Another scored higher." if branch.score <= chosen.score else "Another led further."
                candidate = replace(candidate, objection=better)
            candidates.append(candidate)
        # The chosen branch's searches appear with its own steps. The others' would appear nowhere.
        abandoned = [s for b in self._here.branches if b is not chosen for s in b.node.searches_made()]
        return replace(chosen.step, candidates=tuple(candidates), searches=tuple(abandoned))

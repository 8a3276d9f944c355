"""FLARE (Jiang et al., 2023): search with the look-ahead sentence when any of its tokens is unlikely."""

from dataclasses import replace

from flare.records import Candidate, Passage, Plan, Search, Step
from flare.writing.continuation import Continuation
from flare.writing.method import Draft
from flare.writing.queries import distinct, interleaved, masked_query, question_queries
from flare.writing.trigger import lowest, token_spans, under

PAPER_THRESHOLD = 0.8


class Flare(Continuation):
    def absorb(self, work: Plan | Step) -> None:
        super().absorb(work)
        if isinstance(work, Step) and work.searches:
            self.passages = self._with_results(work.searches)

    def draft(self) -> Draft:
        generation = self.write(self.passages)
        threshold = PAPER_THRESHOLD if self.settings.threshold is None else self.settings.threshold
        spans = token_spans(generation.tokens)
        return Draft(generation, lowest(spans), threshold, under(spans, threshold))

    def search(self, draft: Draft) -> tuple[Search, ...]:
        if not draft.doubts or not draft.generation.text.strip():
            return ()
        tokens, mask = draft.generation.tokens, self.settings.mask_threshold
        if self.settings.query == "question":
            before = self.sentences[-1].text if self.sentences else f"{self.job.topic}:"
            queries = question_queries(tokens, mask, before, self.job.prompts, self.tools)
        else:
            queries = [masked_query(tokens, mask, self.job.topic)]
        return tuple(self.tools.search(query, self.top_k) for query in queries)

    def settle(self, draft: Draft, searches: tuple[Search, ...]) -> Step:
        passages = self._with_results(searches) if searches else self.passages
        # The same prompt would give the same sentence.
        if [p.id for p in passages] == [p.id for p in self.passages]:
            return self.commit(draft.generation, passages, retrieved=bool(searches))
        rewrite = self.write(passages, hint=draft.generation.text)
        step = self.commit(rewrite, passages, retrieved=True)
        candidate = Candidate(rewrite.text.strip(), "rewrite", rewrite.tokens)
        if step.candidates:
            candidate = replace(candidate, objection=step.candidates[0].objection)
        return replace(step, candidates=(candidate,))

    def _with_results(self, searches: tuple[Search, ...]) -> list[Passage]:
        found = interleaved(searches, self.top_k)
        if self.settings.keep_first_search:
            return distinct(self.first_passages + found)
        return found or self.passages

"""Self-RAG for a model without reflection tokens: the evaluator and the checker give the critique."""

from dataclasses import replace

from flare.records import Generation, Passage, Search, Step
from flare.text.words import coverage, is_content_word
from flare.writing.citations import is_quotation
from flare.writing.critic import Critic, Judgement
from flare.writing.grades import Grader
from flare.writing.job import Job
from flare.writing.method import Draft
from flare.writing.methods.self_rag.segments import (
    Action,
    Critique,
    Decision,
    SegmentWriter,
    sequence_probability,
)
from flare.writing.strips import in_context
from flare.writing.tools import Tools
from flare.writing.trigger import lowest, under, word_spans


class GradedWriter(SegmentWriter):
    mode = "The model has no reflection tokens, so Self-RAG took its scores from the graders."

    def __init__(self, job: Job, tools: Tools) -> None:
        super().__init__(job, tools)
        self._critic = Critic(tools)
        self._grader = Grader(tools, job.prompts)
        # Shared by every path of the beam.
        self._judgements: dict[tuple[str, ...], Judgement] = {}

    def decide(self) -> Decision:
        generation = self.write(self.passages)
        spans = word_spans(generation.tokens, is_content_word)
        step = self.commit(generation, self.passages, retrieved=False)
        draft = Draft(generation, lowest(spans))
        if self.passages and (step.memo["concludes"] or self._judged(step, self.passages[0]).passes):
            return Decision("continue", draft)
        # An empty or repeated draft has used up its evidence, however sure the model is.
        confidence = (lowest(spans) or 0.0) if step.sentence else 0.0
        unsure = confidence < self.threshold and not self._must_conclude()
        draft = Draft(generation, confidence, self.threshold, under(spans, self.threshold))
        return Decision("retrieve" if unsure else "no retrieval", draft)

    def look_up(self, top_k: int) -> Search:
        """The last sentence finds its own source again, so passages not yet written from come first."""
        used = {step.memo["evidence"] for step in self.steps} - {None}
        search = super().look_up(top_k + len(used))
        passages = sorted(search.passages, key=lambda passage: passage.id in used)[:top_k]
        return self._grader.graded(replace(search, passages=tuple(passages)))

    def segments(self, decision: Decision, searches: tuple[Search, ...]) -> list[Step]:
        action, draft = decision.action, decision.draft.generation
        if searches and (found := searches[0].passages):
            generations = self.write_each(found)
            return [
                self._segment(action, *attempt)
                for attempt in zip(generations, found, searches[0].relevance, strict=True)
            ]
        if action == "continue":
            return [self._segment(action, draft, self.passages[0], self.steps[-1].memo["relevance"])]
        return [self._segment(action, draft, None, 0.0)]

    def _segment(
        self, action: Action, generation: Generation, passage: Passage | None, relevance: float
    ) -> Step:
        step = self.commit(generation, [passage] if passage else [], retrieved=action == "retrieve")
        support = usefulness = 0.0
        if sentence := step.sentence:
            usefulness = self._usefulness(sentence.text, passage)
            if (passage or self.passages) and not step.memo["concludes"]:
                judgement = self._judged(step, passage or self.passages[0])
                support = max(judgement.support, 0.5) if judgement.verdict == "partial" else judgement.support
                sentence = replace(
                    sentence,
                    verdict=judgement.verdict,
                    citations=judgement.citations,
                    quoted=is_quotation(sentence.text, judgement.citations),
                    note=judgement.note,
                )
            # The model saw one passage. That it has no more to say does not end a report.
            step = replace(step, sentence=sentence, last=step.last and bool(self.job.prompts.conclusion))
        critique = Critique(relevance, support, usefulness)
        tokens = generation.tokens
        return self.scored(step, action, passage, tokens, sequence_probability(tokens), critique)

    def _judged(self, step: Step, passage: Passage) -> Judgement:
        if not step.sentence:
            return Judgement("unsupported")
        before = [sentence.text for sentence in self.sentences]
        key = (step.sentence.text, passage.id, *before[-4:])
        if key not in self._judgements:
            self._judgements[key] = self._critic.check(step.sentence.text, [passage], before)
        return self._judgements[key]

    def _usefulness(self, text: str, passage: Passage | None) -> float:
        """Whether it is about the topic and says something new, on the scale of the utility tokens."""
        [on_topic] = self._grader.relevance(self.job.topic, [in_context(passage, text) if passage else text])
        repeated = max((coverage(text, sentence.text) for sentence in self.sentences), default=0.0)
        return 2 * on_topic * (1 - repeated) - 1

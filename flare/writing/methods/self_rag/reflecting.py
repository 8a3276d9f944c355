"""Self-RAG as published: the model was trained to write its own critique, in reflection tokens."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flare.records import Citation, Generation, Message, Passage, Request, Search, Sentence, Step, Token
from flare.text.sentences import first_sentence_end
from flare.writing.method import Draft
from flare.writing.methods.self_rag import reflection
from flare.writing.methods.self_rag.reflection import (
    CONTINUE,
    DECISIONS,
    NO_RETRIEVAL,
    RELEVANCE,
    RETRIEVE,
    SUPPORT,
    UTILITY,
    expected,
    first_of,
    shares,
    without_markup,
)
from flare.writing.methods.self_rag.segments import (
    Action,
    Critique,
    Decision,
    SegmentWriter,
    sequence_probability,
)
from flare.writing.prompts import fill

# The most that vLLM gives unless it is started with another limit.
ALTERNATIVES = 20
_SEGMENT_ENDS = (*DECISIONS, reflection.OPEN_PASSAGE)


class ReflectingWriter(SegmentWriter):
    mode = "Self-RAG took its scores from the model's reflection tokens. No checker read the sentences."
    default_top_k = 5

    def decide(self) -> Decision:
        nothing = Generation(())
        fallback: Action = "continue" if self.passages else "no retrieval"
        if self._must_conclude():
            return Decision(fallback, Draft(nothing))
        probe = self.write(self.passages, marker="", max_tokens=1).tokens
        odds = shares(probe[0], DECISIONS) if probe else dict.fromkeys(DECISIONS, 0.0)
        if self.passages and odds[CONTINUE] > max(odds[RETRIEVE], odds[NO_RETRIEVAL]):
            return Decision("continue", Draft(nothing))
        # Probabilities, not their logarithms. With neither token in sight, evidence is the safe choice.
        either = odds[RETRIEVE] + odds[NO_RETRIEVAL]
        confidence = odds[NO_RETRIEVAL] / either if either else 0.0
        action: Action = "retrieve" if confidence < self.threshold else "no retrieval"
        return Decision(action, Draft(nothing, confidence, self.threshold))

    def segments(self, decision: Decision, searches: tuple[Search, ...]) -> list[Step]:
        action = decision.action
        if found := [passage for search in searches for passage in search.passages]:
            written = zip(found, self.write_each(found), strict=True)
            return [self._segment(action, passage, generation) for passage, generation in written]
        if action == "continue":
            return [self._segment(action, self.passages[0], self.write(self.passages, marker=CONTINUE))]
        return [self._segment(action, None, self.write([], marker=NO_RETRIEVAL))]

    def request(self, passages: Sequence[Passage], marker: str = RETRIEVE, **changes: Any) -> Request:
        """In the checkpoint's own format. The reply ends in `marker`; with none, the model chooses one."""
        task = fill(self.job.prompts.task, topic=self.job.topic, words=self.settings.words)
        instruction = without_markup(f"{task} {self.settings.instructions}".strip())
        said = self.reply[self._forgotten :]
        heading, conclusion = ("", self.lead()) if self._must_conclude() else (self.lead(), "")
        evidence = "".join(map(_paragraph, passages))
        if marker == RETRIEVE:
            reply = f"{''.join(said)}{heading}{evidence}"
        elif evidence and said:
            # The model sees its last segment as it wrote it, after the passage and before its critique.
            memo = self.steps[-1].memo
            last = f"{evidence}{reflection.RELEVANT}{said[-1].lstrip()}{memo['support']}"
            reply = f"{''.join(said[:-1])}{last}{heading}{marker}"
        else:
            reply = f"{''.join(said)}{heading}{evidence}{marker}"
        return replace(
            super().request(()),
            messages=(Message("user", f"### Instruction:\n{instruction}\n\n### Response:\n"),),
            prefix=(reply + conclusion).lstrip().rstrip(" "),
            # The critique follows the sentence, so only the next decision ends a segment.
            until="end",
            stop=_SEGMENT_ENDS,
            alternatives=ALTERNATIVES,
            raw=True,
            **changes,
        )

    def _segment(self, action: Action, passage: Passage | None, generation: Generation) -> Step:
        tokens = generation.tokens
        support = first_of(tokens, SUPPORT) if passage else None
        if action == "continue":
            # The model grades a passage once, when it first reads it.
            relevance = self.steps[-1].memo["relevance"]
        else:
            relevance = expected(tokens[0], RELEVANCE) if passage and tokens else 0.0
        critique = Critique(
            relevance, expected(support, SUPPORT), expected(first_of(tokens, UTILITY), UTILITY)
        )
        sentence = self._first_sentence(generation)
        step = self.commit(sentence, [passage] if passage else [], retrieved=action == "retrieve")
        label = support.text.strip() if support else ""
        step = replace(step, memo={**step.memo, "support": label})
        if step.sentence and passage and label:
            step = replace(step, sentence=_as_rated(step.sentence, passage, label))
        return self.scored(step, action, passage, sentence.tokens, sequence_probability(tokens), critique)

    def _first_sentence(self, generation: Generation) -> Generation:
        tokens = reflection.prose(generation.tokens)
        text = "".join(token.text for token in tokens)
        end = first_sentence_end(text, complete=True) or len(text.rstrip())
        tokens = reflection.clipped(tokens, 0, end)
        if tokens and self.reply and not tokens[0].text[0].isspace():
            # After a reflection token the model writes no space.
            tokens[0] = Token(f" {tokens[0].text}", tokens[0].logprob)
        return Generation(tuple(tokens), "stop" if text[end:].strip() else generation.finish)


def _paragraph(passage: Passage) -> str:
    content = without_markup(f"{passage.title}\n{passage.text}")
    return f"{RETRIEVE}{reflection.OPEN_PASSAGE}{content}{reflection.CLOSE_PASSAGE}"


def _as_rated(sentence: Sentence, passage: Passage, label: str) -> Sentence:
    """A model's doubts are passed on. Its word alone does not make a sentence "supported"."""
    if label == reflection.NOT_SUPPORTED:
        note = "The model judged that its passage does not support it."
        return replace(sentence, citations=(), quoted=False, verdict="unsupported", note=note)
    sentence = replace(sentence, citations=sentence.citations or (Citation(passage),))
    if label == reflection.PARTLY_SUPPORTED:
        return replace(
            sentence, verdict="partial", note="The model judged that its passage supports only part."
        )
    return sentence

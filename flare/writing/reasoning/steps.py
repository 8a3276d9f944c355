"""Checks one step of reasoning, against the sources or against the steps before it."""

from collections.abc import Sequence

from flare.records import Citation, Passage, Sentence, Strip, Verdict
from flare.text.facts import missing_names, missing_numbers
from flare.text.kin import names_distant_relative
from flare.text.references import points_back
from flare.text.words import count_words, coverage, words
from flare.writing.critic import ENTAILED, Critic, Judgement
from flare.writing.reasoning.conclusions import true_comparison
from flare.writing.reasoning.evidence import Evidence
from flare.writing.strips import cut, in_context
from flare.writing.tools import Tools

LONGEST_REPAIR = 60

_FOLLOWS = Judgement("inferred", 1.0, note="It follows from the sentences before it.")


class StepCritic:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._critic = Critic(tools)

    def check(self, sentence: str, passages: Sequence[Passage], said: Sequence[str]) -> Judgement:
        before = " ".join(said)
        if (comparison := true_comparison(sentence)) and not missing_numbers(sentence, before):
            return (
                _FOLLOWS
                if comparison == sentence
                else Judgement("unsupported", note="The numbers say otherwise.")
            )
        judgement = self._critic.check(sentence, passages, said)
        cited = " ".join(excerpt for citation in judgement.citations for excerpt in citation.excerpts)
        if (
            judgement.verdict == "supported"
            and names_distant_relative(sentence)
            and not names_distant_relative(cited)
        ):
            return Judgement("unsupported", 0.0, judgement.citations, "The source names another relation.")
        if (
            judgement.passes
            or not said
            or missing_numbers(sentence, before)
            or missing_names(sentence, before)
        ):
            return judgement
        if self._tools.judge([(before, sentence)])[0].entails >= ENTAILED:
            return _FOLLOWS
        # Without citations, so that a step of logic is not "repaired" into a fact.
        return Judgement("unsupported", note="Neither a source nor the sentences before it support this.")

    def repair(
        self, sentence: str, judgement: Judgement, said: Sequence[str]
    ) -> tuple[str, Judgement] | None:
        """What the source says instead. None if the sentence stands, or no source speaks of it."""
        if judgement.verdict != "unsupported":
            return None
        if (comparison := true_comparison(sentence)) and not missing_numbers(sentence, " ".join(said)):
            return comparison, _FOLLOWS
        cited = [(c.passage, s) for c in judgement.citations for s in cut(c.passage) if s.text in c.excerpts]
        cited.sort(key=lambda pair: -coverage(sentence, pair[1].plain))
        return _first_unsaid(cited[:1], said)

    def unsaid(self, question: str, evidence: Evidence, said: Sequence[str]) -> tuple[str, Judgement] | None:
        """The sentence of the evidence that best answers the question."""
        pairs = [(p, s) for p, texts in evidence for s in cut(p) if s.text in texts]
        scores = self._tools.relevance(
            question, [in_context(passage, strip.text) for passage, strip in pairs]
        )
        ranked = sorted(zip(scores, pairs, strict=True), key=lambda scored: -scored[0])
        return _first_unsaid([pair for _, pair in ranked], said)

    def conclusion(self, reasoning: Sequence[Sentence], *, is_stated: bool) -> Judgement:
        """An answer is as good as the steps that lead to it."""
        citations = tuple(
            dict.fromkeys(citation for sentence in reasoning for citation in sentence.citations)
        )
        verdicts = {sentence.verdict for sentence in reasoning}
        if not citations:
            return Judgement("unsupported", note="No supported sentence leads to this answer.")
        if verdicts & {"unsupported", "partial"}:
            return Judgement("partial", 0.0, citations, "A step on the way to this answer is not supported.")
        if not is_stated:
            return Judgement("partial", 0.0, citations, "The sentences before it do not give this answer.")
        verdict: Verdict = "unchecked" if "unchecked" in verdicts else "inferred"
        return Judgement(
            verdict, 1.0, citations, "It is the model's conclusion from the sentences before it."
        )


def _first_unsaid(
    pairs: Sequence[tuple[Passage, Strip]], said: Sequence[str]
) -> tuple[str, Judgement] | None:
    for passage, strip in pairs:
        # The plain form names its subject, but may have lost dates in brackets.
        text = strip.plain if points_back(strip.text) else strip.text
        if count_words(text) <= LONGEST_REPAIR and words(text) not in map(words, said):
            return text, Judgement("supported", 1.0, (Citation(passage, (strip.text,)),))
    return None

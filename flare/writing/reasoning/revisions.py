"""A step of reasoning after its check: judged, replaced or withheld, with the record of why."""

from dataclasses import replace

from flare.records import Candidate, Generation, Step
from flare.writing.citations import is_quotation
from flare.writing.critic import Judgement
from flare.writing.prose import plain_sentence


def instead_of(old: Step, objection: str, new: Step, origin: str, written: Generation | None = None) -> Step:
    """`new`, with the record of what it replaces."""
    *earlier, last = old.candidates or (Candidate(old.sentence.text if old.sentence else ""),)
    text = new.sentence.text if new.sentence else plain_sentence(new.memo["text"])
    turned_down = replace(last, verdict="unsupported", objection=objection)
    candidate = Candidate(text, origin, written.tokens if written else ())
    return replace(new, candidates=(*earlier, turned_down, candidate))


def withheld(step: Step, objection: str) -> Step:
    *earlier, last = step.candidates or (Candidate(step.sentence.text if step.sentence else ""),)
    candidates = (*earlier, replace(last, verdict="unsupported", objection=objection))
    memo = {**step.memo, "text": ""}
    return replace(step, outcome="withheld", sentence=None, candidates=candidates, last=False, memo=memo)


def judged(step: Step, judgement: Judgement) -> Step:
    if not step.sentence:
        return step
    citations = () if judgement.verdict == "unsupported" else judgement.citations
    quoted = is_quotation(step.sentence.text, citations)
    sentence = replace(
        step.sentence, verdict=judgement.verdict, citations=citations, quoted=quoted, note=judgement.note
    )
    return replace(step, sentence=sentence)

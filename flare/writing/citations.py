"""Citations for sentences that no checker has read."""

from collections.abc import Sequence

from flare.records import Citation, Passage
from flare.text.sentences import split_sentences
from flare.text.words import content_stems, coverage, is_copied

LEAST_SHARED = 0.5
MOST_CITATIONS = 2


def cite_by_wording(sentence: str, passages: Sequence[Passage]) -> tuple[Citation, ...]:
    """The fewest passages that hold at least half of the sentence's content words, or none."""
    # Naming the subject is not agreeing with a passage about it.
    titles = content_stems(" ".join(passage.title for passage in passages))
    wanted = content_stems(sentence) - titles or content_stems(sentence)
    missing = wanted
    chosen: list[Passage] = []
    while passages and len(chosen) < MOST_CITATIONS:
        best = max(passages, key=lambda p: len(missing & content_stems(f"{p.title} {p.text}")))
        gained = missing & content_stems(f"{best.title} {best.text}")
        if len(gained) < max(1, len(wanted) / 4):
            break
        chosen.append(best)
        missing -= gained
    if len(wanted - missing) < LEAST_SHARED * len(wanted):
        return ()
    return tuple(Citation(passage, _closest_sentence(sentence, passage)) for passage in chosen)


def is_quotation(sentence: str, citations: Sequence[Citation]) -> bool:
    return any(is_copied(sentence, citation.passage.text) for citation in citations)


def _closest_sentence(sentence: str, passage: Passage) -> tuple[str, ...]:
    ranked = sorted(split_sentences(passage.text), key=lambda part: -coverage(sentence, part))
    return tuple(ranked[:1])

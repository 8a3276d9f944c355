"""The verified method's trigger: it looks only at words that could be wrong, and adapts to the model."""

from collections.abc import Sequence

from flare.records import Generation
from flare.text.words import content_stems, is_content_word, stem
from flare.writing.method import Draft
from flare.writing.trigger import lowest, under, word_spans

# The paper found it best to search on 30 to 60% of sentences.
SEARCH_RATE = 0.35
# A model that is sure of everything need not search at all.
HIGHEST_THRESHOLD = 0.6
# Stand-ins for the model's own confidences until it has written a few sentences.
_FIRST_GUESSES = (0.05, 0.15, 0.3, 0.5)


def calibrated_threshold(confidences: Sequence[float]) -> float:
    """The value under which SEARCH_RATE of this model's drafts have fallen."""
    seen = sorted([*confidences, *_FIRST_GUESSES[: max(0, 8 - len(confidences))]])
    return min(seen[int(SEARCH_RATE * len(seen))], HIGHEST_THRESHOLD)


def assess(generation: Generation, evidence: str, threshold: float) -> Draft:
    """Doubt about a word from the evidence is about word order, so only new words and numbers count."""
    given = content_stems(evidence)

    def could_be_wrong(word: str) -> bool:
        return word[0].isdigit() or (is_content_word(word) and stem(word) not in given)

    spans = word_spans(generation.tokens, could_be_wrong) or word_spans(generation.tokens, is_content_word)
    return Draft(generation, lowest(spans), threshold, under(spans, threshold))

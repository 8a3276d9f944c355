"""Whether a sentence says what an earlier one said."""

from collections.abc import Sequence

from flare.text.facts import missing_names, numbers
from flare.text.words import content_stems
from flare.writing.tools import Tools

SAME_WORDING = 0.8
SIMILAR_WORDING = 0.4
SAME_MEANING = 0.7


def shared_wording(sentence: str, earlier: str, ignored: frozenset[str] = frozenset()) -> float:
    """The share of its content words that were used before; 0 if it has a new subject or number."""
    own = content_stems(sentence) - ignored
    shared = len(own & content_stems(earlier)) / len(own) if own else 0.0
    if shared < SIMILAR_WORDING:
        return shared
    if missing_names(" ".join(sentence.split()[:5]), earlier):
        return 0.0
    values = {number.value for number in numbers(sentence) if not number.is_loose}
    return shared if values <= {number.value for number in numbers(earlier)} else 0.0


def repeated(sentence: str, earlier: Sequence[str], topic: str, tools: Tools | None) -> str | None:
    """The earlier sentence that this one repeats. With `tools`, the checker catches rewordings."""
    # Every sentence may name the topic.
    ignored = content_stems(topic) if content_stems(sentence) - content_stems(topic) else frozenset()
    ranked = sorted(((shared_wording(sentence, other, ignored), other) for other in earlier), reverse=True)
    for shared, other in ranked[:2]:
        if shared >= SAME_WORDING:
            return other
        if (
            tools
            and shared >= SIMILAR_WORDING
            and tools.judge([(other, sentence)])[0].entails >= SAME_MEANING
        ):
            return other
    return None

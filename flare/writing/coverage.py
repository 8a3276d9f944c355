"""Whether scattered sentences amount to coverage of a topic that no document is about."""

import re
from collections.abc import Sequence

from flare.records import Passage, Strip
from flare.text.facts import names
from flare.text.references import subject
from flare.text.words import WORD, content_stems, coverage, is_content_word, stem
from flare.writing.grades import RELEVANT
from flare.writing.strips import cut, in_context

LEAST_STRIPS = 2
# A name that is never the subject of a sentence is only mentioned in passing, unless it is this often.
MANY_MENTIONS = 8
# When the sources lack one of the topic's words, the evaluator must be this sure that they use another.
SURELY_RELEVANT = 0.97


def is_covered(topic: str, found: Sequence[tuple[Passage, Strip]]) -> bool:
    relevant = [(passage, strip) for passage, strip in found if strip.relevance >= RELEVANT]
    if not relevant:
        return False
    text = " ".join(in_context(passage, passage.text) for passage, _ in relevant)
    if coverage(topic, text) < 1 and max(strip.relevance for _, strip in relevant) < SURELY_RELEVANT:
        return False
    # A note, a table row or a caption may be all that there is, and all about the topic.
    if any(len(cut(passage)) <= LEAST_STRIPS or passage.image for passage, _ in relevant) and not _is_name(
        topic
    ):
        return True
    if not _is_name(topic):
        return len(relevant) >= LEAST_STRIPS
    if _stemmed(topic) not in _stemmed(text):
        # Not one name after all, as in "Marrowby Economy", or a name that is not there.
        return (
            len(relevant) >= LEAST_STRIPS and max(strip.relevance for _, strip in relevant) >= SURELY_RELEVANT
        )
    wanted = content_stems(topic)
    actors = [content_stems(subject(strip.plain)) for _, strip in relevant]
    acts = any(actor and (actor <= wanted or wanted <= actor) for actor in actors)
    headed = any(
        coverage(topic, passage.heading) == 1 or ": " in strip.plain[:40] for passage, strip in relevant
    )
    return headed or (acts and len(found) >= LEAST_STRIPS) or len(relevant) >= MANY_MENTIONS


def is_answered(question: str, found: Sequence[tuple[Passage, Strip]]) -> bool:
    """The evaluator likes any passage on X for "Who is the king of X?", so "king" must be there too."""
    asked = content_stems(question) - set(map(stem, names(question)))
    text = " ".join(in_context(passage, passage.text) for passage, _ in found)
    is_sure = any(strip.relevance >= SURELY_RELEVANT for _, strip in found)
    # "How long" and "how old" are answered without those words.
    measures = bool(re.match(r"how (?!d|c|w|is|are)", question, re.IGNORECASE))
    return bool(found) and (is_sure or measures or not asked or bool(asked & content_stems(text)))


def _is_name(topic: str) -> bool:
    """A list, or a long phrase in Title Case, is not one name."""
    own = [word for word in WORD.findall(topic) if is_content_word(word)]
    return (
        len(own) <= 4
        and not re.search(r"[,:]| and |['’]s ", topic)
        and all(not word[0].islower() for word in own)
    )


def _stemmed(text: str) -> str:
    return f" {' '.join(stem(word) for word in WORD.findall(text) if is_content_word(word))} "

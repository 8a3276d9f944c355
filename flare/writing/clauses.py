"""A long English sentence as several short claims."""

import re

from flare.text.references import capitalised, subject
from flare.text.words import content_stems

_JOINT = re.compile(
    r";\s+|,\s+(?:and|but|while|whereas|although|which|who|where|making|with)\s+|,\s+(?=[a-z]+ing\s)"
    r"|\s(?:and|but)\s(?=(?:is|was|are|were|has|have|had|it|he|she|they|[a-z]+ed)\s)"
)
_OPENS_WITH_VERB = re.compile(r"(?:is|was|are|were|has|have|had|can|will|also|[a-z]+ed)\b")
_OPENS_WITH_PRONOUN = re.compile(r"(?:it|he|she|they)\s")
LEAST_CONTENT_WORDS = 2


def clauses(sentence: str) -> list[str]:
    """A clause that lacks a subject gets the sentence's."""
    pieces: list[str] = []
    start = 0
    for joint in _JOINT.finditer(sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        if (
            len(content_stems(before)) > LEAST_CONTENT_WORDS
            and len(content_stems(after)) >= LEAST_CONTENT_WORDS
        ):
            pieces.append(before)
            start = joint.end()
    pieces.append(sentence[start:])
    actor = subject(sentence)
    return [capitalised(_with_subject(piece, actor)).rstrip(".") + "." for piece in pieces]


def _with_subject(clause: str, actor: str) -> str:
    if actor and (pronoun := _OPENS_WITH_PRONOUN.match(clause)):
        return f"{actor} {clause[pronoun.end() :]}"
    return f"{actor or 'It'} {clause}" if _OPENS_WITH_VERB.match(clause) else clause

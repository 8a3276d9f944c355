"""Self-RAG's reflection tokens, and the scores that their probabilities give."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

from flare.records import Token

RETRIEVE = "[Retrieval]"
NO_RETRIEVAL = "[No Retrieval]"
CONTINUE = "[Continue to Use Evidence]"
DECISIONS = (RETRIEVE, NO_RETRIEVAL, CONTINUE)
RELEVANT = "[Relevant]"
PARTLY_SUPPORTED = "[Partially supported]"
NOT_SUPPORTED = "[No support / Contradictory]"
OPEN_PASSAGE = "<paragraph>"
CLOSE_PASSAGE = "</paragraph>"

# What each token of a group is worth.
RELEVANCE = {RELEVANT: 1.0, "[Irrelevant]": 0.0}
SUPPORT = {"[Fully supported]": 1.0, PARTLY_SUPPORTED: 0.5, NOT_SUPPORTED: 0.0}
UTILITY = {f"[Utility:{grade}]": (grade - 3) / 2 for grade in range(1, 6)}

REQUIRED_TOKENS = (*DECISIONS, *RELEVANCE, *SUPPORT, *UTILITY)
_MARKUP = re.compile(
    "|".join(map(re.escape, (*REQUIRED_TOKENS, OPEN_PASSAGE, CLOSE_PASSAGE, "<s>", "</s>", "<pad>", "<unk>")))
)


def shares(token: Token, group: Collection[str]) -> dict[str, float]:
    """Probabilities at this position, normalised within the group. One that was not reported counts as 0."""
    logprobs = {text.strip(): logprob for text, logprob in (*token.alternatives, (token.text, token.logprob))}
    found = {name: math.exp(logprobs.get(name, -math.inf)) for name in group}
    total = sum(found.values())
    return {name: probability / total if total else 0.0 for name, probability in found.items()}


def expected(token: Token | None, worth: Mapping[str, float]) -> float:
    return sum(worth[name] * share for name, share in shares(token, worth).items()) if token else 0.0


def first_of(tokens: Sequence[Token], group: Collection[str]) -> Token | None:
    return next((token for token in tokens if token.text.strip() in group), None)


def without_markup(text: str) -> str:
    """For documents too: one that holds such a token must not be able to grade itself."""
    while _MARKUP.search(text):
        text = _MARKUP.sub("", text)
    return text


def prose(tokens: Sequence[Token]) -> list[Token]:
    """The tokens without markup, even where the model spelled it out in pieces."""
    kept = list(tokens)
    while match := _MARKUP.search("".join(token.text for token in kept)):
        kept = [*clipped(kept, 0, match.start()), *clipped(kept, match.end(), len(match.string))]
    return kept


def clipped(tokens: Sequence[Token], start: int, end: int) -> list[Token]:
    """The tokens that spell these characters, without their alternatives."""
    kept = []
    offset = 0
    for token in tokens:
        if text := token.text[max(0, start - offset) : max(0, end - offset)]:
            kept.append(Token(text, token.logprob))
        offset += len(token.text)
    return kept

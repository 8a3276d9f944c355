"""When a draft is doubtful, and where."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from flare.records import Doubt, Token
from flare.text.words import WORD


def token_spans(tokens: Sequence[Token]) -> list[Doubt]:
    ends = accumulate(len(token.text) for token in tokens)
    return [
        Doubt(end - len(token.text), end, token.probability) for token, end in zip(tokens, ends, strict=True)
    ]


def word_spans(tokens: Sequence[Token], counts: Callable[[str], bool] = bool) -> list[Doubt]:
    """Each word that `counts`, with the probability of its least likely token."""
    spans = token_spans(tokens)
    return [
        Doubt(
            *word.span(), min(s.probability for s in spans if s.start < word.end() and s.end > word.start())
        )
        for word in WORD.finditer("".join(token.text for token in tokens))
        if counts(word.group())
    ]


def lowest(spans: Sequence[Doubt]) -> float | None:
    return min((span.probability for span in spans), default=None)


def under(spans: Sequence[Doubt], threshold: float) -> tuple[Doubt, ...]:
    return tuple(span for span in spans if span.probability < threshold)

"""The base of methods that search without a look-ahead, even in the middle of a sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from flare.records import Generation, Passage, Plan, Request, Search, Step, Token
from flare.text.sentences import first_sentence_end
from flare.writing.continuation import Continuation
from flare.writing.method import Draft
from flare.writing.trigger import lowest, token_spans


@dataclass(frozen=True)
class Written(Draft):
    """A finished sentence, with the searches made while it was written."""

    searches: tuple[Search, ...] = ()
    memo: Mapping[str, Any] = field(default_factory=dict)


class Piecewise(Continuation):
    """Each search replaces the passages of the last one, as in the paper's baselines."""

    def absorb(self, work: Plan | Step) -> None:
        super().absorb(work)
        if isinstance(work, Step):
            self.passages = self.newest(work.searches)

    def search(self, draft: Draft) -> tuple[Search, ...]:
        assert isinstance(draft, Written)
        return draft.searches

    def settle(self, draft: Draft, searches: tuple[Search, ...]) -> Step:
        assert isinstance(draft, Written)
        read = [*self.passages, *(passage for search in searches for passage in search.passages)]
        step = self.commit(draft.generation, read, retrieved=bool(searches))
        return replace(step, memo={**step.memo, **draft.memo})

    def request(self, passages: Sequence[Passage], **changes: Any) -> Request:
        """`begun` is the part of the sentence that is already written."""
        begun = text_of(changes.pop("begun", ()))
        request = super().request(passages, **changes)
        return replace(request, prefix=(request.prefix + begun).lstrip())

    def newest(self, searches: Sequence[Search]) -> list[Passage]:
        return next((list(s.passages) for s in reversed(searches) if s.passages), self.passages)


def written(generation: Generation, searches: Sequence[Search], **memo: Any) -> Written:
    return Written(generation, lowest(token_spans(generation.tokens)), searches=tuple(searches), memo=memo)


def text_of(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens)


def up_to(tokens: Sequence[Token], end: int) -> tuple[Token, ...]:
    """The tokens that start before the character `end`, the last one cut there."""
    spans = zip(tokens, token_spans(tokens), strict=True)
    return tuple(
        replace(token, text=token.text[: end - span.start]) for token, span in spans if span.start < end
    )


def joined(begun: Sequence[Token], piece: Generation) -> Generation:
    """The sentence so far. Its finish is "length" while it is still open."""
    tokens = (*begun, *piece.tokens)
    text = text_of(tokens)
    # The last piece may have stopped on a full stop, so that this one belongs to the next sentence.
    end = first_sentence_end(text, complete=piece.finish != "length") if begun else None
    if end is not None and text[end:].strip():
        return Generation(up_to(tokens, end), "stop")
    return Generation(up_to(tokens, len(text.rstrip(" "))), piece.finish)

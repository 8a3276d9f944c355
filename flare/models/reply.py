"""Collects a reply token by token and says when to stop. Every backend stops by these rules."""

import math
from collections.abc import Iterable
from typing import Literal

from flare.errors import ContextOverflowError, ModelError
from flare.records import Generation, Request, Token, Usage
from flare.text.sentences import first_line_end, first_sentence_end

# Servers write "impossible" as -9999 or -3.4e38, which would swamp an average.
LOWEST_LOGPROB = -100.0
MOST_ALTERNATIVES = 20


def clamp(logprob: object) -> float:
    if not isinstance(logprob, int | float) or math.isnan(logprob):
        raise ModelError(
            f"The model gave {logprob!r} as a token's log-probability, so its confidence cannot be read. "
            "Try another model, server or number type."
        )
    if logprob > 0.01:
        raise ModelError(
            "The server gives logits in place of log-probabilities. "
            "Start it with `--logprobs-mode raw_logprobs`, as `flare serve` does."
        )
    return min(0.0, max(LOWEST_LOGPROB, float(logprob)))


def require_room(prompt_tokens: int, max_tokens: int, limit: int | None) -> None:
    if limit is not None and prompt_tokens + max_tokens > limit:
        raise ContextOverflowError(
            f"A prompt of {prompt_tokens} tokens and a reply of {max_tokens} do not fit in a context of "
            f"{limit}. Use fewer passages (--top-k) or a longer context."
        )


def lowest_limit(limits: Iterable[int | None]) -> int | None:
    return min((limit for limit in limits if limit), default=None)


class Reply:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._tokens: list[Token] = []
        self._fragments: list[Token] = []
        self.text = ""
        self.settled = False
        # Of the request's `max_tokens`.
        self.spent = 0

    def add(self, token: Token) -> None:
        """A token without text is part of a character that a later token completes."""
        if self.settled:
            return
        self.spent += 1
        self._fragments.append(token)
        if not token.text:
            return
        weakest = min(fragment.logprob for fragment in self._fragments)
        self._tokens.append(Token(token.text, weakest, self._fragments[0].alternatives))
        self._fragments.clear()
        self.text += token.text
        self.settled = self._boundary(complete=False) is not None or self._has_stop_string()

    @property
    def nearly_settled(self) -> bool:
        """Whether a token or two more will probably settle it."""
        return self._boundary(complete=True) is not None

    def back_up(self) -> int:
        """Drop what a prompt must not end in, whitespace and parts of characters, and count it."""
        dropped = len(self._fragments)
        self._fragments.clear()
        while self._tokens and self._tokens[-1].text.isspace():
            self.text = self.text.removesuffix(self._tokens.pop().text)
            dropped += 1
        self.spent -= dropped
        return dropped

    def close(self, *, ended: bool, usage: Usage) -> Generation:
        """`ended`: the model's end-of-text token came after the tokens that were added."""
        boundary = self._boundary(complete=True)
        finish: Literal["stop", "end", "length"] = "end" if ended else "length"
        if self.settled or boundary is not None:
            finish = "stop"
        elif ended:
            boundary = len(self.text.rstrip())
        return Generation(self._up_to(len(self.text) if boundary is None else boundary), finish, usage)

    def _boundary(self, *, complete: bool) -> int | None:
        if self._request.until == "sentence":
            return first_sentence_end(self.text, complete=complete)
        return first_line_end(self.text) if self._request.until == "line" else None

    def _has_stop_string(self) -> bool:
        return any(stop and stop in self.text for stop in self._request.stop)

    def _up_to(self, boundary: int) -> tuple[Token, ...]:
        kept = []
        start = 0
        for token in self._tokens:
            if start >= boundary:
                break
            inside, beyond = token.text[: boundary - start], token.text[boundary - start :]
            # ".\n" stays whole, as the model wrote it; "。他" must give up the next sentence's word.
            kept.append(Token(inside, token.logprob, token.alternatives) if beyond.strip() else token)
            start += len(token.text)
        return tuple(kept)

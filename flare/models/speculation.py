"""Guesses the next tokens from text that the reply is repeating. The model checks every guess."""

from collections.abc import Sequence

import numpy as np

_LONGEST_MATCH = 6
_LONGEST_GUESS = 16
_MEMORY = 0.98


class Odds:
    """Learns how often guesses are right and what they cost, across requests.

    Cost is a fixed figure for the backend, not a timing, so that the same run always makes the same passes.
    """

    def __init__(self, extra_token_cost: float) -> None:
        # As a share of a pass with one token.
        self._cost = extra_token_cost
        # By the length of the match behind the guessed token.
        self._right = [0.0, 1.0, 2.0, 2.6, 3.0, 3.2, 3.5]
        self._tried = [4.0] * (_LONGEST_MATCH + 1)

    def worth_guessing(self, match: int, streams: int = 1) -> int:
        """The number of guesses that gives the most tokens for the time, when `streams` share a pass."""
        cost = self._cost / (self._cost + (1 - self._cost) / streams)
        best, best_rate = 0, 1.0
        chance = expected = 1.0
        for count in range(1, _LONGEST_GUESS + 1):
            length = min(match + count - 1, _LONGEST_MATCH)
            chance *= self._right[length] / self._tried[length]
            expected += chance
            if (rate := expected / (1 + cost * count)) > best_rate:
                best, best_rate = count, rate
        return best

    def record(self, match: int, right: bool) -> None:
        length = min(match, _LONGEST_MATCH)
        self._right[length] = self._right[length] * _MEMORY + right
        self._tried[length] = self._tried[length] * _MEMORY + 1


def look_up(sequence: Sequence[int], hint: Sequence[int]) -> tuple[int, list[int]]:
    """The length of the longest earlier match for the sequence's end, and what followed it.

    Among equals the hint wins, then the latest: evidence comes last in a prompt.
    """
    # -1 matches nothing, so no match or guess runs from one part into the other.
    text = np.array([*[-1] * _LONGEST_MATCH, *sequence, -1, *hint, -1])
    ends = np.flatnonzero((text[:-1] == sequence[-1]) & (text[1:] != -1))
    if not ends.size:
        return 0, []
    match = 1
    while match < min(_LONGEST_MATCH, len(sequence)):
        longer = ends[text[ends - match] == sequence[-1 - match]]
        if not longer.size:
            break
        ends, match = longer, match + 1
    following = text[ends[-1] + 1 :][:_LONGEST_GUESS].tolist()
    return match, following[: following.index(-1)] if -1 in following else following

"""Keeps the keys and values of earlier prompts, so that only what is new gets computed."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from flare.models.network import Network

# Long prompts go through in pieces, which bounds the memory for activations.
_PIECE_TOKENS = 256
_SHORTEST_WORTH_KEEPING = 16


@dataclass(eq=False)
class _Branch:
    """The states of `ids[start:]`. Those before `start` are in the network or in other branches."""

    ids: list[int]
    start: int
    states: list[torch.Tensor]

    @property
    def size(self) -> int:
        return sum(state.nbytes for state in self.states)


class PrefixCache:
    """The network holds one sequence. What a new prompt displaces is set aside, up to `budget` bytes."""

    def __init__(self, network: Network, budget: int) -> None:
        self._network = network
        self._budget = budget
        self._ids: list[int] = []
        # Least recently used first.
        self._branches: list[_Branch] = []

    def resume(self, prompt: list[int]) -> int:
        """Bring back as much of the prompt as is known, short of its last token, and say how much."""
        if not self._network.rewinds:
            self._ids = []
            return 0
        wanted = prompt[:-1]
        shared = shared_length(self._ids, wanted)
        route = self._route(wanted, shared)
        self._set_aside(shared)
        del self._ids[shared:]
        for branch, end in route:
            begin = len(self._ids)
            for buffer, state in zip(self._network.states(end), branch.states, strict=True):
                buffer[:, :, begin:end] = state[:, :, begin - branch.start : end - branch.start]
            self._ids = wanted[:end]
        return len(self._ids)

    def extend(self, ids: Sequence[int], keep: int) -> torch.Tensor:
        """Logits after each of the last `keep` of these further tokens."""
        while len(ids) > _PIECE_TOKENS + keep:
            self._forward(ids[:_PIECE_TOKENS], 1)
            ids = ids[_PIECE_TOKENS:]
        return self._forward(ids, keep)

    def rewind(self, count: int) -> None:
        del self._ids[len(self._ids) - count :]

    def detach(self, start: int) -> list[torch.Tensor]:
        """Takes out the states from `start` on."""
        end = len(self._ids)
        del self._ids[start:]
        return [buffer[:, :, start:end].clone() for buffer in self._network.states(end)]

    def keep(self, ids: list[int], places: list[int]) -> None:
        """Sets aside the last of `ids`, whose states are at these places in the network."""
        buffers = self._network.states(max(places, default=0) + 1)
        size = len(places) * _token_size(buffers)
        if 0 < size <= self._budget:
            self._make_room(size)
            states = [buffer[:, :, places] for buffer in buffers]
            self._branches.append(_Branch(ids, len(ids) - len(places), states))

    def _forward(self, ids: Sequence[int], keep: int) -> torch.Tensor:
        logits = self._network.forward(ids, len(self._ids), keep)
        self._ids += ids
        return logits

    def _route(self, ids: list[int], known: int) -> list[tuple[_Branch, int]]:
        """The branches that carry `ids` on from `known`, each with where it stops matching."""
        route = []
        while True:
            reach = [(b, shared_length(b.ids, ids)) for b in self._branches if b.start <= known]
            branch, end = max(reach, key=lambda pair: pair[1], default=(None, 0))
            if branch is None or end <= known:
                break
            route.append((branch, end))
            known = end
        # A branch is of no use without those before it, so they must outlive it.
        for branch, _ in reversed(route):
            self._branches.remove(branch)
            self._branches.append(branch)
        return route

    def _set_aside(self, start: int) -> None:
        if route := self._route(self._ids, start):
            start = route[-1][1]
        if len(self._ids) - start < _SHORTEST_WORTH_KEEPING:
            return
        buffers = self._network.states(len(self._ids))
        token_size = _token_size(buffers)
        end = min(len(self._ids), start + self._budget // token_size)
        self._make_room((end - start) * token_size)
        branch = _Branch(self._ids[:end], start, [buffer[:, :, start:end].clone() for buffer in buffers])
        self._branches.insert(max(0, len(self._branches) - len(route)), branch)

    def _make_room(self, size: int) -> None:
        while self._branches and sum(branch.size for branch in self._branches) + size > self._budget:
            self._branches.pop(0)


def _token_size(buffers: Sequence[torch.Tensor]) -> int:
    return sum(buffer[:, :, :1].nbytes for buffer in buffers)


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))

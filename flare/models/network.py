"""What decoding needs from a model's layers."""

from collections.abc import Sequence
from typing import Protocol

import torch

_ROOM_TO_GROW = 256


class Network(Protocol):
    @property
    def rewinds(self) -> bool:
        """Whether `forward` can start anywhere in what it has seen. Recurrent layers cannot."""
        ...

    def forward(self, ids: Sequence[int], start: int, keep: int) -> torch.Tensor:
        """Put `ids` at position `start`, and give the float32 logits after each of the last `keep`."""
        ...

    def states(self, length: int) -> list[torch.Tensor]:
        """The key and value buffers, as [1, heads, positions, size], with room for `length` positions."""
        ...


def with_room(state: torch.Tensor, length: int) -> torch.Tensor:
    """The buffer itself, or a longer copy when it has fewer than `length` positions."""
    if state.shape[2] >= length:
        return state
    longer = state.new_empty((*state.shape[:2], length + _ROOM_TO_GROW, state.shape[3]))
    longer[:, :, : state.shape[2]] = state
    return longer

"""What decoding needs from a model's layers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch

_ROOM_TO_GROW = 256
# Rotary positions and plain attention.
LLAMA_FAMILY = ("llama", "mistral", "qwen2", "qwen3", "smollm3")


class Layout(NamedTuple):
    """For tokens of several texts in one sequence."""

    # Each token's place in its own text.
    positions: Sequence[int]
    # [new tokens, all tokens]: which may see which.
    visible: torch.Tensor


class Network(Protocol):
    @property
    def rewinds(self) -> bool:
        """Whether `forward` can start anywhere in what it has seen. Recurrent layers cannot."""
        ...

    @property
    def packs(self) -> bool:
        """Whether `forward` takes a layout."""
        ...

    def forward(
        self, ids: Sequence[int], start: int, keep: int, layout: Layout | None = None
    ) -> torch.Tensor:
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

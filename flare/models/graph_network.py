"""A language model's forward pass as one quantised graph on the CPU, with no Python between its layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from flare.models.conversion import EMBEDDINGS, Checkpoint, converted
from flare.models.devices import cpu_threads
from flare.models.graph import open_session
from flare.models.network import Layout, with_room

_HIDDEN = -1e30


class GraphNetwork:
    rewinds = True
    packs = True

    def __init__(self, checkpoint: Checkpoint, kind: str) -> None:
        config = checkpoint.config
        path = converted(checkpoint, kind)
        try:
            self._session = open_session(path, cpu_threads(), whole_model=True)
        except Exception:
            # The runtime's errors share no base class. A damaged cache is simply made again.
            self._session = open_session(
                converted(checkpoint, kind, again=True), cpu_threads(), whole_model=True
            )
        self._binding = self._session.io_binding()
        self._embeddings = checkpoint[EMBEDDINGS]
        self._vocabulary = config.vocab_size
        self._frequencies, self._amplitude = _rotary_frequencies(config, checkpoint.head_size)
        self._tables: dict[str, torch.Tensor] = {}
        empty = torch.empty(1, config.num_key_value_heads, 0, checkpoint.head_size, dtype=torch.float32)
        self._states = [empty] * 2 * config.num_hidden_layers
        self._room = 0

    def forward(
        self, ids: Sequence[int], start: int, keep: int, layout: Layout | None = None
    ) -> torch.Tensor:
        length = start + len(ids)
        self.states(length)
        # The runtime hides later tokens by itself.
        mask = np.zeros((len(ids), length), np.float32)
        if layout:
            mask[~layout.visible.numpy()] = _HIDDEN
        inputs = {
            "positions": np.array([layout.positions if layout else range(start, length)], np.int64),
            "mask": mask[None, None],
            "embeddings": self._embeddings[list(ids)].float().numpy()[None],
            "last_position": np.array([length - 1], np.int32),
            "length": np.array(length, np.int32),
            "wanted": np.arange(len(ids) - keep, len(ids), dtype=np.int64),
        }
        for name, value in inputs.items():
            self._binding.bind_cpu_input(name, value)
        logits = torch.empty(1, keep, self._vocabulary, dtype=torch.float32)
        self._binding.bind_output("logits", *_memory_of(logits))
        self._session.run_with_iobinding(self._binding)
        return logits[0]

    def states(self, length: int) -> list[torch.Tensor]:
        if length > self._room:
            for number in range(len(self._states)):
                state = self._states[number] = with_room(self._states[number], length)
                # Past and present are the same memory, so a pass writes only its new positions.
                self._binding.bind_input(f"past{number}", *_memory_of(state))
                self._binding.bind_output(f"present{number}", *_memory_of(state))
            angles = torch.outer(torch.arange(state.shape[2], dtype=torch.float32), self._frequencies)
            self._tables = {"cos": angles.cos() * self._amplitude, "sin": angles.sin() * self._amplitude}
            for name, table in self._tables.items():
                self._binding.bind_input(name, *_memory_of(table))
            self._room = state.shape[2]
        return self._states


def _memory_of(tensor: torch.Tensor) -> tuple[Any, ...]:
    return "cpu", 0, np.float32, tuple(tensor.shape), tensor.data_ptr()


def _rotary_frequencies(config: Any, head_size: int) -> tuple[torch.Tensor, float]:
    if (kind := config.rope_parameters["rope_type"]) == "default":
        return config.rope_parameters["rope_theta"] ** -(torch.arange(0, head_size, 2) / head_size), 1.0
    from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

    return ROPE_INIT_FUNCTIONS[kind](config)

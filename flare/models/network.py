"""A language model's forward pass through transformers, for any architecture and device."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import torch
from transformers import AutoModelForCausalLM, DynamicCache
from transformers.cache_utils import Cache, DynamicLayer

from flare.errors import InputError
from flare.models.devices import number_type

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


class _BufferedLayer(DynamicLayer):
    """Writes in place. The stock layer copies the whole cache for every token."""

    def __init__(self) -> None:
        super().__init__()
        self.buffers: list[torch.Tensor] = []
        self.length = 0

    def reserve(self, length: int) -> None:
        for index, old in enumerate(self.buffers):
            if old.shape[2] < length:
                self.buffers[index] = old.new_empty((*old.shape[:2], length + _ROOM_TO_GROW, old.shape[3]))
                self.buffers[index][:, :, : old.shape[2]] = old

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> tuple[Any, Any]:
        self.buffers = self.buffers or [keys[:, :, :0], values[:, :, :0]]
        start, self.length = self.length, self.length + keys.shape[2]
        self.reserve(self.length)
        for buffer, new in zip(self.buffers, (keys, values), strict=True):
            buffer[:, :, start : self.length] = new
        self.keys, self.values = (buffer[:, :, : self.length] for buffer in self.buffers)
        self.is_initialized = True
        return self.keys, self.values

    def get_seq_length(self) -> int:
        return self.length


class TorchNetwork:
    def __init__(self, folder: Path, device: str, quantize: str) -> None:
        dtype = number_type(device) if quantize == "none" else "auto"
        model, report = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, output_loading_info=True)
        if report["missing_keys"]:
            raise InputError(f"{folder} lacks weights that a text-writing model needs. Choose a chat model.")
        if quantize != "none":
            from flare.models.quantize import quantize_linears

            quantize_linears(model, quantize)
        self._model = model.to(device).eval()
        stock = DynamicCache(config=model.config)
        kinds = {type(layer).__name__ for layer in stock.layers}
        recurrent = getattr(model, "_is_stateful", False)
        self.rewinds = kinds <= {"DynamicLayer", "DynamicSlidingWindowLayer"} and not recurrent
        self._layers = [_BufferedLayer() for _ in stock.layers] if self.rewinds else []
        self._cache = Cache(layers=self._layers) if self.rewinds else None

    def forward(self, ids: Sequence[int], start: int, keep: int) -> torch.Tensor:
        for layer in self._layers:
            layer.length = start
        output = self._model(
            input_ids=torch.tensor([ids], device=self._model.device),
            past_key_values=self._cache if self.rewinds or start else None,
            use_cache=True,
            logits_to_keep=keep,
        )
        if not self.rewinds:
            self._cache = getattr(output, "past_key_values", None)
            if self._cache is None:
                raise InputError("This kind of model cannot run inside flare. Serve it, and pass --server.")
        return output.logits[0, -keep:].float().cpu()

    def states(self, length: int) -> list[torch.Tensor]:
        for layer in self._layers:
            layer.reserve(length)
        return [buffer for layer in self._layers for buffer in layer.buffers]

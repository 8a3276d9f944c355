"""A language model's forward pass through transformers, for any architecture and device."""

import inspect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, DynamicCache
from transformers.cache_utils import Cache, DynamicLayer

from flare.errors import InputError
from flare.models.devices import number_type
from flare.models.network import LLAMA_FAMILY, Layout, with_room


class _BufferedLayer(DynamicLayer):
    """Writes in place. The stock layer copies the whole cache for every token."""

    def __init__(self) -> None:
        super().__init__()
        self.buffers: list[torch.Tensor] = []
        self.length = 0

    def reserve(self, length: int) -> None:
        self.buffers = [with_room(buffer, length) for buffer in self.buffers]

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
            raise ValueError("it lacks some of the weights that one needs")
        if quantize != "none":
            from flare.models.quantize import quantize_linears

            quantize_linears(model, quantize)
        self._model = model.to(device).eval()
        # Its name depends on the architecture and on the version of transformers.
        parameters = inspect.signature(model.forward).parameters
        self._cache_name = next(
            (name for name in ("cache", "cache_params") if name in parameters), "past_key_values"
        )
        stock = DynamicCache(config=model.config)
        kinds = {type(layer).__name__ for layer in stock.layers}
        recurrent = getattr(model, "_is_stateful", False)
        self.rewinds = kinds <= {"DynamicLayer", "DynamicSlidingWindowLayer"} and not recurrent
        self.packs = kinds == {"DynamicLayer"} and model.config.model_type in LLAMA_FAMILY
        self._layers = [_BufferedLayer() for _ in stock.layers] if self.rewinds else []
        self._cache = Cache(layers=self._layers) if self.rewinds else None

    def forward(
        self, ids: Sequence[int], start: int, keep: int, layout: Layout | None = None
    ) -> torch.Tensor:
        for layer in self._layers:
            layer.length = start
        device, placed = self._model.device, {}
        if layout:
            placed["position_ids"] = torch.tensor([layout.positions], device=device)
            placed["attention_mask"] = layout.visible[None, None].to(device)
        output = self._model(
            input_ids=torch.tensor([ids], device=device),
            **placed,
            use_cache=True,
            logits_to_keep=keep,
            **{self._cache_name: self._cache if self.rewinds or start else None},
        )
        if not self.rewinds:
            self._cache = getattr(output, self._cache_name, None)
            if self._cache is None:
                raise InputError("This kind of model cannot run inside flare. Serve it, and pass --server.")
        return output.logits[0, -keep:].float().cpu()

    def states(self, length: int) -> list[torch.Tensor]:
        for layer in self._layers:
            layer.reserve(length)
        return [buffer for layer in self._layers for buffer in layer.buffers]

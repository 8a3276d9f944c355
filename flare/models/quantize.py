"""Gives any torch model on the CPU 8- or 4-bit linear layers."""

import torch

from flare.models.devices import cpu_threads
from flare.models.graph import Graph, open_session

# Smaller layers, such as a classifier's head, gain nothing and are the most sensitive.
_SMALLEST_SIDE = 64
# Each layer has a pool of its own.
_MOST_THREADS = 8


class _QuantizedLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear, kind: str) -> None:
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        # Some models ask a layer's weight for its type or device.
        self.weight = torch.empty(0)
        graph = Graph()
        rows = graph.input("rows", [1, "tokens", self.in_features])
        graph.output(graph.linear(rows, linear.weight, linear.bias, kind))
        self._session = open_session(graph.serialise(), min(cpu_threads(), _MOST_THREADS), whole_model=False)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.detach().reshape(1, -1, self.in_features).contiguous().numpy()
        (product,) = self._session.run(None, {"rows": rows})
        return torch.from_numpy(product).reshape(*inputs.shape[:-1], self.out_features)


def quantize_linears(module: torch.nn.Module, kind: str) -> torch.nn.Module:
    """In place, for inference only; what is left becomes float32. `kind` is "int8", "int4" or "none"."""
    if kind == "none":
        return module
    if kind not in ("int8", "int4"):
        raise ValueError(f"kind must be int8, int4 or none, not {kind!r}")
    for name in [name for name, layer in module.named_modules() if type(layer) is torch.nn.Linear]:
        layer = module.get_submodule(name)
        if min(layer.weight.shape) >= _SMALLEST_SIDE:
            module.set_submodule(name, _QuantizedLinear(layer, "int8" if name == "lm_head" else kind))
    return module.float()

"""Builds ONNX Runtime graphs with 8- or 4-bit linear layers, from the runtime's own operators."""

import math
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper

MICROSOFT = "com.microsoft"

_ROTATION_SIZE = 128
_INT4_BLOCK = 32
_ROWS_AT_ONCE = 512
_PAGE = 65536


class Graph:
    """Large weights go to `spill` as they are made, so that a model is never in memory whole."""

    def __init__(self, spill: BinaryIO | None = None) -> None:
        self._spill = spill
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._small: dict[tuple[Any, ...], str] = {}

    def input(self, name: str, shape: list[int | str], kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str) -> str:
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        return name

    def node(self, kind: str, *inputs: Any, outputs: list[str] | None = None, **attributes: Any) -> str:
        """Inputs are names, arrays or lists of integers. Gives the name of the first output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = outputs or [f"{kind}{len(self._nodes)}"]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs[0]

    def linear(self, rows: str, weight: torch.Tensor, bias: torch.Tensor | None, kind: str) -> str:
        """`rows` is [1, tokens, features]. Each token is rounded alone, so its neighbours cannot change it.

        A few features of a language model are a hundred times the rest, and would take all of an integer's
        range. Turning inputs and weights by one rotation evens them out and leaves their product the same.
        """
        features = weight.shape[1]
        rotation = _hadamard(math.gcd(features, _ROTATION_SIZE))
        turned = self.node("MatMul", self.node("Reshape", rows, [-1, len(rotation)]), rotation)
        turned = self.node("Reshape", turned, [1, -1, features])
        four_bits = kind == "int4" and features % _INT4_BLOCK == 0
        rounded = [
            (_round_to_int4 if four_bits else _round_to_int8)(
                (part.float().reshape(-1, len(rotation)) @ rotation).reshape(-1, features)
            )
            for part in weight.detach().split(_ROWS_AT_ONCE)
        ]
        integers, scales = (torch.cat(parts) for parts in zip(*rounded, strict=True))
        product = (self._int4_product if four_bits else self._int8_product)(turned, integers, scales)
        return product if bias is None else self.node("Add", product, bias.float())

    def serialise(self) -> bytes:
        graph = helper.make_graph(self._nodes, "flare", self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()

    def _int8_product(self, rows: str, integers: torch.Tensor, scales: torch.Tensor) -> str:
        # MatMulNBits has 8 bits too, but on AVX2 reads prompts a third as fast as this.
        peak = self.node("ReduceMax", self.node("Abs", rows), [-1])
        step, middle = np.float32(1 / 127), np.uint8(128)
        scaled = self.node("Div", rows, self.node("Add", peak, np.float32(1e-20)))
        levels = self.node("QuantizeLinear", scaled, step, middle)
        product = self.node(
            "MatMulIntegerToFloat", levels, integers.T, step, scales, middle, domain=MICROSOFT
        )
        return self.node("Mul", product, peak)

    def _int4_product(self, rows: str, integers: torch.Tensor, scales: torch.Tensor) -> str:
        shape = {"N": len(scales), "K": scales.shape[1] * _INT4_BLOCK, "block_size": _INT4_BLOCK}
        return self.node(
            "MatMulNBits", rows, integers, scales, domain=MICROSOFT, bits=4, accuracy_level=4, **shape
        )

    def _constant(self, value: Any) -> str:
        array = value.detach().contiguous().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)
        name = f"constant{len(self._constants)}"
        if array.nbytes <= _PAGE:
            known = self._small.setdefault((array.dtype, array.shape, array.tobytes()), name)
            if known != name:
                return known
        if array.nbytes <= _PAGE or self._spill is None:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        self._spill.write(bytes(-self._spill.tell() % _PAGE))
        tensor = TensorProto(name=name, dims=array.shape, data_location=TensorProto.EXTERNAL)
        tensor.data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        place = {
            "location": Path(self._spill.name).name,
            "offset": self._spill.tell(),
            "length": array.nbytes,
        }
        for key, entry in place.items():
            tensor.external_data.add(key=key, value=str(entry))
        self._spill.write(array.data)
        self._constants.append(tensor)
        return name


def open_session(model: bytes | Path, threads: int, *, whole_model: bool) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = whole_model
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Workers may wait actively between the steps of one pass, and never between passes.
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(whole_model)))
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@cache
def _hadamard(size: int) -> torch.Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / math.sqrt(size)


def _round_to_int8(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    # AVX2 adds neighbouring products in 16 bits, so neighbouring weights must sum to 128 at most.
    neighbours = weight[:, :-1:2] + weight[:, 1::2]
    scales = torch.cat([weight, neighbours], dim=1).abs().amax(1).clamp_min(1e-20) / 127
    return (weight / scales[:, None]).round().to(torch.int8), scales


def _round_to_int4(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    blocks = weight.reshape(len(weight), -1, _INT4_BLOCK)
    # The levels run from -8 to 7, so the largest weight of a block gets -8, whatever its sign.
    lowest, highest = blocks.amin(-1, keepdim=True), blocks.amax(-1, keepdim=True)
    scales = torch.where(highest > -lowest, highest, lowest) / -8
    levels = (blocks / scales).nan_to_num().round().clamp(-8, 7)
    fitted = (blocks * levels).sum(-1) / levels.square().sum(-1).clamp_min(1)
    nibbles = (levels + 8).to(torch.uint8)
    return nibbles[..., ::2] | nibbles[..., 1::2] << 4, fitted

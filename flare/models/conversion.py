"""Turns a checkpoint of the Llama family into one quantised graph, once, and keeps it in the cache."""

import hashlib
import logging
import shutil
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from onnx import TensorProto
from safetensors import safe_open

from flare.errors import FlareError
from flare.files import cache_folder
from flare.models.graph import MICROSOFT, Graph
from flare.models.hub import weight_files
from flare.models.network import LLAMA_FAMILY

log = logging.getLogger(__name__)

# Part of each folder's name, so no version of flare opens another's graphs.
GRAPH_VERSION = 2
EMBEDDINGS = "model.embed_tokens.weight"


class Checkpoint:
    def __init__(self, folder: Path, config: Any) -> None:
        self.config = config
        self.files = [file for file in weight_files(folder) if file.suffix == ".safetensors"]
        self._homes = {name: file for file in self.files for name in safe_open(file, "pt").keys()}  # noqa: SIM118

    @property
    def is_convertible(self) -> bool:
        config = self.config
        return (
            config.model_type in LLAMA_FAMILY
            and EMBEDDINGS in self._homes
            and (config.tie_word_embeddings or "lm_head.weight" in self._homes)
            and config.hidden_act == "silu"
            and config.rope_parameters.get("rope_type") in ("default", "linear", "llama3", "yarn")
            and self.head_size % 16 == 0
            and not getattr(config, "sliding_window", None)
            and not getattr(config, "quantization_config", None)
        )

    @property
    def head_size(self) -> int:
        config = self.config
        return getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads

    def __contains__(self, name: str) -> bool:
        return name in self._homes

    def __getitem__(self, name: str) -> torch.Tensor:
        # Mapped afresh each time, so that the pages of finished tensors leave memory.
        with safe_open(self._homes[name], "pt") as file:
            return file.get_tensor(name)


def converted(checkpoint: Checkpoint, kind: str, *, again: bool = False) -> Path:
    """The graph's file. It is written last, so it exists only when its weights are whole."""
    identity = [
        (str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in checkpoint.files
    ]
    config = (checkpoint.files[0].parent / "config.json").read_bytes()
    digest = hashlib.sha256(repr(identity).encode() + config).hexdigest()[:16]
    folder = cache_folder("models") / f"{digest}-{kind}-v{GRAPH_VERSION}"
    path = folder / "graph.onnx"
    if path.is_file() and not again:
        return path
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if again or not path.is_file():
                log.info("Converting the model to %s, once.", kind)
                _write(checkpoint, kind, path)
    except OSError as error:
        raise FlareError(
            f"Cannot keep the {kind} model in {folder}: {error.strerror}. "
            "Free some space, set FLARE_HOME to another folder, or pass --quantize none."
        ) from error
    return path


def _write(checkpoint: Checkpoint, kind: str, path: Path) -> None:
    shutil.rmtree(path.parent, ignore_errors=True)
    path.parent.mkdir(exist_ok=True)
    try:
        with path.with_name("weights.bin").open("wb") as spill:
            graph = _Decoder(Graph(spill), checkpoint, kind).build()
        partial = path.with_suffix(".part")
        partial.write_bytes(graph)
        partial.replace(path)
    except BaseException:
        shutil.rmtree(path.parent, ignore_errors=True)
        raise


class _Decoder:
    def __init__(self, graph: Graph, checkpoint: Checkpoint, kind: str) -> None:
        self._graph = graph
        self._weights = checkpoint
        self._config = checkpoint.config
        self._kind = kind

    def build(self) -> bytes:
        graph = self._graph
        hidden = graph.input("embeddings", [1, "tokens", self._config.hidden_size])
        graph.input("last_position", [1], TensorProto.INT32)
        graph.input("length", [], TensorProto.INT32)
        graph.input("positions", [1, "tokens"], TensorProto.INT64)
        graph.input("mask", [1, 1, "tokens", "seen"])
        for table in ("cos", "sin"):
            graph.input(table, ["room", self._weights.head_size // 2])
        for index in range(self._config.num_hidden_layers):
            hidden = graph.node("Add", hidden, self._attention(hidden, index))
            hidden = graph.node("Add", hidden, self._feed_forward(hidden, f"model.layers.{index}"))
        hidden = graph.node("Gather", hidden, graph.input("wanted", ["kept"], TensorProto.INT64), axis=1)
        head = self._weights["lm_head.weight" if "lm_head.weight" in self._weights else EMBEDDINGS]
        # Confidence is read from this layer, so it always gets 8 bits.
        logits = graph.linear(self._norm(hidden, "model.norm"), head, None, "int8")
        graph.node("Identity", logits, outputs=[graph.output("logits")])
        return graph.serialise()

    def _attention(self, hidden: str, index: int) -> str:
        graph, config, size = self._graph, self._config, self._weights.head_size
        layer = f"model.layers.{index}"
        heads, shared_heads = config.num_attention_heads, config.num_key_value_heads
        normed = self._norm(hidden, f"{layer}.input_layernorm")
        packed = self._linear(normed, *(f"{layer}.self_attn.{part}_proj" for part in "qkv"))
        parts = [packed, "", ""]
        if f"{layer}.self_attn.q_norm.weight" in self._weights:
            parts = [f"{layer}.{part}" for part in "qkv"]
            graph.node("Split", packed, [heads * size, *[shared_heads * size] * 2], outputs=parts, axis=-1)
            for place, (part, count) in enumerate((("q", heads), ("k", shared_heads))):
                by_head = graph.node("Reshape", parts[place], [1, -1, size])
                by_head = self._norm(by_head, f"{layer}.self_attn.{part}_norm")
                parts[place] = graph.node("Reshape", by_head, [1, -1, count * size])
        numbers = (2 * index, 2 * index + 1)
        past = [graph.input(f"past{number}", [1, shared_heads, "room", size]) for number in numbers]
        # Despite its name, this list holds 1 for the layers that do use rotary positions.
        rotary = config.no_rope_layers[index] if config.model_type == "smollm3" else 1
        mixed = graph.node(
            "GroupQueryAttention",
            *(
                *parts,
                *past,
                "last_position",
                "length",
                *(("cos", "sin", "positions") if rotary else ("", "", "")),
                "mask",
            ),
            outputs=[f"{layer}.mixed", *(graph.output(f"present{number}") for number in numbers)],
            domain=MICROSOFT,
            num_heads=heads,
            kv_num_heads=shared_heads,
            do_rotary=int(rotary),
        )
        return self._linear(mixed, f"{layer}.self_attn.o_proj")

    def _feed_forward(self, hidden: str, layer: str) -> str:
        normed = self._norm(hidden, f"{layer}.post_attention_layernorm")
        both = self._linear(normed, f"{layer}.mlp.gate_proj", f"{layer}.mlp.up_proj")
        gate, up = f"{layer}.gate", f"{layer}.up"
        self._graph.node("Split", both, outputs=[gate, up], axis=-1, num_outputs=2)
        # With alpha 1 this is SiLU.
        opened = self._graph.node("QuickGelu", gate, domain=MICROSOFT, alpha=1.0)
        return self._linear(self._graph.node("Mul", opened, up), f"{layer}.mlp.down_proj")

    def _linear(self, rows: str, *names: str) -> str:
        """Layers that read the same rows become one."""
        weight = torch.cat([self._weights[f"{name}.weight"] for name in names])
        biases = [self._weights[f"{name}.bias"] for name in names if f"{name}.bias" in self._weights]
        return self._graph.linear(rows, weight, torch.cat(biases) if biases else None, self._kind)

    def _norm(self, rows: str, name: str) -> str:
        scale = self._weights[f"{name}.weight"].float()
        return self._graph.node(
            "SimplifiedLayerNormalization", rows, scale, axis=-1, epsilon=self._config.rms_norm_eps
        )

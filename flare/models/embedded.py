"""A model that runs in this process."""

import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig

from flare.errors import FlareError, InputError, ModelError
from flare.models.decoding import Decoding
from flare.models.devices import number_type
from flare.models.hub import fetch_model
from flare.models.network import Network
from flare.models.packing import decode_alone, decode_together, packs
from flare.models.prefixes import PrefixCache
from flare.models.reply import lowest_limit, require_room
from flare.models.speculation import Odds
from flare.models.tokenizer import Tokenizer
from flare.records import Generation, Request
from flare.settings import Settings

log = logging.getLogger(__name__)

_PREFIX_BYTES = 256 * 2**20
_PACK_POSITIONS = {"cpu": 1100, "mps": 2048, "cuda": 4096}
# What one more token in a pass costs, as a share of a pass with one token.
_EXTRA_TOKEN_COST = {"int4": 0.35, "cpu": 0.17, "mps": 0.05, "cuda": 0.02}


class EmbeddedModel:
    """Threads share one copy and take turns. Requests that are given together are decoded together."""

    def __init__(self, name: str, device: str, settings: Settings) -> None:
        self.name = name
        if device != "cpu" and settings.quantize not in (None, "none"):
            raise InputError(
                f"--quantize {settings.quantize} runs on the CPU, and the device is {device}. "
                "Add --device cpu, or serve a quantised checkpoint with `flare serve`."
            )
        folder = fetch_model(name)
        try:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            self._tokenizer = Tokenizer(folder)
            self._network, numbers = load_network(folder, config, device, settings.quantize)
        except FlareError:
            raise
        except (MemoryError, torch.OutOfMemoryError) as error:
            raise self._out_of_memory() from error
        except Exception as error:
            # Each library in the chain has its own errors for a damaged or unknown model.
            reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
            raise InputError(
                f"Cannot load {name} as a model that writes text: {reason}. "
                "Choose a chat model; if its files are damaged, download them again."
            ) from error
        if not self._tokenizer.is_for_chat:
            log.warning(
                "%s has no chat template and may ignore instructions. A chat model does better.", name
            )
        self._context = lowest_limit(
            [getattr(config.get_text_config(), "max_position_embeddings", None), settings.context_tokens]
        )
        self._cache = PrefixCache(self._network, _PREFIX_BYTES)
        speculate = settings.speculate and self._network.rewinds
        cost = _EXTRA_TOKEN_COST.get(numbers) or _EXTRA_TOKEN_COST[device.partition(":")[0]]
        self._odds = Odds(cost) if speculate else None
        self._pack_positions = _PACK_POSITIONS[device.partition(":")[0]] if self._network.packs else 0
        self._turn = threading.Lock()
        self.description = f"{name} on {device}, {numbers}, a context of {self._context} tokens"

    def has_token(self, text: str) -> bool:
        with self._turn:
            return self._tokenizer.token_id(text) is not None

    def generate(self, request: Request) -> Generation:
        return self.generate_all([request])[0]

    def generate_all(self, requests: Sequence[Request]) -> list[Generation]:
        with self._turn, torch.inference_mode():
            decodings = [Decoding(request, self._tokenizer, self._odds) for request in requests]
            for decoding, request in zip(decodings, requests, strict=True):
                require_room(len(decoding.prompt), request.max_tokens, self._context)
            try:
                for pack in packs(decodings, self._pack_positions):
                    if len(pack) > 1:
                        decode_together(pack, self._cache, self._network)
                    else:
                        decode_alone(pack[0], self._cache)
            except (MemoryError, torch.OutOfMemoryError) as error:
                raise self._out_of_memory() from error
            return [decoding.close() for decoding in decodings]

    def _out_of_memory(self) -> ModelError:
        return ModelError(
            f"{self.name} ran out of memory. Use a smaller model, or --device cpu --quantize int4."
        )


def load_network(folder: Path, config: Any, device: str, quantize: str | None) -> tuple[Network, str]:
    """The network and its number type. By default that is int8 wherever the model fits one graph."""
    if device == "cpu" and quantize != "none":
        from flare.models.conversion import Checkpoint
        from flare.models.graph_network import GraphNetwork

        if (checkpoint := Checkpoint(folder, config)).is_convertible:
            return GraphNetwork(checkpoint, quantize or "int8"), quantize or "int8"
    from flare.models.torch_network import TorchNetwork

    numbers = quantize if quantize in ("int8", "int4") else number_type(device)
    return TorchNetwork(folder, device, quantize or "none"), numbers

"""A model that runs in this process."""

import logging
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig

from flare.errors import FlareError, InputError, ModelError
from flare.models.devices import number_type
from flare.models.hub import fetch_model
from flare.models.network import Network
from flare.models.prefixes import PrefixCache
from flare.models.reply import MOST_ALTERNATIVES, Reply, clamp, lowest_limit, require_room
from flare.models.speculation import Odds, look_up
from flare.models.templates import as_text
from flare.models.tokenizer import Tokenizer
from flare.records import Generation, Request, Token, Usage
from flare.settings import Settings

log = logging.getLogger(__name__)

_PREFIX_BYTES = 320 * 2**20
# What one more token in a pass costs, as a share of a pass with one token.
_EXTRA_TOKEN_COST = {"int4": 0.35, "cpu": 0.17, "mps": 0.05, "cuda": 0.02}


class EmbeddedModel:
    """Threads share one copy and take turns, a request at a time."""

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
        self._turn = threading.Lock()
        self.description = f"{name} on {device}, {numbers}, a context of {self._context} tokens"

    def has_token(self, text: str) -> bool:
        with self._turn:
            return self._tokenizer.token_id(text) is not None

    def generate(self, request: Request) -> Generation:
        with self._turn, torch.inference_mode():
            try:
                return self._generate(request)
            except (MemoryError, torch.OutOfMemoryError) as error:
                raise self._out_of_memory() from error

    def _generate(self, request: Request) -> Generation:
        prompt = self._tokenizer.prompt(request)
        require_room(len(prompt), request.max_tokens, self._context)
        cached = self._cache.resume(prompt)
        reply = Reply(request)
        sequence = list(prompt)
        spelled = len(prompt)
        ended = False
        for token_id, logprobs in self._decode(request, prompt, cached):
            sequence.append(token_id)
            if ended := token_id in self._tokenizer.end_ids:
                break
            text = self._tokenizer.text_after(sequence[:spelled], sequence[spelled:], raw=request.raw)
            alternatives = self._alternatives(logprobs, sequence[:-1], request.alternatives)
            if text is not None:
                spelled = len(sequence)
            if text != "":
                reply.add(Token(text or "", clamp(logprobs[token_id].item()), alternatives))
            if reply.settled:
                break
        return reply.close(ended=ended, usage=Usage(1, len(prompt), cached, len(sequence) - len(prompt)))

    def _decode(self, request: Request, prompt: list[int], cached: int) -> Iterator[tuple[int, torch.Tensor]]:
        """Each chosen token with the model's own log-probabilities, before bias and temperature."""
        sampler = _Sampler(request, self._tokenizer)
        hint = self._hint_ids(request.hint) if self._odds else []
        sequence = list(prompt)
        unseen = prompt[cached:]
        while (left := len(prompt) + request.max_tokens - len(sequence)) > 0:
            match, likely = look_up(sequence, hint) if self._odds else (0, [])
            guesses = likely[: min(self._odds.worth_guessing(match), left - 1)] if self._odds else []
            logits = self._cache.extend([*unseen, *guesses], len(guesses) + 1)
            for index, row in enumerate(logits):
                token_id = sampler.choose(row)
                sequence.append(token_id)
                if self._odds and index < len(likely):
                    self._odds.record(match + index, token_id == likely[index])
                yield token_id, row.log_softmax(-1)
                if index == len(guesses) or token_id != guesses[index]:
                    self._cache.rewind(len(guesses) - index)
                    break
            unseen = sequence[-1:]

    def _hint_ids(self, hint: str) -> list[int]:
        # A first word has one token after a space and another at the start of a reply.
        hint = as_text(hint.strip())
        return [*self._tokenizer.encode(hint), *self._tokenizer.encode(f" {hint}")] if hint else []

    def _alternatives(
        self, logprobs: torch.Tensor, before: list[int], count: int
    ) -> tuple[tuple[str, float], ...]:
        if count <= 0:
            return ()
        values, ids = logprobs.topk(min(count, MOST_ALTERNATIVES))
        return tuple(
            (self._tokenizer.text_after(before, [token_id], raw=True) or "", clamp(value))
            for token_id, value in zip(ids.tolist(), values.tolist(), strict=True)
        )

    def _out_of_memory(self) -> ModelError:
        return ModelError(
            f"{self.name} ran out of memory. Use a smaller model, or --device cpu --quantize int4."
        )


class _Sampler:
    """Draws once for each token that is kept, so guessing ahead does not change what a seed gives."""

    def __init__(self, request: Request, tokenizer: Tokenizer) -> None:
        self._temperature = request.temperature
        biases = ((tokenizer.token_id(text), value) for text, value in request.bias.items())
        self._bias = {token_id: value for token_id, value in biases if token_id is not None}
        self._random = torch.Generator()
        if request.seed is None:
            self._random.seed()
        else:
            self._random.manual_seed(request.seed % 2**63)

    def choose(self, logits: torch.Tensor) -> int:
        if self._bias:
            logits = logits.clone()
            logits[list(self._bias)] += torch.tensor(list(self._bias.values()), dtype=logits.dtype)
        if self._temperature < 1e-5:
            return int(logits.numpy().argmax())
        return int(torch.multinomial((logits / self._temperature).softmax(-1), 1, generator=self._random))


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

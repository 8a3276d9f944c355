"""What one server is and can do, and how a request is put to it."""

import json
import logging
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from flare.errors import InputError, ModelError, ServerUnavailableError
from flare.models import templates
from flare.models.connection import Connection, RefusedError
from flare.models.reply import MOST_ALTERNATIVES, lowest_limit, require_room
from flare.records import Request
from flare.settings import Settings

log = logging.getLogger(__name__)

_KINDS = {"vllm": "vLLM", "llamacpp": "llama.cpp", "sglang": "SGLang", "library": "Ollama"}
# Ollama's default. It cuts longer prompts without a word, and has no route that counts tokens.
_OLLAMA_CONTEXT = 4096
_BYTES_PER_TOKEN = 3
_OPENAI_FIELDS = (
    *("model", "prompt", "messages", "max_tokens", "temperature", "top_p", "seed", "logit_bias"),
    *("frequency_penalty", "presence_penalty", "logprobs", "top_logprobs", "stream"),
)


class Endpoint:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        card = _choose_model(connection, settings.model)
        self.name: str = card["id"]
        self.kind = _KINDS.get(str(card.get("owned_by")), "")
        self.context = lowest_limit(
            [card.get("max_model_len"), (card.get("meta") or {}).get("n_ctx"), settings.context_tokens]
        ) or (_OLLAMA_CONTEXT if self.kind == "Ollama" else None)
        # These three are learnt from the server's replies.
        self.reports_cached_tokens = True
        self.takes_extra_fields = True
        self.takes_system_turn = True
        self.token_id: Callable[[str], int | None] = lru_cache(256)(self._token_id)
        self._rendered: Callable[[str], str] = lru_cache(256)(self._render)
        self._warn_once: Callable[[str], None] = lru_cache(None)(log.warning)
        self.renders_prompts = self._can_render()
        # A bias names token ids, which other servers hide.
        self.takes_bias = self.renders_prompts or self.kind == "vLLM"

    def prepare(self, request: Request) -> tuple[str, dict[str, Any]]:
        """The route and the body. Sampling fields are all given: servers fill gaps with their own ideas."""
        body: dict[str, Any] = {
            "model": self.name,
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "top_p": 1.0,
            "top_k": 0 if self.kind == "llama.cpp" else -1,
            "min_p": 0.0,
            "frequency_penalty": 0.0,
            "presence_penalty": 0.0,
            "repetition_penalty": 1.0,
            "skip_special_tokens": not request.raw,
            "return_tokens_as_token_ids": False,
            "stream": True,
            "stream_options": {"include_usage": True, "continuous_usage_stats": True},
        }
        if self.kind == "llama.cpp":
            body |= {"repeat_penalty": 1.0, "timings_per_token": True, "cache_prompt": True}
        if request.seed is not None:
            body["seed"] = request.seed
        if bias := self._bias(request):
            body["logit_bias"] = bias
        # llama.cpp reads 0 as "no log-probabilities".
        alternatives = max(1, min(request.alternatives, MOST_ALTERNATIVES))
        if request.raw or self.renders_prompts:
            route = "/v1/completions"
            body |= {"prompt": self._prompt(request), "logprobs": alternatives}
            body["add_special_tokens"] = request.raw
        else:
            route = "/v1/chat/completions"
            body |= self._chat(request) | {"logprobs": True, "top_logprobs": alternatives}
        if not self.takes_extra_fields:
            body = {name: body[name] for name in _OPENAI_FIELDS if name in body}
            body["stream_options"] = {"include_usage": True}
        return route, body

    def adapt(self, refusal: RefusedError, request: Request) -> bool:
        """Learn from a refusal, and say whether the request is worth sending again."""
        if refusal.status not in (400, 422):
            return False
        # vLLM has no bias while it speculates.
        if self.takes_bias and request.bias and "logit_bias" in str(refusal):
            self.takes_bias = False
            return True
        if self.takes_system_turn and "system role" in str(refusal).lower():
            self.takes_system_turn = False
            return True
        unknown = ("unrecognized", "unknown", "unsupported param", "not permitted", "unexpected")
        if (
            self.takes_extra_fields
            and not self.kind
            and any(word in str(refusal).lower() for word in unknown)
        ):
            self.takes_extra_fields = False
            return True
        return False

    def _messages(self, request: Request) -> list[dict[str, str]]:
        messages = templates.chat_messages(request)
        return messages if self.takes_system_turn else templates.without_system_turn(messages)

    def _prompt(self, request: Request) -> str:
        if request.raw:
            prompt = templates.raw_prompt(request)
        else:
            prompt = templates.continued(self._rendered(json.dumps(self._messages(request))), request.prefix)
        # A token is at least a byte, so short prompts need no counting.
        if (
            self.renders_prompts
            and self.context
            and len(prompt.encode()) + request.max_tokens >= self.context
        ):
            require_room(len(self._tokenize(prompt)), request.max_tokens, self.context)
        return prompt

    def _chat(self, request: Request) -> dict[str, Any]:
        messages = self._messages(request)
        # An empty prefill makes some templates eat their own last line break.
        if prefill := bool(request.prefix.strip()):
            messages.append({"role": "assistant", "content": templates.as_text(request.prefix)})
            if not self.takes_extra_fields:
                self._warn_once(
                    f"The server at {self._connection.url} may answer the text so far and not continue it. "
                    "`flare doctor` tests that."
                )
        if self.kind == "Ollama":
            size = sum(len(message["content"].encode()) for message in messages)
            require_room(size // _BYTES_PER_TOKEN, request.max_tokens, self.context)
        return {
            "messages": messages,
            "continue_final_message": prefill,
            "add_generation_prompt": not prefill,
            "chat_template_kwargs": templates.TEMPLATE_SWITCHES,
        } | ({"reasoning_effort": "none"} if self.kind == "Ollama" else {})

    def _bias(self, request: Request) -> dict[str, float]:
        ids = {self.token_id(text): value for text, value in request.bias.items()}
        return {str(id): max(-100.0, min(100.0, value)) for id, value in ids.items() if id is not None}

    def _can_render(self) -> bool:
        if self.kind not in ("vLLM", "llama.cpp"):
            return False
        try:
            return bool(self._render(json.dumps([{"role": "user", "content": "Hello"}])))
        except (ModelError, KeyError):
            # A gateway that forwards only /v1 answers with anything from 403 to 502 or its home page.
            return False

    def _render(self, messages: str) -> str:
        body = {"messages": json.loads(messages), "chat_template_kwargs": templates.TEMPLATE_SWITCHES}
        if self.kind == "llama.cpp":
            return self._post("/apply-template", body)["prompt"]
        ids = self._post("/tokenize", body | {"add_generation_prompt": True})["tokens"]
        return self._post("/detokenize", {"tokens": ids})["prompt"]

    def _tokenize(self, text: str) -> list[int]:
        body = (
            {"content": text} if self.kind == "llama.cpp" else {"prompt": text, "add_special_tokens": False}
        )
        return self._post("/tokenize", body)["tokens"]

    def _token_id(self, text: str) -> int | None:
        ids: list[int] = []
        if text and self.renders_prompts:
            ids = self._tokenize(text)
        elif text and self.kind == "vLLM":
            body = {"prompt": text, "max_tokens": 1, "add_special_tokens": False, "return_token_ids": True}
            ids = self._post("/v1/completions", body)["choices"][0].get("prompt_token_ids") or []
        return ids[0] if len(ids) == 1 else None

    def _post(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        return self._connection.json(path, {"model": self.name} | body)


def _choose_model(connection: Connection, wanted: str | None) -> dict[str, Any]:
    try:
        listed = connection.json("/v1/models", quick=True).get("data")
    except RefusedError as refusal:
        if wanted and refusal.status in (404, 405):
            return {"id": wanted}
        raise
    if not isinstance(listed, list):
        raise connection.not_a_model_server("no list of models")
    cards = {card["id"]: card for card in listed if isinstance(card, dict) and "id" in card}
    if not cards:
        raise ServerUnavailableError(f"The server at {connection.url} has no model loaded. Load one.")
    if wanted is None:
        first = next(iter(cards))
        if len(cards) > 1:
            log.info(
                "%s has %d models. Using %s; --model chooses another.", connection.url, len(cards), first
            )
        return cards[first]
    if card := cards.get(wanted) or cards.get(f"{wanted}:latest"):
        return card
    raise InputError(
        f"The server at {connection.url} has no model {wanted!r}. It has {', '.join(list(cards)[:10])}. "
        "Name one of those with --model, or leave --model out."
    )

"""A model behind an OpenAI-style server: vLLM, llama.cpp, or a gateway in front of one."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cache
from typing import TypeVar

from flare.errors import FlareError, ModelError
from flare.models.bias import preferred
from flare.models.connection import Connection, RefusedError
from flare.models.endpoint import Endpoint
from flare.models.reply import MOST_ALTERNATIVES, Reply, require_room
from flare.models.stream import Stream
from flare.records import Generation, Request, Usage
from flare.settings import Settings

T = TypeVar("T")

_MOST_STOP_STRINGS = 4
_PEEK_TOKENS = 3


class ServerModel:
    """Touches the network on first use, not when it is made."""

    def __init__(self, url: str, settings: Settings) -> None:
        self._connection = connection = Connection(url, settings)
        self._discover = cache(lambda: Endpoint(connection, settings))
        self._discovery = threading.Lock()
        self._headers: dict[str, str] = {}
        self.url = connection.url

    @property
    def name(self) -> str:
        return self._patiently(self._endpoint).name

    @property
    def description(self) -> str:
        endpoint = self._patiently(self._endpoint)
        route = "raw completions" if endpoint.renders_prompts else "chat prefill"
        context = f"a context of {endpoint.context} tokens" if endpoint.context else "context unknown"
        return f"{endpoint.name} on {endpoint.kind or 'a server'} at {self.url}, {route}, {context}"

    def pinned(self, rank: int) -> ServerModel:
        """The same server and connections, always on one data-parallel rank, whose cache then stays warm."""
        twin = copy.copy(self)
        twin._headers = {"X-data-parallel-rank": str(rank)}
        return twin

    def is_alive(self) -> bool:
        try:
            self._connection.json("/v1/models", quick=True)
        except RefusedError as refusal:
            return refusal.status in (404, 405)
        except FlareError:
            return False
        return True

    def has_token(self, text: str) -> bool:
        return self._patiently(lambda: self._endpoint().token_id(text)) is not None

    def generate(self, request: Request) -> Generation:
        return self._patiently(lambda: self._generate(request))

    def _endpoint(self) -> Endpoint:
        with self._discovery:
            return self._discover()

    def _patiently(self, attempt: Callable[[], T]) -> T:
        try:
            return self._connection.retrying(attempt)
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            raise self._connection.not_a_model_server("JSON of another shape") from error

    def _generate(self, request: Request) -> Generation:
        """One call, unless the server stopped where no sentence ends ("the U.S. state")."""
        endpoint = self._endpoint()
        reply = Reply(request)
        usage = Usage()
        allowance = request.max_tokens
        use_stops = True
        while (left := request.max_tokens - reply.spent) > 0:
            before = reply.spent
            part = replace(request, prefix=request.prefix + reply.text, max_tokens=min(allowance, left))
            try:
                stream = self._call(endpoint, part, reply, _stop_strings(part, reply) if use_stops else [])
            except RefusedError as refusal:
                if endpoint.adapt(refusal, request):
                    continue
                raise
            usage += stream.usage
            self._refuse_thinking(request, reply)
            interrupted = stream.hit_stop_string or stream.overruled
            ended = stream.finish_reason != "length" and not interrupted
            paused = interrupted or part.max_tokens < left
            if reply.settled or ended or not paused or reply.spent >= request.max_tokens:
                return reply.close(ended=ended, usage=usage)
            dropped = 0 if stream.overruled else reply.back_up()
            stuck = not use_stops and reply.spent == before
            use_stops = reply.spent > before and not dropped and not reply.nearly_settled
            allowance = left if use_stops or stuck else dropped + _PEEK_TOKENS
        return reply.close(ended=False, usage=usage)

    def _call(self, endpoint: Endpoint, request: Request, reply: Reply, stops: list[str]) -> Stream:
        bias_here = bool(request.bias) and not endpoint.takes_bias
        sent = replace(request, bias={}, alternatives=MOST_ALTERNATIVES) if bias_here else request
        route, body = endpoint.prepare(sent)
        # Only vLLM keeps the token that completed a stop string and says that one was hit.
        if stops and endpoint.kind == "vLLM":
            body |= {"stop": stops, "include_stop_str_in_output": True}
        stream = Stream(self.url, sent.alternatives)
        with closing(self._connection.events(route, body, self._headers)) as events:
            for event in events:
                for token in stream.read(event):
                    if not stream.overruled:
                        chosen = preferred(token, request) if bias_here else token
                        reply.add(chosen)
                        stream.overruled = chosen.text != token.text
                # Servers cut the reply short in silence when only the prompt fits.
                require_room(stream.prompt_tokens or 0, request.max_tokens, endpoint.context)
                counted = stream.cached_tokens is not None or not endpoint.reports_cached_tokens
                # vLLM counts cached tokens only in its last event, which the stop strings bring early.
                finished = reply.settled or stream.overruled
                if finished and counted and stream.prompt_tokens and not stream.finish_reason:
                    return stream
        if stream.finish_reason in (None, "abort", "error") and not reply.settled:
            raise self._connection.broken_stream()
        if stream.finish_reason == "content_filter":
            raise ModelError(
                f"The server at {self.url} filtered the reply. Reword the topic or ask its owner."
            )
        endpoint.reports_cached_tokens = stream.cached_tokens is not None
        if stream.looks_like_vllm and not endpoint.kind and endpoint.takes_extra_fields:
            endpoint.kind = "vLLM"
        return stream

    def _refuse_thinking(self, request: Request, reply: Reply) -> None:
        if not request.raw and reply.text.lstrip().startswith("<think>"):
            raise ModelError(
                f"The model at {self.url} thinks before it writes, though asked not to. "
                "Turn that off on the server, or serve another model."
            )


def _stop_strings(request: Request, reply: Reply) -> list[str]:
    """Where the reply probably ends. The token that completes ". " is the look-ahead."""
    # A paragraph may open with line breaks, and stopping at those would cost a call each.
    line_break = ".\n" if request.prefix and not reply.text else "\n"
    likely = {"sentence": [". ", line_break, "。", "? "], "line": ["\n"], "end": []}[request.until]
    return list(dict.fromkeys(filter(None, [*request.stop, *likely])))[:_MOST_STOP_STRINGS]

"""Turns a server's events, in any of their shapes, into tokens that join up to its text."""

import codecs
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from flare.errors import ModelError
from flare.models.reply import clamp
from flare.records import Token, Usage

CONTROL_TOKEN = re.compile(r"<\S+>|\[/?[A-Z_]+\]")


class Stream:
    """One response. Its text is the truth; the logged tokens say where to cut it, and how sure it is."""

    def __init__(self, url: str, alternatives: int) -> None:
        self._url = url
        self._alternatives = alternatives
        self._text = ""
        self._logged: list[Token] = []
        self._bytes = codecs.getincrementaldecoder("utf-8")("replace")
        self._count = 0
        self.finish_reason: str | None = None
        self.hit_stop_string = False
        # The reader chose another token than the server did, so what follows is void.
        self.overruled = False
        self.looks_like_vllm = False
        self.prompt_tokens: int | None = None
        self.cached_tokens: int | None = None
        self._generated_tokens = 0

    @property
    def usage(self) -> Usage:
        generated = max(self._generated_tokens, self._count)
        return Usage(1, self.prompt_tokens or 0, self.cached_tokens or 0, generated)

    def read(self, event: Mapping[str, Any]) -> list[Token]:
        self._read_usage(event)
        if not event.get("choices"):
            return []
        choice = event["choices"][0]
        message = choice.get("delta") or choice.get("message") or {}
        if message.get("reasoning") or message.get("reasoning_content"):
            raise ModelError(
                f"The model at {self._url} thinks before it writes, though asked not to. "
                "Turn that off on the server (llama.cpp: `--reasoning off`), or serve another model."
            )
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        self.looks_like_vllm |= "stop_reason" in choice
        self.hit_stop_string |= isinstance(choice.get("stop_reason"), str)
        logged = list(self._parse(choice.get("logprobs") or {}))
        self._count += len(logged)
        self._logged += logged
        self._text += choice.get("text") or message.get("content") or ""
        ended = self.finish_reason == "stop" and self.looks_like_vllm and not self.hit_stop_string
        if ended and logged and CONTROL_TOKEN.fullmatch(logged[-1].text):
            # vLLM writes out the end-of-text token when it is told to keep special tokens.
            self._text = self._text.removesuffix(self._logged.pop().text)
        tokens = list(self._align())
        if self._text.strip() and not self._logged and (self.finish_reason or not logged):
            raise ModelError(
                f"The server at {self._url} gave text without log-probabilities, and flare needs them to "
                "tell when the model is unsure. Use a server that has them, such as `flare serve`."
            )
        return tokens

    def _read_usage(self, event: Mapping[str, Any]) -> None:
        if (timings := event.get("timings")) and "cache_n" in timings:
            self.cached_tokens = timings["cache_n"]
            self.prompt_tokens = timings["cache_n"] + timings["prompt_n"]
            self._generated_tokens = timings["predicted_n"]
        if usage := event.get("usage"):
            self.prompt_tokens = usage.get("prompt_tokens", self.prompt_tokens)
            self._generated_tokens = usage.get("completion_tokens") or 0
            details = usage.get("prompt_tokens_details") or {}
            self.cached_tokens = details.get("cached_tokens", self.cached_tokens)

    def _parse(self, logprobs: Mapping[str, Any]) -> Iterator[Token]:
        for entry in logprobs.get("content") or ():
            text = self._bytes.decode(bytes(entry["bytes"])) if entry.get("bytes") else entry["token"]
            others = [(other["token"], other.get("logprob")) for other in entry.get("top_logprobs") or ()]
            yield self._token(text, entry.get("logprob"), others)
        texts = logprobs.get("tokens") or ()
        values = logprobs.get("token_logprobs") or [None] * len(texts)
        tops = logprobs.get("top_logprobs") or [None] * len(texts)
        for text, value, top in zip(texts, values, tops, strict=True):
            yield self._token(text, value, list((top or {}).items()))

    def _token(self, text: str, logprob: object, others: list[tuple[str, Any]]) -> Token:
        ranked = sorted(((t, clamp(p)) for t, p in others if p is not None), key=lambda other: -other[1])
        return Token(text, clamp(logprob), tuple(ranked[: self._alternatives]))

    def _align(self) -> Iterator[Token]:
        while self._logged:
            token = self._logged[0]
            # SentencePiece tokens lose their leading space when they are decoded one by one.
            spaced = " " + token.text if token.text else ""
            if matched := [text for text in (token.text, spaced) if self._text.startswith(text)]:
                self._text = self._text[len(matched[0]) :]
                yield replace(token, text=matched[0])
            elif self.hit_stop_string and not self._text:
                # Speculation can log tokens beyond the stop string.
                self._logged = []
                return
            elif CONTROL_TOKEN.fullmatch(token.text):
                pass
            elif self.hit_stop_string and spaced.startswith((self._text, " " + self._text)):
                # The text was cut inside the token that completed the stop string.
                yield replace(token, text=token.text if token.text.startswith(self._text) else spaced)
                self._text = ""
            elif token.text.startswith(self._text) or not self._text.strip():
                # The text lags behind its tokens, or the token is the end of the text.
                if not (self.finish_reason and self._text):
                    return
                yield replace(token, text=self._text)
                self._text = ""
            else:
                yield self._merge_garbled()
                return
            self._logged.pop(0)

    def _merge_garbled(self) -> Token:
        """Bytes of one character can be logged as U+FFFD, as Latin-1 or as escapes."""
        logged = "".join(token.text for token in self._logged)
        if self._text.isascii() and logged.isascii():
            raise ModelError(
                f"The server at {self._url} gave tokens ({logged[:40]!r}) that do not spell its text "
                f"({self._text[:40]!r}). Turn off its reasoning and tool parsers, or use `flare serve`."
            )
        merged = replace(min(self._logged, key=lambda token: token.logprob), text=self._text)
        self._logged, self._text = [], ""
        return merged

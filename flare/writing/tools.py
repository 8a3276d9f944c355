"""A run's access to its parts, with the tokens and seconds that each use costs."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from flare.errors import ModelError
from flare.loading import seconds_spent_loading
from flare.protocols import Batching, Entailment
from flare.records import Generation, Plan, Request, Search, Step, Usage
from flare.settings import Settings
from flare.writing.job import Parts

Work = TypeVar("Work", Plan, Step)


class Tools:
    def __init__(self, parts: Parts, settings: Settings) -> None:
        self.parts = parts
        self._settings = settings
        self._calls = 0
        self.restart()

    @property
    def batches(self) -> bool:
        return bool(self._settings.server) or isinstance(self.parts.model, Batching)

    def generate(self, request: Request) -> Generation:
        return self.generate_all([request])[0]

    def generate_all(self, requests: Sequence[Request]) -> list[Generation]:
        """At the same time, so that the model can batch them."""
        requests = [self._sampled(request) for request in requests]
        with self._timed("model"):
            if isinstance(self.parts.model, Batching):
                generations = list(self.parts.model.generate_all(requests))
            elif len(requests) > 1:
                with ThreadPoolExecutor(min(len(requests), 16)) as pool:
                    generations = list(pool.map(self.parts.model.generate, requests))
            else:
                generations = [self.parts.model.generate(request) for request in requests]
        for generation in generations:
            _require_logprobs(generation)
            self._usage += generation.usage
        return generations

    def search(self, query: str, top_k: int) -> Search:
        with self._timed("search"):
            return Search(query, tuple(self.parts.retriever.search(query, top_k)))

    def search_web(self, query: str, top_k: int) -> Search:
        with self._timed("search"):
            passages = self.parts.web.search(query, top_k) if self.parts.web else ()
            return Search(query, tuple(passages), source="web")

    def relevance(self, query: str, texts: Sequence[str]) -> list[float]:
        with self._timed("grade"):
            return list(self.parts.evaluator.relevance(query, texts)) if texts else []

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        with self._timed("check"):
            return list(self.parts.checker.judge(pairs)) if pairs else []

    def restart(self) -> None:
        self._usage = Usage()
        self._seconds: dict[str, float] = defaultdict(float)
        self._started = _working_time()

    def billed(self, work: Work) -> Work:
        """`work` with all that was spent since the last restart."""
        self._seconds["other"] = max(0.0, _working_time() - self._started - sum(self._seconds.values()))
        return replace(work, usage=self._usage, seconds={k: round(v, 4) for k, v in self._seconds.items()})

    def _sampled(self, request: Request) -> Request:
        self._calls += 1
        if not self._settings.temperature:
            return request
        # One seed for every call would draw the same random numbers for every sentence.
        seed = None if self._settings.seed is None else self._settings.seed + self._calls
        return replace(request, temperature=self._settings.temperature, seed=seed)

    @contextmanager
    def _timed(self, activity: str) -> Iterator[None]:
        started = _working_time()
        try:
            yield
        finally:
            self._seconds[activity] += max(0.0, _working_time() - started)


def _working_time() -> float:
    return time.perf_counter() - seconds_spent_loading()


def _require_logprobs(generation: Generation) -> None:
    for token in generation.tokens:
        # Written so that NaN fails too.
        if token.logprob is None or not -float("inf") < token.logprob <= 1e-3:
            raise ModelError(
                f"The model gave {token.logprob} as the log-probability of {token.text!r}. "
                "flare needs a finite one, at most 0, for every token."
            )

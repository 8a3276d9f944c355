"""What the writing loop needs from the outside world. Every method may be called from several threads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from flare.records import Generation, Passage, Request


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def generate(self, request: Request) -> Generation:
        """Continue `request.prefix`. Raise ContextOverflowError when prompt and reply cannot both fit."""
        ...


@runtime_checkable
class Batching(Protocol):
    """A model that is quicker when it is given several requests in one call."""

    def generate_all(self, requests: Sequence[Request]) -> Sequence[Generation]: ...


@runtime_checkable
class Vocabulary(Protocol):
    """A model that can be asked about its tokens."""

    def has_token(self, text: str) -> bool: ...


class Retriever(Protocol):
    def search(self, query: str, top_k: int) -> Sequence[Passage]:
        """The best passages first. Any text is a valid query."""
        ...


@runtime_checkable
class Browsable(Protocol):
    """A retriever that can also be read without a query."""

    @property
    def fingerprint(self) -> str:
        """Changes when the contents do."""
        ...

    def openings(self, limit: int) -> Sequence[Passage]:
        """The first passage under each title, spread over the corpus when there are more than `limit`."""
        ...

    def titled(self, title: str, limit: int) -> Sequence[Passage]:
        """The first `limit` passages with exactly this title, in reading order."""
        ...


class Evaluator(Protocol):
    def relevance(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        """How well each text answers the query, from 0 to 1."""
        ...


@dataclass(frozen=True)
class Entailment:
    entails: float
    contradicts: float


class Checker(Protocol):
    def covers(self, language: str) -> bool:
        """Whether its judgements mean anything in this language (ISO 639-1)."""
        ...

    def judge(self, pairs: Sequence[tuple[str, str]]) -> Sequence[Entailment]:
        """Probabilities for each (evidence, claim)."""
        ...

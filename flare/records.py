"""The values that pass between layers. Traces store them, so new fields need defaults."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Verdict = Literal["supported", "inferred", "partial", "unsupported", "conflict", "unchecked"]
Grade = Literal["correct", "ambiguous", "incorrect"]
Outcome = Literal["committed", "withheld", "repeat", "empty"]
EndReason = Literal["length", "finished", "evidence", "stalled", "refused", "interrupted", "failed"]

DOUBTFUL_VERDICTS: tuple[Verdict, ...] = ("partial", "unsupported")


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    """A prompt and the reply so far, which the model continues."""

    messages: tuple[Message, ...]
    # Never ends in a space: the next token owns its leading whitespace.
    prefix: str = ""
    max_tokens: int = 64
    # Where to stop. Leading whitespace ends neither a sentence nor a line.
    until: Literal["sentence", "line", "end"] = "sentence"
    # Also stop after the token that completes one of these; it stays in the reply.
    stop: tuple[str, ...] = ()
    temperature: float = 0.0
    seed: int | None = None
    # Added to the logit of each string that is a single token.
    bias: Mapping[str, float] = field(default_factory=dict)
    # How many of the likeliest tokens to report at each position (at most 20).
    alternatives: int = 0
    # No chat template: the contents and the prefix are joined as they are, and special tokens are kept.
    raw: bool = False
    # Text the reply is likely to repeat. It may make decoding faster and never changes the reply.
    hint: str = ""


@dataclass(frozen=True)
class Token:
    """Whole characters. Fragments of one character are merged and carry their lowest log-probability."""

    text: str
    logprob: float
    alternatives: tuple[tuple[str, float], ...] = ()

    @property
    def probability(self) -> float:
        return math.exp(self.logprob)


@dataclass(frozen=True)
class Usage:
    model_calls: int = 0
    # Includes the cached ones.
    prompt_tokens: int = 0
    cached_tokens: int = 0
    generated_tokens: int = 0

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.model_calls + other.model_calls,
            self.prompt_tokens + other.prompt_tokens,
            self.cached_tokens + other.cached_tokens,
            self.generated_tokens + other.generated_tokens,
        )


@dataclass(frozen=True)
class Generation:
    """The tokens up to the stopping point, without the look-ahead token or the end-of-text token."""

    tokens: tuple[Token, ...]
    # "stop": reached `until` or a stop string, and the model would go on. "end": the model ended its reply.
    finish: Literal["stop", "end", "length"] = "stop"
    usage: Usage = Usage(model_calls=1)

    @property
    def text(self) -> str:
        return "".join(token.text for token in self.tokens)


@dataclass(frozen=True)
class Passage:
    id: str
    # The record's own id, else the file's path.
    document: str
    title: str
    # Something a person can open: "reports/q3.pdf#page=4", "notes.md#L12", a URL.
    location: str
    text: str
    # The nearest heading above the passage, when it differs from the title.
    heading: str = ""
    # The source's own date, ISO 8601, as exact as it is known.
    date: str = ""
    # Reading order among the passages of one file.
    position: int = 0
    score: float = 0.0
    # For web pages, the day on which they were read.
    accessed: str = ""
    # For images, the path of a copy without metadata.
    image: str = ""
    # The text is a model's description of an image.
    described: bool = False


@dataclass(frozen=True)
class Search:
    query: str
    passages: tuple[Passage, ...] = ()
    grade: Grade | None = None
    # The evaluator's score for each passage, from 0 to 1; empty when the search was not graded.
    relevance: tuple[float, ...] = ()
    source: Literal["local", "web"] = "local"


@dataclass(frozen=True)
class Citation:
    passage: Passage
    # The parts of `passage.text`, word for word, that bear on the sentence.
    excerpts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sentence:
    # Without citation marks, and without the quotation marks that `quoted` asks for.
    text: str
    citations: tuple[Citation, ...] = ()
    verdict: Verdict = "unchecked"
    quoted: bool = False
    # The lowest probability among the words that the method's trigger looks at; None if no model wrote it.
    confidence: float | None = None
    retrieved: bool = False
    # Why the verdict is not "supported", for a reader.
    note: str = ""


@dataclass(frozen=True)
class Candidate:
    """One attempt at a sentence, with the critic's opinion of it."""

    text: str
    # "draft", "rewrite", "repair", "quotation" or "passage".
    origin: str = "draft"
    tokens: tuple[Token, ...] = ()
    verdict: Verdict = "unchecked"
    # "relevance", "support", "usefulness", "total" and the like.
    scores: Mapping[str, float] = field(default_factory=dict)
    # Why it was turned down; empty if it was not.
    objection: str = ""


@dataclass(frozen=True)
class Doubt:
    """Characters of the draft's text that the model was unsure of."""

    start: int
    end: int
    probability: float


@dataclass(frozen=True)
class Strip:
    """One sentence of a passage."""

    passage_id: str
    # Word for word.
    text: str
    # The same sentence made to stand alone: pronouns resolved, a leading "However" dropped.
    plain: str
    relevance: float = 0.0
    # Its place among the passage's sentences.
    index: int = 0
    # It makes sense only after the sentence before it.
    dependent: bool = False


@dataclass(frozen=True)
class Point:
    """What one sentence of the report is to say."""

    strips: tuple[Strip, ...]
    opens_paragraph: bool = False
    # "answer": answer the topic from the strips. "conflict": the strips disagree.
    role: Literal["fact", "answer", "conflict"] = "fact"


@dataclass(frozen=True)
class PlannedSection:
    heading: str
    points: tuple[Point, ...] = ()
    words: int = 0


@dataclass(frozen=True)
class Header:
    topic: str
    method: str
    model: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    corpus_hash: str = ""
    started: str = ""


@dataclass(frozen=True)
class Plan:
    """What was found and decided before the first sentence."""

    title: str
    sections: tuple[PlannedSection, ...] = ()
    searches: tuple[Search, ...] = ()
    # The passages that the points come from.
    passages: tuple[Passage, ...] = ()
    # Warnings for the reader.
    notes: tuple[str, ...] = ()
    usage: Usage = Usage()
    # Seconds by activity: "model", "search", "grade", "check", "other".
    seconds: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    """One turn of the loop: at most one sentence, and why it is there."""

    # From 1.
    number: int
    outcome: Outcome
    sentence: Sentence | None = None
    heading: str = ""
    opens_paragraph: bool = False
    draft: tuple[Token, ...] = ()
    # The draft's confidence as the trigger saw it, and the value under which it searches.
    draft_confidence: float | None = None
    threshold: float | None = None
    doubts: tuple[Doubt, ...] = ()
    searches: tuple[Search, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    # The model ended its reply with this step.
    last: bool = False
    # What the method must know to go on from here after a restart.
    memo: Mapping[str, Any] = field(default_factory=dict)
    usage: Usage = Usage()
    seconds: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class End:
    reason: EndReason
    notes: tuple[str, ...] = ()


Event = Header | Plan | Step | End

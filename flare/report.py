"""A report is a fold over a run's events, so it can be rebuilt from a trace."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from flare.records import (
    DOUBTFUL_VERDICTS,
    End,
    EndReason,
    Event,
    Header,
    Passage,
    Plan,
    Sentence,
    Step,
    Usage,
    Verdict,
)
from flare.text.sentences import join_sentences

REPORT_VERSION = 1
MOST_DOUBTFUL_SHARE = 0.2


@dataclass(frozen=True)
class ReportSentence:
    text: str
    citations: tuple[int, ...]
    verdict: Verdict
    quoted: bool
    confidence: float | None
    retrieved: bool
    note: str
    opens_paragraph: bool
    # For each citation, the words of its source that bear on the sentence.
    excerpts: tuple[tuple[str, ...], ...]
    # The step of the trace that wrote it.
    step: int


@dataclass(frozen=True)
class Section:
    # Empty for the opening.
    heading: str
    sentences: tuple[ReportSentence, ...]

    @property
    def paragraphs(self) -> list[list[ReportSentence]]:
        paragraphs: list[list[ReportSentence]] = []
        for sentence in self.sentences:
            if sentence.opens_paragraph or not paragraphs:
                paragraphs.append([])
            paragraphs[-1].append(sentence)
        return paragraphs


@dataclass(frozen=True)
class Source:
    n: int
    passage: Passage


@dataclass(frozen=True)
class Stats:
    seconds: float
    model_calls: int
    searches: int
    prompt_tokens: int
    cached_tokens: int
    generated_tokens: int
    withheld: int


@dataclass(frozen=True)
class Report:
    topic: str
    title: str
    method: str
    model: str
    sections: tuple[Section, ...]
    sources: tuple[Source, ...]
    stats: Stats
    notes: tuple[str, ...]
    # None while the run is going on, or if it was killed.
    ended: EndReason | None
    steps: tuple[Step, ...] = field(default=(), repr=False)

    @property
    def sentences(self) -> list[ReportSentence]:
        return [sentence for section in self.sections for sentence in section.sentences]

    @property
    def text(self) -> str:
        """The sentences alone: no headings or citation marks."""
        paragraphs = [paragraph for section in self.sections for paragraph in section.paragraphs]
        return "\n\n".join(join_sentences([sentence.text for sentence in part]) for part in paragraphs)

    @property
    def review(self) -> list[ReportSentence]:
        """The sentences that a person should look at."""
        return [s for s in self.sentences if s.verdict == "conflict" or s.verdict in DOUBTFUL_VERDICTS]

    @property
    def needs_review(self) -> bool:
        review = self.review
        conflict = any(sentence.verdict == "conflict" for sentence in review)
        return conflict or len(review) > MOST_DOUBTFUL_SHARE * len(self.sentences)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return {
            "version": REPORT_VERSION,
            "topic": self.topic,
            "title": self.title,
            "method": self.method,
            "model": self.model,
            "needs_review": self.needs_review,
            "review": [{"text": s.text, "verdict": s.verdict, "note": s.note} for s in self.review],
            "notes": list(self.notes),
            "ended": self.ended,
            "sections": [
                {"heading": section.heading, "sentences": [_sentence_dict(s) for s in section.sentences]}
                for section in self.sections
            ],
            "sources": [_source_dict(source) for source in self.sources],
            "stats": dict(vars(self.stats)),
        }


def assemble(events: Iterable[Event]) -> Report:
    """Citation numbers are given here, in order of first use, so none can dangle."""
    events = list(events)
    header = next(event for event in events if isinstance(event, Header))
    plan = next((event for event in events if isinstance(event, Plan)), Plan(header.topic))
    steps = [event for event in events if isinstance(event, Step)]
    end = events[-1] if isinstance(events[-1], End) else None
    sources: dict[str, Source] = {}
    placed = []
    pending_break = False
    for step in steps:
        # A paragraph whose first sentence was withheld still starts.
        pending_break = pending_break or step.opens_paragraph
        if step.sentence:
            placed.append((step.heading, _place(step.sentence, step.number, pending_break, sources)))
            pending_break = False
    sections = tuple(
        Section(heading, tuple(sentence for _, sentence in group))
        for heading, group in groupby(placed, key=lambda pair: pair[0])
    )
    notes = plan.notes + (end.notes if end else ())
    return Report(
        header.topic,
        plan.title,
        header.method,
        header.model,
        sections,
        tuple(sources.values()),
        _stats(plan, steps),
        tuple(dict.fromkeys(notes)),
        end.reason if end else None,
        tuple(steps),
    )


def _place(
    sentence: Sentence, step: int, opens_paragraph: bool, sources: dict[str, Source]
) -> ReportSentence:
    excerpts: dict[int, tuple[str, ...]] = {}
    for citation in sentence.citations:
        passage = citation.passage
        source = sources.setdefault(passage.id, Source(len(sources) + 1, replace(passage, score=0.0)))
        excerpts[source.n] = excerpts.get(source.n, ()) + citation.excerpts
    numbers = tuple(sorted(excerpts))
    return ReportSentence(
        sentence.text,
        numbers,
        sentence.verdict,
        sentence.quoted,
        sentence.confidence,
        sentence.retrieved,
        sentence.note,
        opens_paragraph,
        tuple(excerpts[n] for n in numbers),
        step,
    )


def _stats(plan: Plan, steps: list[Step]) -> Stats:
    work: list[Plan | Step] = [plan, *steps]
    usage = sum((part.usage for part in work), Usage())
    return Stats(
        seconds=round(sum(sum(part.seconds.values()) for part in work), 3),
        searches=sum(len(part.searches) for part in work),
        withheld=sum(step.outcome == "withheld" for step in steps),
        **vars(usage),
    )


def _sentence_dict(sentence: ReportSentence) -> dict[str, Any]:
    return {
        "text": sentence.text,
        "citations": list(sentence.citations),
        "verdict": sentence.verdict,
        "quoted": sentence.quoted,
        "confidence": None if sentence.confidence is None else round(sentence.confidence, 4),
        "retrieved": sentence.retrieved,
        "note": sentence.note,
        "opens_paragraph": sentence.opens_paragraph,
        "evidence": [excerpt for excerpts in sentence.excerpts for excerpt in excerpts],
    }


def _source_dict(source: Source) -> dict[str, Any]:
    passage = source.passage
    always = {name: getattr(passage, name) for name in ("document", "title", "location", "text")}
    optional = {
        name: getattr(passage, name) for name in ("heading", "date", "accessed", "image", "described")
    }
    return {"n": source.n, **always, **{name: value for name, value in optional.items() if value}}

"""What a reader sees, in order and in words, so that every format says the same thing."""

import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from flare.records import Event, Header, Step, Verdict
from flare.render.links import link_to
from flare.report import Report, ReportSentence, Source, assemble
from flare.text.safe import one_line, printable
from flare.text.sentences import join_sentences

SIGNATURE = "Written by flare"
VERDICT_WORDS: dict[Verdict, str] = {
    "supported": "supported",
    "inferred": "inferred",
    "partial": "partly supported",
    "unsupported": "unsupported",
    "conflict": "sources conflict",
    "unchecked": "not checked",
}
DESCRIBED = "from a model's description of an image"
REVIEW_HEADING = "To review"
SOURCES_HEADING = "Sources"
BAND_EDGES = (0.2, 0.5, 0.8)

_ENDINGS = {
    None: "This report is unfinished: its run is still going, or was killed.",
    "interrupted": "This report is unfinished: its run was interrupted.",
    "failed": "This report is unfinished: its run failed.",
}


@dataclass(frozen=True)
class Reference:
    n: int
    title: str
    heading: str
    location: str
    # Empty when the location is not safe to open.
    link: str
    # Dates, and a warning when a model wrote the text.
    remarks: tuple[str, ...]
    text: str
    image: str
    described: bool

    @property
    def name(self) -> str:
        return f"{self.title} › {self.heading}" if self.heading else self.title

    @property
    def caption(self) -> str:
        return self.title + (" (described by a model)" if self.described else "")


@dataclass(frozen=True)
class Evidence:
    reference: Reference
    excerpts: tuple[str, ...]


@dataclass(frozen=True)
class Claim:
    """A sentence, ready to show."""

    # With its quotation marks, if it is a quotation.
    text: str
    evidence: tuple[Evidence, ...]
    verdict: Verdict
    # What must stand beside the sentence; empty when it needs no warning.
    mark: str
    note: str
    confidence: float | None
    step: int
    needs_review: bool
    # Where the sentence is in a checked file.
    place: str

    @property
    def verdict_words(self) -> str:
        return VERDICT_WORDS[self.verdict]

    @property
    def citation_marks(self) -> str:
        return "".join(f"[{evidence.reference.n}]" for evidence in self.evidence)

    @property
    def gap(self) -> str:
        """What comes before the next sentence: nothing, in scripts that use no spaces."""
        closed = join_sentences([self.text, "."]) == f"{self.text}."
        return "" if closed and not self.evidence and not self.mark else " "


@dataclass(frozen=True)
class Paragraph:
    claims: tuple[Claim, ...]
    # The images that it is the first to cite.
    figures: tuple[Reference, ...]


@dataclass(frozen=True)
class Part:
    heading: str
    paragraphs: tuple[Paragraph, ...]


@dataclass(frozen=True)
class Layout:
    title: str
    # Someone else's text with a verdict on each sentence, not a report.
    is_check: bool
    # "12 sentences: 11 supported, 1 unsupported."
    tally: str
    byline: str
    notices: tuple[str, ...]
    parts: tuple[Part, ...]
    references: tuple[Reference, ...]

    @property
    def claims(self) -> list[Claim]:
        return [claim for part in self.parts for paragraph in part.paragraphs for claim in paragraph.claims]

    @property
    def review(self) -> list[Claim]:
        """A check needs no list: it shows each sentence's note in place."""
        return [] if self.is_check else [claim for claim in self.claims if claim.needs_review]


def lay_out(events: Sequence[Event], folder: Path | None = None) -> Layout:
    """Every string in the result is free of control codes."""
    report = assemble(events)
    references = {source.n: _reference(source, folder) for source in report.sources}
    places = {step.number: step.memo.get("location", "") for step in events if isinstance(step, Step)}
    doubtful = {sentence.step for sentence in report.review}
    unshown = {n: reference for n, reference in references.items() if reference.image}

    def paragraph(sentences: list[ReportSentence]) -> Paragraph:
        claims = [_claim(s, references, s.step in doubtful, str(places[s.step])) for s in sentences]
        figures = [unshown.pop(n) for s in sentences for n in s.citations if n in unshown]
        return Paragraph(tuple(claims), tuple(figures))

    header = next(event for event in events if isinstance(event, Header))
    method = "checked by flare" if report.method == "check" else f"{report.method} method"
    byline = (header.started[:10], method, report.model)
    return Layout(
        title=one_line(report.title or report.topic),
        is_check=report.method == "check",
        tally=tally(sentence.verdict for sentence in report.sentences),
        byline=one_line(" · ".join(filter(None, byline))),
        notices=_notices(report),
        parts=tuple(Part(one_line(s.heading), tuple(map(paragraph, s.paragraphs))) for s in report.sections),
        references=tuple(references.values()),
    )


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def tally(verdicts: Iterable[Verdict]) -> str:
    counts = Counter(verdicts)
    names: dict[Verdict, str] = VERDICT_WORDS | {"conflict": "with conflicting sources"}
    kinds = ", ".join(f"{counts[verdict]:,} {words}" for verdict, words in names.items() if counts[verdict])
    return counted(counts.total(), "sentence") + (f": {kinds}." if kinds else ".")


def confidence_band(probability: float) -> int:
    """From 0, a guess, to 3, sure."""
    return bisect(BAND_EDGES, probability)


def is_right_to_left(text: str) -> bool:
    """Judged by the first letter, as a browser does."""
    directions = map(unicodedata.bidirectional, text)
    return next((kind for kind in directions if kind in ("L", "R", "AL")), "L") != "L"


def in_quotation_marks(text: str) -> str:
    return f"“{text}”"


def _claim(sentence: ReportSentence, references: dict[int, Reference], doubtful: bool, place: str) -> Claim:
    evidence = tuple(
        Evidence(references[n], tuple(printable(excerpt) for excerpt in dict.fromkeys(excerpts)))
        for n, excerpts in zip(sentence.citations, sentence.excerpts, strict=True)
    )
    marks = [] if sentence.verdict in ("supported", "unchecked") else [VERDICT_WORDS[sentence.verdict]]
    if any(item.reference.described for item in evidence):
        marks.append(DESCRIBED)
    text = one_line(sentence.text)
    return Claim(
        in_quotation_marks(text) if sentence.quoted else text,
        evidence,
        sentence.verdict,
        "; ".join(marks),
        one_line(sentence.note),
        sentence.confidence,
        sentence.step,
        doubtful,
        one_line(place),
    )


def _reference(source: Source, folder: Path | None) -> Reference:
    passage = source.passage
    remarks = (
        passage.date and f"dated {passage.date}",
        passage.accessed and f"read {passage.accessed}",
        "image described by a model" if passage.described else "",
    )
    return Reference(
        source.n,
        one_line(passage.title or passage.document or passage.location),
        one_line(passage.heading),
        one_line(passage.location),
        link_to(passage.location, folder),
        tuple(one_line(remark) for remark in remarks if remark),
        printable(passage.text),
        passage.image,
        passage.described,
    )


def _notices(report: Report) -> tuple[str, ...]:
    notices = [_ENDINGS.get(report.ended, "")]
    sentences = report.sentences
    unchecked = sum(sentence.verdict == "unchecked" for sentence in sentences)
    if report.method == "check":
        notices = [notices[0].replace("report", "check")]
    elif not sentences:
        notices.append("No sentence was written.")
    elif unchecked == len(sentences):
        notices.append("This report was not checked against its sources.")
    elif unchecked:
        notices.append(f"Part of this report ({counted(unchecked, 'sentence')}) was not checked.")
    if report.needs_review and report.method != "check":
        notices.append(f"This report needs review: see “{REVIEW_HEADING}” below.")
    return tuple(one_line(notice) for notice in (*notices, *report.notes) if notice)

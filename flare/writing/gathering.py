"""Finds the evidence for a whole report, or refuses the topic."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from flare.protocols import Browsable
from flare.records import Passage, Search, Strip
from flare.text.words import content_stems, coverage
from flare.writing.brief import Brief
from flare.writing.coverage import is_answered, is_covered
from flare.writing.grades import RELEVANT, Grader, relevant_passages
from flare.writing.reasoning.hops import HopFinder
from flare.writing.reasoning.links import explains
from flare.writing.strips import cut, in_context
from flare.writing.tools import Tools

# Passages to grade: enough for a short report, and one more for every so many words.
FIRST_SEARCH = 12
WORDS_PER_PASSAGE = 50
LONGEST_DOCUMENT = 300
MOST_DOCUMENTS = 40
ANSWERS_ALONE = 0.99
HOP_STRIPS = 3
_CHOICE = re.compile(r"(?:which|who|what) (.+?)[,:] (.+) or (.+?)\??", re.IGNORECASE)


@dataclass(frozen=True)
class Material:
    """The usable part of one passage."""

    passage: Passage
    strips: tuple[Strip, ...]
    # How much the passage is about the topic, from 0 to 1.
    weight: float
    # Its place among the passages under its title, when those were read in full.
    rank: int | None = None


@dataclass
class Evidence:
    materials: dict[str, Material] = field(default_factory=dict)
    searches: list[Search] = field(default_factory=list)
    # For a question about several things, the strips on each.
    hops: list[Strip] = field(default_factory=list)

    def add(self, material: Material) -> None:
        if material.strips:
            self.materials.setdefault(material.passage.id, material)


class Gatherer:
    def __init__(self, tools: Tools, grader: Grader, brief: Brief, top_k: int | None, words: int) -> None:
        self._tools = tools
        self._grader = grader
        self._brief = brief
        self._top_k = top_k or FIRST_SEARCH + words // WORDS_PER_PASSAGE
        self._evidence = Evidence()

    def gather(self) -> Evidence:
        if not self._brief.subject:
            self._survey()
        else:
            self._evidence.searches += self._grader.find(self._brief.subject, self._top_k, strict=True)
            self._read(self._evidence.searches)
            strips = [strip for material in self._evidence.materials.values() for strip in material.strips]
            is_direct = any(strip.relevance >= ANSWERS_ALONE for strip in strips)
            if self._brief.is_question and (_CHOICE.fullmatch(self._brief.subject) or not is_direct):
                self._follow_hops()
            if not self._covered() and (
                searches := self._grader.ask_web(self._brief.subject, self._evidence.searches)
            ):
                self._evidence.searches += searches
                self._read(searches)
        if not self._covered():
            raise self._grader.refusal(self._brief.subject or self._brief.title, self._evidence.searches)
        return self._evidence

    def _covered(self) -> bool:
        materials = self._evidence.materials.values()
        if self._evidence.hops or any(material.rank is not None for material in materials):
            return True
        found = [(material.passage, strip) for material in materials for strip in material.strips]
        return (is_answered if self._brief.is_question else is_covered)(self._brief.subject, found)

    def _survey(self) -> None:
        """Every document counts. One whose title the others keep mentioning is the one to open with."""
        retriever = self._tools.parts.retriever
        openings = retriever.openings(MOST_DOCUMENTS) if isinstance(retriever, Browsable) else ()
        for opening in openings:
            mentions = sum(coverage(opening.title, in_context(other, other.text)) == 1 for other in openings)
            leads = mentions > len(openings) / 2
            self._read_whole(self._document(opening, retriever), 1.0 if leads else 0.9)

    def _read(self, searches: Sequence[Search]) -> None:
        subject = self._brief.subject
        on_topic = relevant_passages(searches, RELEVANT)
        sources = {p.id: search.source for search in searches for p in search.passages}
        if not self._brief.is_question:
            hits = Counter(passage.title for passage in on_topic)
            firsts = {p.title: p for search in reversed(searches) for p in reversed(search.passages)}
            for title, passage in reversed(firsts.items()):
                match = title_match(subject, title)
                if match == 1 or hits[title]:
                    parts = self._tools.parts
                    document = self._document(
                        passage, parts.web if sources[passage.id] == "web" else parts.retriever
                    )
                    if weight := match or self._share_on_topic(document, hits[title]):
                        self._read_whole(document, weight)
                    else:
                        self._read_whole([p for p in document if _is_headed(p, subject)], 0.9)
        for passage in on_topic:
            self._read_strips(passage, subject)

    def _document(self, passage: Passage, retriever: object) -> Sequence[Passage]:
        if isinstance(retriever, Browsable) and passage.title:
            return retriever.titled(passage.title, LONGEST_DOCUMENT) or [passage]
        return [p for s in self._evidence.searches for p in s.passages if p.title == passage.title] or [
            passage
        ]

    def _share_on_topic(self, document: Sequence[Passage], hits: int) -> float:
        """A document whose title does not name the topic may still be about it, if it opens with it."""
        opens_with_it = (
            coverage(self._brief.subject, " ".join(strip.text for strip in cut(document[0])[:2])) == 1
        )
        return 0.6 if opens_with_it and hits >= len(document) / 4 else 0.0

    def _read_whole(self, document: Sequence[Passage], weight: float) -> None:
        for rank, passage in enumerate(document):
            strips = tuple(replace(strip, relevance=weight) for strip in cut(passage))
            self._evidence.add(Material(passage, strips, weight, rank))

    def _read_strips(self, passage: Passage, query: str) -> None:
        """Keeps the strips that are relevant, and those that go on from them."""
        if passage.id in self._evidence.materials:
            return
        strips = cut(passage)
        scores = self._grader.relevance(query, [in_context(passage, strip.plain) for strip in strips])
        kept: dict[int, Strip] = {}
        for strip, score in zip(strips, scores, strict=True):
            on_topic = score >= RELEVANT and coverage(query, in_context(passage, strip.plain)) >= 0.5
            background = self._brief.is_question or (strip.dependent and strip.index - 1 in kept)
            if on_topic or background:
                kept[strip.index] = replace(strip, relevance=round(score, 4))
        weight = 0.5 * max((strip.relevance for strip in kept.values()), default=0.0)
        self._evidence.add(Material(passage, tuple(kept.values()), weight))

    def _follow_hops(self) -> None:
        """No one passage answers a question that compares two things, or reaches one through another."""
        hops = HopFinder(self._brief.subject, self._tools)
        hops.begin()
        self._evidence.searches += hops.found.searches
        found = hops.found.kept
        chain = [passage for passage, _ in found]
        leads_on = len(hops.found.subjects) > 1 and (not hops.guessed or explains(self._brief.subject, chain))
        for passage, strips in found if leads_on else self._compared():
            self._evidence.hops += strips
            self._evidence.add(Material(passage, cut(passage), RELEVANT))

    def _compared(self) -> list[tuple[Passage, tuple[Strip, ...]]]:
        """For "Which opened first, X or Y?", the best strip on each, when no title names them."""
        if not (choice := _CHOICE.fullmatch(self._brief.subject)):
            return []
        asked, *sides = choice.groups()
        found: list[tuple[Passage, tuple[Strip, ...]]] = []
        for side in sides:
            query = f"{side} {asked}"
            search = self._grader.graded(self._tools.search(query, HOP_STRIPS), side, strict=True)
            self._evidence.searches.append(search)
            passages = {passage.id: passage for passage in relevant_passages([search], RELEVANT)}
            for strip in self._grader.refine(query, list(passages.values()), keep=1):
                found.append((passages[strip.passage_id], (strip,)))
        return found if len(found) == 2 else []


def _is_headed(passage: Passage, subject: str) -> bool:
    """As "Naming conventions" in a guide to Python is, for "Python naming conventions"."""
    return (
        coverage(subject, passage.heading) > 0
        and coverage(subject, f"{passage.title} {passage.heading}") == 1
    )


def title_match(subject: str, title: str) -> float:
    """1 if the title names the subject, less if it names a part of it, else 0."""
    wanted, named = content_stems(subject), content_stems(title)
    if not wanted or not wanted <= named:
        return 0.0
    if wanted in (named, content_stems(re.sub(r"[(,:].*", "", title))):
        return 1.0
    # The shorter the title, the broader the document.
    return max(0.7, 0.95 - 0.05 * len(named - wanted))

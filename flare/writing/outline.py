"""The plan of a verified report: a title, an opening and sections, down to the evidence for each sentence."""

import re
from collections.abc import Sequence
from dataclasses import replace

from flare.records import Passage, Plan, PlannedSection, Point, Strip
from flare.text.facts import numbers
from flare.text.language import detect_language
from flare.text.references import leading_pronoun
from flare.text.words import count_words
from flare.writing.brief import Brief
from flare.writing.conflicts import rival_of
from flare.writing.fitting import Fit, Fitter, fill_outline, is_open
from flare.writing.gathering import Evidence, Gatherer
from flare.writing.grades import Grader
from flare.writing.headings import Group, sections, with_headings
from flare.writing.job import Job
from flare.writing.queries import distinct
from flare.writing.selection import Paragraph, Selector
from flare.writing.strips import cut, with_own_pronoun
from flare.writing.tools import Tools

# A sentence comes out a little shorter than its source.
SOURCE_WORDS_PER_WORD = 1.1
FUSED_WORDS = 30
SPARE_WORDS = 40
ANSWER_STRIPS = 3
_ASKS_FOR_FIGURE = re.compile(
    r"when|how (?:many|much|long|old|far|high|big)|(?:in )?(?:what|which) year", re.I
)


class Planner:
    def __init__(self, job: Job, brief: Brief, tools: Tools, grader: Grader) -> None:
        self._job = job
        self._brief = brief
        self._tools = tools
        self._grader = grader
        self._evidence = Evidence()
        self._rivals: dict[tuple[str, int], Passage] = {}
        self._notes: list[str] = []

    def plan(self) -> Plan:
        settings = self._job.settings
        self._evidence = Gatherer(
            self._tools, self._grader, self._brief, settings.top_k, settings.words
        ).gather()
        fitter = Fitter(self._brief.subject, self._evidence, self._tools, self._grader)
        fits = {heading: fitter.fit(heading) for heading in self._job.outline}
        selector = Selector(list(self._evidence.materials.values()), self._brief)
        budget = round(settings.words * SOURCE_WORDS_PER_WORD)

        opening = self._opening(selector, budget, fits)
        opening_words = sum(map(point_words, opening))
        left = budget - opening_words
        groups = self._users_sections(selector, left, fits) if fits else self._own_sections(selector, left)
        if opening and not (groups or fits or self._brief.is_question):
            # With no section to follow, nothing else could make up for sentences that come out short.
            opening += [point for spare in selector.body(SPARE_WORDS)[:1] for point in self._points(spare)]
        planned = [("", opening, opening_words)]
        for heading, paragraphs in groups:
            words = sum(paragraph.words for paragraph in paragraphs)
            last = replace(paragraphs[-1], strips=paragraphs[-1].strips + selector.spare(paragraphs[-1]))
            planned.append(
                (heading, [p for part in (*paragraphs[:-1], last) for p in self._points(part)], words)
            )
        if not any(points for _, points, _ in planned):
            raise self._grader.refusal(self._job.topic, self._evidence.searches)

        scale = settings.words / sum(words for _, _, words in planned)
        used = {strip.passage_id for _, points, _ in planned for point in points for strip in point.strips}
        return Plan(
            self._brief.title,
            tuple(
                PlannedSection(h, tuple(points), round(words * scale))
                for h, points, words in planned
                if points
            ),
            tuple(self._evidence.searches),
            tuple(passage for passage in self._passages() if passage.id in used),
            tuple(self._notes),
        )

    def _opening(self, selector: Selector, budget: int, fits: dict[str, Fit]) -> list[Point]:
        if self._brief.is_question:
            return self._answer(selector)
        has_lead = any(material.weight == 1 for material in self._evidence.materials.values())
        has_own_opening = bool(fits) and is_open(next(iter(fits)))
        if has_own_opening or not (self._brief.subject or has_lead):
            return []
        # A short report is one paragraph.
        words = budget if budget < 110 and not fits else min(110, max(30 if fits else 50, budget // 5))
        paragraph = selector.opening(words)
        if not paragraph:
            return []
        return self._points(paragraph)

    def _answer(self, selector: Selector) -> list[Point]:
        """The strips most likely to hold the answer, best first."""
        if self._evidence.hops:
            return [Point(tuple(self._evidence.hops), role="answer")]
        every = [strip for material in self._evidence.materials.values() for strip in material.strips]
        wants_figure = bool(_ASKS_FOR_FIGURE.match(self._brief.subject))

        def promise(strip: Strip) -> float:
            has_figure = any(not number.is_loose for number in numbers(strip.plain))
            return strip.relevance + 0.3 * (wants_figure and has_figure)

        best, *others = sorted(every, key=promise, reverse=True)
        # Facts from elsewhere tempt a model to run them together.
        beside = [strip for strip in others if strip.passage_id == best.passage_id]
        strips = [best, *beside[: ANSWER_STRIPS - 1]]
        selector.take([best])
        if conflict := self._conflict(best):
            return [conflict]
        if best.dependent and best.index:
            before = cut(self._evidence.materials[best.passage_id].passage)[best.index - 1]
            strips = [before, *(strip for strip in strips if strip.index != before.index)]
        return [Point(tuple(strips), role="answer")]

    def _own_sections(self, selector: Selector, words: int) -> list[Group]:
        paragraphs = selector.body(words)
        groups = sections(paragraphs, self._brief.subject, max(62, words // 8))
        return with_headings(groups, self._brief.subject, self._job.prompts, self._tools)

    def _users_sections(self, selector: Selector, words: int, fits: dict[str, Fit]) -> list[Group]:
        groups = fill_outline(fits, selector, words)
        empty = [heading for heading in fits if heading not in dict(groups)]
        self._notes += [f'The sources have nothing for the section "{heading}".' for heading in empty]
        return groups

    def _points(self, paragraph: Paragraph) -> list[Point]:
        points: list[Point] = []
        for strip in paragraph.strips:
            if (strip.passage_id, strip.index) in self._rivals:
                continue
            if conflict := self._conflict(strip):
                points.append(conflict)
            elif points and _fuses(points[-1], strip):
                points[-1] = Point((*points[-1].strips, strip))
            else:
                points.append(Point((strip,)))
        return [replace(point, opens_paragraph=point is points[0]) for point in points]

    def _conflict(self, strip: Strip) -> Point | None:
        source = self._evidence.materials[strip.passage_id].passage
        # The disagreeing document need not be about the topic, so search with the sentence itself.
        nearby = self._tools.search(strip.plain, 5).passages
        if not self._tools.parts.checker.covers(detect_language(source.text) or "en"):
            return None
        if found := rival_of(strip, source, nearby, self._tools):
            rival, passage = found
            self._rivals[rival.passage_id, rival.index] = passage
            self._rivals[strip.passage_id, strip.index] = source
            return Point((strip, rival), role="conflict")
        return None

    def _passages(self) -> Sequence[Passage]:
        return distinct([*(m.passage for m in self._evidence.materials.values()), *self._rivals.values()])


def point_words(point: Point) -> int:
    strips = point.strips[:1] if point.role == "answer" else point.strips
    return sum(count_words(strip.plain) for strip in strips)


def _fuses(point: Point, strip: Strip) -> bool:
    """Two short sentences about one thing make one better sentence."""
    last = point.strips[-1]
    return (
        point.role == "fact"
        and len(point.strips) == 1
        and strip.index == last.index + 1
        and bool(leading_pronoun(with_own_pronoun(strip)))
        and count_words(f"{last.plain} {strip.plain}") <= FUSED_WORDS
    )

"""Walks a plan's points, keeping each section near its share of the words."""

from collections.abc import Sequence
from copy import copy

from flare.records import PlannedSection, Point, Sentence
from flare.text.references import leading_pronoun, subject
from flare.text.words import content_stems, count_words
from flare.writing.outline import point_words
from flare.writing.strips import with_own_pronoun


class Cursor:
    def __init__(self, sections: Sequence[PlannedSection]) -> None:
        self._sections = sections
        self._section = self._index = 0
        # The last point that reached the report, and the sentence it became.
        self._last: tuple[Point, str] | None = None
        self._in_section = 0
        self.words = 0
        self.left_evidence_unused = False

    @property
    def point(self) -> Point | None:
        return (
            self._sections[self._section].points[self._index] if self._section < len(self._sections) else None
        )

    def current(self) -> Point:
        return self._sections[self._section].points[self._index]

    @property
    def heading(self) -> str:
        return self._sections[self._section].heading

    @property
    def keeps_pronoun(self) -> bool:
        """Whether the sentence just written still gives the next one's pronoun its meaning."""
        strip = self.current().strips[0]
        if not self._last or not self._follows(self.current()):
            return False
        if strip.dependent:
            return True
        named = content_stems(subject(strip.plain))
        if leading_pronoun(self._last[1]):
            # A second pronoun in a row reads better than a long name again.
            return len(named) > 2 and named == content_stems(subject(self._last[0].strips[-1].plain))
        actor = content_stems(subject(self._last[1]))
        return bool(leading_pronoun(with_own_pronoun(strip)) and actor and actor <= named)

    @property
    def is_needed(self) -> bool:
        """Whether the report would suffer without this point: it opens something, or nothing can stand in."""
        section, *sections_to_come = self._sections[self._section :]
        later = section.points[self._index + 1 :]
        in_stock = sum(map(point_words, (*later, *(p for s in sections_to_come for p in s.points))))
        is_scarce = in_stock < sum(section.words for section in self._sections) - self.words
        # A section of one sentence looks unfinished.
        thins_section = self._in_section + len(later) < 2
        is_leaned_on = bool(later) and later[0].strips[0].dependent
        return (
            self.current().opens_paragraph
            or not self._in_section
            or is_scarce
            or thins_section
            or is_leaned_on
        )

    def advance(self, sentence: Sentence | None) -> None:
        if sentence:
            self._last = (self.current(), sentence.text)
            self.words += count_words(sentence.text)
            self._in_section += 1
        self._index += 1
        while self._section < len(self._sections):
            points = self._sections[self._section].points
            if self._index >= len(points) or self._section_is_full(points[self._index]):
                self.left_evidence_unused = self._index < len(points)
                self._section, self._index, self._in_section = self._section + 1, 0, 0
            elif self._dangles(points[self._index]):
                self._index += 1
            else:
                break

    def upcoming(self, limit: int) -> list[tuple[Point, bool]]:
        """The next points, and `keeps_pronoun` for each, if every sentence came out as its source reads."""
        ahead, found = copy(self), list[tuple[Point, bool]]()
        while len(found) < limit:
            ahead.advance(Sentence(" ".join(strip.plain for strip in ahead.current().strips)))
            if not ahead.point:
                break
            found.append((ahead.current(), ahead.keeps_pronoun))
        return found

    def _budget(self) -> int:
        return sum(section.words for section in self._sections[: self._section + 1])

    def _section_is_full(self, point: Point) -> bool:
        over = self.words + point_words(point) / 2 - self._budget()
        # A heading over one sentence looks unfinished, and a conflict must not be lost to the word count.
        allowed = 25 if self._in_section < 2 and self.heading else 0
        return (
            bool(self._in_section)
            and over > allowed
            and not (point.role == "conflict" and self._follows(point))
        )

    def _follows(self, point: Point) -> bool:
        if not self._last:
            return False
        before, strip = self._last[0].strips[-1], point.strips[0]
        return (before.passage_id, before.index + 1) == (strip.passage_id, strip.index)

    def _dangles(self, point: Point) -> bool:
        return point.role == "fact" and point.strips[0].dependent and not self._follows(point)

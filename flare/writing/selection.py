"""Which source sentences are worth the reader's time.

A source's paragraph already hangs together, so each paragraph of the report draws on one, in its order.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flare.records import Strip
from flare.text.facts import names, numbers
from flare.text.references import subject
from flare.text.sentences import split_sentences
from flare.text.words import content_stems, count_words, coverage
from flare.writing.brief import Brief
from flare.writing.gathering import Material
from flare.writing.prose import is_complete
from flare.writing.repeats import SIMILAR_WORDING, shared_wording
from flare.writing.strips import cut

SHORTEST_STRIP = 4
LONG_STRIP = 42
LONGEST_STRIP = 80
# Plans are stricter about repeats than the final check: there is usually other evidence to use.
NEAR_REPEAT = 0.6
_DEFINES = re.compile(r"(?:\S+ ){1,9}(?:is|are|was|were|refers to|means) (?:an?|the|one of|any)\b")
_DEFINITE = re.compile(r"(?:^|, )[Tt]he ([a-z]+)\b(?! of\b)")
_SPEAKS_OF_ITSELF = re.compile(
    r"\b(?:see|shown|listed|described|discussed) (?:below|above|also|figure|table|section)|"
    r"\bthis (?:article|section|page|chapter)\b|\bas follows\b|\b(?:figure|fig\.|table) \d",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Paragraph:
    material: Material
    strips: tuple[Strip, ...]

    @property
    def words(self) -> int:
        return sum(count_words(strip.plain) for strip in self.strips)

    @property
    def place(self) -> tuple[str, int, int]:
        """Sorts paragraphs into their sources' order."""
        return self.material.passage.title, self.material.rank or 0, self.material.passage.position

    @property
    def text(self) -> str:
        return " ".join(strip.plain for strip in self.strips)


class Selector:
    """Hands out each strip once."""

    def __init__(self, materials: Sequence[Material], brief: Brief) -> None:
        self._materials = materials
        self._brief = brief
        self._topic = content_stems(brief.subject)
        self._taken: list[Strip] = []
        self._taken_keys: set[tuple[str, int]] = set()
        self._texts = {material.passage.id: material.passage.text for material in materials}
        self._opened_with = ""
        self._salience = self._rank(materials)

    def opening(self, words: int) -> Paragraph | None:
        """Starts with the sentence that best says what the subject is."""
        starts = [
            (material, strip)
            for material in self._materials
            for strip in material.strips
            if _can_follow(strip, material, set()) and self._usable(strip)
        ]
        if not starts:
            return None
        material, first = max(starts, key=lambda pair: self._introduces(*pair))
        self.take([first])
        self._opened_with = material.passage.id
        rest = self._choose(material, words - count_words(first.plain), after=first.index)
        return Paragraph(material, (first, *rest))

    def body(self, words: int, fit: Callable[[Material], float] | None = None) -> list[Paragraph]:
        """Paragraphs of about `words` in all. `fit` ranks passages for a given heading; 0 rules one out."""
        paragraph_words = min(120, 56 + words // 25)
        waiting = {m.passage.id: m for m in self._materials if not fit or fit(m) > 0}
        overlap = dict.fromkeys(waiting, 0.0)
        per_title: Counter[str] = Counter()
        titles = len({material.passage.title for material in waiting.values()})
        chosen: list[Paragraph] = []
        if not self._brief.subject:
            # A summary should leave no document out.
            paragraph_words = min(paragraph_words, max(30, words // max(1, titles)))

        def worth(material: Material) -> float:
            crowding = (
                (0.08 if self._brief.subject else 0.5) * per_title[material.passage.title]
                if titles > 1
                else 0.0
            )
            own = (
                0.3 * self._salience[material.passage.id] + fit(material)
                if fit
                else self._salience[material.passage.id]
            )
            return own - 0.4 * overlap[material.passage.id] - crowding

        thin = []
        while waiting and (left := words - sum(paragraph.words for paragraph in chosen)) > 12:
            material = waiting.pop(max(waiting.values(), key=worth).passage.id)
            if not fit and (len(self._readable(material)) < 2 or material.passage.id == self._opened_with):
                thin.append(material)
            elif chosen and left < 0.6 * paragraph_words:
                break
            elif strips := self._choose(material, left if left < 1.4 * paragraph_words else paragraph_words):
                chosen.append(Paragraph(material, strips))
                per_title[material.passage.title] += 1
                for key, other in waiting.items():
                    overlap[key] = max(overlap[key], coverage(other.passage.text, material.passage.text))
        return self._topped_up(chosen + [Paragraph(material, ()) for material in thin], words)

    def spare(self, paragraph: Paragraph) -> tuple[Strip, ...]:
        """What could follow the paragraph if the report runs short."""
        return self._choose(paragraph.material, 60, after=paragraph.strips[-1].index)

    def take(self, strips: Sequence[Strip]) -> None:
        self._taken += strips
        self._taken_keys.update((strip.passage_id, strip.index) for strip in strips)

    def _topped_up(self, paragraphs: list[Paragraph], words: int) -> list[Paragraph]:
        """With every passage in use and words to spare, go back for the sentences that were passed over."""
        for position, paragraph in enumerate(paragraphs):
            if (left := words - sum(paragraph.words for paragraph in paragraphs)) <= 12:
                break
            more = self._choose(paragraph.material, left, beside=paragraph.strips)
            strips = sorted(paragraph.strips + more, key=lambda strip: strip.index)
            paragraphs[position] = Paragraph(paragraph.material, tuple(strips))
        return [paragraph for paragraph in paragraphs if paragraph.strips]

    def _choose(
        self, material: Material, words: int, after: int = -1, beside: Sequence[Strip] = ()
    ) -> tuple[Strip, ...]:
        available = {strip.index: strip for strip in self._available(material) if strip.index > after}
        placed = {after, *(strip.index for strip in beside)} - {-1}
        chosen: list[Strip] = []
        while words > 6:
            ready = [strip for strip in available.values() if _can_follow(strip, material, placed)]
            if not ready:
                break
            # A sentence reads best after its own predecessor.
            best = max(
                ready, key=lambda s: self._interest(s) + 0.35 * (s.index == 0 or s.index - 1 in placed)
            )
            del available[best.index]
            if (count_words(best.plain) <= 2 * words or len(placed) < 2) and not self._repeats(best):
                chosen.append(best)
                placed.add(best.index)
                self.take([best])
                words -= count_words(best.plain)
        return tuple(sorted(chosen, key=lambda strip: strip.index))

    def _readable(self, material: Material) -> set[int]:
        """The strips that a paragraph could hold without anything left dangling."""
        placed: set[int] = set()
        for strip in self._available(material):
            if _can_follow(strip, material, placed):
                placed.add(strip.index)
        return placed

    def _available(self, material: Material) -> list[Strip]:
        return [
            s for s in material.strips if (s.passage_id, s.index) not in self._taken_keys and self._usable(s)
        ]

    def _usable(self, strip: Strip) -> bool:
        text = strip.plain
        return (
            SHORTEST_STRIP <= count_words(text) <= LONGEST_STRIP
            and sum(map(str.isalnum, text)) > len(text) / 2
            and not text.endswith((":", "?"))
            and not _is_fragment(strip, self._texts[strip.passage_id])
            and not _SPEAKS_OF_ITSELF.search(text)
            and not any(stems <= content_stems(text) for stems in self._brief.avoid)
        )

    def _repeats(self, strip: Strip) -> bool:
        for other in self._taken:
            shared = shared_wording(strip.plain, other.plain, self._topic)
            if shared >= NEAR_REPEAT or (
                shared >= SIMILAR_WORDING and _same_figures(strip.plain, other.plain)
            ):
                return True
        return False

    def _interest(self, strip: Strip) -> float:
        """Readers want specifics: who, when, how much."""
        length = count_words(strip.plain)
        figures = sum(not number.is_loose for number in numbers(strip.plain))
        specifics = min(figures, 3) + 0.6 * min(len(set(names(strip.plain))), 4)
        return (
            min(1.0, 6 * specifics / max(length, 14)) * 0.6
            + 0.2 * coverage(self._brief.subject, strip.plain)
            + 0.5 * strip.relevance
            + 0.5 * coverage(self._brief.focus, strip.plain)
            - 0.02 * max(0, length - LONG_STRIP)
            - 0.2 * bool(re.search(r'["“].{40,}["”]', strip.plain))
        )

    def _introduces(self, material: Material, strip: Strip) -> float:
        """A definition says what the subject is, and so does the first sentence of its document."""
        doer = subject(strip.plain)
        actor = content_stems(doer)
        about_topic = bool(actor) and actor <= self._topic
        # "Pharmacy informatics is…" defines something else.
        names_a_branch = (
            bool(self._topic) and actor > self._topic and not content_stems(doer.split()[-1]) & self._topic
        )
        named = coverage(self._brief.subject, " ".join(strip.plain.split()[: len(self._topic) + 5]))
        return (
            3 * material.weight
            + 0.6 * (material.rank == 0 and strip.index == 0)
            + 0.1 * (strip.index == 0)
            + 0.4 * named
            + 0.3 * about_topic
            - 0.6 * names_a_branch
            + 0.5 * (named > 0 and (about_topic or strip.index == 0) and bool(_DEFINES.match(strip.plain)))
            + 0.2 * self._salience[material.passage.id]
        )

    def _rank(self, materials: Sequence[Material]) -> dict[str, float]:
        """Passages score for being on topic, typical, specific, and early in their document."""
        spread = Counter(stem for material in materials for stem in content_stems(material.passage.text))
        typical = {}
        for material in materials:
            stems = content_stems(material.passage.text)
            typical[material.passage.id] = sum(math.log(spread[stem]) for stem in stems) / max(len(stems), 20)
        most_typical = max(typical.values(), default=0.0) or 1.0
        ranking = {}
        for material in materials:
            passage = material.passage
            best = sorted(map(self._interest, filter(self._usable, material.strips)), reverse=True)[:3]
            ranking[passage.id] = (
                material.weight
                + 0.25 * typical[passage.id] / most_typical
                + 0.4 * sum(best) / max(len(best), 2)
                + (0.0 if material.rank is None else 0.2 / math.sqrt(1 + material.rank))
                + 0.8 * coverage(self._brief.focus, f"{passage.title} {passage.heading}")
                + 0.5 * coverage(self._brief.focus, passage.text)
                - 1.0
                * any(
                    stems <= content_stems(f"{passage.title} {passage.heading}")
                    for stems in self._brief.avoid
                )
            )
        return ranking


def _can_follow(strip: Strip, material: Material, placed: set[int]) -> bool:
    """False if it speaks of something, like "the conference", that only a skipped sentence brought up."""
    if strip.index - 1 in placed:
        return True
    if strip.dependent:
        return False
    earlier = cut(material.passage)[: strip.index]
    known = f"{material.passage.title} {' '.join(s.plain for s in earlier if s.index in placed)}"
    skipped = " ".join(s.plain for s in earlier if s.index not in placed)
    return not any(
        coverage(noun, skipped) and not coverage(noun, known) for noun in _DEFINITE.findall(strip.plain)
    )


def _is_fragment(strip: Strip, passage: str) -> bool:
    """A piece of a sentence that a line break or a passage's edge has cut in two."""
    starts_midway = (
        re.match(r"[a-z]+\b|\d\. |[,;).]", strip.plain) and passage[:1].isupper() + strip.index > 0
    )
    ends = list(map(is_complete, split_sentences(passage.replace("\n", "\n\n"))))
    # Among whole sentences, a line with no full stop is a caption or a stray piece. In a list it is an item.
    in_prose = sum(ends) > len(ends) / 2
    unbalanced = strip.plain.count("(") != strip.plain.count(")") or strip.plain.count('"') % 2
    return bool(starts_midway or unbalanced or (in_prose and not is_complete(strip.plain)))


def _same_figures(sentence: str, earlier: str) -> bool:
    return any(not number.is_loose for number in numbers(sentence)) and bool(numbers(earlier))

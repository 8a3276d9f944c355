"""Which source sentences are worth the reader's time.

A source's paragraph already hangs together, so each paragraph of the report draws on one, in its order.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flare.records import Strip
from flare.text.facts import numbers
from flare.text.words import content_stems, count_words, coverage
from flare.writing.appraisal import Appraisal, can_follow
from flare.writing.brief import Brief
from flare.writing.gathering import Material
from flare.writing.repeats import SIMILAR_WORDING, shared_wording

# Plans are stricter about repeats than the final check: there is usually other evidence to use.
NEAR_REPEAT = 0.6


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
        self._opened_with = ""
        self._appraisal = Appraisal(materials, brief)

    def opening(self, words: int) -> Paragraph | None:
        """Starts with the sentence that best says what the subject is."""
        starts = [
            (material, strip)
            for material in self._materials
            for strip in material.strips
            if can_follow(strip, material, set()) and strip in self._appraisal.interest
        ]
        if not starts:
            return None
        material, first = max(starts, key=lambda pair: self._appraisal.as_opening(*pair))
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

        # Each paragraph from a document makes the next from it less welcome.
        crowding = 0.0 if titles == 1 else 0.08 if self._brief.subject else 0.5

        def worth(material: Material) -> float:
            salience = self._appraisal.salience[material.passage.id]
            own = 0.3 * salience + fit(material) if fit else salience
            return own - 0.4 * overlap[material.passage.id] - crowding * per_title[material.passage.title]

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
            ready = [strip for strip in available.values() if can_follow(strip, material, placed)]
            if not ready:
                break
            # A sentence reads best after its own predecessor.
            best = max(
                ready,
                key=lambda s: self._appraisal.interest[s] + 0.35 * (s.index == 0 or s.index - 1 in placed),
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
            if can_follow(strip, material, placed):
                placed.add(strip.index)
        return placed

    def _available(self, material: Material) -> list[Strip]:
        return [
            s
            for s in material.strips
            if (s.passage_id, s.index) not in self._taken_keys and s in self._appraisal.interest
        ]

    def _repeats(self, strip: Strip) -> bool:
        for other in self._taken:
            shared = shared_wording(strip.plain, other.plain, self._topic)
            if shared >= NEAR_REPEAT or (
                shared >= SIMILAR_WORDING and _same_figures(strip.plain, other.plain)
            ):
                return True
        return False


def _same_figures(sentence: str, earlier: str) -> bool:
    return any(not number.is_loose for number in numbers(sentence)) and bool(numbers(earlier))

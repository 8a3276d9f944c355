"""What a source's sentences and passages are worth to this report."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from flare.records import Strip
from flare.text.facts import names, numbers
from flare.text.references import subject
from flare.text.words import content_stems, count_words, coverage
from flare.writing.brief import Brief
from flare.writing.gathering import Material
from flare.writing.prose import is_complete
from flare.writing.strips import cut

SHORTEST_STRIP = 4
LONG_STRIP = 42
LONGEST_STRIP = 80
_DEFINES = re.compile(r"(?:\S+ ){1,9}(?:is|are|was|were|refers to|means) (?:an?|the|one of|any)\b")
_DEFINITE = re.compile(r"(?:^|, )[Tt]he ([a-z]+)\b(?! of\b)")
_SPEAKS_OF_ITSELF = re.compile(
    r"\b(?:see|shown|listed|described|discussed) (?:below|above|also|figure|table|section)|"
    r"\bthis (?:article|section|page|chapter)\b|\bas follows\b|\b(?:figure|fig\.|table) \d",
    re.IGNORECASE,
)


class Appraisal:
    def __init__(self, materials: Sequence[Material], brief: Brief) -> None:
        self._brief = brief
        self._topic = content_stems(brief.subject)
        # Only strips that can stand in a report have an entry.
        self.interest = {
            strip: self._interest(strip)
            for material in materials
            for strip in material.strips
            if self._is_usable(strip, material)
        }
        typical = _typicality(materials)
        self.salience = {m.passage.id: self._salience(m, typical[m.passage.id]) for m in materials}

    def as_opening(self, material: Material, strip: Strip) -> float:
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
            + 0.2 * self.salience[material.passage.id]
        )

    def _is_usable(self, strip: Strip, material: Material) -> bool:
        text = strip.plain
        return (
            SHORTEST_STRIP <= count_words(text) <= LONGEST_STRIP
            and sum(map(str.isalnum, text)) > len(text) / 2
            and not text.endswith((":", "?"))
            and not _is_fragment(strip, cut(material.passage))
            and not _SPEAKS_OF_ITSELF.search(text)
            and not self._is_unwanted(text)
        )

    def _is_unwanted(self, text: str) -> bool:
        return any(stems <= content_stems(text) for stems in self._brief.avoid)

    def _interest(self, strip: Strip) -> float:
        """Readers want specifics: who, when, how much."""
        length = count_words(strip.plain)
        figures = sum(not number.is_loose for number in numbers(strip.plain))
        specifics = min(figures, 3) + 0.6 * min(len(set(names(strip.plain))), 4)
        return (
            0.6 * min(1.0, 6 * specifics / max(length, 14))
            + 0.2 * coverage(self._brief.subject, strip.plain)
            + 0.5 * strip.relevance
            + 0.5 * coverage(self._brief.focus, strip.plain)
            - 0.02 * max(0, length - LONG_STRIP)
            - 0.2 * bool(re.search(r'["“].{40,}["”]', strip.plain))
        )

    def _salience(self, material: Material, typicality: float) -> float:
        """Passages score for being on topic, typical, specific, and early in their document."""
        passage = material.passage
        label = f"{passage.title} {passage.heading}"
        best = sorted((self.interest[s] for s in material.strips if s in self.interest), reverse=True)[:3]
        return (
            material.weight
            + 0.25 * typicality
            + 0.4 * sum(best) / max(len(best), 2)
            + (0.0 if material.rank is None else 0.2 / math.sqrt(1 + material.rank))
            + 0.8 * coverage(self._brief.focus, label)
            + 0.5 * coverage(self._brief.focus, passage.text)
            - 1.0 * self._is_unwanted(label)
        )


def can_follow(strip: Strip, material: Material, placed: set[int]) -> bool:
    """False if it speaks of something, like "the conference", that only a skipped sentence brought up."""
    if strip.index - 1 in placed:
        return True
    if strip.dependent:
        return False
    earlier = cut(material.passage)[: strip.index]
    known = f"{material.passage.title} {' '.join(s.plain for s in earlier if s.index in placed)}"
    skipped = " ".join(s.plain for s in earlier if s.index not in placed)
    nouns = _DEFINITE.findall(strip.plain)
    return not any(coverage(noun, skipped) and not coverage(noun, known) for noun in nouns)


def _typicality(materials: Sequence[Material]) -> dict[str, float]:
    """How much each passage's words recur in the others, from 0 to 1."""
    stems = {material.passage.id: content_stems(material.passage.text) for material in materials}
    spread = Counter(stem for own in stems.values() for stem in own)
    typical = {
        key: sum(math.log(spread[stem]) for stem in own) / max(len(own), 20) for key, own in stems.items()
    }
    most = max(typical.values(), default=0.0) or 1.0
    return {key: value / most for key, value in typical.items()}


def _is_fragment(strip: Strip, neighbours: Sequence[Strip]) -> bool:
    text = strip.plain
    # Some people write without capitals.
    uses_capitals = any(other.plain[:1].isupper() for other in neighbours)
    starts_midway = uses_capitals and re.match(r"[a-z]+\b|\d\. |[,;).]", text)
    # Among whole sentences, a line with no full stop is a caption or a stray piece. In a list it is an item.
    in_prose = sum(is_complete(other.plain) for other in neighbours) > len(neighbours) / 2
    unbalanced = text.count("(") != text.count(")") or text.count('"') % 2
    return bool(starts_midway or unbalanced or (in_prose and not is_complete(text)))

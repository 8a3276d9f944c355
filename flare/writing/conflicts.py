"""Sources that disagree: one statement about one thing at one time, with a part that differs."""

import re
from collections.abc import Sequence, Set

from flare.records import Citation, Passage, Sentence, Strip
from flare.text.facts import Number, is_negated, missing_names, months, names, numbers
from flare.text.references import leading_pronoun, subject
from flare.text.words import content_stems, coverage, stem
from flare.writing.strips import cut, in_context
from flare.writing.tools import Tools

SAME_STATEMENT = 0.6
CONTRADICTED = 0.8
_DIMENSIONS = {
    stem(word): group.split()[0]
    for group in ("long length", "high height tall", "wide width", "deep depth", "weighs weight", "thick")
    for word in group.split()
}
_CONTRASTS = (
    "north south east west",
    "upper lower",
    "minimum maximum average",
    "men women",
    "adult child",
    "q1 q2 q3 q4",
)
# These happen once, so two dates for one of them disagree. Two floods may well have two dates.
_ONCE = content_stems(
    "born died founded established built completed finished opened closed launched invented discovered "
    "signed began ended started created incorporated released published demolished destroyed due deadline"
)
_FORMERLY = re.compile(r"\b(?:prior to|before|until|formerly|previously|originally|at first|used to)\b", re.I)
_ROUGHLY = re.compile(r"\b(?:about|around|roughly|approximately|nearly|almost|some|over|more than|under)\b")


def rival_of(
    strip: Strip, source: Passage, others: Sequence[Passage], tools: Tools
) -> tuple[Strip, Passage] | None:
    """A sentence of another document that contradicts this one."""
    suspects = [
        (rival, passage)
        for passage in others
        if passage.document != source.document
        for rival in cut(passage)
        if _same_statement(strip.plain, rival.plain)
        and _one_part_differs(strip.plain, source, rival.plain, passage)
    ]
    for rival, passage in suspects[:3]:
        there, back = tools.judge([(rival.plain, strip.plain), (strip.plain, rival.plain)])
        if (
            max(there.contradicts, back.contradicts) >= CONTRADICTED
            and max(there.entails, back.entails) < 0.5
        ):
            return rival, passage
    return None


def conflict_sentence(sides: Sequence[tuple[Strip, Passage]]) -> Sentence:
    """Written by code, in the sources' own words: a model might pick a side."""
    (first, first_source), (second, second_source) = sorted(sides, key=lambda side: side[1].date)
    one, other = _name(first_source, second_source), _name(second_source, first_source)
    said, denied = first.text.rstrip("."), second.text.rstrip(".")
    text = f"The sources disagree: {one} says “{said}”, while {other} says “{denied}”."
    citations = (Citation(first_source, (first.text,)), Citation(second_source, (second.text,)))
    return Sentence(
        text, citations, "conflict", retrieved=True, note=f"Find out which is right: {one} or {other}."
    )


def _name(source: Passage, rival: Passage) -> str:
    name = (
        source.title if source.title and source.title != rival.title else source.document.rpartition("/")[2]
    )
    return f"{name} ({source.date})" if source.date else name


def _frame(sentence: str) -> frozenset[str]:
    return frozenset(word for word in content_stems(sentence) if not word[0].isdigit())


def _same_statement(one: str, other: str) -> bool:
    shared = len(_frame(one) & _frame(other))
    shorter, longer = sorted((len(_frame(one)), len(_frame(other))))
    return shared >= max(2, SAME_STATEMENT * shorter, longer / 3)


def _nearly_identical(one: str, other: str) -> bool:
    return len(_frame(one) ^ _frame(other)) <= 2


def _one_part_differs(one: str, source: Passage, other: str, other_source: Passage) -> bool:
    if _different_things(one, source, other, other_source):
        return False
    own, theirs = numbers(one), numbers(other)
    years, other_years = ({n.value for n in found if n.is_year} for found in (own, theirs))
    other_time = _disjoint(years, other_years) or _disjoint(months(one), months(other))
    if bool(_FORMERLY.search(one)) != bool(_FORMERLY.search(other)):
        return False
    other_names = bool(
        missing_names(one, f"{other} {other_source.title}") and missing_names(other, f"{one} {source.title}")
    )
    if _amounts_differ(own, theirs, rough=bool(_ROUGHLY.search(f"{one} {other}"))):
        return not other_time
    if other_time:
        return bool(_ONCE & _frame(one) & _frame(other))
    one_word_differs = len(_frame(one) ^ _frame(other)) == 2
    return other_names or one_word_differs or is_negated(one) != is_negated(other)


def _amounts_differ(own: Sequence[Number], theirs: Sequence[Number], *, rough: bool) -> bool:
    tolerance = 0.1 if rough else 0.0
    amounts, other_amounts = (
        [n for n in found if not n.is_year and not n.is_loose] for found in (own, theirs)
    )
    for unit in {n.unit for n in amounts} | {n.unit for n in other_amounts}:
        # "A population of 4,100" has no unit, and "3,900 people" has one.
        only = len(amounts) == len(other_amounts) == 1 and not (amounts[0].unit and other_amounts[0].unit)
        pairs = [
            (a.value, b.value) for a in amounts for b in other_amounts if only or a.unit == b.unit == unit
        ]
        if pairs and not any(abs(a - b) <= tolerance * max(abs(a), abs(b)) for a, b in pairs):
            return True
    return False


def _different_things(one: str, source: Passage, other: str, other_source: Passage) -> bool:
    own, theirs = content_stems(one), content_stems(other)
    if _disjoint(*({_DIMENSIONS[word] for word in stems if word in _DIMENSIONS} for stems in (own, theirs))):
        return True
    if any(_disjoint(own & group, theirs & group) for group in map(content_stems, _CONTRASTS)):
        return True
    related = coverage(source.title, in_context(other_source, other_source.text)) or coverage(
        other_source.title, source.text
    )
    if not related and _names_its_title(source) and _names_its_title(other_source):
        return True
    # Records of one article seldom contradict each other, and unrelated documents seldom share a subject.
    one_article = (source.title, source.date) == (other_source.title, other_source.date)
    one_file = source.location.partition("#")[0] == other_source.location.partition("#")[0]
    shares_a_name = set(names(f"on {one}")) & set(names(f"on {other}")) or _actor(one) == _actor(other)
    if ((one_article and one_file) or not (related or shares_a_name)) and not _nearly_identical(one, other):
        return True
    actor, other_actor = _actor(one), _actor(other)
    unknown_there = not actor or actor - content_stems(in_context(other_source, other))
    if unknown_there and (not other_actor or other_actor - content_stems(in_context(source, one))):
        return True
    if leading_pronoun(one) or leading_pronoun(other):
        return True
    # One sentence under "Mill Bridge" and under "Abbey Bridge", or in the 2019 and the 2020 report.
    title, other_title = content_stems(source.title), content_stems(other_source.title)
    if actor == other_actor and len(actor) == 1 and actor <= title & other_title:
        return bool(_proper(source.title) - other_title and _proper(other_source.title) - title)
    periodic = _frame(source.title) == _frame(other_source.title) and title != other_title
    return periodic and not _ONCE & own & theirs and not _DIMENSIONS.keys() & own


def _names_its_title(passage: Passage) -> bool:
    """True of an article on Warsaw, and not of a file called "memo"."""
    return bool(content_stems(passage.title) & set(map(stem, names(f"on {passage.text}"))))


def _actor(sentence: str) -> frozenset[str]:
    # In a table row the first cell says what the row is about.
    row = re.match(r"[^:;]{1,40}: ([^;]+);", sentence)
    return content_stems(row[1] if row else subject(sentence) or " ".join(sentence.split()[:4]))


def _proper(title: str) -> frozenset[str]:
    """The words just before the title's last capitalised one: "Mill" of "Mill Bridge"."""
    name = re.search(r"(?:[A-Z]\w+ )+(?=[A-Z]\w+$)", title)
    return content_stems(name.group()) if name else frozenset()


def _disjoint(one: Set[object], other: Set[object]) -> bool:
    return bool(one and other and one.isdisjoint(other))

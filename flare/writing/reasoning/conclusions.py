"""Exact checks of a final answer: it is of the kind asked for, and dates are compared the right way."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from flare.text.facts import MONTHS, months, numbers
from flare.writing.reasoning.mentions import Mention, bare_title, locate, names_in

_POLAR = re.compile(r"(is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)\b", re.I)
_ASKS = re.compile(r"\b(who|whom|whose|what|which|when|where|why|how)\b", re.I)
_COMPARES = re.compile(r"\b(or|both|same|share[ds]?|in common|than|either)\b", re.I)
_SAME_PLACE = re.compile(r"\bsame (country|nationality|continent)\b", re.I)
_WANTS_DATE = re.compile(r"when\b|.*\b(date|birthday)\b", re.I)
_WANTS_NUMBER = re.compile(r"when|how many|(in )?(what|which) (is the )?(year|date)", re.I)
_WANTS_PLACE = re.compile(
    r"where|(in )?(what|which) (is the |was the )?(place|city|country|nationality)", re.I
)
_PERSONAL = re.compile(r"\b(he|she|born)\b", re.I)
_EARLIER = re.compile(r"\b(first|earlier|earliest|older|oldest)\b")
_LATER = re.compile(r"\b(last|later|latest|younger|youngest|newer|newest|recent|recently)\b")
_ENDING = re.compile(r"\b(die|died|death|end|ended|closed?)\b")
_LIFE = re.compile(r"\b(born|birth|die|died|death|older|oldest|younger|youngest)\b")
_SPAN = re.compile(r"\([^()]*?\b(\d{4})\b[^()]*?[–-][^()]*?\b(\d{4})\b[^()]*\)")
_BORN = re.compile(r"\(\s*born\b[^()]*?\b(\d{4})\b")
_MONTH = "|".join(MONTHS)
_DAY = re.compile(rf"(?:\d\d? (?:{_MONTH})|(?:{_MONTH}) \d\d?),? \d{{3,4}}")
_ANSWER = re.compile(r"\banswer is\b[:\s]*", re.I)
_COMPARISON = re.compile(
    r"(\d[\d,.]*) is (?:(earlier than|before|less than|smaller than|fewer than)"
    r"|later than|after|more than|greater than|larger than) (\d[\d,.]*?)\.?"
)


class Dated(NamedTuple):
    year: float
    # 0 when it is not known.
    month: int
    # The date is that of the choice itself, not of a name that the reasoning ties to it.
    own: bool


def answer_in(conclusion: str) -> str:
    return _ANSWER.split(conclusion)[-1].strip().rstrip(".。").strip('"“” ')


def true_comparison(sentence: str) -> str | None:
    """A bare comparison of two numbers, with them swapped if it was false. None for any other sentence."""
    if not (match := _COMPARISON.fullmatch(sentence)):
        return None
    one, other = (numbers(match[side])[0].value for side in (1, 3))
    if one == other:
        return f"{match[1]} is the same as {match[3]}."
    if (one < other) == bool(match[2]):
        return sentence
    return f"{match[3]}{sentence[match.end(1) : match.start(3)]}{match[1]}."


def options(question: str, subjects: Sequence[Mention]) -> list[str]:
    """The two subjects that the question joins with "or"."""
    for one, other in pairwise(subjects):
        if re.fullmatch(r"\W*or( the| an?)?\W*", question[one.end : other.start]):
            return [one.text, other.text]
    return []


def asks_yes_or_no(question: str) -> bool:
    """Also after an opening phrase, as in "In winter, is it cold?"."""
    _, comma, rest = question.partition(", ")
    is_polar = _POLAR.match(question) or (comma and _POLAR.match(rest) and not _ASKS.search(question))
    return bool(is_polar) and not re.search(r"\bor\b", question)


def compares(question: str) -> bool:
    return bool(_COMPARES.search(question)) or (asks_yes_or_no(question) and " and " in question)


def share_a_place(question: str, one: str, other: str) -> bool:
    """Asked whether two things are of one country, whether the sentences on them end on the same name."""
    if not _SAME_PLACE.search(question):
        return False
    own, theirs = ([name.text for name in names_in(sentence)][1:][-1:] for sentence in (one, other))
    return bool(own) and own == theirs and not locate(own[0], question)


def in_full(answer: str, question: str, reasoning: Sequence[str]) -> str:
    """Asked for a date, a model often gives only the year of the one that it has just stated."""
    days = [day for day in _DAY.findall(" ".join(reasoning[-1:])) if day.endswith(f" {answer}")]
    return days[0] if len(days) == 1 and _WANTS_DATE.match(question) else answer


def is_of_kind(answer: str, question: str, about: str) -> bool:
    """A date is a number, and a place is not a person. `about` is the evidence on the answer, if any."""
    if _WANTS_NUMBER.match(question):
        return bool(numbers(answer) or months(answer))
    return not (_WANTS_PLACE.match(question) and (_PERSONAL.search(about) or _SPAN.search(about)))


def option_meant(answer: str, choices: Sequence[str], reasoning: Sequence[str]) -> str | None:
    """The choice that the answer names, or that the reasoning ties it to."""
    holds = [choice for choice in choices if locate(bare_title(choice), answer)]
    within = [choice for choice in choices if locate(answer, choice)]
    tied = [c for c in choices if any(locate(answer, s) for s, _ in _sentences_on(c, choices, reasoning))]
    same = [choice for choice in holds if choice in within]
    return next((found[0] for found in (same, holds, within, tied) if len(found) == 1), None)


def option_by_date(question: str, choices: Sequence[str], reasoning: Sequence[str]) -> str | None:
    """When the question asks which came earlier or later, and the reasoning dates both in the same way."""
    asked = _without(choices, question).lower()
    earlier, later = bool(_EARLIER.search(asked)), bool(_LATER.search(asked))
    if earlier == later or len(choices) != 2:
        return None
    one, other = (_date(choice, choices, reasoning, asked) for choice in choices)
    # A date in a life is a person's, whoever else the sentence names.
    if not one or not other or (one.own != other.own and not _LIFE.search(asked)):
        return None
    if one.year == other.year and (one.month == other.month or not (one.month and other.month)):
        return None
    return choices[(one < other) != earlier]


def _date(choice: str, choices: Sequence[str], reasoning: Sequence[str], asked: str) -> Dated | None:
    """From the last sentence with a date. Of a span of years, the start, or for an ending the end."""
    ending = bool(_ENDING.search(asked))
    for sentence, own in reversed(_sentences_on(choice, choices, reasoning)):
        text = _without(choices, sentence)
        years = [number.value for number in numbers(text) if number.is_year]
        same_event = bool(_ENDING.search(text)) == ending and (_LIFE.search(text) or not _LIFE.search(asked))
        if span := _SPAN.search(text):
            return Dated(float(span[2] if ending else span[1]), 0, own)
        if (born := _BORN.search(text)) and len(years) > 1 and not ending:
            return Dated(float(born[1]), 0, own)
        if len(years) == 1 and same_event:
            month = MONTHS.index(min(named)) + 1 if len(named := months(text)) == 1 else 0
            return Dated(years[0], month, own)
    return None


def _sentences_on(choice: str, choices: Sequence[str], reasoning: Sequence[str]) -> list[tuple[str, bool]]:
    """Those that name this choice alone (True), or only a name that such a sentence brought in (False)."""
    found: list[tuple[str, bool]] = []
    tied: list[str] = []
    for sentence in reasoning:
        named = [each for each in choices if locate(bare_title(each), sentence)]
        if named == [choice]:
            tied += (name.text for name in names_in(_without(choices, sentence)) if " " in name.text)
            found.append((sentence, True))
        elif not named and any(locate(name, sentence) for name in tied):
            found.append((sentence, False))
    return found


def _without(choices: Sequence[str], text: str) -> str:
    for choice in choices:
        if mention := locate(choice, text) or locate(bare_title(choice), text):
            text = f"{text[: mention.start]}it{text[mention.end :]}"
    return text

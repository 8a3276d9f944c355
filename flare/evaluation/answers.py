"""Answers are compared as SQuAD's and ASQA's own scripts compare them."""

import re
import string
from collections import Counter
from collections.abc import Sequence

from flare.text.words import words
from flare.writing.reasoning.conclusions import answer_in

_PUNCTUATION = str.maketrans("", "", string.punctuation)


def normalize(text: str) -> str:
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(_PUNCTUATION)).split())


def final_answer(sentences: Sequence[str]) -> str:
    """What follows the last "answer is"; empty if there is none."""
    for sentence in reversed(sentences):
        if "answer is" in sentence.lower():
            return answer_in(sentence)
    return ""


def yes_or_no(answer: str) -> str:
    """ "Yes, it is" counts as "yes"."""
    first = next(iter(words(answer)), "")
    return first if first in ("yes", "no") else answer


def exact_match(answer: str, gold: Sequence[str]) -> bool:
    return bool(answer) and normalize(answer) in map(normalize, gold)


def f1(answer: str, gold: Sequence[str]) -> float:
    return max(_overlap(normalize(answer), normalize(each)) for each in gold)


def contains(text: str, gold: Sequence[str]) -> bool:
    normal = normalize(text)
    return any(answer in normal for answer in filter(None, map(normalize, gold)))


def _overlap(answer: str, gold: str) -> float:
    # As in HotpotQA's and 2WikiMultihopQA's scripts, yes and no earn no partial credit.
    if answer != gold and {answer, gold} & {"yes", "no"}:
        return 0.0
    own, wanted = Counter(words(answer)), Counter(words(gold))
    shared = (own & wanted).total()
    return 2 * shared / (own.total() + wanted.total()) if shared else 0.0

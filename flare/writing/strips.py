"""Passages cut into sentences that can be graded, checked against and rewritten one at a time."""

import re
from functools import lru_cache

from flare.records import Passage, Strip
from flare.text.references import (
    carried_subjects,
    leading_pronoun,
    points_back,
    resolved,
    without_connective,
)
from flare.text.sentences import split_sentences
from flare.text.words import content_stems

# A break before a small letter or a digit is only a wrapped line, unless a sentence ends there.
_LINE_END = re.compile(r"(?<=[.!?:])[ \t]*\n|\n(?![ \t]*[a-z\d(,.])")
_FOOTNOTE = re.compile(r"\[(?:\d+|[a-z]|note \d+|n \d+|citation needed|\w+\?)\](?::\d+(?:[–-]\d+)?)?")
_BRACKETS = re.compile(r"\s*\((?:[^()]|\([^()]*\))*\)")
# Pronunciations, translations and long asides; "(OPEC)" and "(1856–1943)" stay.
_ASIDE = re.compile(r"[:;/\[]|[\u0250-\u1dff\u3000-\u9fff]|listen|^\s*\(\W*\)$|^.{60,}")


def cut(passage: Passage) -> tuple[Strip, ...]:
    return _cut(passage.id, passage.title, passage.text)


def with_own_pronoun(strip: Strip) -> str:
    """The strip as it reads straight after the sentence before it."""
    return without_connective(_tidy(strip.text))


def in_context(passage: Passage, text: str) -> str:
    """`text` under the passage's title and heading, which often name what it is about."""
    label = ", ".join(filter(None, (passage.title, passage.heading)))
    return f"{label}: {text}" if label else text


@lru_cache(maxsize=2048)
def _cut(passage_id: str, title: str, text: str) -> tuple[Strip, ...]:
    sentences = [sentence for line in _LINE_END.split(text) for sentence in split_sentences(line)]
    tidied = [without_connective(_tidy(sentence)) for sentence in sentences]
    strips = []
    for index, (bare, antecedent) in enumerate(zip(tidied, carried_subjects(tidied), strict=True)):
        plain = resolved(bare, antecedent) if _is_safe(antecedent, bare, title) else bare
        strips.append(Strip(passage_id, sentences[index], plain, index=index, dependent=points_back(plain)))
    return tuple(strips)


def _is_safe(antecedent: str, sentence: str, title: str) -> bool:
    """A wrong guess would falsify the evidence, so only the document's own subject is filled in."""
    stems = content_stems(antecedent)
    return bool(leading_pronoun(sentence) and stems) and stems <= content_stems(title)


def _tidy(sentence: str) -> str:
    text = _BRACKETS.sub(lambda match: "" if _ASIDE.search(match.group()) else match.group(), sentence)
    return " ".join(_FOOTNOTE.sub("", text).split())

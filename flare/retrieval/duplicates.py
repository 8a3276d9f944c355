"""Copies of a passage give way to other evidence. Passages that differ in a word or number are not copies."""

import re
from collections.abc import Iterable

from flare.records import Passage

# A number with its sign and separators, a word, or a symbol or vowel sign that changes the meaning.
_TOKEN = re.compile(r"[^\W\d_]+|(?:(?<!\w)[-.])?\d+(?:[.,:/]\d+)*|[%‰$€£¥<>≤≥=≠±+✓✔✗✘\u0900-\u0eff]")
_MINUS = re.compile("[−–](?=\\d)")
# A shorter passage may depend on its heading to say what it is about.
_STANDS_ALONE = 200


class DuplicateFilter:
    """Looks past case, spacing, punctuation and markup, which change from one file format to another."""

    def __init__(self, query_words: Iterable[str]) -> None:
        self._asked = frozenset(word.casefold() for word in query_words)
        self._keys: dict[str, tuple[str, ...]] = {}
        self._subjects: dict[tuple[str, ...], frozenset[str]] = {}

    def is_new(self, passage: Passage) -> bool:
        text = passage.text if len(passage.text) >= _STANDS_ALONE else f"{passage.heading} {passage.text}"
        if text not in self._keys:
            self._keys[text] = _tokens(text)
        key = self._keys[text]
        # Copies often have other titles ("report (1)"), so a title counts only where the query asks about it.
        subject = self._asked.intersection(_tokens(f"{passage.title} {passage.heading}"))
        covered = self._subjects.get(key)
        self._subjects[key] = subject.union(covered or ())
        return covered is None or not subject <= covered


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall((text if text.isascii() else _MINUS.sub("-", text)).casefold()))

"""Copies of a passage give way to other evidence. Passages that differ in a word or number are not copies."""

import re
from collections.abc import Iterable
from functools import cache

from flare.records import Passage

# A word, a number with its sign and separators, or a symbol or vowel sign that changes the meaning.
_TOKEN = r"[^\W\d_]+|(?:(?<!\w)[-.])?\d+(?:[.,:/]\d+)*|[%‰$€£¥<>≤≥=≠±+✓✔✗✘\u0900-\u0eff]"
_NOT_ALPHANUMERIC = bytes(code for code in range(256) if not bytes([code]).isalnum())
# A shorter passage may depend on its heading to say what it is about.
_STANDS_ALONE = 200


class DuplicateFilter:
    """Looks past case, spacing, punctuation and markup, which change from one file format to another."""

    def __init__(self, query_words: Iterable[str]) -> None:
        self._asked = frozenset(word.casefold() for word in query_words)
        self._kept: dict[bytes, list[tuple[str, Passage]]] = {}
        self._tokens = cache(_tokens)

    def is_new(self, passage: Passage) -> bool:
        text = passage.text if len(passage.text) >= _STANDS_ALONE else f"{passage.heading} {passage.text}"
        # Its ASCII letters tell most passages apart, at a twentieth of the cost of their tokens.
        alike = self._kept.setdefault(text.casefold().encode().translate(None, _NOT_ALPHANUMERIC), [])
        copies = [kept for other, kept in alike if self._tokens(other) == self._tokens(text)]
        if copies and not self._subject(passage).difference(*map(self._subject, copies)):
            return False
        alike.append((text, passage))
        return True

    def _subject(self, passage: Passage) -> frozenset[str]:
        """Copies often have other titles ("report (1)"), so only what the query asks about counts."""
        return self._asked.intersection(self._tokens(f"{passage.title} {passage.heading}"))


def _tokens(text: str) -> list[str]:
    return re.findall(_TOKEN, text.replace("−", "-").replace("–", "-").casefold())

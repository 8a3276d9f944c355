"""Whether a hyphen at the end of a line belongs to the word."""

import re
from collections.abc import Iterable

from flare.documents.cleaning import unwrap

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(r"((?:[^\W\d_]+-)*)([^\W\d_]+)-$")
_KEEP_AFTER = {"self", "well", "cross", "half", "high", "low", "long", "short", "third", "full"}
_KEEP_BEFORE = {
    "based",
    "known",
    "term",
    "scale",
    "specific",
    "related",
    "friendly",
    "driven",
    "free",
    "level",
}
# Words that are also the first syllables of many others.
_SYLLABLES = {
    "with",
    "for",
    "there",
    "where",
    "some",
    "any",
    "every",
    "over",
    "under",
    "out",
    "the",
    "per",
    "can",
}


class Unwrapper:
    """Decides from how the same document spells the word elsewhere."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: set[str] = set()
        broken = False
        for line in lines:
            words = _WORD.findall(line.lower())
            starts_broken, broken = broken, line.endswith("-")
            self._words.update(words[starts_broken : len(words) - broken])

    def join(self, lines: list[str]) -> str:
        followers = [*lines[1:], ""]
        return unwrap(
            f"{line[:-1]}\xad" if self._is_soft(line, following) else line
            for line, following in zip(lines, followers, strict=True)
        )

    def _is_soft(self, line: str, following: str) -> bool:
        start = _BROKEN.search(line[-50:]) if line.endswith("-") else None
        end = _WORD.match(following)
        if not start or not end or end[0] in ("and", "or", "und", "oder"):
            return False
        head, tail = start[2].lower(), end[0].lower()
        if f"{start[1].lower()}{head}-{tail}" in self._words:
            return False
        if head + tail in self._words:
            return True
        if len(head) == 1 or start[2].isupper() != end[0].isupper() or end[0].istitle():
            return False
        compound = len(head) > 2 and len(tail) > 3 and head not in _SYLLABLES and {head, tail} <= self._words
        inside_compound = (start[1] and head in self._words | {"the", "of", "to"}) or tail.startswith(
            ("of-", "the-", "to-")
        )
        return not (
            compound or inside_compound or (head in _KEEP_AFTER and len(tail) > 3) or tail in _KEEP_BEFORE
        )

"""From what a chat model wrote to a plain sentence."""

import re

_HEADING = re.compile(r"#{1,6}\s+(.+)|\*\*([^*]+)\*\*:?|(?:Title|Report|Subject):\s*(.+)")
_LIST_MARK = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")
# Only code assigns citation numbers.
_CITATION_MARK = re.compile(r"\s*\[(?:\d+(?:\s*[,–-]\s*\d+)*|\^\d+|citation needed|note \d+)\]")
_EMPHASIS = re.compile(r"\*\*(.+?)\*\*")
_ENDS_SENTENCE = re.compile(r"[.!?。！？…]['\"”’)」]*$")


def as_heading(text: str, *, starts_line: bool) -> str | None:
    line = text.strip()
    if not starts_line:
        return None
    if match := _HEADING.fullmatch(line):
        return plain_sentence(next(filter(None, match.groups()))).strip(" :*")
    if line.rstrip(":").istitle() and len(line.split()) <= 6 and not is_complete(line):
        return plain_sentence(line).rstrip(":")
    return None


def plain_sentence(text: str) -> str:
    """Empty if there is not a word in it."""
    text = _LIST_MARK.sub("", " ".join(text.split()))
    text = _EMPHASIS.sub(r"\1", _CITATION_MARK.sub("", text)).strip()
    return text if any(map(str.isalpha, text)) else ""


def is_complete(sentence: str) -> bool:
    return bool(_ENDS_SENTENCE.search(sentence))

"""From extracted characters to prose."""

import re
import unicodedata
from collections.abc import Iterable

CJK = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
BULLET = re.compile(
    r"\s*(?:[•◦▪▫■□●○‣⁃➢►✓\uf0a7\uf0b7\uf0d8]\s*|(?:[-*+–·]|\(?\d{1,2}[.)]|\(?[a-z]\))\s+)(?=\S)"
)
CAPTION = re.compile(
    r"(?:Fig(?:ure|\.)?|Photo|Image|Plate|Exhibit|Chart|Abb(?:ildung|\.)|Figura|图)\s*\d+(?:[.-]\d+)*[a-z]?"
    r"(?:\s*[.:：|–—]\s*|\s+(?![a-z]))",
)

_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u2060\ufeff\ufffe\u202a-\u202e\u2066-\u2069\ud800-\uf8ff]"
)
_LIGATURE = re.compile(r"[\ufb00-\ufb06]")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_BEFORE_NOTE_MARK = re.compile(r"(?:[^\W\d]{4}|[.,;:!?”\"%。]|\b(?:19|20)\d\d)$")
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’»“)\]」』）]*$")
_EDITORIAL_MARK = re.compile(
    r"\s?\[(?:\^[\w-]+|(?:note|nb) \d+|edit|(?:citation|clarification|page) needed|wh(?:o|en|ich)\?)\]"
)
_NUMBERED_MARKS = re.compile(r"(?:,? ?\[[1-9]\d{0,2}(?: ?[,–-] ?[1-9]\d{0,2})*\])+")
# After these words, the brackets are part of the sentence: "as shown in [3]", "the range [1, 5]".
_NEEDS_OBJECT = re.compile(
    r"(?:\b(?:in|by|of|see|to|from|is|are|as|and|or|refs?\.?|interval|range|list|array|vector|shape|returns)|[=(])$",
    re.IGNORECASE,
)
_INDEXED_NAME = re.compile(r"(?:\b[a-zA-Z]|\b\w+[_.][a-z]+|\b(?:arg[sv]|arr|data|items|row|values))$")


def clean(text: str) -> str:
    """One line, composed, without invisible characters."""
    if not (text.isascii() and text.isprintable()):
        text = _INVISIBLE.sub("", _TERMINAL_CODE.sub("", text))
        text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())


def without_footnote_marks(text: str) -> str:
    if "[" not in text:
        return text
    return _NUMBERED_MARKS.sub(_unless_needed, _EDITORIAL_MARK.sub("", text))


def _unless_needed(mark: re.Match[str]) -> str:
    before = mark.string[max(0, mark.start() - 30) : mark.start()]
    indexes = mark[0].startswith("[") and _INDEXED_NAME.search(before)
    return mark[0] if not before or indexes or _NEEDS_OBJECT.search(before) else ""


def unwrap(lines: Iterable[str]) -> str:
    """Joins lines with a space, except after a hyphen and in scripts that use none."""
    pieces: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if pieces:
            end = pieces[-1][-2:]
            hyphenated = (
                end[-1] in "-\xad—" and end[0].isalnum() and not line.startswith(("and ", "or ", "und "))
            )
            if not hyphenated and not (CJK.match(end[-1]) and CJK.match(line)):
                pieces.append(" ")
        pieces.append(line)
    return "".join(pieces)


def prose_lines(lines: Iterable[str]) -> list[str]:
    """Lines that the author broke by hand. A break in the middle of a sentence only wraps it."""
    joined: list[str] = []
    for line in map(clean, lines):
        if joined and joined[-1] and not ends_sentence(joined[-1]) and line[:1].islower():
            joined[-1] = unwrap((joined[-1], line))
        else:
            joined.append(line)
    return [without_footnote_marks(line) for line in joined if any(map(str.isalnum, line))]


def superscript(text: str, before: str = "") -> str:
    """A raised 6 after 10 must not give 106, and after a word or a full stop it is a footnote mark."""
    if not re.fullmatch(r"[-+−]?\d[\d,–-]*|[*†‡]+", text.strip()):
        return text
    if _BEFORE_NOTE_MARK.search(before[-8:]):
        return " " if text.endswith(" ") else ""
    return text.translate(_SUPERSCRIPTS)


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-6:]))


def count_words(text: str) -> int:
    """Two Chinese or Japanese characters count as a word."""
    return len(text.split()) + (0 if text.isascii() else len(CJK.findall(text)) // 2)

"""Sentence boundaries, in finished text and in a stream of tokens."""

import re
from collections.abc import Sequence

import sentencex

_CJK = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_LIST_MARK = re.compile(r"\s*(\d{1,2}|[A-Za-z])[.)]\s*")
_LABEL = re.compile(r"^[ \t]*(?:\(\w{1,4}\)|\d{1,2}[.)]|[a-z]\)|[-*•])(?= )", re.MULTILINE)
_BRACKETED_END = re.compile(r"[a-z]{3}[.!?]\)\s+(?=[A-Z])")
# The mark belongs to a title: "Mamma Mia! is a musical", "Help! (1965)".
_MARK_IN_TITLE = re.compile(r"[?!][\"”]? *(?=[a-z(])")
# After these, only the whole next word tells whether a sentence ended: "U.S. The", "U.S. Theatre".
_ABBREVIATION = re.compile(r"(\b\w{1,4}|\.\w)\.\s+\w*$")


def sentence_spans(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Start and end of each sentence, without the whitespace around it."""
    # The segmenter leaves a line whole if it starts with a label, as a list's item does.
    unlabelled = _LABEL.sub(lambda label: " " * len(label.group()), text)
    ends = {boundary["end_index"] for boundary in sentencex.get_sentence_boundaries(language, unlabelled)}
    ends.update(match.end() for match in _BRACKETED_END.finditer(text))
    for mark in _MARK_IN_TITLE.finditer(text):
        ends.difference_update(range(mark.start() + 1, mark.end() + 1))
    spans = []
    start = 0
    for end in sorted(ends | {len(text)}):
        piece = text[start:end]
        if _LIST_MARK.fullmatch(piece) and end < len(text):
            continue
        if piece.strip():
            spans.append((start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())))
        start = end
    return spans


def split_sentences(text: str, language: str = "en") -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text, language)]


def join_sentences(sentences: Sequence[str]) -> str:
    """With a space between them, except in scripts that use none."""
    joined = ""
    for sentence in sentences:
        joined += sentence if not joined or _CJK.match(joined.rstrip("”’")[-1:]) else f" {sentence}"
    return joined


def first_line_end(text: str) -> int | None:
    """Where the first line with text on it ends, or None if it may go on."""
    end = text.find("\n", len(text) - len(text.lstrip()))
    return None if end < 0 else len(text[:end].rstrip())


def first_sentence_end(text: str, *, complete: bool = False) -> int | None:
    """Where the first sentence of a growing text ends, or None while what follows could still change that.

    A line break ends a sentence. `complete` says that no more text will come.
    """
    line_end = first_line_end(text)
    line = text[:line_end]
    spans = sentence_spans(line)
    settled = complete or line_end is not None
    for index, (_, end) in enumerate(spans[:-1]):
        if _is_open(line[:end]):
            continue
        last_word_only = index == len(spans) - 2 and _ABBREVIATION.search(line, max(0, end - 5))
        if not settled and last_word_only and _is_abbreviation(line[:end]):
            return None
        return end
    return line_end


def _is_abbreviation(sentence: str) -> bool:
    word = sentence.rsplit(maxsplit=1)[-1].removesuffix(".")
    return "." in word or (word.istitle() and len(word) <= 4)


def _is_open(text: str) -> bool:
    """Whether a quotation or bracket is waiting to be closed."""
    pairs = ("()", "「」", "（）", "«»")
    quotes = (
        text.count('"') + sum(text.count(mark) for mark in "“”„") - len(re.findall(r'\d"(?= [a-z])', text))
    )
    return quotes % 2 == 1 or any(text.count(pair[0]) > text.count(pair[1]) for pair in pairs)

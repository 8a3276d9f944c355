"""Plain text, where only the layout tells paragraphs, lists and headings apart."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from flare.documents.blocks import Block, Document, Kind
from flare.documents.chunking import MIN_WORDS
from flare.documents.cleaning import (
    BULLET,
    CJK,
    clean,
    count_words,
    ends_sentence,
    unwrap,
    without_footnote_marks,
)
from flare.documents.encoding import read_text

REPORT_MARK = "<!-- Written by flare -->"

_RULE = re.compile(r"\s*([-=~*_#^+])\1{2,}\s*")
_FIELD = re.compile(r"[A-Z][\w -]{0,24}: \S")
_ATX_HEADING = re.compile(r"(#{1,6}) +(\S.*)")

Line = tuple[int, str]


def read_plain(path: Path) -> Document:
    text = read_text(path)
    blocks = text_blocks(text, lambda line: f"{path}#L{line}")
    return Document(blocks, written_by_flare=text.rstrip().endswith(REPORT_MARK))


def text_blocks(text: str, locate: Callable[[int], str]) -> Iterator[Block]:
    numbered = enumerate(text.split("\n"), 1)
    groups = [list(group) for filled, group in itertools.groupby(numbered, _is_filled) if filled]
    for index, lines in enumerate(groups):
        following = groups[index + 1][0][1] if index + 1 < len(groups) else ""
        if len(lines) > 1 and _RULE.fullmatch(lines[0][1]):
            lines = lines[1:]
        number, first = lines[0][0], clean(lines[0][1])
        if marked := _ATX_HEADING.fullmatch(first):
            yield Block("heading", marked[2], locate(number), level=len(marked[1]))
            lines = lines[1:]
        elif _is_heading(first, lines, following):
            yield Block("heading", first, locate(number), level=1 if index == 0 else 2)
            lines = lines[1:]
        for paragraph in _paragraphs([line for line in lines if not _RULE.fullmatch(line[1])]):
            joined = unwrap(line for _, line in paragraph)
            bullet = BULLET.match(joined)
            kind: Kind = "item" if bullet else "paragraph"
            if prose := without_footnote_marks(clean(joined[bullet.end() if bullet else 0 :])):
                yield Block(kind, prose, locate(paragraph[0][0]))


def _is_filled(line: Line) -> bool:
    return bool(line[1].strip())


def _is_heading(first: str, lines: list[Line], following: str) -> bool:
    if not any(character.isalpha() for character in first[:100]) or len(first) > 100:
        return False
    if len(lines) > 1 and _RULE.fullmatch(lines[1][1]):
        return True
    if (
        count_words(first) > 9
        or ends_sentence(first)
        or first[-1] in ",;:"
        or first[0] in "-*•"
        or first[0].islower()
    ):
        return False
    if len(lines) > 1:
        second = lines[1][1].strip()
        above_prose = len(second) > 2 * len(first) + 20 and not second[0].islower()
        return not _FIELD.match(first) and (above_prose or (lines[0][0] == 1 and bool(_FIELD.match(second))))
    # A run of short lines is a list or a poem, and would be lost as headings over nothing.
    return (
        bool(following)
        and not _FIELD.match(first)
        and (
            lines[0][0] == 1
            or count_words(following) > 6
            or ends_sentence(following)
            or bool(BULLET.match(following))
        )
    )


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    width = max((len(line) for _, line in lines), default=0)
    held: list[Line] = []
    words = 0
    for line in lines:
        if held and _breaks(held[-1][1].rstrip(), line[1], width, words):
            yield held
            held, words = [], 0
        held.append(line)
        words += count_words(line[1])
    if held:
        yield held


def _breaks(previous: str, line: str, width: int, words: int) -> bool:
    start = line.lstrip()
    if BULLET.match(line) or (_FIELD.match(start) and (_FIELD.match(previous) or ends_sentence(previous))):
        return True
    if start[0].islower() or previous.endswith((",", "，", "、")):
        return False
    if ends_sentence(previous):
        # Long runs are cut too, so that a location stays near its text.
        return words >= MIN_WORDS or len(previous) < width * 0.6
    if _FIELD.match(previous) and len(previous) < 45:
        return True
    wrapped = len(previous) + len(start.split()[0]) >= width * 0.75 and (width > 35 or CJK.match(start))
    return not wrapped and previous.rsplit(maxsplit=1)[-1] not in ("the", "a", "of", "in", "by", "and", "to")

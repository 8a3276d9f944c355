"""Finds, in a passage, the words that support a sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

# Scripts without spaces are compared a character at a time.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}]|\d+(?:[.,]\d+)*|[^\W\d{_UNSPACED}]+")
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be been but by for from had has have he her his in into is it its of on or s she "
        "that the their there they this to was were which who with",
    )
)
_STEM_LETTERS = 6

Emphasis = Literal["", "excerpt", "word"]


def emphasise(text: str, sentence: str, excerpts: Sequence[str] = ()) -> list[tuple[str, Emphasis]]:
    """`text` in pieces: its excerpts, and within them the words shared with `sentence`.

    Shared words are looked for everywhere when no excerpt is known.
    """
    levels: list[Emphasis] = [""] * len(text)
    spans = [span for excerpt in excerpts if (span := _find(excerpt, text))]
    for start, end in spans:
        levels[start:end] = ["excerpt"] * (end - start)
    wanted = {_stem(word) for word in WORD.findall(sentence)}
    for span in spans or [(0, len(text))]:
        for start, end in _shared_runs(text, span, wanted):
            levels[start:end] = ["word"] * (end - start)
    runs = groupby(zip(text, levels, strict=True), key=lambda pair: pair[1])
    return [("".join(character for character, _ in run), level) for level, run in runs]


def _find(excerpt: str, text: str) -> tuple[int, int] | None:
    if (start := text.find(excerpt)) >= 0:
        return (start, start + len(excerpt)) if excerpt.strip() else None
    match = re.search(r"\s+".join(map(re.escape, excerpt.split())), text)
    return match.span() if match and match[0] else None


def _shared_runs(text: str, span: tuple[int, int], wanted: set[str]) -> Iterator[tuple[int, int]]:
    """Function words count only between other shared words."""
    for shared, run in groupby(WORD.finditer(text, *span), key=lambda word: _stem(word[0]) in wanted):
        content = [word for word in run if word[0].casefold() not in _FUNCTION_WORDS]
        if shared and content:
            yield content[0].start(), content[-1].end()


def _stem(word: str) -> str:
    if word[0].isdigit():
        return word.replace(",", "")
    word = word.casefold()
    return (word.removesuffix("s") if len(word) > 3 else word)[:_STEM_LETTERS]

"""Blocks into passages that follow headings and sentences."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from flare.documents.blocks import Block
from flare.documents.cleaning import count_words, ends_sentence
from flare.text.sentences import sentence_spans

MIN_WORDS = 60
MAX_WORDS = 180
# The segmenter slows down on very long texts, so they are taken a window at a time.
_WINDOW_CHARACTERS = 20_000
_MAX_CHARACTERS = 3_000
_LONG_SENTENCE_CHARACTERS = 900
# For a long quotation, which the segmenter keeps whole, and for logs, which have no sentences.
_CLAUSE = re.compile(r".{20,700}?(?:[a-z]{3}[.!?]\s|;\s|[。！？；]|$)|.{1,200}(?:\s|$)|.{1,100}", re.DOTALL)


@dataclass(frozen=True)
class Chunk:
    text: str
    location: str
    heading: str


def chunk_blocks(blocks: Iterable[Block], *, paged: bool = False) -> Iterator[Chunk]:
    heading = ""
    section: list[Block] = []
    for block in _with_lone_headings_as_text(blocks):
        if section and (block.kind == "heading" or (paged and block.location != section[-1].location)):
            yield from _chunk_section(section, heading)
            section = []
        if block.kind == "heading":
            heading = block.text
        elif block.kind != "reference":
            section.append(block)
    yield from _chunk_section(section, heading)


def _with_lone_headings_as_text(blocks: Iterable[Block]) -> Iterator[Block]:
    """A statement in large type has nothing under it, and would be lost."""
    last = None
    for block in itertools.chain(blocks, [Block("heading", "", "")]):
        if (
            last
            and last.kind == block.kind == "heading"
            and block.level <= last.level
            and count_words(last.text) > 3
        ):
            yield Block("paragraph", last.text, last.location)
        yield block
        last = block


def split_text(text: str) -> list[str]:
    """Pieces of about equal length and at most MAX_WORDS, cut between sentences."""
    words = count_words(text)
    if words <= MAX_WORDS and len(text) <= _MAX_CHARACTERS:
        return [text]
    target = words / math.ceil(words / (MAX_WORDS * 0.85))
    pieces: list[str] = []
    start = end = held = 0
    for sentence_start, sentence_end in _spans(text):
        added = count_words(text[sentence_start:sentence_end])
        too_long = held + added > MAX_WORDS or sentence_end - start > _MAX_CHARACTERS
        if held and (too_long or (held + added / 2 > target and words > MIN_WORDS / 2)):
            pieces.append(text[start:end].strip())
            start, held = sentence_start, 0
        end, held, words = sentence_end, held + added, words - added
    return [*pieces, text[start:end].strip()]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    offset = 0
    while offset < len(text):
        window = text[offset : offset + _WINDOW_CHARACTERS]
        spans = sentence_spans(window)
        resume = len(window)
        if len(spans) > 1 and offset + len(window) < len(text):
            resume = spans.pop()[0]
        for start, end in spans:
            if end - start <= _LONG_SENTENCE_CHARACTERS:
                yield offset + start, offset + end
            else:
                for run in _CLAUSE.finditer(window, start, end):
                    yield offset + run.start(), offset + run.end()
        offset += resume


def _chunk_section(section: list[Block], heading: str) -> Iterator[Chunk]:
    """Code gets passages of its own: a search finds it, and it does not interrupt the prose."""
    prose: list[Chunk] = []
    code: list[Chunk] = []
    for block in section:
        if block.kind != "code":
            prose += [Chunk(piece, block.location, heading) for piece in split_text(block.text)]
        elif prose and prose[-1].text.endswith(":") and "\n" not in block.text and len(block.text) < 120:
            lead = prose.pop()
            stop = "" if ends_sentence(block.text) else "."
            prose.append(Chunk(f"{lead.text} {block.text}{stop}", lead.location, heading))
        else:
            code += [Chunk(piece, block.location, heading) for piece in split_text(block.text)]
    yield from _merge(prose)
    yield from _merge(code)


def _merge(pieces: list[Chunk]) -> Iterator[Chunk]:
    """A passage ends with a paragraph once it is long enough, unless too little would be left."""
    sizes = [max(count_words(piece.text), len(piece.text) // 20) for piece in pieces]
    left = sum(sizes)
    held: list[Chunk] = []
    words = 0
    for piece, size in zip(pieces, sizes, strict=True):
        complete = words >= MIN_WORDS * 1.5 and left >= MIN_WORDS and not held[-1].text.endswith(":")
        if held and (complete or words + size > MAX_WORDS):
            yield _joined(held)
            held, words = [], 0
        held.append(piece)
        words, left = words + size, left - size
    if held:
        yield _joined(held)


def _joined(pieces: list[Chunk]) -> Chunk:
    return Chunk("\n".join(piece.text for piece in pieces), pieces[0].location, pieces[0].heading)

"""A document as passages, with its title and date."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from flare.documents.bibliography import mark_references
from flare.documents.blocks import Block, Document, Picture
from flare.documents.chunking import chunk_blocks
from flare.documents.dates import stated_date
from flare.records import Passage

# From a picture, and a passage that has its title, heading and date, to the passages about it.
PictureReader = Callable[[Picture, Passage], Iterable[Passage]]

_OPENING_BLOCKS = 8
# Bounds the memory that a huge table takes.
_MAX_REMEMBERED = 200_000


def document_passages(
    document: Document, name: str, *, untitled: str, read_picture: PictureReader | None = None
) -> Iterator[Passage]:
    parts = mark_references(document.parts)
    figures: list[Passage] = []
    blocks = _blocks(parts, read_picture, figures)
    opening = list(itertools.islice(blocks, _OPENING_BLOCKS))
    title = document.title or _opening_title(opening) or untitled
    # What the author wrote on the page outranks the properties, which change with every save.
    date_line = next((block for block in opening if _states_date(block, opening)), None)
    date = stated_date(date_line.text) if date_line else document.date
    if date_line and len(opening) > 1 and len(date_line.text.split()) < 6:
        opening.remove(date_line)
    chunks = chunk_blocks(itertools.chain(opening, blocks), paged=document.paged)
    prose = (Passage("", name, title, chunk.location, chunk.text, chunk.heading) for chunk in chunks)
    seen: set[int] = set()
    position = 0
    for passage in itertools.chain(prose, figures):
        key = hash((passage.text, passage.image, passage.heading if len(passage.text) < 300 else ""))
        if key in seen:
            continue
        if len(seen) < _MAX_REMEMBERED:
            seen.add(key)
        heading = "" if passage.heading == title else passage.heading
        yield replace(
            passage,
            id=f"{name}:{position}",
            document=name,
            title=title,
            heading=heading,
            date=date,
            position=position,
        )
        position += 1


def _blocks(
    parts: Iterable[Block | Picture], read_picture: PictureReader | None, figures: list[Passage]
) -> Iterator[Block]:
    heading = ""
    for part in parts:
        if isinstance(part, Picture):
            if read_picture:
                figures += read_picture(part, Passage("", "", "", part.location, "", heading))
        elif part.kind == "heading":
            heading = part.text
            yield part
        elif part.text:
            yield part


def _opening_title(opening: list[Block]) -> str:
    headings = [block for block in opening[:3] if block.kind == "heading" and block.text]
    if headings and (headings[0].level <= 1 or headings[0] is opening[0]):
        return headings[0].text
    return ""


def _states_date(block: Block, opening: list[Block]) -> bool:
    """A bare date further down, or as a heading, belongs to an entry in a log."""
    if block.kind not in ("paragraph", "item") or not stated_date(block.text):
        return False
    return ":" in block.text or "：" in block.text or block in opening[:4]

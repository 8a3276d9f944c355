"""Bibliographies name every subject and say nothing about it, so they would crowd out evidence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from flare.documents.blocks import Block, Picture

_NUMBER = r"(?:[\dIVX]+(?:\.\d+)*\.?\s+)?"
HEADING = re.compile(
    rf"{_NUMBER}(?:(?:selected |notes and )?(?:references|bibliography)|(?:works|literature) cited|citations"
    r"|reference list|further reading|external links|see also|literatur(?:verzeichnis)?|quellenverzeichnis"
    r"|einzelnachweise|weblinks|bibliographie|références|bibliografía|referencias|参考文献|参考资料):?",
    re.IGNORECASE,
)
# These may as well head a section about the sources of a river.
_DOUBTFUL_HEADING = re.compile(rf"{_NUMBER}(?:sources|quellen|(?:foot|end)?notes):?", re.IGNORECASE)
_CONTENTS_HEADING = re.compile(
    r"(?:table of )?contents\.?|(?:list of )?illustrations|list of (?:figures|tables)"
    r"|inhalt(?:sverzeichnis)?|目录",
    re.IGNORECASE,
)
_PAGE_NUMBER_LAST = re.compile(r"(?:\s|p\.)\d{1,4}\.?$")
_CITATION = re.compile(
    r"^\[\d+\]|https?://|\b(?:doi|ISBN|ISSN|arXiv|et al|Retrieved|[Ii]bid)\b|\bpp?\. ?\d|\(\d{4}[a-z]?\)[.:,]"
    r"|^[^\W\d]+, [A-Z]\.|#(?:page=|slide=|sheet=|heading=|L)\w"
)
_YEAR = re.compile(r"\b(?:1[6-9]|20)\d\d[a-z]?\s*[).,;:]|\b(?:1[6-9]|20)\d\d$")


def mark_references(parts: Iterable[Block | Picture]) -> Iterator[Block | Picture]:
    """Judges entry by entry, since a programming manual's "References" is prose."""
    level = None
    certain = in_contents = False
    for part in parts:
        if isinstance(part, Block):
            named = len(part.text) < 40 and HEADING.fullmatch(part.text)
            if named and part.kind == "paragraph":
                part = replace(part, kind="heading", level=9)
            if part.kind == "heading":
                in_contents = bool(_CONTENTS_HEADING.fullmatch(part.text))
                if level is not None and part.level <= level:
                    level = None
                if level is None and (named or _DOUBTFUL_HEADING.fullmatch(part.text)):
                    level, certain = part.level, bool(named)
            elif in_contents and _PAGE_NUMBER_LAST.search(part.text) and _is_short(part):
                continue
            elif level is not None and part.kind in ("paragraph", "item") and _is_entry(part, certain):
                part = replace(part, kind="reference")
        yield part


def _is_short(block: Block) -> bool:
    return block.kind == "row" or (len(block.text) < 100 and not block.text.endswith("."))


def is_citation(text: str) -> bool:
    return bool(_CITATION.search(text))


def _is_entry(block: Block, certain: bool) -> bool:
    if is_citation(block.text):
        return True
    words = block.text.split()
    lower_case = sum(word.islower() for word in words)
    reads_as_prose = len(words) > 5 and lower_case > len(words) * 0.65 and block.text[-1] in ".:!?"
    if certain and reads_as_prose:
        return bool(_YEAR.search(block.text)) and (block.kind == "item" or block.text.count(". ") > 1)
    return certain

"""Markdown that is pleasant to read raw: only what would become markup is escaped."""

import re
from collections.abc import Iterator
from pathlib import Path

from flare.render.layout import (
    DESCRIBED,
    REVIEW_HEADING,
    SIGNATURE,
    SOURCES_HEADING,
    Claim,
    Layout,
    Reference,
)
from flare.render.links import path_link
from flare.text.safe import one_line

_INLINE_MARKUP = re.compile(
    r"""
      \\(?![^\W_]|\ )                   # an escape
    | `
    | (?<!\ )\* | \*(?!\ )              # but not 2 * 3
    | (?<![^\W_])_ | _(?![^\W_])        # but not snake_case
    | (?<=[^\ (])~ | ~(?=~)             # but not ~5
    | (?<=\])\(                         # a link's target
    | \[(?=\^|!|\d+\])                  # a footnote, an alert, or the look of a citation
    """,
    re.VERBOSE,
)
# Entities, because some readers of Markdown ignore a backslash before these two.
_ENTITY = re.compile(r"&(?=#?\w+;)")
_TAG = re.compile(r"<(?=[A-Za-z/!?]|[^\s<>]*@)")
_BLOCK_MARKUP = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=#+(?: |$)|>|\[|[-+](?: |$)|-[- ]+$))")


def escape(text: str) -> str:
    """For text that stands anywhere but at the start of a line."""
    text = _INLINE_MARKUP.sub(r"\\\g<0>", one_line(text))
    return _TAG.sub("&lt;", _ENTITY.sub("&amp;", text))


def to_markdown(layout: Layout, folder: Path | None = None) -> str:
    return "\n\n".join(_blocks(layout, folder)) + "\n"


def _blocks(layout: Layout, folder: Path | None) -> Iterator[str]:
    yield _heading(1, layout.title)
    if layout.is_check:
        yield layout.tally
    if layout.notices:
        yield "\n>\n".join(f"> {_block(escape(notice))}" for notice in layout.notices)
    for part in layout.parts:
        if part.heading:
            yield _heading(2, part.heading)
        for paragraph in part.paragraphs:
            if layout.is_check:
                yield from map(_finding, paragraph.claims)
            else:
                yield _block("".join(_sentence(claim) + claim.gap for claim in paragraph.claims).rstrip())
            for figure in paragraph.figures:
                yield f"![{_label(figure.title)}]({path_link(Path(figure.image), folder)})"
                yield f"*Image [{figure.n}]: {escape(figure.caption)}*"
    if layout.review:
        yield _heading(2, REVIEW_HEADING)
        yield "\n".join(map(_to_review, layout.review))
    if layout.references:
        yield _heading(2, SOURCES_HEADING)
        yield "\n".join(map(_source, layout.references))
    yield f"<!-- {SIGNATURE} -->"


def _block(line: str) -> str:
    return _BLOCK_MARKUP.sub(r"\g<0>\\", line)


def _heading(level: int, text: str) -> str:
    return "#" * level + " " + re.sub(r"(?<!\S)#+$", r"\\\g<0>", escape(text))


def _label(text: str) -> str:
    return re.sub(r"\\.|([\[\]])", lambda match: "\\" * bool(match[1]) + match[0], escape(text))


def _sentence(claim: Claim) -> str:
    return " ".join(
        filter(None, (escape(claim.text), claim.citation_marks, claim.mark and f"*({claim.mark})*"))
    )


def _verdict_line(claim: Claim, place: str = "") -> str:
    verdict = f"**{claim.verdict_words.capitalize()}**" + (f" ({escape(place)})" if place else "")
    return f"- {verdict}: {escape(claim.text)} {claim.citation_marks}".rstrip()


def _to_review(claim: Claim) -> str:
    return _verdict_line(claim) + (f"\n  - {_block(escape(claim.note))}" if claim.note else "")


def _finding(claim: Claim) -> str:
    lines = [_verdict_line(claim, claim.place)]
    if claim.note:
        lines.append(_block(escape(claim.note)))
    for evidence in claim.evidence:
        warning = f" *({DESCRIBED})*" if evidence.reference.described else ""
        for excerpt in evidence.excerpts:
            lines.append(f"Source [{evidence.reference.n}]: “{escape(excerpt)}”{warning}")
    return "\n  - ".join(lines)


def _source(reference: Reference) -> str:
    target = _ENTITY.sub("&amp;", reference.link)
    location = f"[{_label(reference.location)}]({target})" if target else escape(reference.location)
    details = ", ".join(filter(None, (location, *map(escape, reference.remarks))))
    return f"{reference.n}. " + " — ".join(filter(None, (_block(escape(reference.name)), details)))

"""Topics written one to a line, or as a Markdown list."""

import logging
import re
from collections.abc import Iterator

log = logging.getLogger(__name__)

Line = tuple[int, str]

_BULLET = re.compile(r"\s*[-*+•◦▪–](\s+|$)(\[[ xX]?\](\s+|$))?")
_NUMBER = re.compile(r"\s*\(?\d{1,4}[.)](\s+|$)(\[[ xX]?\](\s+|$))?")
# "#MeToo" and "C# generics" are not headings.
_HEADING = re.compile(r"\s*#{1,6}(\s+|$)")
_RULE = re.compile(r"\s*([-=*_]\s*){3,}")
_NOT_SHOWN = re.compile(r"\A---\n\w+:.*?\n---$|<!--.*?-->", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]]+)\]\((?:[^()\s]|\([^()\s]*\))+\)")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|`)(?=[^\s*])(.+?)(?<=[^\s*])\1(?![\w*])")
_ESCAPE = re.compile(r"\\([#*_`\[\]<>.|-])")


def listed_topics(text: str, *, markdown: bool) -> Iterator[Line]:
    """Each topic with its line number. Lines that are left out are named."""
    if markdown:
        text = _NOT_SHOWN.sub(lambda hidden: "\n" * hidden[0].count("\n"), text)
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    lines = [(n, line) for n, line in lines if not _RULE.fullmatch(line)]
    body = [(n, line) for n, line in lines if not _HEADING.match(line)]
    items = [n for n, line in body if _marker(line)]
    others = [n for n, line in body if not _marker(line) and not line.rstrip().endswith(":")]
    # A single "1. FC Köln" among plain lines does not make a list.
    is_list = bool(items) and (markdown or len(items) > len(others) or max(others) < min(items) < max(items))
    if is_list:
        found = _items(body, markdown)
    elif markdown and not body:
        titled = len(lines) > 1 and [line for line in lines if line[1].startswith("# ")] == lines[:1]
        found = [(n, _HEADING.sub("", line, 1)) for n, line in lines[titled:]]
    else:
        found = [(n, line[bullet.end() :] if (bullet := _BULLET.match(line)) else line) for n, line in body]
    _name_skipped(lines, found)
    for number, topic in found:
        if topic.strip():
            yield number, without_markup(topic) if markdown or is_list else topic


def without_markup(text: str) -> str:
    return _ESCAPE.sub(r"\1", _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", text)))


def _marker(line: str) -> re.Match[str] | None:
    return _BULLET.match(line) or _NUMBER.match(line)


def _items(lines: list[Line], markdown: bool) -> list[Line]:
    """An indented line goes on with its item. A bare line right under an item has only lost its bullet."""
    found: list[Line] = []
    last = -1
    for number, line in lines:
        adjoins = number == last + 1
        if marker := _marker(line):
            found.append((number, line[marker.end() :]))
        elif adjoins and line[0].isspace():
            start, topic = found.pop()
            # The empty entry marks this line as used.
            found += [(number, ""), (start, f"{topic} {line}")]
        elif found and (adjoins or not markdown) and not line.rstrip().endswith(":"):
            found.append((number, line))
        else:
            continue
        last = number
    return found


def _name_skipped(lines: list[Line], found: list[Line]) -> None:
    used = {number for number, _ in found}
    if skipped := [(number, line.strip()) for number, line in lines if number not in used]:
        shown = ", ".join(f"line {number} ({line[:40]})" for number, line in skipped[:5])
        more = f" and {len(skipped) - 5} more" if len(skipped) > 5 else ""
        log.info("Read as headings or remarks, not as topics: %s%s.", shown, more)

"""reStructuredText, with Sphinx's additions. Nothing is included from other files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree

from flare.documents.blocks import Block, Document, Kind
from flare.documents.cleaning import clean, superscript, unwrap
from flare.documents.dates import parse_date
from flare.documents.encoding import read_text
from flare.documents.rows import table_blocks

_SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "_disable_config": True,
    "report_level": 5,
    "halt_level": 5,
    "syntax_highlight": "none",
    "doctitle_xform": False,
    "docinfo_xform": False,
    "line_length_limit": 10_000_000,
}
_HEADER = re.compile(r"(?:[A-Z][\w-]*:(?: .*)?\n(?:[ \t]+\S.*\n)*){3,}(?=\n)")
_FIELD = re.compile(r"^:?(title|date|created): +(.+)", re.IGNORECASE | re.MULTILINE)
_ROLE = re.compile(r":([\w:+-]+):`([^`]+)`")
_DIRECTIVE = re.compile(r"^( *)\.\. +([\w:-]+)::(.*)((?:\n\1 +:[\w-]+:.*)*)", re.MULTILINE)
_CODE_DIRECTIVES = {"code", "code-block", "sourcecode", "doctest", "testcode"}
_DESCRIPTIONS = {
    "function",
    "class",
    "method",
    "attribute",
    "data",
    "exception",
    "option",
    "envvar",
    "describe",
}
_ASIDES = {"seealso", "versionadded", "versionchanged", "deprecated", "glossary", "only", "todo", "tab"}
_UNREAD = (
    nodes.system_message,
    nodes.comment,
    nodes.substitution_definition,
    nodes.footnote_reference,
    nodes.citation_reference,
    nodes.label,
    nodes.raw,
    nodes.image,
    nodes.decoration,
)


def read_rst(path: Path) -> Document:
    text = read_text(path)
    fields = {name.lower(): value.strip() for name, value in _FIELD.findall(text[:1500])}
    if header := _HEADER.match(text):
        # PEPs start with mail headers.
        text = "\n" * header[0].count("\n") + text[header.end() :]
    text = _DIRECTIVE.sub(_standard_directive, text)
    tree = publish_doctree(text, settings_overrides=_SETTINGS)
    date = parse_date(fields.get("date") or fields.get("created"))
    return Document(_Reader(path).read(tree, "paragraph", level=0), fields.get("title", ""), date)


def _role_label(role: str, target: str) -> str:
    label = re.sub(r"(?<=\S)\s+<[^<>]+>$", "", target)
    if role in ("pep", "rfc") and label == target:
        return f"{role.upper()} {label}"
    return label.rpartition(".")[2] if label.startswith("~") else label.removeprefix("!")


def _standard_directive(match: re.Match[str]) -> str:
    """docutils drops the content of a directive or option that it doesn't know."""
    indent, name, argument, options = match.groups()
    blank_options = "\n" * options.count("\n")
    if name in _CODE_DIRECTIVES:
        return f"{indent}.. code::{blank_options}"
    if name.rpartition(":")[2] in _DESCRIPTIONS:
        return f"{indent}{argument.strip()}{blank_options}"
    return f"{indent}.. note::{blank_options}" if name in _ASIDES else match[0]


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._line = 1

    def read(self, node: Any, kind: Kind, level: int) -> Iterator[Block]:
        if isinstance(node, _UNREAD) or "contents" in node.get("classes", ()):
            return
        if isinstance(node, nodes.title) and isinstance(node.parent, nodes.section):
            yield Block("heading", _text(node), self._locate(node), level)
        elif isinstance(node, nodes.FixedTextElement):
            lines = filter(None, map(clean, node.astext().split("\n")))
            yield Block("code", "\n".join(lines), self._locate(node))
        elif isinstance(node, nodes.TextElement):
            yield Block(kind, _text(node), self._locate(node))
        elif isinstance(node, nodes.tgroup):
            yield from self._table(node)
        elif isinstance(node, nodes.definition_list_item | nodes.field | nodes.option_list_item):
            first, *rest = [*self.read(node[-1], "item", level)] or [Block("item", "", self._locate(node))]
            yield Block(first.kind, f"{_text(node[0])}: {first.text}", first.location)
            yield from rest
        else:
            if isinstance(node, nodes.list_item | nodes.citation):
                kind = "item" if isinstance(node, nodes.list_item) else "reference"
            for child in node.children:
                yield from self.read(child, kind, level + isinstance(node, nodes.section))

    def _table(self, group: Any) -> Iterator[Block]:
        rows = list(group.findall(nodes.row))
        grid: list[dict[int, str]] = [{} for _ in rows]
        for index, row in enumerate(rows):
            column = 0
            for cell in row.children:
                while column in grid[index]:
                    column += 1
                columns = range(column, column + cell.get("morecols", 0) + 1)
                for covered in grid[index : index + cell.get("morerows", 0) + 1]:
                    covered.update(dict.fromkeys(columns, _text(cell)))
        locations = [self._locate(next(row.findall(nodes.paragraph), row)) for row in rows]
        header_rows = sum(isinstance(row.parent, nodes.thead) for row in rows)
        cells = ([text for _, text in sorted(row.items())] for row in grid)
        return table_blocks(enumerate(cells), locations.__getitem__, header_rows=header_rows)

    def _locate(self, node: Any) -> str:
        self._line = node.line or self._line
        return f"{self._path}#L{self._line}"


def _text(node: Any) -> str:
    return re.sub(r" ([.,;])(?= |$)", r"\1", clean(unwrap(_raw_text(node).split("\n"))))


def _raw_text(node: Any) -> str:
    if isinstance(node, _UNREAD):
        return ""
    if isinstance(node, nodes.problematic):
        # Sphinx's roles are errors to docutils, which keeps their source.
        if role := _ROLE.fullmatch(node.astext()):
            return _role_label(*role.groups())
        return str(re.sub(r"^\[[\w#*]+\]_$", "", node.astext()).strip("`_|"))
    if isinstance(node, nodes.superscript):
        return superscript(node.astext())
    if isinstance(node, nodes.Text):
        return str(node.astext())
    return ("" if isinstance(node, nodes.TextElement) else " ").join(map(_raw_text, node.children))

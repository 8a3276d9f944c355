"""Markdown, by way of HTML, so that the HTML inside it is read too."""

import re
from functools import cache
from pathlib import Path

import yaml
from lxml.html.defs import tags as html_tags
from markdown_it import MarkdownIt
from markdown_it.token import Token

from flare.documents.blocks import Document
from flare.documents.cleaning import clean
from flare.documents.dates import parse_date
from flare.documents.encoding import read_text
from flare.documents.limits import MAX_NESTING, too_deep
from flare.documents.markup import embedded_pictures, parse_html, walk
from flare.documents.plain import REPORT_MARK

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n((?:#.*\n)*[\"']?[\w-]+[\"']? *[:=](?s:.*?))\n(?:\1|\.\.\.)[ \t]*(?:\n|$)"
)
_FIELD = re.compile(r"^(\w+) *[:=] *[\"']?(.*?)[\"']? *$", re.MULTILINE)
_DATE_FIELDS = ("date", "published", "updated", "last_updated", "lastmod", "created")
# Lines that MyST, MkDocs, Docusaurus and Jekyll add: comments, targets, directives and their options.
_DIRECTIVE = re.compile(
    r" {0,3}(?:\([\w.-]+\)=|:{3,}.*|:[\w-]+:(?: \S{1,40})?|(?:!!!|\?\?\?\+?) \w.*|\[TOC\]|\{[%:].*\}"
    r"|import .* from [\"'].*)\s*"
)
_ADMONITION_FENCE = re.compile(r"\{(?:note|warning|tip|important|caution|hint|attention|danger|admonition)\}")
_FOOTNOTE = re.compile(r"\[\^[\w-]+\]:\s*")
_INLINE_SYNTAX = re.compile(r"^\[![A-Z]+\]|^\[[ xX]\] |\s*\{#[\w-]+\}$")
_ROLE = re.compile(r"\{[\w:]+\}$")
_WIKI_LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]+)\]\]")


def read_markdown(path: Path) -> Document:
    text = read_text(path).replace("\x00", "")
    fields: dict[str, object] = {}
    if front := _FRONT_MATTER.match(text):
        fields = _front_matter(front[2])
        text = "\n" * front[0].count("\n") + text[front.end() :]
    root = parse_html(_to_html(text))
    parts = walk(root, lambda place: f"{path}#L{place.line}", embedded_pictures)
    date = next(filter(None, (parse_date(fields.get(name)) for name in _DATE_FIELDS)), "")
    title = fields.get("title")
    return Document(
        parts, clean(str(title or "")), date, written_by_flare=text.rstrip().endswith(REPORT_MARK)
    )


def _front_matter(text: str) -> dict[str, object]:
    try:
        fields = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        fields = None
    # TOML, and YAML with an unquoted colon in the title.
    pairs = fields.items() if isinstance(fields, dict) else _FIELD.findall(text)
    return {name.lower(): value for name, value in pairs if isinstance(value, str)}


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable(["table", "strikethrough"])


def _to_html(text: str, first_line: int = 1) -> str:
    parser = _parser()
    tokens = parser.parse(_without_directives(text))
    for token in tokens:
        if token.level >= MAX_NESTING - 1:
            raise too_deep()
        line = token.map[0] + first_line if token.map else 0
        if token.type == "fence" and token.info.startswith(("{", "mermaid")) and "code" not in token.info:
            readable = _ADMONITION_FENCE.match(token.info)
            token.type, token.content = "html_block", _to_html(token.content, line + 1) if readable else ""
        if token.type == "html_block":
            token.content = f'<br data-line="{line}">{token.content}'
        elif token.type == "inline":
            _tidy_inline(token.children or [])
        elif line:
            token.attrSet("data-line", str(line))
    return str(parser.renderer.render(tokens, parser.options, {}))


def _without_directives(text: str) -> str:
    """Keeps the line numbers."""
    lines: list[str] = []
    fence = ""
    in_admonition = False
    for line in text.split("\n"):
        if in_admonition and line.strip():
            in_admonition = line.startswith("    ")
            line = line.removeprefix("    ")
        mark = line.lstrip()[:3]
        if mark in ("```", "~~~") and fence in ("", mark):
            fence = "" if fence else mark
        elif not fence and (_DIRECTIVE.fullmatch(line) or (line.startswith("% ") and not any(lines[-1:]))):
            in_admonition, line = mark in ("!!!", "???"), ""
        elif not fence and (note := _FOOTNOTE.match(line)):
            line = f"- {line[note.end() :]}"
        lines.append(line)
    return "\n".join(lines)


def _tidy_inline(tokens: list[Token]) -> None:
    for index, token in enumerate(tokens):
        if token.type == "html_inline":
            name = re.match(r"</?(\w+)", token.content)
            # "List<String>" and "<your name>" are text.
            if name and name[1].lower() not in html_tags:
                token.type = "text"
        elif token.type == "text":
            token.content = _WIKI_LINK.sub(r"\1", token.content)
            before_code = index + 1 < len(tokens) and tokens[index + 1].type == "code_inline"
            if before_code and (role := _ROLE.search(token.content)):
                token.content = token.content[: role.start()]
                tokens[index + 1].content = re.sub(r" <[^<>]+>$", "", tokens[index + 1].content)
            token.content = _INLINE_SYNTAX.sub("", token.content)

"""Labelled lines: wrapped beside their labels on a terminal, and left whole for pipes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions
from rich.text import Text

from flare.render.terminal.ink import GREY

_LABEL_WIDTH = 10
_INDENT = re.compile(r" +|\d{1,3}\. ")

Row = tuple[str, Text]
BLANK: Row = ("", Text())


def under(label: str, lines: Iterable[Text]) -> list[Row]:
    return [("" if index else label, line) for index, line in enumerate(lines)]


@dataclass(frozen=True)
class Rows:
    rows: list[Row]

    @property
    def _margin(self) -> int:
        return max([_LABEL_WIDTH, *(len(label) + 1 for label, _ in self.rows)])

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        margin = self._margin
        for label, text in self.rows:
            indent = len(match[0]) if (match := _INDENT.match(text.plain)) else 0
            lead = Text.assemble((label.ljust(margin), GREY), text[:indent] if indent else "")
            body = text[indent:] if indent else text
            lines = body.wrap(console, max(options.max_width - margin - indent, 8), overflow="fold")
            for index, line in enumerate(lines):
                line.rstrip()
                yield Text.assemble(" " * (margin + indent) if index else lead, line)

    def __str__(self) -> str:
        margin = self._margin
        return "\n".join(f"{label:{margin}}{text.plain}".rstrip() for label, text in self.rows)


def show(console: Console, rows: list[Row]) -> None:
    if console.is_terminal:
        console.print(Rows(rows))
    else:
        print(Rows(rows), file=console.file, flush=True)

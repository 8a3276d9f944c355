"""Styled text. Each style has a spelling in plain characters, so no meaning rests on colour."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from rich.text import Text

from flare.records import Doubt, Token, Verdict
from flare.render.layout import VERDICT_WORDS, confidence_band
from flare.render.support import WORD, emphasise
from flare.text.safe import one_line, printable

# Middle tones, which read on dark and light backgrounds alike.
GREEN, YELLOW, ORANGE, RED = "#4fb67c", "#d2ae35", "#ec8a3c", "#f0565e"
BLUE, VIOLET, GREY = "#5aa2ee", "#b08af0", "#8a919e"
ACCENT = "#ff9d5c"
BAND_COLOURS = (RED, ORANGE, YELLOW, GREEN)
SIGNS: dict[Verdict, tuple[str, str]] = {
    "supported": ("✓", GREEN),
    "inferred": ("∴", BLUE),
    "partial": ("~", ORANGE),
    "unsupported": ("✗", RED),
    "conflict": ("≠", VIOLET),
    "unchecked": ("·", GREY),
}
_BARS = "▁▂▃▄▅▆▇█"
_DIFF_UNIT = re.compile(rf"\s*(?:{WORD.pattern}|\S)")


def colour(probability: float) -> str:
    return BAND_COLOURS[confidence_band(probability)]


def bar(probability: float | None, row: int = 0, rows: int = 1) -> Text:
    """One cell of a column whose height is the probability. Rows count from the bottom."""
    if probability is None:
        return Text(" " if row else "·", GREY)
    level = int(max(0, min(probability, 1)) * len(_BARS) * rows) - row * len(_BARS)
    return Text(" " if level < 0 else _BARS[min(level, len(_BARS) - 1)], colour(probability))


def verdict_text(verdict: Verdict) -> Text:
    sign, style = SIGNS[verdict]
    return Text.assemble((f"{sign} {VERDICT_WORDS[verdict]}", f"bold {style}"))


def literal(text: str, style: str = "") -> Text:
    """Someone else's words, on one line."""
    return Text.assemble((one_line(text), style))


def quiet(text: str) -> Text:
    return Text.assemble((printable(text), GREY))


def heat(tokens: Sequence[Token], doubts: Sequence[Doubt] = ()) -> Text:
    """Tokens coloured by probability, with the doubtful spans underlined."""
    text = Text()
    for token in tokens:
        # Character for character, because doubts are offsets.
        text.append(printable(re.sub(r"\s", " ", token.text)), colour(token.probability))
    for doubt in doubts:
        text.stylize("bold underline", doubt.start, doubt.end)
    return text[len(text) - len(text.plain.lstrip()) :] if text.plain.strip() else Text()


@dataclass(frozen=True)
class Ink:
    # Whether to spell emphasis out, for pipes and for terminals without colour.
    spelled: bool

    def diff(self, before: str, after: str) -> Text:
        old, new = (_DIFF_UNIT.findall(" " + one_line(text)) for text in (before, after))
        text = Text()
        for kind, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if kind == "equal":
                text.append("".join(new[k:m]))
            else:
                text += self._marked("".join(old[i:j]), f"strike {RED}", "[-", "-]")
                text += self._marked("".join(new[k:m]), f"bold {GREEN}", "{+", "+}")
        return text[1:]

    def support(self, text: str, sentence: str) -> Text:
        pieces = emphasise(one_line(text), sentence)
        return Text.assemble(
            *(self._marked(p, f"bold underline {GREEN}", "«", "»") if level else p for p, level in pieces)
        )

    def _marked(self, words: str, style: str, opening: str, closing: str) -> Text:
        if not (core := words.lstrip()):
            return Text()
        space = words.removesuffix(core)
        return Text.assemble(space, (f"{opening}{core}{closing}" if self.spelled else core, style))

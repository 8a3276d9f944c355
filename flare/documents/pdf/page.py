"""What stands where on a page. Lengths are points, from the top left of the upright text."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from flare.documents.cleaning import superscript


@dataclass(slots=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def overlap_across(self, other: "Box") -> float:
        return min(self.right, other.right) - max(self.left, other.left)

    def touches(self, other: "Box", margin: float = 0) -> bool:
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        return down > -margin and self.overlap_across(other) > -margin


@dataclass(slots=True)
class Span(Box):
    """Words on one line, with no wide gap between them."""

    text: str
    size: float
    # "bold", "italic" or "code", if all of it is.
    style: str = ""


@dataclass(slots=True)
class Figure(Box):
    caption: str = ""
    labels: str = ""


@dataclass
class Page:
    number: int
    width: float
    height: float
    spans: list[Span] = field(default_factory=list)
    # Horizontal lines, which part a table's rows.
    rules: list[Box] = field(default_factory=list)
    images: list[Box] = field(default_factory=list)
    drawings: list[Box] = field(default_factory=list)
    # Quarter turns clockwise that make the stored page's text upright.
    turns: int = 0
    scanned: bool = False


def enclosing(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*((b.left, b.top, b.right, b.bottom) for b in boxes), strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def rows_of(spans: Iterable[Span]) -> list[list[Span]]:
    """Spans that stand level with each other: top to bottom, then left to right."""
    rows: list[list[Span]] = []
    for span in sorted(spans, key=lambda span: span.middle):
        if rows and span.middle - rows[-1][0].middle < 0.45 * max(span.size, rows[-1][0].size):
            rows[-1].append(span)
        else:
            rows.append([span])
    return [sorted(row, key=lambda span: span.left) for row in rows]


def is_raised(word: Span, line: Span) -> bool:
    return word.size < 0.85 * line.size and word.bottom < line.bottom - 0.2 * line.size


def joined(row: list[Span]) -> Span:
    box = enclosing(row)
    longest = max(row, key=lambda span: len(span.text))
    style = longest.style if all(span.style == longest.style for span in row) else ""
    text = row[0].text
    for span in row[1:]:
        text += superscript(span.text, text) if is_raised(span, longest) else f" {span.text}"
    return Span(box.left, longest.top, box.right, longest.bottom, text, longest.size, style)

"""What every format is read into."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["heading", "paragraph", "item", "row", "code", "reference"]


@dataclass(frozen=True)
class Block:
    kind: Kind
    # Plain, and on one line unless it is code.
    text: str
    location: str
    # For headings: 1 is the highest.
    level: int = 0


@dataclass(frozen=True)
class Picture:
    # Called only when images are asked for, and before the next part is read.
    load: Callable[[], bytes]
    location: str
    caption: str = ""


@dataclass(frozen=True)
class Document:
    parts: Iterable[Block | Picture]
    title: str = ""
    date: str = ""
    written_by_flare: bool = False
    # Locations name pages, slides or rows, so a passage must not run from one into the next.
    paged: bool = False

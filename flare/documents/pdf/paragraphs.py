"""Lines into headings, paragraphs and rows, across columns and pages."""

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from flare.documents import bibliography
from flare.documents.blocks import Block, Kind
from flare.documents.cleaning import (
    BULLET,
    CAPTION,
    CJK,
    clean,
    count_words,
    ends_sentence,
    without_footnote_marks,
)
from flare.documents.pdf.columns import regions
from flare.documents.pdf.grids import table_at
from flare.documents.pdf.hyphens import Unwrapper
from flare.documents.pdf.page import Page, Span, joined, rows_of
from flare.documents.rows import table_blocks
from flare.text.sentences import sentence_spans

_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5,} ?\w{1,5}$")
_ENTRY_NUMBER = re.compile(r"\[\d+\] [A-Z]")
_FIELD = re.compile(r"[A-Z][\w ]{1,20}: \S")
_TABLE_CAPTION = re.compile(r"Tab(?:le|elle|\.) ?\d")


@dataclass
class _Paragraph:
    lines: list[Span]
    page: int
    # Its last line runs to the edge of its column.
    full: bool = False
    # The lines that went on to the next page.
    overflow: list[Span] = field(default_factory=list)


@dataclass
class _Table:
    rows: list[list[str]]
    page: int
    bold_header: bool


def body_size(pages: list[Page]) -> float:
    sizes: Counter[float] = Counter()
    for span in (span for page in pages for span in page.spans):
        sizes[round(span.size * 2) / 2] += len(span.text)
    return max(sizes.most_common(1)[0][0], 1) if sizes else 10


class Flow:
    def __init__(self, pages: list[Page], name: str) -> None:
        self._name = name
        self._size = body_size(pages)
        self._unwrapper = Unwrapper(span.text for page in pages for span in page.spans)
        styles = Counter(span.style for page in pages for span in page.spans if len(span.text) > 30)
        self._style = styles.most_common(1)[0][0] if styles else ""
        self._items: list[_Paragraph | _Table] = []
        for page in pages:
            for region in regions(page.spans, page.rules):
                self._add_region(rows_of(region), page)

    def blocks(self) -> Iterator[tuple[int, Block]]:
        """Each with its page's number."""
        for item, following in zip(self._items, [*self._items[1:], None], strict=False):
            location = f"{self._name}#page={item.page}"
            if isinstance(item, _Table):
                rows = table_blocks(enumerate(item.rows), lambda _, at=location: at)  # type: ignore[misc]
                yield from ((item.page, row) for row in rows)
            else:
                yield from self._paragraph_blocks(item, following)

    def _add_region(self, rows: list[list[Span]], page: Page) -> None:
        rows = [row for row in rows if _is_text(" ".join(span.text for span in row))]
        lines = [joined(row) for row in rows]
        right = max((line.right for line in lines), default=0)
        steps = [(b.middle - a.middle) / a.size for a, b in itertools.pairwise(lines) if b.text[0].islower()]
        pitch = min(statistics.median(steps), 2.6) if steps else 1.25
        held: _Paragraph | None = None
        index = 0
        while index < len(rows):
            if table := table_at(rows, index, page.rules):
                self._add_table(_Table(table[0], page.number, lines[index].style == "bold"))
                held, index = None, table[1]
                continue
            line = lines[index]
            if held and _continues(held, line, pitch, page.scanned):
                (held.overflow or held.lines).append(line)
            elif not held and (held := self._unfinished(line, page.number)):
                (held.lines if held.page == page.number else held.overflow).append(line)
            else:
                held = _Paragraph([line], page.number)
                self._items.append(held)
            following = lines[index + 1].text.split()[0] if index + 1 < len(lines) else "a" * 10
            room = 3 if CJK.match(following) else 0.6 * len(following) + 1.5
            held.full = right - line.right < max(room * line.size, 0.12 * line.width)
            index += 1

    def _add_table(self, table: _Table) -> None:
        """A table that goes on from the last page keeps its column names."""
        last = self._items[-1] if self._items else None
        if isinstance(last, _Table) and last.page == table.page - 1 and not table.bold_header:
            names = last.rows[0]
            if len(names) == len(table.rows[0]) and names != table.rows[0]:
                table.rows.insert(0, names)
                if len(last.rows) == 1:
                    self._items.pop()
        self._items.append(table)

    def _unfinished(self, line: Span, page: int) -> _Paragraph | None:
        """The paragraph that the first line of a column goes on with, perhaps past footnotes or a table."""
        if BULLET.match(line.text):
            return None
        for item in reversed(self._items[-6:]):
            if isinstance(item, _Table) or item.page < page - 1:
                continue
            last = (item.overflow or item.lines)[-1]
            if last.size < 0.93 * line.size or CAPTION.match(item.lines[0].text):
                continue
            same = last.size < 1.07 * line.size and not ends_sentence(last.text)
            goes_on = line.text[0].islower() or (
                item.full and len(item.lines) > 1 and line.style == last.style
            )
            return item if same and goes_on else None
        return None

    def _paragraph_blocks(self, paragraph: _Paragraph, following: object) -> Iterator[tuple[int, Block]]:
        lines = paragraph.lines + paragraph.overflow
        page, location = paragraph.page, f"{self._name}#page={paragraph.page}"
        is_code = self._style != "code" and all(line.style == "code" for line in lines)
        if is_code and not lines[0].text.startswith("•"):
            yield page, Block("code", "\n".join(clean(line.text) for line in lines), location)
            return
        text = self._unwrapper.join([line.text for line in lines])
        if level := self._heading_level(lines, text) or _plain_heading_level(paragraph, following):
            yield page, Block("heading", clean(text), location, level)
            return
        bullet = BULLET.match(text)
        kind: Kind = "item" if bullet else "paragraph"
        cut = len(text)
        if paragraph.overflow:
            # The sentence that crosses the page break is cited on the page where it starts.
            first_page = len(self._unwrapper.join([line.text for line in paragraph.lines]))
            cut = next((end for _, end in sentence_spans(text) if end >= first_page), cut)
        for number, part in enumerate((text[bullet.end() if bullet else 0 : cut], text[cut:]), page):
            yield number, Block(kind, without_footnote_marks(clean(part)), f"{self._name}#page={number}")

    def _heading_level(self, lines: list[Span], text: str) -> int:
        """0 if it is no heading."""
        size = min(line.size for line in lines) / self._size
        if len(lines) > 3 or count_words(text) > 22 or not any(map(str.isalpha, text)) or text[0].islower():
            return 0
        if CAPTION.match(text) or _TABLE_CAPTION.match(text) or (_FIELD.match(text) and size < 1.13):
            return 0
        if text.endswith((".", ",", ";", ":", "。")) and (size < 1.4 or count_words(text) > 6):
            return 0
        if size > 1.13:
            return 1 if size > 1.6 else 2 if size > 1.3 else 3
        styled = all(line.style in ("bold", "italic") and line.style != self._style for line in lines)
        short = count_words(text) < 12 and size > 0.88 and text[0].isalnum()
        return 4 if short and (styled or (text.isupper() and len(text) > 5 and len(lines) == 1)) else 0


def _plain_heading_level(paragraph: _Paragraph, following: object) -> int:
    """Scans have no fonts, so a few capitalised words above prose must do."""
    text = paragraph.lines[0].text
    words = text.split()
    if len(paragraph.lines) > 1 or len(words) > 6 or not text[-1].isalpha() or ":" in text or "," in text:
        return 0
    capitalised = text[0].isupper() and all(word[0].isupper() or len(word) < 4 for word in words)
    above_prose = isinstance(following, _Paragraph) and len(following.lines) > 1
    return 5 if capitalised and above_prose else 0


def _is_text(line: str) -> bool:
    return any(map(str.isalnum, line)) and not _CONTENTS_ENTRY.search(line[-40:])


def _continues(paragraph: _Paragraph, line: Span, pitch: float, scanned: bool) -> bool:
    last = (paragraph.overflow or paragraph.lines)[-1]
    step = (line.middle - last.middle) / last.size
    runs_on = line.text[0].islower() and not ends_sentence(last.text)
    if abs(line.size - last.size) > (0.3 if scanned else 0.08) * last.size and not (
        runs_on and paragraph.full
    ):
        return False
    bullet = BULLET.match(line.text)
    if _ENTRY_NUMBER.match(line.text) or bibliography.HEADING.fullmatch(last.text):
        return False
    if bullet and (
        not paragraph.full
        or ends_sentence(last.text)
        or not line.text[0].isdigit()
        or BULLET.match(paragraph.lines[0].text)
    ):
        return False
    if step > max(pitch * 1.22, 1.3) and not (runs_on and step < 2.6):
        return False
    if runs_on or last.text.endswith(("-", ",")) or line.style == last.style == "code":
        return last.style == line.style or paragraph.full or "code" not in (last.style, line.style)
    if line.style != last.style and (ends_sentence(last.text) or (last.style and len(paragraph.lines) == 1)):
        return False
    if _FIELD.match(line.text) and _FIELD.match(last.text):
        return False
    indented = line.left > last.left + 0.8 * line.size and len(paragraph.lines) > 1
    centred = abs(line.left + line.right - last.left - last.right) < line.size < abs(line.left - last.left)
    if ends_sentence(last.text):
        return paragraph.full and not indented
    return paragraph.full or (centred and line.style == last.style) or len(last.text) > 50

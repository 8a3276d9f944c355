"""The inspector's two views of the whole run. Both draw only what is on screen, so long runs stay quick."""

from bisect import bisect

from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from flare.records import Step
from flare.render.terminal.ink import ACCENT, bar, literal, quiet
from flare.render.terminal.run import Run, confidence_of
from flare.render.terminal.summary import entry, gauge, sign

_GUTTER = 16
_CHOSEN = Style(bgcolor="#2a3040")
_WIDEST_BAR = 6
_STRIP_LABELS = 11


class Chosen(Message):
    def __init__(self, index: int) -> None:
        super().__init__()
        self.index = index


class ConfidenceStrip(Widget):
    """A bar for each step, with its verdict beneath."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        self._chosen = 0

    def choose(self, index: int) -> None:
        self._chosen = index
        self.refresh()

    def render(self) -> Text:
        shown, cells = self._window()
        rows = max(self.size.height - 1, 1)
        lines = [quiet(label.ljust(_STRIP_LABELS)) for label in (*[""] * (rows - 1), "confidence", "verdict")]
        width = max(cells - 1, 1)
        for index in shown:
            step = self._run.steps[index]
            column = [bar(confidence_of(step), row, rows) for row in reversed(range(rows))]
            mark = Text.assemble(sign(step))
            mark.align("center", width)
            if index == self._chosen:
                mark.stylize(f"reverse bold {ACCENT}")
            for line, part in zip(
                lines, [*(Text().join([cell] * width) for cell in column), mark], strict=True
            ):
                line.append(part).append(" " * (cells - width))
        return Text("\n").join(lines)

    def on_click(self, event: events.Click) -> None:
        shown, cells = self._window()
        position = event.get_content_offset(self)
        if position and 0 <= (column := (position.x - _STRIP_LABELS) // cells) < len(shown):
            self.post_message(Chosen(shown[column]))

    def _window(self) -> tuple[range, int]:
        """The steps that fit, and the cells that each gets."""
        count, width = len(self._run.steps), self.size.width - _STRIP_LABELS
        first = max(0, min(self._chosen - width // 2, count - width))
        return range(first, min(first + width, count)), max(1, min(width // max(count, 1), _WIDEST_BAR))


class ReportView(ScrollView, can_focus=False):
    """The report, one entry a step."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        self._chosen = 0
        self._wrapped_at = 0
        self._lines: list[Text] = []
        # For each step, the line of its heading if it has one, and the line of its first words.
        self._tops: list[int] = []
        self._starts: list[int] = []

    def choose(self, index: int) -> None:
        self._chosen = index
        self._wrap_new_steps()
        if index < len(self._tops):
            top = self._tops[index]
            bottom = self._tops[index + 1] if index + 1 < len(self._tops) else len(self._lines)
            height = min(bottom - top + 1, self.size.height)
            self.scroll_to_region(Region(0, top, 1, height), animate=False, immediate=True)
        self.refresh()

    def on_resize(self) -> None:
        self.choose(self._chosen)

    def on_click(self, event: events.Click) -> None:
        if self._tops and (position := event.get_content_offset(self)):
            self.post_message(Chosen(bisect(self._tops, position.y + self.scroll_offset.y) - 1))

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        style = self.rich_style
        if y >= len(self._lines):
            return Strip.blank(self.size.width, style)
        index = bisect(self._tops, y) - 1
        line = self._lines[y]
        if y < self._starts[index]:
            line = Text(" ") + line
        else:
            chosen = index == self._chosen
            style += _CHOSEN if chosen else None
            step = self._run.steps[index]
            margin = (
                quiet(f"{step.number:>4} ") + gauge(self._run, step) if y == self._starts[index] else Text()
            )
            margin.align("left", _GUTTER - 1)
            line = Text.assemble(("▌" if chosen else " ", ACCENT), margin, line)
        return (
            Strip(line.render(self.app.console)).apply_style(style).adjust_cell_length(self.size.width, style)
        )

    def _wrap_new_steps(self) -> None:
        # One cell for the scrollbar and one of space, whether it shows or not.
        if (width := self.size.width - _GUTTER - 2) < 2:
            return
        if width != self._wrapped_at:
            self._wrapped_at, self._lines, self._tops, self._starts = width, [], [], []
        steps = self._run.steps
        for index in range(len(self._tops), len(steps)):
            self._tops.append(len(self._lines))
            self._lines += self._lead_in(steps[index], steps[index - 1] if index else None)
            self._starts.append(len(self._lines))
            self._lines += entry(steps[index]).wrap(self.app.console, width, overflow="fold")
        self.virtual_size = Size(width, len(self._lines))

    def _lead_in(self, step: Step, previous: Step | None) -> list[Text]:
        new_section = step.heading != (previous.heading if previous else "")
        space = [Text()] if previous and (new_section or step.opens_paragraph) else []
        return [*space, literal(step.heading, f"bold {ACCENT}")] if new_section and step.heading else space

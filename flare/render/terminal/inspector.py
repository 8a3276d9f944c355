"""The interactive view of a trace."""

from collections.abc import Callable, Iterable

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.containers import Container, VerticalScroll
from textual.widgets import Footer, Static

from flare.errors import FlareError
from flare.records import Event, Step
from flare.render.terminal.ink import ACCENT, GREY, ORANGE, Ink, literal, quiet
from flare.render.terminal.keys import BINDINGS, HELP
from flare.render.terminal.rows import BLANK, Row, Rows
from flare.render.terminal.run import Run, failed_check, mentions
from flare.render.terminal.steps import full_rows, plan_rows
from flare.render.terminal.summary import LEGEND, heading_rows, summary_rows, what_if_text
from flare.render.terminal.theme import THEME
from flare.render.terminal.widgets import Chosen, ConfidenceStrip, ReportView

_POLL_SECONDS = 0.4
_SIDE_BY_SIDE_COLUMNS = 110
_THRESHOLD_STEP = 0.05


class Inspector(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    TITLE = "flare trace"
    CSS = """
    #title { height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; text-overflow: ellipsis; }
    ConfidenceStrip { height: 2; padding: 0 1; }
    #panes { layout: vertical; height: 1fr; }
    ReportView, #pane { border: round $secondary; border-title-color: $foreground; border-title-style: bold;
        background: $background; scrollbar-size: 1 1; overflow-x: hidden; }
    ReportView { height: 1fr; }
    #pane { height: 2fr; padding: 0 1; }
    #details { padding-right: 1; }
    .wide ConfidenceStrip { height: 5; padding: 1 2; }
    .wide #panes { layout: horizontal; }
    .wide ReportView { width: 5fr; }
    .wide #pane { width: 6fr; height: 1fr; }
    #status { display: none; padding: 0 1; }
    """
    BINDINGS = BINDINGS

    def __init__(self, trace: Run, read_more: Callable[[], Iterable[Event]] = tuple, index: int = 0) -> None:
        """`read_more` gives the events written since it was last called."""
        super().__init__()
        self.trace = trace
        self.index = index
        self._read_more = read_more
        self._page = "step"
        self._sought = ""
        # None unless a search is being typed.
        self._typed: str | None = None
        self._tokens = False

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        yield ConfidenceStrip(self.trace)
        with Container(id="panes"):
            yield ReportView(self.trace)
            with VerticalScroll(id="pane", can_focus=False):
                yield Static(id="details")
        yield Static(id="status")
        yield Footer()

    def on_mount(self) -> None:
        self.register_theme(THEME)
        self.theme = THEME.name
        self.query_one(ReportView).border_title = "Report"
        self._poller = self.set_interval(_POLL_SECONDS, self.follow)
        self._show()

    def on_resize(self, event: events.Resize) -> None:
        self.screen.set_class(event.size.width >= _SIDE_BY_SIDE_COLUMNS, "wide")

    def on_chosen(self, message: Chosen) -> None:
        self.action_go(message.index)

    async def on_event(self, event: events.Event) -> None:
        # An Input widget gets the focus too late: letters typed at once after "/" would act as commands.
        if self._typed is not None and isinstance(event, events.Key):
            self._type(self._typed, event)
        elif self._typed is not None and isinstance(event, events.Paste):
            self._typed += event.text
            self._show_status()
        else:
            await super().on_event(event)

    def _type(self, typed: str, key: events.Key) -> None:
        if key.key in ("enter", "escape", "ctrl+c"):
            self._typed = None
        elif key.key == "backspace":
            self._typed = typed[:-1]
        elif key.is_printable:
            self._typed = f"{typed}{key.character}"
        if key.key == "enter":
            self._sought = typed.strip() or self._sought
            self.action_match(1)
        else:
            self._show_status()

    def follow(self) -> None:
        at_end = self.index >= len(self.trace.steps) - 1
        try:
            news = list(self._read_more())
        except FlareError as error:
            self._poller.stop()
            self._show(f"No longer following. {error}")
            return
        if news:
            self.trace.extend(news)
            if at_end:
                self.index = max(len(self.trace.steps) - 1, 0)
            self._show(keep_place=not at_end or self._page != "step")

    def action_go(self, index: int) -> None:
        self.index = index % max(len(self.trace.steps), 1)
        self._page = "step"
        self._show()

    def action_move(self, steps: int) -> None:
        self.action_go(max(0, min(self.index + steps, len(self.trace.steps) - 1)))

    def action_doubtful(self, direction: int) -> None:
        self._seek(self.trace.is_doubtful, direction, "No step is doubtful.")

    def action_failed(self, direction: int) -> None:
        self._seek(failed_check, direction, "No step failed the check.")

    def action_match(self, direction: int) -> None:
        if not (sought := self._sought):
            self.action_doubtful(direction)
        else:
            self._seek(
                lambda step: sought == f"#{step.number}" or mentions(step, sought),
                direction,
                f"No step mentions “{sought}”.",
            )

    def action_search(self) -> None:
        self._typed = ""
        self._show_status()

    def action_page(self, page: str) -> None:
        self._page = "step" if page == self._page else page
        self._show()

    def action_tokens(self) -> None:
        self._tokens = not self._tokens
        self._show(keep_place=True)

    def action_threshold(self, direction: int) -> None:
        run = self.trace
        current = next(value for value in (run.what_if, run.own_threshold, 0.5) if value is not None)
        run.what_if = round(max(0, min(current + direction * _THRESHOLD_STEP, 1)), 2) if direction else None
        self._show(keep_place=True)

    def action_scroll_pane(self, direction: int) -> None:
        pane = self.query_one("#pane")
        pane.scroll_relative(y=direction * max(pane.size.height - 2, 1), animate=False)

    def _seek(self, wanted: Callable[[Step], bool], direction: int, otherwise: str) -> None:
        steps = self.trace.steps
        for distance in range(1, len(steps) + 1):
            if wanted(steps[index := (self.index + direction * distance) % len(steps)]):
                self.action_go(index)
                return
        self._show(otherwise)

    def _show(self, message: str = "", *, keep_place: bool = False) -> None:
        run = self.trace
        facts = literal(f"{run.header.method} · {run.header.model}", GREY)
        state = quiet(run.state) if run.end else Text.assemble(("● following", ORANGE))
        name = Text.assemble(("flare", f"bold {ACCENT}"))
        self.query_one("#title", Static).update(
            Text("  ").join([name, literal(run.header.topic, "bold"), state, facts])
        )
        self.query_one(ConfidenceStrip).choose(self.index)
        self.query_one(ReportView).choose(self.index)
        pane = self.query_one("#pane")
        pane.border_title, rows = self._contents()
        self.query_one("#details", Static).update(Rows(rows))
        if not keep_place:
            pane.scroll_home(animate=False, immediate=True)
        self._show_status(message)

    def _show_status(self, message: str = "") -> None:
        if self._typed is not None:
            hint = "" if self._typed else " words, or #12 for a step"
            line = Text.assemble(("Search: ", ACCENT), literal(f"{self._typed}▏"), quiet(hint))
        elif message or self.trace.what_if is None:
            line = literal(message, ORANGE)
        else:
            line = what_if_text(self.trace)
        status = self.query_one("#status", Static)
        status.display = bool(line)
        status.update(line)

    def _contents(self) -> tuple[str, list[Row]]:
        run = self.trace
        if self._page == "keys":
            return "Keys", [*((keys, Text(use)) for keys, use in HELP), BLANK, ("signs", Text(LEGEND))]
        if self._page == "summary":
            return "Summary", [*heading_rows(run), BLANK, *summary_rows(run)]
        if self._page == "plan" or not run.steps:
            notes = [("note", literal(note)) for note in (run.end.notes if run.end else ())]
            rows = [*(plan_rows(run.plan) if run.plan else ()), *notes]
            return "Plan", rows or [("", quiet("Nothing was searched for or planned beforehand."))]
        step = run.steps[self.index]
        rows = full_rows(step, Ink(spelled=self.no_color), tokens=self._tokens)
        return f"Step {step.number} of {run.steps[-1].number}", rows

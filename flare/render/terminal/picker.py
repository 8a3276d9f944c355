"""Choosing one of a folder's runs to inspect."""

from typing import ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer, OptionList

from flare.render.layout import counted
from flare.render.terminal.rows import Row, Rows
from flare.render.terminal.theme import THEME


class Picker(App[int], inherit_bindings=False):
    """Exits with the index of the chosen row, or None."""

    ENABLE_COMMAND_PALETTE = False
    CSS = """
    OptionList, OptionList:focus { height: 1fr; max-height: 100%; border: round $secondary;
        border-title-color: $foreground; background: $background; background-tint: 0%; }
    OptionList:focus > .option-list--option-highlighted { background: $secondary; color: $foreground; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "press('select')", "Inspect", priority=True),
        Binding("j", "press('cursor_down')", show=False),
        Binding("k", "press('cursor_up')", show=False),
        Binding("q,escape,ctrl+c", "quit", "Quit"),
    ]

    def __init__(self, rows: list[Row], index: int = 0) -> None:
        super().__init__()
        self._rows = rows
        self._index = index

    def compose(self) -> ComposeResult:
        yield OptionList(*(Rows([row]) for row in self._rows))
        yield Footer()

    def on_mount(self) -> None:
        self.register_theme(THEME)
        self.theme = THEME.name
        runs = self.query_one(OptionList)
        runs.border_title = counted(len(self._rows), "run")
        runs.highlighted = self._index

    async def action_press(self, action: str) -> None:
        await self.query_one(OptionList).run_action(action)

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.exit(message.option_index)

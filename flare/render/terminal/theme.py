"""The colours of the full-screen views."""

from textual.theme import Theme

from flare.render.terminal.ink import ACCENT

THEME = Theme(
    name="flare",
    primary=ACCENT,
    secondary="#3d4454",
    accent=ACCENT,
    foreground="#e0e2e8",
    background="#14161c",
    surface="#1b1e26",
    panel="#232733",
    variables={"scrollbar": "#3d4454", "scrollbar-background": "#14161c", "footer-key-foreground": ACCENT},
)

"""The inspector's keys, and the page that explains them."""

from textual.binding import Binding, BindingType

_IN_FOOTER = (
    ("down,j,right", "move(1)", "↑↓", "Step"),
    ("d", "doubtful(1)", "d", "Doubtful"),
    ("slash", "search", "/", "Search"),
    ("s", "page('summary')", "s", "Summary"),
    ("plus,equals_sign", "threshold(1)", "+-", "Threshold"),
    ("question_mark", "page('keys')", "?", "Keys"),
    ("q", "quit", "q", "Quit"),
)
_OTHERS = {
    "up,k,left": "move(-1)",
    "right_square_bracket": "move(10)",
    "left_square_bracket": "move(-10)",
    "home,g": "go(0)",
    "end,G": "go(-1)",
    "pagedown,space": "scroll_pane(1)",
    "pageup,b": "scroll_pane(-1)",
    "D": "doubtful(-1)",
    "u": "failed(1)",
    "U": "failed(-1)",
    "n": "match(1)",
    "N": "match(-1)",
    "minus": "threshold(-1)",
    "0": "threshold(0)",
    "t": "tokens",
    "p": "page('plan')",
    "ctrl+c,ctrl+q": "app.quit",
    "escape": "page('step')",
}
# With priority, keys act in the order in which they arrive, however fast that is.
BINDINGS: list[BindingType] = [
    *(Binding(keys, action, use, key_display=sign, priority=True) for keys, action, sign, use in _IN_FOOTER),
    *(Binding(keys, action, show=False, priority=True) for keys, action in _OTHERS.items()),
]
HELP = (
    ("↑ ↓ j k", "the step before or after; Home and End go to the first and last"),
    ("[ ]", "ten steps back or on"),
    ("PgUp PgDn", "scroll this pane; so do b and Space"),
    ("d D", "the next or previous doubtful step: under the threshold, or failing the check"),
    ("u U", "the next or previous step that failed the check"),
    ("/", "search sentences, drafts, attempts and queries, or give #12 for a step"),
    ("n N", "the next or previous match"),
    ("+ -", "try another threshold; 0 goes back to the run's own"),
    ("t", "each token's probability in figures"),
    ("s", "the summary"),
    ("p", "the plan: first searches and outline"),
    ("q", "quit"),
)

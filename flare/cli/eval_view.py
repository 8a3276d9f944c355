"""An evaluation's results, as tables or JSON."""

import json
import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from flare.cli.console import say
from flare.evaluation.plot import PLOT_FILE, text_plot
from flare.evaluation.results import BASELINE, Outcome, Results, label_of
from flare.evaluation.scoring import COSTS
from flare.evaluation.statistics import Estimate
from flare.render.layout import counted
from flare.text.safe import one_line

_NOT_SHARES = ("gold_facts_per_100_words", "words", "ndcg_at_10", "mrr", *COSTS)
_LABEL_WIDTH = 14
_ONLY_IF_ANY = ("refused", "failed")


def show_results(results: Results, format: str) -> None:
    if format == "json":
        print(json.dumps(results.to_dict(), indent=2))
    else:
        console = Console(highlight=False)
        about = [results.dataset, results.task, counted(results.items, "item"), results.model]
        about += [results.preset and f"preset {results.preset}", results.judge and f"judge {results.judge}"]
        console.print(Text(one_line(", ".join(filter(None, about))), style="bold"))
        console.print("", _table(results.outcomes), "", sep="\n")
        console.print("Costs are means for one item. Intervals are 95% bootstrap intervals over items.")
        if any(outcome.differences for outcome in results.outcomes):
            console.print("Differences are paired; * marks an interval that leaves out zero.")
        if results.sweep:
            console.print(Text("\n" + text_plot(results, min(console.width, 80))), soft_wrap=True)
    if results.sweep:
        say(f"The plot is in {results.folder / PLOT_FILE}")
    say(f"Results, predictions and traces are in {results.folder}")


def _table(outcomes: Sequence[Outcome]) -> Table:
    """A block for each measure, so that any number of methods fits in 80 columns."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("measure", style="bold", overflow="fold")
    table.add_column("method", overflow="fold")
    compared = any(outcome.differences for outcome in outcomes)
    for heading in ("value", "interval", *((f"vs {BASELINE}", "interval") if compared else ())):
        table.add_column(heading, justify="right", overflow="fold")
    for measure in outcomes[0].measures:
        if measure in _ONLY_IF_ANY and not any(outcome.value(measure) for outcome in outcomes):
            continue
        label = textwrap.wrap(label_of(measure), _LABEL_WIDTH)
        rows = [_row(outcome, measure)[: len(table.columns) - 1] for outcome in outcomes]
        # A row for each method: a cell that wraps must not push figures beside another method's name.
        for line, cells in zip_longest(label, rows):
            table.add_row(line, *(cells or ()))
    return table


def _row(outcome: Outcome, measure: str) -> list[str]:
    difference = outcome.differences.get(measure)
    cells = _cells(difference, measure, sign="+") if outcome.differences else ["", ""]
    if difference and difference.interval and difference.interval[0] * difference.interval[1] > 0:
        cells[0] = f"*{cells[0]}"
    return [outcome.label, *_cells(outcome.measures[measure], measure), *cells]


def _cells(figure: Estimate | None, measure: str, sign: str = "") -> list[str]:
    if figure is None:
        return ["n/a", ""]
    share = measure not in _NOT_SHARES
    digits = 0 if measure.endswith("tokens") or measure == "words" else 1
    if measure in ("ndcg_at_10", "mrr") or (measure == "seconds" and abs(figure.value) < 0.1):
        digits = 3
    elif measure == "gold_facts_per_100_words":
        digits = 2

    def number(value: float) -> str:
        return f"{value * (100 if share else 1):{sign}.{digits}f}"

    interval = " to ".join(map(number, figure.interval or ()))
    return [number(figure.value) + ("%" if share and not sign else ""), interval]

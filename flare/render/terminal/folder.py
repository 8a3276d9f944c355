"""The runs in a batch's folder."""

from pathlib import Path

from rich.text import Text

from flare.errors import InputError
from flare.render.layout import tally
from flare.render.terminal.ink import GREY, literal
from flare.render.terminal.rows import Row
from flare.render.terminal.run import Run
from flare.trace import TRACE_SUFFIX, read_events

DAMAGED = "cannot read"


def traces_in(folder: Path) -> list[Path]:
    paths = sorted(path for place in (folder, folder / "traces") for path in place.glob(f"*{TRACE_SUFFIX}"))
    if not paths:
        raise InputError(f"{folder} holds no {TRACE_SUFFIX} file. Give a batch's folder or a trace.")
    return paths


def listing_row(path: Path) -> Row:
    """One bad trace does not hide the others."""
    try:
        run = Run.of(read_events(path))
    except InputError as error:
        return DAMAGED, literal(str(error))
    verdicts = tally(step.sentence.verdict for step in run.steps if step.sentence)
    # Padded, so that rows drawn one at a time line up.
    state = run.state.partition(",")[0].ljust(len(DAMAGED))
    return state, Text("  ").join(
        [literal(run.header.topic, "bold"), Text(verdicts), literal(str(path), GREY)]
    )

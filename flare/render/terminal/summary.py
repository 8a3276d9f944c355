"""A whole run at a glance: its sentences, how sure the model was, and what it cost."""

from collections import Counter, defaultdict

from rich.text import Text

from flare.records import Step
from flare.render.layout import counted, tally
from flare.render.terminal.ink import BLUE, GREY, ORANGE, SIGNS, bar, colour, literal, quiet
from flare.render.terminal.rows import BLANK, Row, under
from flare.render.terminal.run import Run, confidence_of, is_under
from flare.render.terminal.steps import gist
from flare.report import Stats, assemble
from flare.text.safe import one_line

LEGEND = (
    "▁▄█ the draft's confidence  ? under the threshold  ✓ supported  ∴ inferred  ~ partly supported  "
    "✗ unsupported  ≠ sources conflict  · not checked  – left out"
)
_BINS = 10
_BAR_CELLS = 24


def heading_rows(run: Run) -> list[Row]:
    header = run.header
    facts = (header.method, header.model, header.started, run.state)
    return [("topic", literal(header.topic, "bold")), ("run", literal(" · ".join(filter(None, facts))))]


def sign(step: Step) -> Text:
    return Text.assemble(SIGNS[step.sentence.verdict] if step.sentence else ("–", GREY))


def gauge(run: Run, step: Step) -> Text:
    """Eight cells: the confidence as a bar and a figure, the trigger's flag, and the verdict."""
    confidence = confidence_of(step)
    return Text.assemble(
        bar(confidence),
        quiet(" " * 4 if confidence is None else f"{confidence:.2f}"),
        ("?" if run.is_flagged(step) else " ", f"bold {ORANGE}"),
        " ",
        sign(step),
    )


def entry(step: Step) -> Text:
    if step.sentence:
        return literal(gist(step))
    return Text.assemble((f"({step.outcome}) ", GREY), literal(gist(step), f"strike {GREY}"))


def report_rows(run: Run) -> list[Row]:
    rows: list[Row] = []
    heading = ""
    for step in run.steps:
        if step.heading != heading and (heading := step.heading):
            rows.append(("", literal(heading, "bold")))
        rows.append((f"{step.number:>8}", gauge(run, step) + " " + entry(step)))
    strip = Text().join(bar(confidence_of(step)) for step in run.steps)
    return [("report", strip), *rows, ("key", quiet(LEGEND))] if rows else []


def what_if_text(run: Run) -> Text:
    flagged = sum(map(run.is_flagged, run.steps))
    drafts = counted(sum(confidence_of(step) is not None for step in run.steps), "draft")
    text = f"Threshold {run.what_if:g} would have flagged {flagged:,} of {drafts}"
    # No figure for it: a calibrated threshold moves from step to step.
    if run.own_threshold is not None:
        text += f"; the run's own flagged {sum(is_under(s, s.threshold) for s in run.steps):,}"
    return Text(f"{text}.")


def what_if_rows(run: Run) -> list[Row]:
    if run.what_if is None:
        return []
    lines = [what_if_text(run)]
    for step in run.steps:
        before, now = is_under(step, step.threshold), run.is_flagged(step)
        if before or now:
            change = "still flagged" if before and now else "newly flagged" if now else "no longer flagged"
            lines.append(quiet(f"step {step.number}, {confidence_of(step):.2f}, {change}: ") + entry(step))
    return under("what if", lines)


def summary_rows(run: Run) -> list[Row]:
    report = assemble(run.events)
    stats = report.stats
    searched = sum(bool(step.searches) for step in run.steps)
    rate = f"{searched:,} of {counted(len(run.steps), 'step')} searched ({_share(searched, len(run.steps))})"
    sentences = tally(sentence.verdict for sentence in report.sentences)
    return [
        (
            "summary",
            Text(f"{sentences} {stats.withheld:,} withheld. {counted(len(report.sources), 'source')}."),
        ),
        ("searches", Text(f"search rate: {rate}; {counted(stats.searches, 'search', 'searches')} in all")),
        ("tokens", _tokens(stats)),
        *under("note", map(literal, report.notes)),
        *_histogram(run),
        BLANK,
        *under("time", _times(run)),
    ]


def _share(part: float, whole: float) -> str:
    return f"{part / whole if whole else 0:.0%}"


def _cells(part: float, whole: float, style: str) -> Text:
    cells = max(1, round(_BAR_CELLS * part / whole)) if part > 0 and whole > 0 else 0
    return Text.assemble(("▇" * cells, style))


def _tokens(stats: Stats) -> Text:
    cached = _share(stats.cached_tokens, stats.prompt_tokens)
    return Text(
        f"{stats.prompt_tokens:,} in prompts ({cached} cached), {stats.generated_tokens:,} generated, "
        f"in {counted(stats.model_calls, 'model call')}"
    )


def _histogram(run: Run) -> list[Row]:
    confidences = [confidence for step in run.steps if (confidence := confidence_of(step)) is not None]
    if not confidences:
        return []
    counts = Counter(min(int(confidence * _BINS), _BINS - 1) for confidence in confidences)
    most = max(counts.values())
    lines = [
        quiet(f"{n / _BINS:.1f}–{(n + 1) / _BINS:.1f} {counts[n]:>5,} ")
        + _cells(counts[n], most, colour(n / _BINS))
        for n in range(_BINS)
    ]
    return [BLANK, *under("histogram", [Text("drafts by confidence"), *lines])]


def _times(run: Run) -> list[Text]:
    seconds: dict[str, float] = defaultdict(float)
    for part in filter(None, (run.plan, *run.steps)):
        for activity, spent in part.seconds.items():
            seconds[one_line(activity)] += spent
    total = sum(seconds.values())
    lines = [
        quiet(f"{activity:<7}{spent:>6.1f} s {_share(spent, total):>4} ") + _cells(spent, total, BLUE)
        for activity, spent in sorted(seconds.items(), key=lambda item: -item[1])
    ]
    return [Text(f"{total:.1f} s in all"), *lines]

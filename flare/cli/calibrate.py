from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from flare.cli import eval_options, options

if TYPE_CHECKING:
    from flare.evaluation.calibration import Calibration

FEW_DRAFTS = 30


def calibrate(
    topics: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TOPIC]...", help="What to write about. Default: titles from the corpus."),
    ] = None,
    search_rate: Annotated[
        float,
        typer.Option("--search-rate", metavar="SHARE", help="The share of sentences that should search."),
    ] = 0.5,
    limit: Annotated[int, typer.Option("--limit", metavar="N", min=1, help="Titles to take.")] = 6,
    rounds: Annotated[
        int, typer.Option("--rounds", metavar="N", min=2, help="Thresholds to try at most.")
    ] = 3,
    words: Annotated[int, typer.Option("--words", metavar="N", help="Length of each trial report.")] = 150,
    format: eval_options.Format = "table",
    out: eval_options.Out = None,
    concurrency: eval_options.Concurrency = None,
    method: Annotated[
        str | None, typer.Option("--method", metavar="NAME", help="verified (default), flare or self-rag.")
    ] = None,
    corpus: options.Corpus = None,
    engine: options.Engine = None,
    model: options.Model = None,
    server: options.Server = None,
    device: options.Device = None,
    quantize: options.Quantize = None,
    temperature: options.Temperature = None,
    seed: options.Seed = None,
    query: options.Query = None,
    threshold: Annotated[
        float | None, typer.Option("--threshold", metavar="P", help="The first threshold to try.")
    ] = None,
    top_k: options.TopK = None,
    checker: options.Checker = None,
    debug: options.Debug = False,
) -> None:
    """Find the threshold that gives a chosen search rate with your model and corpus."""
    settings = options.settings_from(locals())

    import json
    from dataclasses import asdict

    from flare.cli.eval_progress import track
    from flare.errors import InputError
    from flare.evaluation import calibration
    from flare.text.safe import printable
    from flare.wiring.evaluation import open_calibration

    eval_options.require_format(format)
    if not 0 <= search_rate <= 1:
        raise InputError(f"--search-rate cannot be {search_rate:g}. Give a share from 0 to 1, such as 0.5.")
    experiment = open_calibration(settings, topics or (), limit, out, track)
    found = calibration.calibrate(experiment, settings, search_rate, rounds)
    if format == "json":
        area = found.roc_auc
        about = {"version": 1, "method": settings.method, "model": experiment.model}
        figures = {"roc_auc": area and area.value, "roc_auc_interval": area and area.interval}
        print(json.dumps(about | asdict(found) | figures, indent=2))
    else:
        print(printable(f"{settings.method} with {experiment.model}\n{_account(found)}"))


def _account(found: Calibration) -> str:
    lines = [
        f"At a threshold of {found.threshold:g}, {found.doubt_rate:.0%} of {found.drafts} drafts "
        f"were doubtful ({found.wanted_rate:.0%} wanted), and {found.search_rate:.0%} searched.",
        f"The checker found {found.unsupported} of {found.judged} drafts unsupported.",
    ]
    if area := found.roc_auc:
        interval = " (95% interval {:.2f} to {:.2f})".format(*area.interval) if area.interval else ""
        lines.append(
            f"Low confidence predicts those with a ROC-AUC of {area.value:.2f}{interval}; 0.5 is chance."
        )
    else:
        lines.append("A ROC-AUC needs both supported and unsupported drafts.")
    if found.drafts < FEW_DRAFTS:
        lines.append("These are few drafts. For firmer figures, raise --limit or --words.")
    return "\n".join(
        [*lines, "", "To use it, put this line in flare.toml:", f"threshold = {found.threshold!r}"]
    )

from pathlib import Path
from typing import Annotated

import typer

from flare.cli import eval_options, options


def eval(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds corpus.jsonl and questions.jsonl, gzipped or not.")
    ],
    methods: eval_options.Methods = None,
    limit: eval_options.Limit = None,
    out: eval_options.Out = None,
    format: eval_options.Format = "table",
    task: eval_options.Task = None,
    preset: eval_options.Preset = None,
    sweep: eval_options.Sweep = None,
    judge: eval_options.Judge = None,
    fresh: eval_options.Fresh = False,
    concurrency: eval_options.Concurrency = None,
    words: eval_options.Words = None,
    corpus: eval_options.MoreCorpus = None,
    engine: options.Engine = None,
    model: options.Model = None,
    server: options.Server = None,
    device: options.Device = None,
    quantize: options.Quantize = None,
    temperature: options.Temperature = None,
    seed: options.Seed = None,
    query: options.Query = None,
    threshold: options.Threshold = None,
    mask_threshold: options.MaskThreshold = None,
    top_k: options.TopK = None,
    checker: options.Checker = None,
    unsupported: options.Unsupported = None,
    debug: options.Debug = False,
) -> None:
    """Compare methods on a data set. Run it again to resume, or to add methods or items."""
    flags = dict(locals())
    settings = options.settings_from(flags)

    from dataclasses import replace

    from flare.cli.eval_progress import track
    from flare.cli.eval_view import show_results
    from flare.errors import FlareError
    from flare.evaluation.arms import plan_arms
    from flare.evaluation.datasets import read_dataset
    from flare.evaluation.results import Results
    from flare.evaluation.task_prompts import WORDS
    from flare.wiring import evaluation

    eval_options.require_format(format)
    dataset = read_dataset(folder, task, limit)
    settings = replace(settings, corpus=evaluation.corpus_of(dataset, corpus or (), settings))
    out = out or evaluation.default_folder(folder)
    if dataset.task == "retrieval":
        results = evaluation.evaluate_retrieval(dataset, settings, out, track)
    else:
        settings = replace(settings, words=words or WORDS[dataset.task])
        arms = plan_arms(settings, methods or (), sweep, preset, flags)
        judge = eval_options.judge_name(judge) if dataset.task == "reports" else None
        experiment = evaluation.open_experiment(dataset, arms, out, judge, track)
        outcomes = experiment.compare(arms, fresh=fresh)
        results = Results(
            str(folder), dataset.task, len(dataset.items), outcomes, out, experiment.model, judge, preset
        )
    evaluation.save_results(results)
    show_results(results, format)
    if any(outcome.value("failed") for outcome in results.outcomes):
        raise FlareError(
            "Some items failed and were scored as they stood. Run the command again to retry them."
        )

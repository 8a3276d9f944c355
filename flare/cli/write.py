from pathlib import Path
from typing import Annotated

import typer

from flare.cli import options


def write(
    topic: Annotated[str, typer.Argument(help="A subject or a question.")],
    output: options.Output = None,
    format: options.Format = None,
    words: options.Words = None,
    outline: Annotated[Path | None, typer.Option("--outline", help="A file with one heading a line.")] = None,
    instructions: options.Instructions = None,
    trace: options.Trace = None,
    corpus: options.Corpus = None,
    engine: options.Engine = None,
    web: options.Web = None,
    model: options.Model = None,
    server: options.Server = None,
    device: options.Device = None,
    quantize: options.Quantize = None,
    temperature: options.Temperature = None,
    seed: options.Seed = None,
    method: options.Method = None,
    query: options.Query = None,
    threshold: options.Threshold = None,
    mask_threshold: options.MaskThreshold = None,
    top_k: options.TopK = None,
    checker: options.Checker = None,
    unsupported: options.Unsupported = None,
    relevance_weight: options.RelevanceWeight = None,
    support_weight: options.SupportWeight = None,
    usefulness_weight: options.UsefulnessWeight = None,
    debug: options.Debug = False,
) -> None:
    """Write a cited report on a topic."""
    settings = options.settings_from(locals())

    from flare.cli.delivery import Delivery
    from flare.wiring.outlines import read_outline
    from flare.wiring.parts import load_parts
    from flare.writing.job import Job
    from flare.writing.loop import require_topic, run

    require_topic(topic)
    job = Job(" ".join(topic.split()), settings, read_outline(outline) if outline else ())
    delivery = Delivery(job.topic, format, output, trace)
    delivery.run(run(job, load_parts(settings)), settings.words)

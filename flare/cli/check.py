from pathlib import Path
from typing import Annotated

import typer

from flare.cli import options

NOT_SUPPORTED = 4


def check(
    file: Annotated[Path, typer.Argument(help="Markdown, text, DOCX or PDF.")],
    output: options.Output = None,
    format: options.Format = None,
    trace: options.Trace = None,
    corpus: options.Corpus = None,
    engine: options.Engine = None,
    web: options.Web = None,
    top_k: options.TopK = None,
    checker: options.Checker = None,
    model: options.Model = None,
    server: options.Server = None,
    device: options.Device = None,
    debug: options.Debug = False,
) -> None:
    """Check a text against the corpus, sentence by sentence. Exits with 4 if any is not supported."""
    settings = options.settings_from(locals())

    from flare.cli.console import say
    from flare.cli.delivery import Delivery
    from flare.errors import InputError
    from flare.records import DOUBTFUL_VERDICTS
    from flare.report import assemble
    from flare.wiring.checking import check_file

    if file.resolve() in (path.resolve() for path in (output, trace) if path):
        raise InputError(f"That would overwrite {file}, the text to check. Choose another path.")
    delivery = Delivery(f"check {file.name}", format, output, trace)
    sentences = assemble(delivery.run(check_file(file, settings), words=0)).sentences
    if doubtful := sum(sentence.verdict in DOUBTFUL_VERDICTS for sentence in sentences):
        say(f"Not supported: {doubtful} of {len(sentences)} sentences.")
        raise typer.Exit(NOT_SUPPORTED)

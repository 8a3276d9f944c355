"""`flare doctor`: what is set up, what is wrong, and how to mend it."""

import typer

from flare.cli import options


def doctor(
    corpus: options.Corpus = None,
    engine: options.Engine = None,
    web: options.Web = None,
    model: options.Model = None,
    server: options.Server = None,
    device: options.Device = None,
    quantize: options.Quantize = None,
    checker: options.Checker = None,
    debug: options.Debug = False,
) -> None:
    """Try the model, the server and the corpus, and name the fix for each problem."""
    settings = options.settings_from(locals())

    from flare.text.safe import printable
    from flare.wiring.doctor import examine

    problems = []
    for finding in examine(settings):
        print(printable(f"{finding.state:<8} {finding.part:<10} {finding.text}"), flush=True)
        if finding.state == "problem":
            problems.append(finding)
    if problems:
        print(f"\nTo mend: {', '.join(dict.fromkeys(problem.part for problem in problems))}.")
        raise typer.Exit(max(problem.exit_code for problem in problems))
    print("\nReady to write.")

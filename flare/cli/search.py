from typing import Annotated

import typer

from flare.cli import options

# A query may start with a dash.
CONTEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
_DEFAULT_TOP_K = 5


def search(
    wanted: Annotated[str, typer.Argument(metavar="QUERY", help="Plain words. Operators mean nothing.")],
    corpus: options.Corpus = None,
    web: options.Web = None,
    engine: options.Engine = None,
    top_k: Annotated[
        int | None,
        typer.Option("--top-k", metavar="N", help="Passages to show. Default: 5.", show_default=False),
    ] = None,
    format: Annotated[str, typer.Option("--format", metavar="FORMAT", help="text or json.")] = "text",
    debug: options.Debug = False,
) -> None:
    """Show the passages that best match a query."""
    settings = options.settings_from(locals())
    import json

    from flare.cli.console import say
    from flare.errors import InputError
    from flare.text.safe import one_line
    from flare.wiring.search import search_sources

    if format not in ("text", "json"):
        raise InputError(f"--format cannot be {format!r}. Choose from text, json.")
    if not wanted.strip():
        raise InputError('The query is empty. Give some words: flare search "harbour bridge".')
    passages = search_sources(settings, wanted, settings.top_k or _DEFAULT_TOP_K)
    if not passages:
        say("No passage matches. Try other words.")
    if format == "json":
        names = ("document", "title", "location", "text", "score", "heading", "date")
        text = json.dumps([{n: getattr(p, n) for n in names} for p in passages], ensure_ascii=False, indent=2)
        # JSON leaves these control codes bare, and some terminals obey them.
        print(text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}))
        return
    for rank, passage in enumerate(passages, start=1):
        title = " › ".join(filter(None, (passage.title, passage.heading))) or passage.document
        facts = ", ".join(filter(None, (passage.date, f"score {passage.score:.2f}")))
        print(f"{rank}. {one_line(title)} ({one_line(facts)})")
        print(f"   {one_line(passage.location)}\n   {one_line(passage.text)}\n")

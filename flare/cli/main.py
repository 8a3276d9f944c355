"""The `flare` command. Commands import what is heavy when they run, so that --help is quick."""

import os
import sys
from importlib import import_module

import typer

from flare.cli import options
from flare.cli.console import debugging, fail, show_notices
from flare.errors import FlareError

# Each is a module of this package with a function of the same name.
COMMANDS = ("write", "batch", "trace", "check", "index", "search", "eval", "calibrate", "serve", "doctor")

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def flare(debug: options.Debug = False, version: options.Version = False) -> None:
    """Write long, cited reports from your own documents, with a model that you run."""


for _name in COMMANDS:
    _module = import_module(f"flare.cli.{_name}")
    app.command(_name, context_settings=getattr(_module, "CONTEXT", None))(getattr(_module, _name))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    show_notices()
    try:
        app(prog_name="flare")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if debugging():
            raise
        if isinstance(error, FlareError):
            fail(str(error), error.exit_code)
        fail(f"{type(error).__name__}: {error}. Run again with --debug to see where it happened.", 1)

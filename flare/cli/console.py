"""Messages for the person at the terminal. They go to stderr; results go to stdout."""

import logging
import sys
from typing import NoReturn

from flare.text.safe import printable


def debugging() -> bool:
    return "--debug" in sys.argv


def say(message: str) -> None:
    # Looked up on each call: a live display swaps sys.stderr to print above itself.
    print(printable(message), file=sys.stderr, flush=True)


def fail(message: str, exit_code: int) -> NoReturn:
    say(f"Error: {message}")
    sys.exit(exit_code)


class _SayHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def show_notices() -> None:
    """Lower layers never print: they log to `flare.*`, and this shows INFO and above."""
    logger = logging.getLogger("flare")
    logger.handlers = [_SayHandler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False

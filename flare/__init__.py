"""Long, cited reports from your own documents. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from flare.api import check, index, read_trace, write
    from flare.errors import FlareError, InputError, NotCoveredError
    from flare.protocols import Model, Retriever
    from flare.records import Generation, Passage, Request, Step, Token
    from flare.report import Report
    from flare.writing.prompts import Prompts

__all__ = [
    "FlareError",
    "Generation",
    "InputError",
    "Model",
    "NotCoveredError",
    "Passage",
    "Prompts",
    "Report",
    "Request",
    "Retriever",
    "Step",
    "Token",
    "check",
    "index",
    "read_trace",
    "write",
]


def __getattr__(name: str) -> Any:
    # On first use, because the command imports this package before it can print --help.
    if name in __all__:
        for module in ("errors", "records", "protocols", "api"):
            if hasattr(found := import_module(f"flare.{module}"), name):
                return getattr(found, name)
    raise AttributeError(f"module 'flare' has no attribute {name!r}")

"""What a run is asked to write, and the parts it writes with."""

from dataclasses import dataclass, field

from flare.protocols import Checker, Evaluator, Model, Retriever
from flare.settings import Settings
from flare.writing.prompts import Prompts


@dataclass(frozen=True)
class Job:
    topic: str
    settings: Settings = field(default_factory=Settings)
    # Section headings chosen by the user.
    outline: tuple[str, ...] = ()
    prompts: Prompts = field(default_factory=Prompts)


@dataclass(frozen=True)
class Parts:
    """Real parts load on first use, so a method pays only for those that it calls."""

    model: Model
    retriever: Retriever
    evaluator: Evaluator
    checker: Checker
    web: Retriever | None = None

"""The choices that make a method. The loop calls them in order."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from flare.records import Doubt, End, Generation, Plan, Search, Step
from flare.writing.job import Job
from flare.writing.tools import Tools


@dataclass(frozen=True)
class Draft:
    """A look-ahead sentence, and what the trigger makes of it."""

    generation: Generation
    confidence: float | None = None
    threshold: float | None = None
    doubts: tuple[Doubt, ...] = ()


class Method(ABC):
    """What a method remembers changes only in `absorb`, so replaying a trace resumes a run."""

    def __init__(self, job: Job, tools: Tools) -> None:
        self.job = job
        self.settings = job.settings
        self.tools = tools

    @abstractmethod
    def plan(self) -> Plan:
        """Search with the topic. Raise NotCoveredError to write nothing."""

    @abstractmethod
    def absorb(self, work: Plan | Step) -> None: ...

    @abstractmethod
    def ending(self) -> End | None:
        """Why to stop now, or None to go on."""

    @abstractmethod
    def draft(self) -> Draft: ...

    @abstractmethod
    def search(self, draft: Draft) -> tuple[Search, ...]:
        """The searches that the draft calls for, if any."""

    @abstractmethod
    def settle(self, draft: Draft, searches: tuple[Search, ...]) -> Step:
        """Rewrite, check and decide. The loop fills in the number, the draft, the searches and the costs."""

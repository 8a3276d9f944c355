"""No search, and one search."""

from flare.records import Plan
from flare.writing.continuation import Continuation


class NoSearch(Continuation):
    def plan(self) -> Plan:
        return Plan(self.job.topic)


class SearchOnce(Continuation):
    default_top_k = 5

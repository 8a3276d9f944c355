"""The beam. The loop commits a sentence at a time, so it looks a fixed way ahead and then moves one step.

The tree only saves work: it follows from the committed steps, and a resumed run grows it again.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

from flare.records import Search, Step
from flare.writing.methods.self_rag.segments import Decision, SegmentWriter

# Segments on each path when the first of them is chosen.
DEPTH = 2
# Scores are multiplied, and two negative ones must not make a good path.
LOWEST_SCORE = 1e-3


@dataclass(frozen=True, eq=False)
class Branch:
    step: Step
    node: Node

    @property
    def objection(self) -> str:
        return self.step.candidates[0].objection

    @property
    def score(self) -> float:
        return -math.inf if self.objection else self.step.candidates[0].scores["total"]


class Node:
    """A text so far, and what could come next."""

    def __init__(self, writer: SegmentWriter) -> None:
        self.writer = writer
        self._branches: list[Branch] = []

    @cached_property
    def decision(self) -> Decision:
        return self.writer.decide()

    @cached_property
    def searches(self) -> tuple[Search, ...]:
        return (self.writer.look_up(self.writer.top_k),) if self.decision.action == "retrieve" else ()

    @property
    def branches(self) -> list[Branch]:
        if not self._branches:
            for step in self.writer.segments(self.decision, self.searches):
                grown = self.writer.extended(replace(step, searches=self.searches))
                self._branches.append(Branch(step, Node(grown)))
        return self._branches

    def after(self, step: Step) -> Node:
        known = (branch.node for branch in self._branches if branch.step.memo == step.memo)
        return next(known, None) or Node(self.writer.extended(step))

    def searches_made(self) -> list[Search]:
        below = [search for branch in self._branches for search in branch.node.searches_made()]
        return [*self.searches, *below] if self._branches else []


Path = tuple[Branch, ...]


def best_next(node: Node, width: int) -> tuple[Branch, dict[Branch, float]]:
    """The first segment of the best path, and for each first segment in the beam its best path's score."""
    paths = _ranked([(branch,) for branch in node.branches])
    for _ in range(DEPTH - 1):
        beam = _worth_extending(paths)[:width]
        if len({path[0] for path in beam}) < 2:
            break
        paths = _ranked([longer for path in beam for longer in _extensions(path)])
    scores = {path[0]: path_score(path) for path in reversed(paths) if len(path) > 1}
    return paths[0][0], scores


def path_score(path: Path) -> float:
    """The product of the scores, as a geometric mean so that a path that ends early can be compared."""
    return math.prod(max(branch.score, LOWEST_SCORE) for branch in path) ** (1 / len(path))


def _ranked(paths: list[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: (-path_score(path), -path[0].score))


def _worth_extending(paths: list[Path]) -> list[Path]:
    """Passages often give the same sentence, which must not fill the beam."""
    by_text: dict[tuple[str, ...], Path] = {}
    for path in paths:
        if not path[0].objection:
            by_text.setdefault(tuple(branch.step.memo["text"] for branch in path), path)
    return list(by_text.values())


def _extensions(path: Path) -> list[Path]:
    node = path[-1].node
    following = [] if node.writer.ending() else node.branches
    return [(*path, branch) for branch in following if not branch.objection] or [path]

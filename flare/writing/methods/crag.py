"""CRAG (Yan et al., 2024): grade one search, correct it if need be, and write from the relevant strips."""

from collections.abc import Sequence
from dataclasses import replace

from flare.records import Generation, Passage, Plan, PlannedSection, Point, Search, Step, Strip
from flare.writing.continuation import Continuation
from flare.writing.grades import Grader, relevant_passages
from flare.writing.job import Job
from flare.writing.strips import cut
from flare.writing.tools import Tools

# The paper's code keeps six strips for a short answer. A report needs one for each of its sentences.
FEWEST_STRIPS = 6
MOST_STRIPS = 60
WORDS_PER_STRIP = 15


class Crag(Continuation):
    default_top_k = 10

    def __init__(self, job: Job, tools: Tools) -> None:
        super().__init__(job, tools)
        self._grader = Grader(tools, job.prompts)

    def plan(self) -> Plan:
        searches = self._grader.find(self.job.topic, self.top_k)
        by_source = {
            source: passages
            for source in ("local", "web")
            if (passages := relevant_passages([search for search in searches if search.source == source]))
        }
        if not by_source:
            raise self._grader.refusal(self.job.topic, searches)
        # Each source has its own share, so that an ambiguous search does use both.
        share = min(MOST_STRIPS, max(FEWEST_STRIPS, self.settings.words // WORDS_PER_STRIP)) // len(by_source)
        strips = [strip for found in by_source.values() for strip in self._refined(found, share)]
        by_id = {passage.id: passage for found in by_source.values() for passage in found}
        return Plan(
            self.job.topic,
            (PlannedSection("", tuple(Point((strip,)) for strip in strips)),),
            searches,
            tuple(by_id[name] for name in dict.fromkeys(strip.passage_id for strip in strips)),
            _notes(searches[0], list(by_source)),
        )

    def absorb(self, work: Plan | Step) -> None:
        super().absorb(work)
        if isinstance(work, Plan):
            strips = [strip for point in work.sections[0].points for strip in point.strips]
            self.passages = [
                replace(passage, text=" ".join(s.plain for s in strips if s.passage_id == passage.id))
                for passage in work.passages
            ]

    def commit(self, generation: Generation, passages: Sequence[Passage], *, retrieved: bool) -> Step:
        """The model read strips, but a citation shows the passage as it stands in its source."""
        return super().commit(generation, self.first_passages, retrieved=retrieved)

    def _refined(self, passages: list[Passage], keep: int) -> list[Strip]:
        """The best strips, each with the sentence that it leans on."""
        kept = {(s.passage_id, s.index): s for s in self._grader.refine(self.job.topic, passages, keep)}
        if not kept:
            # A passage can be relevant though no one sentence of it is.
            return list(cut(passages[0])[:keep])
        leaned_on = {(name, index - 1) for (name, index), strip in kept.items() if strip.dependent}
        every = {(strip.passage_id, strip.index): strip for passage in passages for strip in cut(passage)}
        return [
            kept.get(place, strip) for place, strip in every.items() if place in kept or place in leaned_on
        ]


def _notes(first: Search, sources: list[str]) -> tuple[str, ...]:
    if first.grade == "correct" or not first.passages:
        return ()
    used = " and ".join(sources)
    return (f"CRAG graded the first search {first.grade}, and wrote from {used} sources.",)

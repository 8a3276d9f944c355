"""Evidence for a question: the few strips of each passage that the model is shown."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace

from flare.protocols import Browsable
from flare.records import Passage, Search, Strip
from flare.text.words import content_stems, count_words
from flare.writing.grades import IRRELEVANT, RELEVANT, Grader
from flare.writing.reasoning.links import cued_names
from flare.writing.reasoning.mentions import bare_title, title_for
from flare.writing.strips import cut, in_context
from flare.writing.tools import Tools

SEARCH_DEPTH = 8
PASSAGES_OF_A_SUBJECT = 2
STRIPS_GRADED = 12
STRIPS_BESIDE_THE_LEAD = 2

# Passages, each with those of its sentences that the model is shown.
Evidence = list[tuple[Passage, Sequence[str]]]


def shown(evidence: Evidence) -> list[Passage]:
    return [replace(passage, text=" ".join(texts)) for passage, texts in evidence]


@dataclass
class Findings:
    """Searches, and what is kept of them: strips in groups, each from one passage."""

    searches: list[Search] = field(default_factory=list)
    groups: list[tuple[Strip, ...]] = field(default_factory=list)
    # The titles that the reasoning is to pass through, in order. Other evidence is background.
    subjects: list[str] = field(default_factory=list)

    @property
    def kept(self) -> list[tuple[Passage, tuple[Strip, ...]]]:
        passages = {passage.id: passage for search in self.searches for passage in search.passages}
        return [(passages[group[0].passage_id], group) for group in self.groups]

    @property
    def evidence(self) -> Evidence:
        return [(passage, [strip.text for strip in strips]) for passage, strips in self.kept]


class Collector:
    """For one step. The `known` evidence and `subjects` are never found again."""

    def __init__(
        self,
        tools: Tools,
        known: Sequence[tuple[Passage, Sequence[str]]] = (),
        subjects: Sequence[str] = (),
    ) -> None:
        self._tools = tools
        self._grader = Grader(tools)
        self._titles = {passage.title for passage, _ in known}
        self._subjects = set(subjects)
        self._texts = {text for _, texts in known for text in texts}
        self.found = Findings()

    def look_up(self, query: str, *, new_subjects: bool) -> None:
        passages = [p for p in self._search(query) if new_subjects or p.title in self._titles]
        pairs = [(p, strip) for p in passages for strip in cut(p) if strip.text not in self._texts]
        best = self._ranked(query, pairs)[:STRIPS_BESIDE_THE_LEAD]
        self._keep(passages, [strip for strip in best if strip.relevance >= RELEVANT])

    def _search(self, query: str) -> tuple[Passage, ...]:
        self.found.searches.append(self._tools.search(query, SEARCH_DEPTH))
        return self.found.searches[-1].passages

    def _on(self, name: str) -> list[Passage]:
        """The passages that are about a name. Those that only mention a famous one can outrank them."""
        passages = self._search(name)
        retriever = self._tools.parts.retriever
        is_found = any(bare_title(passage.title) == name for passage in passages)
        if (
            not is_found
            and isinstance(retriever, Browsable)
            and (own := retriever.titled(name, PASSAGES_OF_A_SUBJECT))
        ):
            passages = (*own, *passages)
            self.found.searches[-1] = replace(self.found.searches[-1], passages=passages)
        title = title_for(name, passages)
        return [passage for passage in passages if passage.title == title]

    def _about(
        self, title: str, pool: Sequence[Passage], question: str, cues: Set[str] = frozenset(), room: int = 0
    ) -> list[str]:
        """Keeps the opening sentence, those that best answer the question, and one that names a bridge."""
        passages = [passage for passage in pool if passage.title == title][:PASSAGES_OF_A_SUBJECT]
        passages.sort(key=lambda passage: passage.position)
        strips = [(passage, strip) for passage in passages for strip in cut(passage)]
        # A title with a question mark in it is cut off as a sentence of its own.
        opening = 1 + any(content_stems(strip.text) <= content_stems(title) for _, strip in strips[:1])
        ranked = self._ranked(question, strips[opening:])
        kept = [strip for _, strip in strips[:opening]]
        kept += [strip for strip in ranked[:STRIPS_BESIDE_THE_LEAD] if strip.relevance >= IRRELEVANT]
        if not cued_names([strip.text for strip in kept], cues, title):
            kept += [strip for _, strip in strips if cued_names([strip.text], cues, title)][:1]
        kept = filled(kept, ranked, room)
        self._keep(passages, kept)
        self._subjects.add(title)
        self.found.subjects.append(title)
        return [strip.text for strip in kept]

    def _ranked(self, query: str, pairs: Sequence[tuple[Passage, Strip]]) -> list[Strip]:
        wanted = content_stems(query)
        texts = {strip: in_context(passage, strip.text) for passage, strip in pairs}
        likely = sorted(texts, key=lambda strip: -len(wanted & content_stems(texts[strip])))[:STRIPS_GRADED]
        scores = self._grader.relevance(query, [texts[strip] for strip in likely])
        graded = [
            replace(strip, relevance=round(score, 4)) for strip, score in zip(likely, scores, strict=True)
        ]
        return sorted(graded, key=lambda strip: -strip.relevance)

    def _keep(self, passages: Sequence[Passage], strips: Sequence[Strip]) -> None:
        for passage in passages:
            own = {s.index: s for s in strips if s.passage_id == passage.id and s.text not in self._texts}
            if own:
                self.found.groups.append(tuple(own[index] for index in sorted(own)))
                self._texts.update(strip.text for strip in own.values())
                self._titles.add(passage.title)


def filled(kept: Sequence[Strip], ranked: Sequence[Strip], words: int) -> list[Strip]:
    """`kept`, and then the best of `ranked` until there are about so many words."""
    chosen = {strip.text: strip for strip in kept}
    for strip in ranked:
        if sum(map(count_words, chosen)) < words:
            chosen.setdefault(strip.text, strip)
    return list(chosen.values())

"""Evidence for a question: a few strips on each thing that it names, and on the names that those lead to."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace

from flare.records import Passage, Search, Strip
from flare.text.words import WORD, content_stems, is_content_word, stem
from flare.writing.grades import IRRELEVANT, RELEVANT, Grader
from flare.writing.queries import distinct
from flare.writing.reasoning.mentions import Mention, bare_title, locate, names_in, title_for, titles_in
from flare.writing.strips import cut, in_context
from flare.writing.tools import Tools

SEARCH_DEPTH = 8
PASSAGES_OF_A_SUBJECT = 2
STRIPS_GRADED = 12
STRIPS_BESIDE_THE_LEAD = 2
MOST_NAMES = 4
# No one strip answers a question of several hops, so the evaluator gives even the right ones little.
FAINTLY_RELEVANT = 0.002
MOST_BRIDGES = 2
# How many words before a name may say what part it plays.
CUE_WORDS = 4

# Passages, each with those of its sentences that the model is shown.
Evidence = list[tuple[Passage, Sequence[str]]]


def shown(evidence: Evidence) -> list[Passage]:
    return [replace(passage, text=" ".join(texts)) for passage, texts in evidence]


def subjects(question: str, evidence: Evidence) -> list[str]:
    """The titles that the question names, then those that their evidence leads to."""
    found = list(titles_in(question, [passage for passage, _ in evidence]).values())
    for passage, _ in evidence:
        known = " ".join(text for source, texts in evidence if source.title in found for text in texts)
        if passage.title not in found and any(title_for(name.text, [passage]) for name in names_in(known)):
            found.append(passage.title)
    return found


@dataclass
class Findings:
    """Searches, and what is kept of them: strips in groups, each from one passage."""

    searches: list[Search] = field(default_factory=list)
    groups: list[tuple[Strip, ...]] = field(default_factory=list)

    @property
    def evidence(self) -> Evidence:
        passages = {passage.id: passage for search in self.searches for passage in search.passages}
        return [(passages[group[0].passage_id], [strip.text for strip in group]) for group in self.groups]


class Gatherer:
    """For one step. `known` is the evidence so far, which is never found again."""

    def __init__(
        self, question: str, tools: Tools, top_k: int, known: Sequence[tuple[Passage, Sequence[str]]] = ()
    ) -> None:
        self._question = question
        self._tools = tools
        self._grader = Grader(tools)
        self._top_k = top_k
        self._titles = {passage.title for passage, _ in known}
        self._introduced = {passage.title for passage, texts in known if cut(passage)[0].text in texts}
        self._texts = {text for _, texts in known for text in texts}
        self.found = Findings()

    def begin(self) -> None:
        question = self._question
        names = names_in(question)[:MOST_NAMES]
        general = self._search(question)
        by_name = {name: self._search(name.text) for name in names}
        pool = distinct([*general, *(passage for found in by_name.values() for passage in found)])
        named = {m: title for m, title in titles_in(question, pool).items() if _is_name(m, names)}
        cues = self._cues(list(named))
        bridges = []
        for mention, title in named.items():
            strips = self._about(
                title, pool, _with_subject(question, list(named), mention, mention.text), cues
            )
            bridges += [(name, mention) for name in _cued(strips, cues, title)[:1]]
        for name, mention in bridges[:MOST_BRIDGES]:
            self._follow(name, _with_subject(question, list(named), mention, name))
        if not named or not all(any(map(name.overlaps, named)) for name in names):
            self._keep_relevant(question, general, 2 * self._top_k - len(named), 0.0)
        elif len(self._titles) == 1:
            related = [p for p in general if not _is_namesake(p, next(iter(named.values())))]
            self._keep_relevant(question, related, self._top_k, FAINTLY_RELEVANT)

    def follow_names(self, sentence: str, *, only_cued: bool) -> None:
        """A new name in the reasoning is the likely subject of the next hop."""
        asked = names_in(self._question)
        cued = _cued([sentence], self._cues(asked), "")
        others = [] if only_cued else [name.text for name in reversed(names_in(sentence))]
        names = dict.fromkeys([*cued[:1], *others])
        seen = [self._question, *self._introduced]
        new = [name for name in names if not any(locate(name, text) for text in seen)]
        for name in new[:MOST_BRIDGES]:
            self._follow(name, _with_subject(self._question, asked, asked[0], name) if asked else sentence)

    def look_up(self, query: str, *, new_subjects: bool) -> None:
        passages = [p for p in self._search(query) if new_subjects or p.title in self._titles]
        self._keep_relevant(query, passages, STRIPS_BESIDE_THE_LEAD, RELEVANT)

    def _search(self, query: str) -> tuple[Passage, ...]:
        self.found.searches.append(self._tools.search(query, SEARCH_DEPTH))
        return self.found.searches[-1].passages

    def _follow(self, name: str, question: str) -> None:
        passages = self._search(name)
        if (title := title_for(name, passages)) and title not in self._introduced:
            self._about(title, passages, question)

    def _about(
        self, title: str, pool: Sequence[Passage], question: str, cues: Set[str] = frozenset()
    ) -> list[str]:
        """Keeps the opening sentence, those that best answer the question, and one that names a bridge."""
        passages = [passage for passage in pool if passage.title == title][:PASSAGES_OF_A_SUBJECT]
        passages.sort(key=lambda passage: passage.position)
        strips = [(passage, strip) for passage in passages for strip in cut(passage)]
        # A title with a question mark in it is cut off as a sentence of its own.
        opening = 1 + any(content_stems(strip.text) <= content_stems(title) for _, strip in strips[:1])
        best = self._ranked(question, strips[opening:])[:STRIPS_BESIDE_THE_LEAD]
        kept = [strip for _, strip in strips[:opening]] + [s for s in best if s.relevance >= IRRELEVANT]
        if not _cued([strip.text for strip in kept], cues, title):
            kept += [strip for _, strip in strips if _cued([strip.text], cues, title)][:1]
        self._keep(passages, kept)
        self._introduced.add(title)
        return [strip.text for strip in kept]

    def _keep_relevant(self, query: str, passages: Sequence[Passage], most: int, least: float) -> None:
        pairs = [(p, strip) for p in passages for strip in cut(p) if strip.text not in self._texts]
        best = [strip for strip in self._ranked(query, pairs, 2 * STRIPS_GRADED) if strip.relevance >= least]
        self._keep(passages, best[:most])

    def _ranked(
        self, query: str, pairs: Sequence[tuple[Passage, Strip]], most: int = STRIPS_GRADED
    ) -> list[Strip]:
        wanted = content_stems(query)
        texts = {strip: in_context(passage, strip.text) for passage, strip in pairs}
        likely = sorted(texts, key=lambda strip: -len(wanted & content_stems(texts[strip])))[:most]
        scores = self._grader.relevance(query, [texts[strip] for strip in likely])
        graded = [
            replace(strip, relevance=round(score, 4)) for strip, score in zip(likely, scores, strict=True)
        ]
        return sorted(graded, key=lambda strip: -strip.relevance)

    def _keep(self, passages: Sequence[Passage], strips: Sequence[Strip]) -> None:
        for passage in passages:
            own = [s for s in strips if s.passage_id == passage.id and s.text not in self._texts]
            if own:
                self.found.groups.append(tuple(sorted(own, key=lambda strip: strip.index)))
                self._texts.update(strip.text for strip in own)
                self._titles.add(passage.title)

    def _cues(self, named: Sequence[Mention]) -> set[str]:
        """The question's words for relations. One before a name, or after "Which", only names a kind."""
        rest = self._question
        kinds = {stem(word) for name in named for word in WORD.findall(rest[: name.start])[-1:]}
        kinds.update(map(stem, re.findall(r"^wh(?:ich|at) (\w+)", rest, re.IGNORECASE)))
        for name in named:
            rest = rest.replace(name.text, " ")
        return set(content_stems(rest)) - kinds


def _is_namesake(passage: Passage, subject: str) -> bool:
    """Search ranks these high, and they mislead a model more than other passages do."""
    name = bare_title(subject)
    alike = content_stems(name) & content_stems(passage.title)
    return bool(alike) and not locate(name, in_context(passage, passage.text))


def _is_name(mention: Mention, names: Sequence[Mention]) -> bool:
    """A title such as "Place of birth" may stand in a question without being its subject."""
    return (
        any(mention.overlaps(name) and 2 * len(mention.text) >= len(name.text) for name in names) or not names
    )


def _with_subject(question: str, named: Sequence[Mention], replaced: Mention, subject: str) -> str:
    """The question as it bears on one subject alone."""
    for mention in reversed(named):
        question = (
            question[: mention.start] + (subject if mention == replaced else "") + question[mention.end :]
        )
    return " ".join(question.split())


def _cued(texts: Sequence[str], cues: Set[str], title: str) -> list[str]:
    """Names soon after a word of the question, as "founded by" answers "founder"; nearest first."""
    distances: dict[str, int] = {}
    for text in texts:
        start = 0
        for name in names_in(text):
            before = [
                word for word in WORD.findall(text[start : name.start])[-CUE_WORDS:] if is_content_word(word)
            ]
            start = name.end
            near = [
                n for n, word in enumerate(reversed(before)) if any(_related(stem(word), c) for c in cues)
            ]
            if near and not locate(name.text, bare_title(title)):
                distances.setdefault(name.text, near[0])
    return sorted(distances, key=distances.__getitem__)


def _related(one: str, other: str) -> bool:
    return min(len(one), len(other)) >= 4 and (one.startswith(other) or other.startswith(one))

"""The way through the sources for a question: from what it names or describes, to where that leads."""

from collections.abc import Sequence, Set

from flare.records import Passage, Search
from flare.text.words import content_stems, coverage
from flare.writing.queries import distinct
from flare.writing.reasoning.conclusions import asks_yes_or_no, compares
from flare.writing.reasoning.evidence import SEARCH_DEPTH, Collector, filled
from flare.writing.reasoning.links import best_link, cued_names, cues_in, links_from, new_names, unexplained
from flare.writing.reasoning.mentions import Mention, bare_title, locate, names_in, titles_in
from flare.writing.strips import cut, in_context
from flare.writing.tools import Tools

MOST_NAMES = 4
MOST_BRIDGES = 2
# The evaluator cannot tell which strip answers half a question, so the last hop is given at length.
WORDS_ON_THE_ANSWER = 80
WORDS_ON_BACKGROUND = 70


class HopFinder(Collector):
    def __init__(
        self,
        question: str,
        tools: Tools,
        known: Sequence[tuple[Passage, Sequence[str]]] = (),
        subjects: Sequence[str] = (),
    ) -> None:
        super().__init__(tools, known, subjects)
        self._question = question
        self._pool: list[Passage] = []
        # Whether the subjects are all that the question needs.
        self.is_whole = False
        # Whether a subject was reached by a link that the question does not spell out.
        self.guessed = False

    def begin(self) -> None:
        question = self._question
        names = names_in(question)[:MOST_NAMES]
        queries = [question, *(name.text for name in names)]
        self._pool = distinct([passage for query in queries for passage in self._search(query)])
        named = {m: title for m, title in titles_in(question, self._pool).items() if _is_name(m, names)}
        cues = cues_in(question, list(named))
        is_comparison = len(named) > 1 and compares(question)
        start = None if is_comparison or asks_yes_or_no(question) else self._described(list(named.values()))
        if start:
            self._about(start.title, self._pool, question, cues)
            self.is_whole = self._follow_link(start, cues_in(question, names), WORDS_ON_THE_ANSWER)
            return
        room = 0 if is_comparison else WORDS_ON_THE_ANSWER
        bridges: dict[Mention, list[str]] = {}
        for mention, title in named.items():
            about = _with_subject(question, list(named), mention, mention.text)
            bridges[mention] = cued_names(self._about(title, self._pool, about, cues), cues, title)
        unbridged = []
        for mention, title in list(named.items())[:MOST_BRIDGES]:
            name = next(iter(bridges[mention]), "")
            if not (name and self._follow(name, _with_subject(question, list(named), mention, name), room)):
                unbridged.append(next(passage for passage in self._pool if passage.title == title))
        # What one side of a comparison is reached through, the other is too.
        is_bridged = len(self._subjects) > len(named)
        if is_bridged if is_comparison else not (is_bridged or asks_yes_or_no(question)):
            for start in unbridged:
                is_bridged |= self._follow_link(start, cues, room)
        self.is_whole = is_comparison or is_bridged

    def add_background(self, passages: int) -> None:
        """The best other passages, by BM25 and by the evaluator in turn."""
        others = [
            passage
            for passage in self._pool
            if passage.title in self._subjects or not any(_is_namesake(passage, s) for s in self._subjects)
        ]
        others = [p for p in others if any(strip.text not in self._texts for strip in cut(p))]
        graded = self._grader.graded(Search(self._question, tuple(others[: 2 * SEARCH_DEPTH]))).passages
        for passage in distinct([p for pair in zip(graded, others, strict=False) for p in pair])[:passages]:
            ranked = self._ranked(self._question, [(passage, strip) for strip in cut(passage)])
            self._keep([passage], filled([], ranked, WORDS_ON_BACKGROUND))

    def follow_names(self, sentence: str, *, only_cued: bool) -> None:
        """A new name in the reasoning is the likely subject of the next hop."""
        asked = names_in(self._question)
        cued = cued_names([sentence], cues_in(self._question, asked), "")
        others = [] if only_cued else [name.text for name in reversed(names_in(sentence))]
        seen = [self._question, *self._subjects]
        new = [n for n in dict.fromkeys([*cued[:1], *others]) if not any(locate(n, text) for text in seen)]
        for name in new[:MOST_BRIDGES]:
            about = _with_subject(self._question, asked, asked[0], name) if asked else sentence
            self._follow(name, about, 0 if compares(self._question) else WORDS_ON_THE_ANSWER)

    def _described(self, named: Sequence[str]) -> Passage | None:
        """The passage that fits the question best, unless the question names its subject."""
        general = self._grader.graded(self.found.searches[0])
        fit = {
            passage.id: coverage(self._question, in_context(passage, passage.text)) + score / 4
            for passage, score in zip(general.passages, general.relevance, strict=True)
        }
        best = max(general.passages, key=lambda passage: fit[passage.id], default=None)
        if best is None or best.title in named or not best.title:
            return None
        own = [passage for passage in self._pool if passage.title in named]
        left, left_by_named = (len(unexplained(self._question, each)) for each in ([best], own))
        return best if left + 1 < left_by_named or not named else None

    def _follow_link(self, start: Passage, cues: Set[str], room: int) -> bool:
        """To a passage that `start` names, or that names it."""
        lacking = unexplained(self._question, [start])
        names = new_names(self._question, start, cues)
        if not lacking and not any(names.values()):
            return False
        by_name = {name: self._on(name) for name in names}
        citing = self._search(" ".join([bare_title(start.title), *lacking]))
        links = [
            link
            for link in links_from(start, names, by_name, citing)
            if link.passage.title not in self._subjects
        ]
        texts = [in_context(link.passage, link.passage.text) for link in links]
        end = best_link(self._question, start, links, self._grader.relevance(self._question, texts))
        if not end:
            return False
        self.guessed = True
        self._about(end.title, [end], " ".join([bare_title(end.title), *lacking]), room=room)
        # The strip that makes the link may not have been among the relevant ones.
        for passage, other in ((start, end.title), (end, start.title)):
            naming = [strip for strip in cut(passage) if locate(bare_title(other), strip.text)]
            if not any(strip.text in self._texts for strip in naming):
                self._keep([passage], naming[:1])
        return True

    def _follow(self, name: str, question: str, room: int) -> bool:
        passages = self._on(name)
        if passages and passages[0].title not in self._subjects:
            self._about(passages[0].title, passages, question, room=room)
        return bool(passages)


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

"""CRAG (Yan et al., 2024): grade each search, keep the relevant strips, recover from a bad search."""

import re
from collections.abc import Sequence
from dataclasses import replace

from flare.errors import NotCoveredError
from flare.protocols import Browsable
from flare.records import Grade, Passage, Request, Search, Strip
from flare.text.facts import missing_names, missing_numbers
from flare.text.language import detect_language
from flare.text.words import content_stems, coverage
from flare.writing.prompts import Prompts, conversation, fill
from flare.writing.queries import distinct
from flare.writing.strips import cut, in_context
from flare.writing.tools import Tools

# A search is correct if some passage reaches RELEVANT, and incorrect if all are under IRRELEVANT.
RELEVANT = 0.5
IRRELEVANT = 0.1
TITLES_NAMED = 12
SHORT_QUERY = 4


class Grader:
    def __init__(self, tools: Tools, prompts: Prompts | None = None) -> None:
        self._tools = tools
        self._prompts = prompts or Prompts()

    def relevance(self, query: str, texts: Sequence[str]) -> list[float]:
        if detect_language(" ".join(text[:300] for text in texts[:3])) not in ("en", ""):
            # The evaluator reads only English.
            return [coverage(query, text) ** 2 for text in texts]
        return self._tools.relevance(query, texts)

    def graded(self, search: Search, question: str = "", *, strict: bool = False) -> Search:
        """Best first, judged against `question`, else the query.

        `strict` is for a subject: a passage must have all its names and numbers, and one with the subject
        for its title needs no grading.
        """
        question = question or search.query
        wanted = content_stems(question)
        texts = {
            passage.id: in_context(passage, passage.text)
            for passage in search.passages
            if not (strict and wanted and content_stems(passage.title) == wanted)
        }
        given = {
            name: score if not strict or _names_all(question, texts[name]) else min(score, IRRELEVANT / 2)
            for name, score in zip(texts, self.relevance(question, list(texts.values())), strict=True)
        }
        scores = [given.get(passage.id, 1.0) for passage in search.passages]
        ranked = sorted(zip(scores, search.passages, strict=True), key=lambda pair: -pair[0])
        return replace(
            search,
            passages=tuple(passage for _, passage in ranked),
            relevance=tuple(round(score, 4) for score, _ in ranked),
            grade=_grade(max(scores, default=0.0)),
        )

    def find(self, query: str, top_k: int, *, strict: bool = False) -> tuple[Search, ...]:
        """Correct: done. Ambiguous: ask the web too. Incorrect: a rewritten query, here and on the web."""
        searches = [self.graded(self._tools.search(query, top_k), strict=strict)]
        grade, has_web = searches[0].grade, self._tools.parts.web is not None
        if grade == "correct" or (grade == "ambiguous" and not has_web):
            return tuple(searches)
        if grade == "incorrect" and (rewritten := self.rewritten(query)) != query:
            searches.append(self.graded(self._tools.search(rewritten, top_k), query, strict=strict))
        if searches[-1].grade != "correct":
            searches += self.ask_web(query, searches, top_k, strict=strict)
        return tuple(searches)

    def ask_web(
        self, query: str, earlier: Sequence[Search], top_k: int = 8, *, strict: bool = True
    ) -> list[Search]:
        """Nothing if there is no web source, or if it was asked in the `earlier` searches."""
        searches: list[Search] = []
        if self._tools.parts.web is None or any(search.source == "web" for search in earlier):
            return searches
        # A short query is keywords already, and a small model's rewrite can lose the point.
        queries = [query] if len(query.split()) <= SHORT_QUERY else [self.rewritten(query), query]
        for web_query in dict.fromkeys(queries):
            searches.append(self.graded(self._tools.search_web(web_query, top_k), query, strict=strict))
            if searches[-1].grade == "correct":
                break
        return searches

    def rewritten(self, query: str) -> str:
        prompts = self._prompts
        messages = conversation("", prompts.keywords_examples, fill(prompts.keywords, query=query))
        reply = self._tools.generate(Request(messages, max_tokens=12, until="line")).text
        return " ".join(dict.fromkeys(re.findall(r"\w+", reply))) or query

    def refine(self, query: str, passages: Sequence[Passage], keep: int) -> list[Strip]:
        """The `keep` most relevant strips, in the order of their sources. Irrelevant ones never count."""
        pairs = [(passage, strip) for passage in passages for strip in cut(passage)]
        scores = self.relevance(query, [in_context(passage, strip.plain) for passage, strip in pairs])
        best = sorted(range(len(pairs)), key=lambda i: -scores[i])[:keep]
        return [replace(pairs[i][1], relevance=scores[i]) for i in sorted(best) if scores[i] >= IRRELEVANT]

    def refusal(self, topic: str, searches: Sequence[Search]) -> NotCoveredError:
        retriever = self._tools.parts.retriever
        nearest = [passage for search in searches for passage in search.passages[:2]]
        others = retriever.openings(TITLES_NAMED + 1) if isinstance(retriever, Browsable) else ()
        titles = list(dict.fromkeys(passage.title or passage.document for passage in [*nearest, *others]))
        covered = "; ".join(titles[:TITLES_NAMED]) + ("; and more" if len(titles) > TITLES_NAMED else "")
        fix = "Add documents about it with --corpus" + (
            "" if self._tools.parts.web else ", or use --web wikipedia"
        )
        return NotCoveredError(
            f'The sources do not cover "{topic}". '
            + (f"They do cover: {covered}. " if titles else "")
            + f"{fix}."
        )


def relevant_passages(searches: Sequence[Search], least: float = IRRELEVANT) -> list[Passage]:
    """From graded searches, best first."""
    scored = [pair for search in searches for pair in zip(search.relevance, search.passages, strict=True)]
    return distinct(
        [passage for score, passage in sorted(scored, key=lambda pair: -pair[0]) if score >= least]
    )


def _grade(best: float) -> Grade:
    return "correct" if best >= RELEVANT else "ambiguous" if best >= IRRELEVANT else "incorrect"


def _names_all(query: str, text: str) -> bool:
    # In a Title Cased Query every word looks like a name.
    wanted_names = [] if query.istitle() and len(query.split()) > 3 else missing_names(f"on {query}", text)
    first = query.split()[0].strip(",:")
    # "La", "St" and "Dr" come and go; "US" and "II" matter.
    lacking = [name for name in wanted_names if name != first and (len(name) > 2 or name.isupper())]
    return not lacking and not missing_numbers(query, text)

"""Evidence for the headings of the user's own outline."""

from functools import partial
from statistics import median

from flare.records import Passage
from flare.text.words import content_stems, coverage
from flare.writing.gathering import Evidence, Material
from flare.writing.grades import RELEVANT, Grader, relevant_passages
from flare.writing.headings import Group
from flare.writing.selection import Paragraph, Selector
from flare.writing.strips import cut, in_context
from flare.writing.tools import Tools

# How well each passage, by id, suits a heading.
Fit = dict[str, float]

LEAST_FIT = 0.3
ANY_FIT = 0.1
# A bare heading scores low against any passage, but far higher against the right one than against most.
STANDS_OUT = 8
MOST_COMPARED = 80
_OPEN_HEADINGS = content_stems("introduction overview background summary conclusion key facts details")


def is_open(heading: str) -> bool:
    """Whether anything on the topic may go under it."""
    return content_stems(heading) <= _OPEN_HEADINGS


class Fitter:
    def __init__(self, subject: str, evidence: Evidence, tools: Tools, grader: Grader) -> None:
        self._subject = subject
        self._evidence = evidence
        self._tools = tools
        self._grader = grader

    def fit(self, heading: str) -> Fit:
        """By its words, else by its meaning, else by rewritten words. Empty when the heading is given up."""
        wanted = " ".join(w for w in heading.split() if not content_stems(w) & content_stems(self._subject))
        if is_open(wanted):
            return dict.fromkeys(self._evidence.materials, ANY_FIT)
        return (
            self._by_wording(wanted, wanted)
            or self._by_meaning(wanted)
            or self._by_wording(wanted, self._grader.rewritten(wanted))
        )

    def _by_wording(self, heading: str, keywords: str) -> Fit:
        search = self._grader.graded(self._tools.search(f"{self._subject} {keywords}", 10))
        self._evidence.searches.append(search)
        for passage in relevant_passages([search], RELEVANT):
            if coverage(self._subject, in_context(passage, passage.text)) == 1:
                self._evidence.add(Material(passage, cut(passage), RELEVANT))
        worded = {key: _shared(keywords, m.passage) for key, m in self._evidence.materials.items()}
        shortlist = sorted((key for key in worded if worded[key]), key=lambda key: -worded[key])[:10]
        scores = self._relevance(f"{self._subject} {heading}", shortlist)
        fit = {key: (worded[key] + scores[key]) / 2 for key in shortlist}
        return {key: value for key, value in fit.items() if value >= max(LEAST_FIT, 0.6 * max(fit.values()))}

    def _by_meaning(self, heading: str) -> Fit:
        scores = self._relevance(heading, list(self._evidence.materials)[:MOST_COMPARED])
        best = max(scores.values())
        least = max(STANDS_OUT * median(scores.values()), best / STANDS_OUT)
        return {key: LEAST_FIT * (1 + score / best) for key, score in scores.items() if score > least}

    def _relevance(self, query: str, keys: list[str]) -> Fit:
        passages = [self._evidence.materials[key].passage for key in keys]
        scores = self._grader.relevance(query, [in_context(passage, passage.text) for passage in passages])
        return dict(zip(keys, scores, strict=True))


def fill_outline(fits: dict[str, Fit], selector: Selector, words: int) -> list[Group]:
    """The headings that got evidence, in the user's order. Those with the least choice choose first."""
    chosen: dict[str, list[Paragraph]] = {}
    waiting = sorted(filter(fits.get, fits), key=lambda heading: (is_open(heading), len(fits[heading])))
    first = next(iter(fits))
    if is_open(first) and (opening := selector.opening(words // len(waiting))):
        chosen[first] = [opening]
        words -= opening.words
        waiting.remove(first)
    for position, heading in enumerate(waiting):
        paragraphs = selector.body(
            max(20, words // (len(waiting) - position)), partial(_claim, heading, fits)
        )
        chosen[heading] = sorted(paragraphs, key=lambda paragraph: paragraph.place)
        words -= sum(paragraph.words for paragraph in paragraphs)
    return [(heading, chosen[heading]) for heading in fits if chosen.get(heading)]


def _claim(heading: str, fits: dict[str, Fit], material: Material) -> float:
    """A passage that suits another heading better is a last resort."""
    own = fits[heading].get(material.passage.id, 0.0)
    best = max(fit.get(material.passage.id, 0.0) for fit in fits.values())
    return own if own >= 0.8 * best else own / 10


def _shared(keywords: str, passage: Passage) -> float:
    return max(
        1.5 * coverage(keywords, f"{passage.title} {passage.heading}"), coverage(keywords, passage.text)
    )

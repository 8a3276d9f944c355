"""Whether passages support a sentence: an entailment model, plus exact checks of numbers, dates and names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from flare.protocols import Entailment
from flare.records import Citation, Passage, Strip, Verdict
from flare.text.facts import first_name_run, first_names, missing_names, missing_numbers, names
from flare.text.language import detect_language
from flare.text.references import carried_subjects, resolved, subject, without_connective
from flare.text.words import content_stems, count_words, coverage, words
from flare.writing.clauses import clauses
from flare.writing.strips import cut, in_context
from flare.writing.tools import Tools

ENTAILED = 0.5
INFERRED = 0.8
CONTRADICTED = 0.5
# Of a true claim in other words, or a long one, entailment models often say only "cannot tell".
LEANS_TO_ENTAILED = 0.1
PASSAGES_TRIED = 3
WINDOW_STRIPS = 4


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    # The checker's probability of entailment; 0 when an exact check failed.
    support: float = 0.0
    # What supports the sentence, or for an unsupported one what the sources say instead.
    citations: tuple[Citation, ...] = ()
    note: str = ""

    @property
    def passes(self) -> bool:
        return self.verdict in ("supported", "inferred", "unchecked")


@dataclass(frozen=True)
class Window:
    """The few strips of one passage that bear on a claim."""

    passage: Passage
    strips: tuple[Strip, ...]

    @property
    def text(self) -> str:
        return in_context(self.passage, " ".join(strip.plain for strip in self.strips))

    @property
    def citation(self) -> Citation:
        return Citation(self.passage, tuple(strip.text for strip in self.strips))


class Critic:
    def __init__(self, tools: Tools, *, rereads: bool = False) -> None:
        """`rereads` is for other people's sentences, which may draw on a whole passage in their own words."""
        self._tools = tools
        self._rereads = rereads

    def check(
        self, sentence: str, passages: Sequence[Passage], before: Sequence[str] = (), language: str = ""
    ) -> Judgement:
        """`before` holds the sentences that lead up to this one, for its pronouns.

        `language` is the whole text's, for sentences too short to tell by.
        """
        claim = resolved(without_connective(sentence), carried_subjects([*before[-4:], sentence])[-1])
        windows = sorted((window_for(claim, p) for p in passages), key=lambda w: -coverage(claim, w.text))
        windows = [window for window in windows[:PASSAGES_TRIED] if window.strips]
        language = detect_language(claim) or language
        if language and not self._tools.parts.checker.covers(language):
            closest = windows[0] if windows else window_for(claim, passages[0]) if passages else None
            return _unchecked(claim, closest, language)
        if not any(map(str.isalpha, claim)) or not windows:
            return Judgement("unsupported", note="No source speaks of this.")
        if language := self.unknown_language(windows[0].passage.text):
            return _unchecked(claim, windows[0], language)

        for window in windows:
            if coverage(claim, window.text) >= 0.5 * coverage(claim, windows[0].text):
                support = self._support(claim, [window])
                if support >= ENTAILED:
                    return Judgement("supported", support, (window.citation,))
        if self._rereads and (support := self._reread(claim, windows[0])):
            return Judgement("supported", support, (windows[0].citation,))
        return self._check_in_parts(claim, windows)

    def implies(self, sentence: str, other: str) -> bool:
        return self._tools.judge([(sentence, other)])[0].entails >= ENTAILED

    def unknown_language(self, *texts: str) -> str:
        """The first language among the texts that the checker does not cover, if any."""
        languages = filter(None, map(detect_language, texts))
        return next((code for code in languages if not self._tools.parts.checker.covers(code)), "")

    def _reread(self, claim: str, window: Window) -> float:
        """Support on a more generous reading of the window, and then of its whole passage; or 0."""
        whole = Window(window.passage, cut(window.passage))
        if _absent(claim, [whole]):
            return 0.0
        for reading in (window, whole):
            opinion = self._opinion(claim, [reading])
            if opinion.contradicts >= CONTRADICTED:
                break
            if opinion.entails >= max(LEANS_TO_ENTAILED, opinion.contradicts):
                return opinion.entails
        return 0.0

    def _check_in_parts(self, claim: str, windows: list[Window]) -> Judgement:
        """No one passage says it all. Several may, together; or some of its clauses may hold."""
        backers = [self._backer(clause, windows) for clause in parts] if (parts := clauses(claim))[1:] else []
        joint = _covering(claim, windows)
        if len(joint) > 1 and (support := self._support(claim, joint)) >= ENTAILED:
            citations = tuple(window.citation for window in joint)
            if backers and all(backers):
                return Judgement("supported", support, citations)
            if support >= INFERRED:
                note = "It follows from its sources; no one of them states it."
                return Judgement("inferred", support, citations, note)

        closest = windows[0]
        absent = _absent(claim, joint)
        opinion = self._opinion(claim, [closest])
        on_subject = coverage(claim, closest.text) >= 0.5
        source_says = f" The source says: {_best_strip(claim, closest).text}"
        if on_subject and opinion.contradicts >= CONTRADICTED:
            reason = f"Not in the source: {', '.join(absent)}." if absent else "The source contradicts this."
            return Judgement("unsupported", 0.0, (closest.citation,), reason + source_says)
        if on_subject and absent:
            reason = f"Not in the source: {', '.join(absent)}."
            return Judgement("unsupported", 0.0, (closest.citation,), reason + source_says)
        if any(backers):
            unbacked = next((part for part, backer in zip(parts, backers, strict=True) if not backer), claim)
            citations = tuple(dict.fromkeys(backer.citation for backer in backers if backer))
            return Judgement(
                "partial", opinion.entails, citations, f"No source supports this part: {unbacked}"
            )
        return Judgement("unsupported", 0.0 if absent else opinion.entails, note="No source supports this.")

    def _backer(self, clause: str, windows: Sequence[Window]) -> Window | None:
        best = max((window_for(clause, w.passage) for w in windows), key=lambda w: coverage(clause, w.text))
        return best if best.strips and self._support(clause, [best]) >= ENTAILED else None

    def _support(self, claim: str, windows: Sequence[Window]) -> float:
        if _absent(claim, windows):
            return 0.0
        if any(
            words(claim) in (words(strip.plain), words(strip.text)) for w in windows for strip in w.strips
        ):
            return 1.0
        return self._opinion(claim, windows).entails

    def _opinion(self, claim: str, windows: Sequence[Window]) -> Entailment:
        return self._tools.judge([(" ".join(window.text for window in windows), claim)])[0]


def window_for(claim: str, passage: Passage) -> Window:
    """The strips that cover the most of the claim, each with the sentence that it leans on."""
    strips = cut(passage)
    missing = set(content_stems(claim))
    chosen: set[int] = set()
    while strips and len(chosen) < WINDOW_STRIPS:
        best = max(strips, key=lambda strip: (len(missing & _stems(strip)), -count_words(strip.plain)))
        if not missing & _stems(best):
            break
        missing -= _stems(best) | content_stems(passage.title)
        chosen.add(best.index)
        if best.dependent and best.index:
            chosen.add(best.index - 1)
            missing -= _stems(strips[best.index - 1])
    if not chosen and len(strips) == 1:
        chosen = {0}
    return Window(passage, tuple(strips[index] for index in sorted(chosen)))


def _stems(strip: Strip) -> frozenset[str]:
    return content_stems(strip.plain)


def _best_strip(claim: str, window: Window) -> Strip:
    return max(window.strips, key=lambda strip: coverage(claim, strip.plain))


def _covering(claim: str, windows: Sequence[Window]) -> list[Window]:
    """Those windows that add something of the claim to the ones before them."""
    chosen, missing = [windows[0]], content_stems(claim) - content_stems(windows[0].text)
    for window in windows[1:]:
        if missing & content_stems(window.text):
            chosen.append(window)
            missing -= content_stems(window.text)
    return chosen


def _absent(claim: str, windows: Sequence[Window]) -> list[str]:
    """Numbers must stand in the very sentences used. Names may be anywhere in their passages."""
    near = " ".join(
        f"{w.text} {w.passage.date} {' '.join(strip.text for strip in w.strips)}" for w in windows
    )
    whole = " ".join(in_context(w.passage, w.passage.text) for w in windows)
    excused = first_names(claim, whole)
    if not any(window.passage.title for window in windows) and not names(f"on {subject(whole)}"):
        # An untitled excerpt that opens with "She" or "The film" gives no name to compare the subject with.
        excused.update(names(f"on {subject(claim)} {first_name_run(claim)}"))
    return missing_numbers(claim, near) + [
        name for name in missing_names(claim, whole) if name not in excused
    ]


def _unchecked(claim: str, window: Window | None, language: str) -> Judgement:
    """Digits are the same in every language, so they are still compared."""
    if window is None:
        return Judgement("unchecked", note=unread_language(language))
    source = in_context(window.passage, window.passage.text)
    if absent := sorted(_digit_groups(claim) - _digit_groups(source)):
        return Judgement("unsupported", 0.0, (window.citation,), f"Not in the source: {', '.join(absent)}.")
    return Judgement("unchecked", 0.0, (window.citation,), unread_language(language))


def unread_language(language: str) -> str:
    return f"The checker does not read this language ({language})."


def _digit_groups(text: str) -> set[str]:
    return set(re.findall(r"\d+", re.sub(r"(?<=\d)[.,\u202f\u00a0 ](?=\d{3}\b)", "", text)))

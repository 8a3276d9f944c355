"""Self-RAG's critique (Asai et al., 2023), with graders in place of trained tokens."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from flare.records import Candidate, Citation, Generation, Passage, Strip
from flare.settings import Settings
from flare.text.facts import names, numbers
from flare.text.references import (
    capitalised,
    leading_pronoun,
    opens_with_pointer,
    points_back,
    without_connective,
)
from flare.text.sentences import join_sentences
from flare.text.words import (
    content_stems,
    count_words,
    coverage,
    is_content_word,
    is_copied,
    stem,
    words,
)
from flare.writing.critic import Critic, Judgement, unread_language
from flare.writing.distortions import distortion
from flare.writing.prose import is_complete, plain_sentence
from flare.writing.strips import with_own_pronoun

# A rewrite that keeps less of its note has dropped the point.
LEAST_KEPT = 0.45
# Stricter than for other people's text: a sentence of our own can be written again.
SURELY_ENTAILED = 0.95
_CHATTER = re.compile(r"^(?:Paraphrase|Source:|Sure|Here(?:'s| is)|I (?:am|'m|can))\b|\b[Tt]he notes?\b|:$")


@dataclass(frozen=True)
class Attempt:
    candidate: Candidate
    judgement: Judgement
    # Too close to a source's wording to pass as the report's own.
    copied: bool = False

    @property
    def is_fit(self) -> bool:
        return not self.candidate.objection

    @property
    def is_true_copy(self) -> bool:
        return self.copied and self.judgement.passes


class Editor:
    def __init__(self, critic: Critic, settings: Settings) -> None:
        self._critic = critic
        self._settings = settings

    def review(
        self,
        generation: Generation,
        origin: str,
        note: str,
        passages: Sequence[Passage],
        before: Sequence[str],
        *,
        restates: bool = True,
    ) -> Attempt:
        """`restates` is false for answers and translations, which need not keep the note's words."""
        text = capitalised(without_connective(_unquoted(plain_sentence(generation.text), note)))
        if fault := _fault_of_form(text, note, generation):
            return Attempt(
                Candidate(text, origin, generation.tokens, objection=fault), Judgement("unchecked")
            )
        change = distortion(text, note, passages) if restates else ""
        if change and self._settings.unsupported == "withhold":
            # No verdict could save it, so the checker is spared.
            return Attempt(
                Candidate(text, origin, generation.tokens, "unsupported", objection=change),
                Judgement("unsupported", note=change),
            )
        judgement = self._critic.check(text, passages, before)
        if judgement.passes and change:
            judgement = Judgement("partial", 0.0, judgement.citations, change)
        is_unsure = judgement.verdict == "supported" and judgement.support < SURELY_ENTAILED
        # A restatement that needs a second source to follow has strayed from its note.
        if restates and (is_unsure or judgement.verdict == "inferred"):
            judgement = replace(judgement, verdict="partial", note="The checker is not sure of it.")
        copied = any(is_copied(text, passage.text) for passage in passages)
        scores = self._scores(text, note, judgement, copied)
        objection = "" if judgement.passes else judgement.note
        if not objection and restates and coverage(note, text) < LEAST_KEPT and count_words(text) < 15:
            objection = "It leaves out the point of its source."
        if not objection and copied and not any(text.rstrip(".") in passage.text for passage in passages):
            objection = "It is too close to its source for a rewrite, and not close enough for a quotation."
        candidate = Candidate(text, origin, generation.tokens, judgement.verdict, scores, objection)
        return Attempt(candidate, judgement, copied)

    def if_equivalent(self, reworded: Attempt, copy: Attempt) -> Attempt:
        """A rewording has no excuse for saying less than the copy, so entailment must hold both ways."""
        if not reworded.is_fit or self._critic.implies(reworded.candidate.text, copy.candidate.text):
            return reworded
        return replace(reworded, candidate=replace(reworded.candidate, objection="It changes the meaning."))

    def quotation(
        self, strips: Sequence[Strip], passage: Passage, *, keeps_pronoun: bool, titled: bool
    ) -> Attempt:
        text = join_sentences(
            [quoted_text(s, keeps_pronoun=keeps_pronoun or s is not strips[0]) for s in strips]
        )
        if titled and passage.title:
            text = f"[{passage.title}:] {text}"
        citations = (Citation(passage, tuple(strip.text for strip in strips)),)
        judgement = Judgement("supported", 1.0, citations)
        if language := self._critic.unknown_language(passage.text):
            judgement = Judgement("unchecked", 0.0, citations, unread_language(language))
        scores = self._scores(text, text, judgement, True)
        return Attempt(Candidate(text, "quotation", (), judgement.verdict, scores), judgement, True)

    def _scores(self, text: str, note: str, judgement: Judgement, copied: bool) -> dict[str, float]:
        relevance = coverage(note, text)
        support = judgement.support if judgement.passes else 0.5 * (judgement.verdict == "partial")
        specifics = {number.value for number in numbers(note)} | set(map(stem, names(note)))
        kept = {number.value for number in numbers(text)} | content_stems(text)
        usefulness = (len(specifics & kept) / len(specifics) if specifics else 1.0) * (0.0 if copied else 1.0)
        settings = self._settings
        total = (
            settings.relevance_weight * relevance
            + settings.support_weight * support
            + settings.usefulness_weight * usefulness
        )
        scores = {"relevance": relevance, "support": support, "usefulness": usefulness, "total": total}
        return {name: round(score, 3) for name, score in scores.items()}


def quoted_text(strip: Strip, *, keeps_pronoun: bool) -> str:
    """The source's own words. An omission is marked with "…", and a name put for a pronoun is in brackets."""
    own = with_own_pronoun(strip)
    text = own
    if not keeps_pronoun and own != strip.plain and (pronoun := leading_pronoun(own)):
        name = strip.plain[pronoun.start() : len(strip.plain) - len(own[pronoun.end() :])]
        text = f"{own[: pronoun.start()]}[{name}]{own[pronoun.end() :]}"
    source = without_connective(" ".join(strip.text.split()))
    for aside in re.finditer(r"(\S+) \((?:[^()]|\([^()]*\))*\)(?= )", source):
        if aside.group() not in own:
            text = text.replace(f"{aside[1]} ", f"{aside[1]} … ", 1)
    return text


def _unquoted(text: str, note: str) -> str:
    wrapped = re.fullmatch(r'["“]([^"“”]+)["”]', text)
    return wrapped[1] if wrapped and not note.startswith(('"', "“")) else text


def _fault_of_form(text: str, note: str, generation: Generation) -> str:
    if count_words(text) < 3:
        return "It is not a sentence."
    if generation.finish == "length" or (is_complete(note) and not is_complete(text)):
        return "It breaks off."
    if (_CHATTER.search(text) and not _CHATTER.search(note)) or text.endswith(("?", "？")):
        return "It talks about the task."
    if (leading_pronoun(text) or opens_with_pointer(text)) and not points_back(note):
        return "It opens with a word that refers to nothing."
    said, given = (
        Counter(stem(w) for w in words(t) if is_content_word(w) or w == "only") for t in (text, note)
    )
    same_language = coverage(text, note) >= 0.4
    if same_language and any(count > max(1, given[word]) for word, count in said.items()):
        return "It says something twice."
    return "It goes round in circles." if _loops(text) and not _loops(note) else ""


def _loops(text: str) -> bool:
    own = words(text)
    runs = [tuple(own[start : start + 4]) for start in range(len(own) - 3)]
    return len(set(runs)) < len(runs)

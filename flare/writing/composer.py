"""The requests that turn a point's evidence into one sentence.

Each has the same head, which the prefix cache keeps, and then only the sentence's own evidence. So the
three-hundredth sentence costs what the first did.
"""

from collections.abc import Sequence

from flare.records import Request, Strip
from flare.text.language import detect_language
from flare.text.words import count_words
from flare.writing.brief import LANGUAGE_NAMES, Brief
from flare.writing.job import Job
from flare.writing.prompts import conversation, fill
from flare.writing.strips import with_own_pronoun


class Composer:
    def __init__(self, job: Job, brief: Brief) -> None:
        self._prompts = job.prompts
        self._instructions = job.settings.instructions
        self._brief = brief

    def language_for(self, note: str, source: str) -> str:
        """The language to name in the prompt; "" for English from English, where the examples do the work."""
        written_in = detect_language(note) or detect_language(source) or "en"
        wanted = self._brief.language or written_in
        return "" if wanted == written_in == "en" else wanted

    def restate(self, note: str, language: str, *, closely: bool = False, prefix: str = "") -> Request:
        prompts = self._prompts
        if language:
            return self.translate(note, language)
        user = fill(prompts.repair if closely else prompts.restate, note=note)
        if self._instructions and not closely:
            # Small models follow the examples and forget the system message, so say it again last.
            user = f"{self._instructions}\n{user}"
        system = f"{prompts.restate_system} {self._instructions}".strip()
        return Request(conversation(system, prompts.restate_examples, user), prefix, _room(note), hint=note)

    def translate(self, note: str, language: str) -> Request:
        name = LANGUAGE_NAMES.get(language, ["the same language"])[0]
        user = fill(self._prompts.translate, note=note, language=name)
        return Request(conversation(self._instructions, (), user), max_tokens=3 * _room(note))

    def answer(self, note: str, language: str) -> Request:
        user = fill(self._prompts.answer, note=note, topic=self._brief.subject)
        if language:
            user += f"\nAnswer in {LANGUAGE_NAMES.get(language, ['the same language'])[0]}."
        examples = () if language else self._prompts.answer_examples
        return Request(conversation(self._instructions, examples, user), max_tokens=96)


def note_of(strips: Sequence[Strip], *, follows_source: bool = False) -> str:
    """Where a strip comes straight after its predecessor, it keeps its pronoun."""
    parts = []
    for position, strip in enumerate(strips):
        before = strips[position - 1] if position else None
        follows = (
            (before.passage_id, before.index + 1) == (strip.passage_id, strip.index)
            if before
            else follows_source
        )
        parts.append(with_own_pronoun(strip) if follows else strip.plain)
    return " ".join(parts)


def _room(note: str) -> int:
    """Enough for names that take many tokens, and little enough to cut off a model that rambles."""
    return 24 + max(2 * count_words(note), len(note) // 3)

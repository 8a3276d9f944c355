"""The requests that turn a point's evidence into one sentence.

Each has the same head, which the prefix cache keeps, and then only the sentence's own evidence. So the
three-hundredth sentence costs what the first did.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from flare.records import Generation, Request, Strip, Token
from flare.text.language import detect_language
from flare.text.references import opens_with_pointer
from flare.text.words import count_words
from flare.writing.brief import LANGUAGE_NAMES, Brief
from flare.writing.job import Job
from flare.writing.prompts import conversation, fill
from flare.writing.strips import with_own_pronoun

# Kept for each token of a draft, to branch from.
ALTERNATIVES = 5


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

    def restate(self, note: str, language: str, *, closely: bool = False) -> Request:
        prompts = self._prompts
        if language:
            return self.translate(note, language)
        if is_row(note) and not closely:
            messages = conversation(self._instructions, prompts.row_examples, fill(prompts.row, note=note))
            return Request(messages, max_tokens=_room(note) + 16)
        user = fill(prompts.repair if closely else prompts.restate, note=note)
        if self._instructions and not closely:
            # Small models follow the examples and forget the system message, so say it again last.
            user = f"{self._instructions}\n{user}"
        system = f"{prompts.restate_system} {self._instructions}".strip()
        messages = conversation(system, prompts.restate_examples, user)
        # Starting as the note does keeps a repair on course, and stops a guess at what "it" or "both" means.
        held = 3 if closely else 2 if opens_with_pointer(note) else 0
        return Request(
            messages, " ".join(note.split()[:held]), _room(note), alternatives=ALTERNATIVES, hint=note
        )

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


def with_prefix(request: Request, reply: Generation) -> Generation:
    """The opening that code gave the model becomes one token, which was certain."""
    return replace(reply, tokens=(Token(request.prefix, 0.0), *reply.tokens)) if request.prefix else reply


def is_row(note: str) -> bool:
    return bool(re.match(r"[^:;]{1,40}: [^;]+; [^:;]{1,40}: ", note))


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

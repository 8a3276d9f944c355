"""The ways in which one point may become a sentence, tried until one is fit."""

from collections.abc import Sequence
from dataclasses import replace

from flare.records import Generation, Passage, Point, Request, Strip
from flare.text.references import leading_pronoun
from flare.writing.branches import away_from_copy, back_to_note
from flare.writing.composer import Composer, note_of, with_prefix
from flare.writing.editor import Attempt, Editor
from flare.writing.lookahead import Asking
from flare.writing.strips import in_context


class Assignment:
    """A point, with its note and the request for its draft. `sources` are the passages of its strips."""

    def __init__(
        self, point: Point, sources: Sequence[Passage], composer: Composer, *, keeps_pronoun: bool
    ) -> None:
        self.sources = sources
        self.note = note_of(point.strips, follows_source=keeps_pronoun)
        if point.role == "answer" and point.strips[0].dependent and not point.strips[0].index:
            # A passage cut from the middle of a document may call its subject only "he".
            self.note = in_context(sources[0], self.note)
        self.language = composer.language_for(self.note, sources[0].text)
        self.request = (composer.answer if point.role == "answer" else composer.restate)(
            self.note, self.language
        )
        self._facts = _facts(point)
        self._keeps_pronoun = keeps_pronoun
        self._opens_report = point.role == "answer"
        self._restates = point.role == "fact" and not self.language
        self._composer = composer

    def attempts(
        self, draft: Generation, editor: Editor, passages: Sequence[Passage], before: Sequence[str]
    ) -> Asking[list[Attempt]]:
        """The draft; if it fails, a repair; if it is a copy, another wording."""
        note, restates = self.note, self._restates

        def reviewed(reply: Generation, origin: str) -> Attempt:
            return editor.review(reply, origin, note, passages, before, restates=restates)

        request, reply = self.request, draft
        attempts = [reviewed(reply, "draft")]
        if not attempts[0].is_fit and not attempts[0].is_true_copy and not self.language:
            if restates and (start := back_to_note(draft, note)):
                reply = yield from _going_on(request, start, note)
            else:
                request = self._composer.restate(note if restates else note_of(self._facts), "", closely=True)
                reply = with_prefix(request, (yield request))
            attempts.append(reviewed(reply, "repair"))
        if attempts[-1].is_true_copy and restates and (start := away_from_copy(reply)):
            reworded = reviewed((yield from _going_on(request, start, reply.text)), "rewrite")
            attempts.append(editor.if_equivalent(reworded, attempts[-1]))
        return attempts

    def quotation(self, editor: Editor) -> Attempt:
        """Nothing comes before an answer to explain its "he", so it is given under its source's title."""
        titled = self._opens_report and bool(leading_pronoun(self._facts[0].plain))
        return editor.quotation(
            self._facts, self.sources[0], keeps_pronoun=self._keeps_pronoun, titled=titled
        )

    def rehearsal(self, editor: Editor, before: Sequence[str]) -> Asking[list[Attempt]]:
        """What `attempts` will ask for, if no search brings another source."""
        draft = with_prefix(self.request, (yield self.request))
        return (yield from self.attempts(draft, editor, self.sources, before))


def _going_on(request: Request, start: Generation, hint: str) -> Asking[Generation]:
    rest = yield replace(request, prefix=start.text, hint=hint)
    return replace(rest, tokens=start.tokens + rest.tokens)


def _facts(point: Point) -> tuple[Strip, ...]:
    """What to state when the draft fails. For an answer, its best strip, with any that it leans on."""
    if point.role == "fact":
        return point.strips
    first, *rest = point.strips
    leans = (
        rest
        and rest[0].dependent
        and (rest[0].passage_id, rest[0].index) == (first.passage_id, first.index + 1)
    )
    return point.strips[:2] if leans else (first,)

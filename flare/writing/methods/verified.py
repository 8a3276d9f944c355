"""The default method: plan from the evidence, then draft, search, check and repair each sentence."""

from dataclasses import replace

from flare.errors import ModelError
from flare.records import (
    DOUBTFUL_VERDICTS,
    Candidate,
    End,
    Generation,
    Passage,
    Plan,
    Point,
    Search,
    Sentence,
    Step,
)
from flare.text.language import detect_language
from flare.text.words import coverage, is_content_word
from flare.writing.attempts import Assignment
from flare.writing.brief import read_brief, unchecked_warning
from flare.writing.calibration import assess, calibrated_threshold
from flare.writing.composer import Composer, with_prefix
from flare.writing.conflicts import conflict_sentence
from flare.writing.critic import Critic
from flare.writing.cursor import Cursor
from flare.writing.editor import Attempt, Editor
from flare.writing.grades import RELEVANT, Grader, relevant_passages
from flare.writing.job import Job
from flare.writing.lookahead import Lookahead
from flare.writing.method import Draft, Method
from flare.writing.outline import Planner
from flare.writing.prose import plain_sentence
from flare.writing.queries import distinct, masked_query, question_queries
from flare.writing.repeats import repeated
from flare.writing.tools import Tools
from flare.writing.trigger import lowest, word_spans

SHORT_OF_TARGET = 0.85
NO_DIRECT_ANSWER = "No direct answer passed the check, so the report gives the closest facts."
# Sentences worked on at once when the model can batch them.
SENTENCES_AHEAD = 16


class Verified(Method):
    def __init__(self, job: Job, tools: Tools) -> None:
        super().__init__(job, tools)
        self._brief = read_brief(job.topic, job.settings.instructions)
        self._grader = Grader(tools, job.prompts)
        self._critic = Critic(tools)
        self._editor = Editor(self._critic, job.settings)
        self._composer = Composer(job, self._brief)
        self._cursor = Cursor(())
        self._passages: dict[str, Passage] = {}
        self._written: list[str] = []
        self._confidences: list[float] = []
        self._unanswered = False
        self._lookahead = Lookahead(tools)

    def plan(self) -> Plan:
        plan = Planner(self.job, self._brief, self.tools, self._grader).plan()
        sources = detect_language(" ".join(passage.text[:300] for passage in plan.passages[:3])) or "en"
        language = self._brief.language or sources
        if unread := [code for code in (language, sources) if not self.tools.parts.checker.covers(code)]:
            plan = replace(plan, notes=(*plan.notes, unchecked_warning(unread[0])))
        if language != sources and not self.job.outline:
            plan = replace(
                plan, sections=tuple(replace(s, heading=self._translated(s.heading)) for s in plan.sections)
            )
        return plan

    def absorb(self, work: Plan | Step) -> None:
        if isinstance(work, Plan):
            self._passages = {passage.id: passage for passage in work.passages}
            self._cursor = Cursor(work.sections)
            return
        if work.draft_confidence is not None:
            self._confidences.append(work.draft_confidence)
        if work.sentence:
            self._written.append(work.sentence.text)
        if self._cursor.current().role == "answer":
            self._unanswered = not work.sentence or work.candidates[0].verdict in DOUBTFUL_VERDICTS
        self._cursor.advance(work.sentence)

    def ending(self) -> End | None:
        if self._cursor.point:
            return None
        written, wanted = self._cursor.words, self.settings.words
        notes = (NO_DIRECT_ANSWER,) if self._unanswered else ()
        if not written:
            raise ModelError(
                f"Nothing that {self.tools.parts.model.name} wrote passed the check. "
                "Use a larger model, or --unsupported flag to see what it wrote."
            )
        if written >= SHORT_OF_TARGET * wanted or self._cursor.left_evidence_unused:
            return End("length", notes)
        return End(
            "evidence", (*notes, f"The report stops at {written} of {wanted} words: the evidence ran out.")
        )

    def draft(self) -> Draft:
        point = self._cursor.current()
        if point.role == "conflict":
            return Draft(Generation(()))
        assignment = self._assignment(point, self._cursor.keeps_pronoun)
        if self.tools.batches and not self._lookahead.has(assignment.request):
            self._rehearse()
        reply = with_prefix(assignment.request, self._lookahead.reply(assignment.request))
        threshold = self.settings.threshold
        if threshold is None:
            threshold = calibrated_threshold(self._confidences)
        return assess(reply, assignment.note, threshold)

    def search(self, draft: Draft) -> tuple[Search, ...]:
        if not draft.doubts:
            return ()
        tokens, mask = draft.generation.tokens, self.settings.mask_threshold
        if self.settings.query == "question":
            queries = question_queries(tokens, mask, f"{self._brief.subject}:", self.job.prompts, self.tools)
        else:
            queries = [masked_query(tokens, mask, self.job.topic)]
        top_k = self.settings.top_k or 3
        return tuple(search for query in queries for search in self._grader.find(query, top_k))

    def settle(self, draft: Draft, searches: tuple[Search, ...]) -> Step:
        point = self._cursor.current()
        step = Step(0, "withheld", heading=self._cursor.heading, opens_paragraph=point.opens_paragraph)
        if point.role == "conflict":
            sides = [(strip, self._passages[strip.passage_id]) for strip in point.strips]
            return replace(step, outcome="committed", sentence=conflict_sentence(sides))

        attempts = self._attempts(point, draft.generation, searches)
        chosen = self._choose(attempts)
        candidates = [attempt.candidate for attempt in attempts]
        if not chosen:
            return replace(step, candidates=tuple(candidates))
        text, judgement = chosen.candidate.text, chosen.judgement
        checks = self.tools if judgement.verdict != "unchecked" else None
        if earlier := repeated(text, self._written, self._brief.subject, checks):
            objection = f"It repeats: {earlier}"
            marked = [replace(c, objection=objection) if c is chosen.candidate else c for c in candidates]
            return replace(step, outcome="repeat", candidates=tuple(marked))
        citations = judgement.citations if judgement.verdict != "unsupported" else ()
        confidence = _confidence(chosen.candidate, draft)
        quoted = chosen.copied and chosen.is_fit
        sentence = Sentence(
            text, citations, judgement.verdict, quoted, confidence, bool(searches), judgement.note
        )
        return replace(step, outcome="committed", sentence=sentence, candidates=tuple(candidates))

    def _rehearse(self) -> None:
        """Drafts, checks and repairs this sentence and the next ones, as if each read like its source."""
        before, works = list(self._written), []
        upcoming = self._cursor.upcoming(SENTENCES_AHEAD - 1)
        for point, keeps_pronoun in [(self._cursor.current(), self._cursor.keeps_pronoun), *upcoming]:
            if point.role != "conflict":
                assignment = self._assignment(point, keeps_pronoun)
                if not self._lookahead.has(assignment.request):
                    works.append(assignment.rehearsal(self._editor, tuple(before)))
                before.append(assignment.note)
        self._lookahead.rehearse(works)

    def _attempts(self, point: Point, draft: Generation, searches: tuple[Search, ...]) -> list[Attempt]:
        """The model's own; last, a quotation."""
        assignment = self._assignment(point, self._cursor.keeps_pronoun)
        # A doubtful word may be right, and backed by a passage that the search has just found.
        found = [p for p in relevant_passages(searches, RELEVANT) if coverage(draft.text, p.text) >= 0.5]
        passages = distinct([*assignment.sources, *found])
        attempts = self._lookahead.finish(assignment.attempts(draft, self._editor, passages, self._written))
        translates = bool(assignment.language and self._brief.language)
        if any(attempt.is_fit for attempt in attempts) or translates:
            return attempts
        copied = any(attempt.is_true_copy for attempt in attempts)
        if copied or (self._cursor.is_needed and self.settings.unsupported == "withhold"):
            attempts.append(assignment.quotation(self._editor))
        return attempts

    def _choose(self, attempts: list[Attempt]) -> Attempt | None:
        eligible = [attempt for attempt in attempts if attempt.is_fit]
        if not eligible and self.settings.unsupported == "flag":
            eligible = [attempt for attempt in attempts if not attempt.judgement.passes]
        return max(eligible, key=lambda attempt: attempt.candidate.scores["total"], default=None)

    def _assignment(self, point: Point, keeps_pronoun: bool) -> Assignment:
        sources = distinct([self._passages[strip.passage_id] for strip in point.strips])
        return Assignment(point, sources, self._composer, keeps_pronoun=keeps_pronoun)

    def _translated(self, heading: str) -> str:
        if not heading:
            return heading
        request = replace(self._composer.translate(heading, self._brief.language), max_tokens=24)
        reply = plain_sentence(self.tools.generate(request).text).strip('".:')
        return reply if reply and len(reply) <= 2 * len(heading) + 10 else heading


def _confidence(candidate: Candidate, draft: Draft) -> float | None:
    if candidate.origin in ("repair", "rewrite"):
        return lowest(word_spans(candidate.tokens, is_content_word))
    return draft.confidence

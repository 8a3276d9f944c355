"""`verified` on a question: gather evidence hop by hop, check each step of the reasoning, then the answer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flare.records import (
    Candidate,
    Generation,
    Passage,
    Plan,
    PlannedSection,
    Point,
    Request,
    Search,
    Step,
    Token,
)
from flare.text.facts import missing_numbers
from flare.text.words import coverage, is_content_word, words
from flare.writing.citations import is_quotation
from flare.writing.continuation import Continuation
from flare.writing.critic import Judgement
from flare.writing.job import Job
from flare.writing.method import Draft
from flare.writing.prose import plain_sentence
from flare.writing.queries import distinct, masked_query
from flare.writing.reasoning import conclusions
from flare.writing.reasoning.evidence import Evidence, Findings, Gatherer, shown, subjects
from flare.writing.reasoning.mentions import bare_title, locate, titles_in
from flare.writing.reasoning.steps import StepCritic
from flare.writing.tools import Tools
from flare.writing.trigger import lowest, under, word_spans

THRESHOLD = 0.5
LEAST_HOPS = 2
MOST_HOPS = 4


class Reasoned(Continuation):
    """Evidence only grows, at its end: later hops need the earlier evidence, as does the prefix cache."""

    def __init__(self, job: Job, tools: Tools) -> None:
        super().__init__(job, tools)
        self._critic = StepCritic(tools)
        self._evidence: Evidence = []
        self._hops = LEAST_HOPS

    def plan(self) -> Plan:
        gatherer = Gatherer(self.job.topic, self.tools, self.top_k)
        gatherer.begin()
        found = gatherer.found
        section = PlannedSection("", tuple(map(Point, found.groups)))
        return Plan(self.job.topic, (section,), tuple(found.searches), tuple(_passages(found.evidence)))

    def absorb(self, work: Plan | Step) -> None:
        super().absorb(work)
        if isinstance(work, Plan):
            groups = [point.strips for section in work.sections for point in section.points]
            self._evidence = Findings(list(work.searches), groups).evidence
            self._hops = min(MOST_HOPS, max(LEAST_HOPS, len(subjects(self.job.topic, self._evidence))))
        else:
            passages = {passage.id: passage for search in work.searches for passage in search.passages}
            self._evidence += [(passages[name], texts) for name, texts in work.memo["evidence"]]

    def draft(self) -> Draft:
        generation = self.write(shown(self._evidence))
        threshold = THRESHOLD if self.settings.threshold is None else self.settings.threshold
        spans = word_spans(generation.tokens, is_content_word)
        return Draft(generation, lowest(spans), threshold, under(spans, threshold))

    def settle(self, draft: Draft, searches: tuple[Search, ...]) -> Step:
        """The searching is done here, because a failed check calls for it as a doubt does."""
        gatherer = Gatherer(self.job.topic, self.tools, self.top_k, self._evidence)
        step = self._reason(draft, gatherer)
        found = gatherer.found
        added = [(passage.id, texts) for passage, texts in found.evidence]
        return replace(
            step,
            sentence=step.sentence and replace(step.sentence, retrieved=bool(found.searches)),
            searches=tuple(found.searches),
            memo={**step.memo, "subject": self._subject(), "evidence": added},
        )

    def request(self, passages: Sequence[Passage], **changes: Any) -> Request:
        request = super().request(passages, **changes)
        subject = self._subject()
        return (
            replace(request, prefix=f"{request.prefix} {bare_title(subject)}".lstrip())
            if subject
            else request
        )

    def _subject(self) -> str:
        """The title that the next sentence starts with. Left alone, a small model leaps to the answer."""
        done = [step.memo["subject"] for step in self.steps]
        if self.lead() or not all(done) or len(done) >= self._hops:
            return ""
        return next((title for title in subjects(self.job.topic, self._evidence) if title not in done), "")

    def _whole(self, generation: Generation) -> Generation:
        if not (subject := self._subject()):
            return generation
        return replace(generation, tokens=(Token(f" {bare_title(subject)}", 0.0), *generation.tokens))

    def _reason(self, draft: Draft, gatherer: Gatherer) -> Step:
        drafted = self._whole(draft.generation)
        step = self.commit(drafted, (), retrieved=False)
        if not step.sentence or step.memo["concludes"]:
            return self._conclude(step, gatherer)
        judgement = self._critic.check(step.sentence.text, _passages(self._evidence), self._said())
        if draft.doubts or not judgement.passes:
            query = masked_query(drafted.tokens, self.settings.mask_threshold, self.job.topic)
            gatherer.look_up(query, new_subjects=not judgement.passes)
        if not judgement.passes and gatherer.found.groups:
            evidence = self._evidence + gatherer.found.evidence
            rewrite = self.write(shown(evidence), hint=draft.generation.text)
            rewritten = self.commit(self._whole(rewrite), (), retrieved=True)
            step = _instead_of(step, judgement.note, rewritten, "rewrite", rewrite)
            if not step.sentence or step.memo["concludes"]:
                return self._conclude(step, gatherer)
            judgement = self._critic.check(step.sentence.text, _passages(evidence), self._said())
        if step.sentence and (repair := self._repair(step.sentence.text, judgement)):
            step = _instead_of(step, judgement.note, self._dictated(repair[0]), "repair")
            judgement = repair[1]
        if step.sentence and judgement.citations:
            alone = len(subjects(self.job.topic, self._evidence)) < LEAST_HOPS
            gatherer.follow_names(step.sentence.text, only_cued=not alone)
        # The model may end its reply after a sentence that was started for it, with subjects still to come.
        return _judged(replace(step, last=step.last and not self._subject()), judgement)

    def _repair(self, sentence: str, judgement: Judgement) -> tuple[str, Judgement] | None:
        """A hop must be a fact from a source: the steps after it are built on it."""
        repair = self._critic.repair(sentence, judgement, self._said())
        subject = self._subject()
        if repair or not subject or judgement.verdict in ("supported", "unchecked"):
            return repair
        own = [(passage, texts) for passage, texts in self._evidence if passage.title == subject]
        return self._critic.unsaid(self.job.topic, own, self._said())

    def _conclude(self, step: Step, gatherer: Gatherer) -> Step:
        if not step.sentence:
            return step
        question, evidence = self.job.topic, self._evidence + gatherer.found.evidence
        answer = conclusions.answer_in(step.sentence.text)
        named = list(titles_in(question, _passages(evidence)))
        choices = conclusions.options(question, named)
        if conclusions.asks_yes_or_no(question):
            right, reason = self._yes_or_no(answer, evidence), "The question asks for yes or no."
        elif by_date := self._by_date(choices, evidence):
            right, reason = by_date, "The sources' dates point to the other choice."
        elif choices:
            right = conclusions.option_meant(answer, choices, self._said())
            reason = "The answer must be one of the question's choices."
        else:
            is_echo = any(locate(answer, subject.text) for subject in named) and " or " not in question
            about = " ".join(p.text for p in shown(evidence) if words(bare_title(p.title)) == words(answer))
            fits = conclusions.is_of_kind(answer, question, about) and not is_echo
            right = answer if fits and _stands_in(answer, evidence) else None
            reason = "No source gives this answer."
        if right is None:
            return self._go_on(step, reason, evidence)
        if words(right) != words(answer):
            opening = "" if self.lead() else f"{self.job.prompts.conclusion} "
            step = _instead_of(step, reason, self._dictated(f"{opening}{right}."), "repair")
        return _judged(step, self._critic.conclusion(self.sentences))

    def _by_date(self, choices: Sequence[str], evidence: Evidence) -> str | None:
        """From the sentences that passed their check, else from each subject's opening sentence."""
        checked = [sentence.text for sentence in self.sentences if sentence.verdict == "supported"]
        titles = subjects(self.job.topic, evidence)
        openings = {p.title: f"{bare_title(p.title)}: {texts[0]}" for p, texts in reversed(evidence)}
        found = (
            conclusions.option_by_date(self.job.topic, choices, sentences)
            for sentences in (checked, [openings[title] for title in titles])
        )
        return next(filter(None, found), None)

    def _go_on(self, step: Step, reason: str, evidence: Evidence) -> Step:
        """Once only: in place of a baseless answer, state more evidence and let the model try again."""
        tried = any(earlier.memo.get("went_on") for earlier in self.steps)
        if (
            tried
            or self.lead()
            or not (unsaid := self._critic.unsaid(self.job.topic, evidence, self._said()))
        ):
            return _judged(step, Judgement("unsupported", note=reason))
        step = _instead_of(step, reason, self._dictated(unsaid[0]), "repair")
        return _judged(replace(step, memo={**step.memo, "went_on": True}), unsaid[1])

    def _yes_or_no(self, answer: str, evidence: Evidence) -> str | None:
        """If the model said neither, the one that it finds likelier."""
        if (first := next(iter(words(answer)), "")) in ("yes", "no"):
            return first
        prefix = f"{''.join(self.reply)} {self.job.prompts.conclusion}".lstrip()
        tokens = self.write(shown(evidence), prefix=prefix, max_tokens=1, until="end", alternatives=20).tokens
        ranked = sorted(tokens[0].alternatives if tokens else (), key=lambda pair: -pair[1])
        return next((text.strip().lower() for text, _ in ranked if words(text) in (["yes"], ["no"])), None)

    def _dictated(self, text: str) -> Step:
        """A step whose words come from a source or a check, so that it has no confidence."""
        step = self.commit(Generation((Token(f" {text}", 0.0),)), (), retrieved=False)
        return replace(step, sentence=step.sentence and replace(step.sentence, confidence=None))

    def _said(self) -> list[str]:
        return [sentence.text for sentence in self.sentences]


def _instead_of(old: Step, objection: str, new: Step, origin: str, written: Generation | None = None) -> Step:
    """`new`, with the record of what it replaces."""
    *earlier, last = old.candidates or (Candidate(old.sentence.text if old.sentence else ""),)
    text = new.sentence.text if new.sentence else plain_sentence(new.memo["text"])
    turned_down = replace(last, verdict="unsupported", objection=objection)
    candidate = Candidate(text, origin, written.tokens if written else ())
    return replace(new, candidates=(*earlier, turned_down, candidate))


def _judged(step: Step, judgement: Judgement) -> Step:
    if not step.sentence:
        return step
    citations = () if judgement.verdict == "unsupported" else judgement.citations
    quoted = is_quotation(step.sentence.text, citations)
    sentence = replace(
        step.sentence, verdict=judgement.verdict, citations=citations, quoted=quoted, note=judgement.note
    )
    return replace(step, sentence=sentence)


def _passages(evidence: Evidence) -> list[Passage]:
    return distinct([passage for passage, _ in evidence])


def _stands_in(answer: str, evidence: Sequence[tuple[Passage, Sequence[str]]]) -> bool:
    text = " ".join(f"{passage.title} {passage.text}" for passage, _ in evidence)
    return bool(locate(answer, text)) or (coverage(answer, text) >= 0.5 and not missing_numbers(answer, text))

"""`verified` on a question: gather evidence hop by hop, check each step of the reasoning, then the answer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flare.records import (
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
from flare.writing.continuation import Continuation
from flare.writing.critic import Judgement
from flare.writing.job import Job
from flare.writing.method import Draft
from flare.writing.queries import distinct, masked_query
from flare.writing.reasoning import conclusions
from flare.writing.reasoning.evidence import Evidence, Findings, shown
from flare.writing.reasoning.hops import HopFinder
from flare.writing.reasoning.mentions import bare_title, locate, titles_in
from flare.writing.reasoning.revisions import instead_of, judged, withheld
from flare.writing.reasoning.steps import StepCritic
from flare.writing.tools import Tools
from flare.writing.trigger import lowest, under, word_spans

THRESHOLD = 0.5
LEAST_HOPS = 2
MOST_HOPS = 4
# After the hops, a small model that has not concluded only copies its evidence.
FREE_STEPS_AFTER_HOPS = 1
FREE_STEPS = 3


class Reasoned(Continuation):
    """Evidence only grows, at its end: later hops need the earlier evidence, as does the prefix cache."""

    def __init__(self, job: Job, tools: Tools) -> None:
        super().__init__(job, tools)
        self._critic = StepCritic(tools)
        self._evidence: Evidence = []
        self._subjects: list[str] = []
        self._hops = 0

    def plan(self) -> Plan:
        """A section for the background, and one for each subject."""
        finder = HopFinder(self.job.topic, self.tools)
        finder.begin()
        found = finder.found
        on_subjects = found.kept
        if not finder.is_whole:
            finder.add_background(self.top_k)
        sections = [PlannedSection("", tuple(map(Point, found.groups[len(on_subjects) :])))]
        for subject in found.subjects:
            points = (Point(strips) for passage, strips in on_subjects if passage.title == subject)
            sections.append(PlannedSection(subject, tuple(points)))
        return Plan(self.job.topic, tuple(sections), tuple(found.searches), tuple(_passages(found.evidence)))

    def absorb(self, work: Plan | Step) -> None:
        super().absorb(work)
        if isinstance(work, Plan):
            groups = [point.strips for section in work.sections for point in section.points]
            self._evidence = Findings(list(work.searches), groups).evidence
            self._subjects = [section.heading for section in work.sections[1:]]
            question = self.job.topic
            # Yes or no is seldom reached through the things that are named, unless they are compared.
            if not conclusions.asks_yes_or_no(question) or (
                conclusions.compares(question) and self._subjects[1:]
            ):
                self._hops = min(MOST_HOPS, max(LEAST_HOPS, len(self._subjects)))
        else:
            passages = {passage.id: passage for search in work.searches for passage in search.passages}
            self._evidence += [(passages[name], texts) for name, texts in work.memo["evidence"]]
            self._subjects += work.memo["subjects"]

    def draft(self) -> Draft:
        generation = self.write(shown(self._evidence))
        threshold = THRESHOLD if self.settings.threshold is None else self.settings.threshold
        spans = word_spans(generation.tokens, is_content_word)
        return Draft(generation, lowest(spans), threshold, under(spans, threshold))

    def settle(self, draft: Draft, searches: tuple[Search, ...]) -> Step:
        """The searching is done here, because a failed check calls for it as a doubt does."""
        finder = HopFinder(self.job.topic, self.tools, self._evidence, self._subjects)
        step = self._reason(draft, finder)
        found = finder.found
        added = [(passage.id, texts) for passage, texts in found.evidence]
        return replace(
            step,
            sentence=step.sentence and replace(step.sentence, retrieved=bool(found.searches)),
            searches=tuple(found.searches),
            memo={**step.memo, "subject": self._subject(), "subjects": found.subjects, "evidence": added},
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
        return next((title for title in self._subjects if title not in done), "")

    def _must_conclude(self) -> bool:
        free = [step for step in self.steps if not step.memo["subject"]]
        # Asked again, a greedy model would write the withheld sentence again.
        was_withheld = any(step.outcome == "withheld" for step in free)
        most = FREE_STEPS_AFTER_HOPS if len(self.steps) - len(free) >= LEAST_HOPS else FREE_STEPS
        return was_withheld or len(free) >= most or super()._must_conclude()

    def _whole(self, generation: Generation) -> Generation:
        if not (subject := self._subject()):
            return generation
        return replace(generation, tokens=(Token(f" {bare_title(subject)}", 0.0), *generation.tokens))

    def _reason(self, draft: Draft, finder: HopFinder) -> Step:
        drafted = self._whole(draft.generation)
        step = self.commit(drafted, (), retrieved=False)
        if not step.sentence or step.memo["concludes"]:
            return self._conclude(step, finder)
        judgement = self._critic.check(step.sentence.text, _passages(self._evidence), self._said())
        if draft.doubts or not judgement.passes:
            query = masked_query(drafted.tokens, self.settings.mask_threshold, self.job.topic)
            finder.look_up(query, new_subjects=not (judgement.passes or self._subject()))
        if not judgement.passes and finder.found.groups:
            evidence = self._evidence + finder.found.evidence
            rewrite = self.write(shown(evidence), hint=draft.generation.text)
            rewritten = self.commit(self._whole(rewrite), (), retrieved=True)
            step = instead_of(step, judgement.note, rewritten, "rewrite", rewrite)
            if not step.sentence or step.memo["concludes"]:
                return self._conclude(step, finder)
            judgement = self._critic.check(step.sentence.text, _passages(evidence), self._said())
        if step.sentence and (repair := self._repair(step.sentence.text, judgement)):
            step = instead_of(step, judgement.note, self._dictated(repair[0]), "repair")
            judgement = repair[1]
        if step.sentence and judgement.citations:
            finder.follow_names(step.sentence.text, only_cued=len(self._subjects) >= LEAST_HOPS)
        if not judgement.passes and self.settings.unsupported == "withhold":
            return withheld(step, judgement.note)
        # The model may end its reply after a sentence that was started for it, with subjects still to come.
        return judged(replace(step, last=step.last and not self._subject()), judgement)

    def _repair(self, sentence: str, judgement: Judgement) -> tuple[str, Judgement] | None:
        """The rest is built on these: the first sentence must be a fact, and a hop one from its subject."""
        repair = self._critic.repair(sentence, judgement, self._said())
        subject = self._subject()
        if judgement.verdict in ("supported", "unchecked") or (self.sentences and not subject):
            return repair
        if repair and (not subject or all(c.passage.title == subject for c in repair[1].citations)):
            return repair
        evidence = _on([subject], self._evidence) if subject else self._evidence
        return self._critic.unsaid(self.job.topic, evidence, self._said()) or repair

    def _conclude(self, step: Step, finder: HopFinder) -> Step:
        if not step.sentence:
            return step
        question, evidence = self.job.topic, self._evidence + finder.found.evidence
        answer = conclusions.answer_in(step.sentence.text)
        named = list(titles_in(question, _passages(evidence)))
        choices = conclusions.options(question, named)
        hops = [step.sentence.text for step in self.steps if step.memo["subject"] and step.sentence]
        is_stated = True
        if (
            conclusions.asks_yes_or_no(question)
            and hops[1:]
            and conclusions.share_a_place(question, *hops[-2:])
        ):
            right: str | None = "yes"
            reason = "The sources name the same place for both."
        elif conclusions.asks_yes_or_no(question):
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
            is_stated = _stands_in(answer, " ".join(self._said()))
            is_backed = fits and _stands_in(answer, " ".join(f"{p.title} {p.text}" for p, _ in evidence))
            right = conclusions.in_full(answer, question, self._said()) if is_backed else None
            reason = "The source is more exact." if is_backed else "No source gives this answer."
        if right is None:
            return self._go_on(step, reason, evidence)
        if words(right) != words(answer):
            opening = "" if self.lead() else f"{self.job.prompts.conclusion} "
            step = instead_of(step, reason, self._dictated(f"{opening}{right}."), "repair")
        return judged(step, self._critic.conclusion(self.sentences, is_stated=is_stated))

    def _by_date(self, choices: Sequence[str], evidence: Evidence) -> str | None:
        """From the sentences that passed their check, else from each subject's opening sentence."""
        checked = [sentence.text for sentence in self.sentences if sentence.verdict == "supported"]
        openings = {p.title: f"{bare_title(p.title)}: {texts[0]}" for p, texts in reversed(evidence)}
        found = (
            conclusions.option_by_date(self.job.topic, choices, sentences)
            for sentences in (checked, [openings[title] for title in self._subjects if title in openings])
        )
        return next(filter(None, found), None)

    def _go_on(self, step: Step, reason: str, evidence: Evidence) -> Step:
        """Once only: in place of a baseless answer, state more evidence and let the model try again."""
        tried = any(earlier.memo.get("went_on") for earlier in self.steps)
        furthest = _on(self._subjects[-1:], evidence) or evidence
        if (
            tried
            or self.lead()
            or not (unsaid := self._critic.unsaid(self.job.topic, furthest, self._said()))
        ):
            return judged(step, Judgement("unsupported", note=reason))
        step = instead_of(step, reason, self._dictated(unsaid[0]), "repair")
        return judged(replace(step, memo={**step.memo, "went_on": True}), unsaid[1])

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


def _on(titles: Sequence[str], evidence: Evidence) -> Evidence:
    return [(passage, texts) for passage, texts in evidence if passage.title in titles]


def _passages(evidence: Evidence) -> list[Passage]:
    return distinct([passage for passage, _ in evidence])


def _stands_in(answer: str, text: str) -> bool:
    return bool(locate(answer, text)) or (coverage(answer, text) >= 0.5 and not missing_numbers(answer, text))

"""The base of every method that has the model continue one long reply."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flare.errors import ContextOverflowError, ModelError
from flare.records import Candidate, End, Generation, Passage, Plan, Request, Search, Sentence, Step
from flare.text.words import count_words, words
from flare.writing.citations import cite_by_wording, is_quotation
from flare.writing.job import Job
from flare.writing.method import Draft, Method
from flare.writing.prompts import conversation, fill, listed
from flare.writing.prose import as_heading, plain_sentence
from flare.writing.tools import Tools
from flare.writing.trigger import lowest, token_spans

SENTENCE_TOKENS = 128
MOST_FRUITLESS_STEPS = 4
MOST_REASONING_STEPS = 8
SHORTEST_PASSAGE = 120


class Continuation(Method):
    """Writes from `self.passages` and never searches again. Subclasses add the searching."""

    default_top_k = 3

    def __init__(self, job: Job, tools: Tools) -> None:
        super().__init__(job, tools)
        self.top_k = job.settings.top_k or self.default_top_k
        self.first_passages: list[Passage] = []
        self.passages: list[Passage] = []
        self.steps: list[Step] = []
        # The model's own reply, piece by piece, with the headings and repeats that the report leaves out.
        self.reply: list[str] = []
        self.sentences: list[Sentence] = []
        self._heading = ""
        self._section = -1
        self._forgotten = 0

    def plan(self) -> Plan:
        return Plan(self.job.topic, searches=(self.tools.search(self.job.topic, self.top_k),))

    def absorb(self, work: Plan | Step) -> None:
        if isinstance(work, Plan):
            self.first_passages = list(work.passages or (p for s in work.searches for p in s.passages))
            self.passages = list(self.first_passages)
            return
        self.steps.append(work)
        self.reply.append(work.memo["text"])
        self._heading = work.heading
        self._section = work.memo["section"]
        if work.sentence:
            self.sentences.append(work.sentence)

    def ending(self) -> End | None:
        if self.job.prompts.conclusion:
            concluded = self.steps and self.steps[-1].memo["concludes"]
            return End("finished") if concluded else None
        written = self._words()
        sections_left = self._section < len(self.job.outline) - 1
        if written >= self.settings.words and not sections_left:
            return End("length")
        is_over = bool(self.steps) and (self.steps[-1].last or self._fruitless() >= MOST_FRUITLESS_STEPS)
        if is_over and not sections_left and not self.sentences:
            raise ModelError(
                f"{self.tools.parts.model.name} wrote nothing. Reword the topic, or use a chat model."
            )
        short = f"The report has {written} of the {self.settings.words} words asked for:"
        if self.steps and self.steps[-1].last and not sections_left:
            early = written < 0.8 * self.settings.words
            return End("finished", (f"{short} the model ended its text.",) if early else ())
        if self._fruitless() >= MOST_FRUITLESS_STEPS and not sections_left:
            return End("stalled", (f"{short} the model kept writing nothing new.",))
        return None

    def draft(self) -> Draft:
        generation = self.write(self.passages)
        return Draft(generation, lowest(token_spans(generation.tokens)))

    def search(self, draft: Draft) -> tuple[Search, ...]:
        return ()

    def settle(self, draft: Draft, searches: tuple[Search, ...]) -> Step:
        return self.commit(draft.generation, self.passages, retrieved=bool(searches))

    def request(self, passages: Sequence[Passage], **changes: Any) -> Request:
        """The prompt for the next sentence."""
        prompts = self.job.prompts
        task = prompts.task_with_evidence if passages else prompts.task
        user = fill(prompts.evidence, passages=listed(passages)) if passages else ""
        user += fill(task, topic=self.job.topic, words=self.settings.words)
        system = f"{prompts.system} {self.settings.instructions}".strip()
        prefix = ("".join(self.reply[self._forgotten :]) + self.lead()).lstrip().rstrip(" ")
        room = min(SENTENCE_TOKENS, (self.settings.context_tokens or 4096) // 4)
        return replace(Request(conversation(system, prompts.examples, user), prefix, room), **changes)

    def write(self, passages: Sequence[Passage], **changes: Any) -> Generation:
        """When the context is full, forget the older half of the reply; then drop and shorten passages."""
        passages = list(passages)
        while True:
            try:
                return self.tools.generate(self.request(passages, **changes))
            except ContextOverflowError as error:
                if (remembered := len(self.reply) - self._forgotten) > 2:
                    self._forgotten += remembered // 2
                elif len(passages) > 1:
                    # From the middle: the first is the topic's best, the last is the newest.
                    del passages[len(passages) // 2]
                elif passages and len(text := passages[0].text) > SHORTEST_PASSAGE:
                    passages = [replace(passages[0], text=text[: len(text) // 2])]
                elif remembered:
                    self._forgotten += 1
                else:
                    raise ContextOverflowError(
                        "The topic and instructions alone overflow the model's context. "
                        "Shorten them, or use a model with a longer context."
                    ) from error

    def lead(self) -> str:
        """Text that code puts before the next sentence: the user's next heading, or an overdue conclusion."""
        if self._must_conclude():
            return f" {self.job.prompts.conclusion}"
        if self._next_section() != self._section:
            return f"\n\n## {self.job.outline[self._next_section()]}\n\n"
        return ""

    def commit(self, generation: Generation, passages: Sequence[Passage], *, retrieved: bool) -> Step:
        """The step that adds `generation` to the reply, and to the report unless it is empty or a repeat."""
        section = self._next_section()
        forced = self._must_conclude()
        raw = self.lead() + generation.text if forced else generation.text
        starts_line = "\n" in raw[: len(raw) - len(raw.lstrip())] or not self.reply
        own_heading = None if self.job.prompts.conclusion else as_heading(raw, starts_line=starts_line)
        text = "" if own_heading else plain_sentence(raw)
        heading = self._heading
        if self.job.outline:
            heading = self.job.outline[section]
        elif own_heading and self.sentences:
            heading = own_heading
        memo = {
            "text": self.lead() + generation.text,
            "section": section,
            "concludes": forced or self._concludes(text),
        }
        step = Step(0, "empty", None, heading, starts_line, last=generation.finish == "end", memo=memo)
        if not text:
            return step
        if any(words(text) == words(sentence.text) for sentence in self.sentences):
            return replace(
                step, outcome="repeat", candidates=(Candidate(text, objection="It was said before."),)
            )
        citations = cite_by_wording(text, passages)
        confidence = lowest(token_spans(generation.tokens))
        sentence = Sentence(
            text, citations, "unchecked", is_quotation(text, citations), confidence, retrieved
        )
        return replace(step, outcome="committed", sentence=sentence)

    def _words(self) -> int:
        return sum(count_words(sentence.text) for sentence in self.sentences)

    def _fruitless(self) -> int:
        count = 0
        for step in reversed(self.steps):
            if step.sentence or step.memo["section"] != self._section:
                break
            count += 1
        return count

    def _next_section(self) -> int:
        outline = self.job.outline
        if self._section >= len(outline) - 1:
            return self._section
        share_done = self._words() >= self.settings.words * (self._section + 1) / len(outline)
        stuck = bool(self.steps) and (self.steps[-1].last or self._fruitless() >= MOST_FRUITLESS_STEPS)
        return self._section + (share_done or stuck)

    def _concludes(self, text: str) -> bool:
        # Without its first word, so that "Thus the answer is" counts for "So the answer is".
        phrase = self.job.prompts.conclusion.lower()
        return bool(phrase) and (phrase.partition(" ")[2] or phrase) in text.lower()

    def _must_conclude(self) -> bool:
        if not (self.job.prompts.conclusion and self.steps):
            return False
        spent = len(self.steps) >= MOST_REASONING_STEPS or self._words() >= self.settings.words
        return spent or self.steps[-1].last or self.steps[-1].outcome in ("repeat", "empty")

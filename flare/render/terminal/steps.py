"""Why a sentence is there: one step of a run, in brief or in full."""

from collections.abc import Sequence

from rich.text import Text

from flare.records import Candidate, Citation, Doubt, Passage, Plan, Search, Sentence, Step, Token
from flare.render.layout import DESCRIBED, counted, in_quotation_marks
from flare.render.support import WORD
from flare.render.terminal.ink import BLUE, GREY, ORANGE, Ink, colour, heat, literal, quiet, verdict_text
from flare.render.terminal.rows import BLANK, Row, under
from flare.text.safe import one_line

_BRIEF_PASSAGES = 3
_BRIEF_SEARCHES = 4
_BRIEF_DOUBTS = 6
_SNIPPET = 100
_OUTCOMES = {
    "withheld": "withheld: no attempt passed the check",
    "repeat": "dropped: it repeats an earlier sentence",
    "empty": "nothing was written",
}


def draft_of(step: Step) -> str:
    return "".join(token.text for token in step.draft)


def sentence_text(sentence: Sentence) -> str:
    return one_line(in_quotation_marks(sentence.text) if sentence.quoted else sentence.text)


def gist(step: Step) -> str:
    """The sentence, or failing that the words that were turned down."""
    if step.sentence:
        return sentence_text(step.sentence)
    return one_line(step.candidates[-1].text if step.candidates else draft_of(step))


def title_row(step: Step) -> Row:
    return f"step {step.number}", literal(step.heading, "bold")


def brief_rows(step: Step) -> list[Row]:
    """What the live view shows."""
    rows = [title_row(step), *_draft_rows(step, _BRIEF_DOUBTS)]
    for search in step.searches:
        rows += [_query_row(search), *under("found", _passage_lines(search)[:_BRIEF_PASSAGES])]
    rows += under("rejected", (_rejection(c) for c in step.candidates if c.objection))
    if step.sentence:
        rewritten = step.draft and one_line(draft_of(step)) != one_line(step.sentence.text)
        rows.append(("rewrite" if rewritten else "final", literal(sentence_text(step.sentence), "bold")))
    verdict = _verdict(step)
    if step.sentence and step.sentence.citations:
        titles = dict.fromkeys(one_line(citation.passage.title) for citation in step.sentence.citations)
        verdict += quiet("  cites " + "; ".join(titles))
    return [*rows, ("verdict", verdict)]


def full_rows(step: Step, ink: Ink, *, tokens: bool = False) -> list[Row]:
    """What the inspector shows. `tokens` adds each token's probability in figures."""
    sentence = step.sentence
    outcome: list[Row] = [("verdict", _verdict(step))]
    change: list[Row] = []
    if sentence:
        outcome.insert(0, ("final", literal(sentence_text(sentence), "bold")))
        if sentence.confidence is not None:
            outcome[1][1].append(quiet(f"  confidence {sentence.confidence:.2f}"))
        if place := step.memo.get("location"):
            outcome.append(("where", literal(str(place))))
        evidence = [line for c in sentence.citations for line in _evidence_lines(c, sentence.text, ink)]
        outcome += under("evidence", evidence)
        if step.draft and one_line(draft_of(step)) != one_line(sentence.text):
            change.append(("changes", ink.diff(draft_of(step), sentence.text)))
    draft = _draft_rows(step, None)
    if tokens and step.draft:
        draft.insert(1, ("tokens", _token_figures(step.draft)))
    attempts = [line for candidate in step.candidates for line in _candidate_lines(candidate, tokens)]
    groups = [
        outcome,
        [*draft, *_trigger_rows(step), *change],
        *map(search_rows, step.searches),
        under("attempts", attempts),
        _cost_rows(step),
    ]
    return [row for group in groups if group for row in (BLANK, *group)][1:]


def plan_rows(plan: Plan, *, brief: bool = False) -> list[Row]:
    rows: list[Row] = []
    for search in plan.searches[: _BRIEF_SEARCHES if brief else None]:
        found = under("found", _passage_lines(search)[:_BRIEF_PASSAGES])
        rows += [_query_row(search), *found] if brief else [*search_rows(search), BLANK]
    if brief and (more := len(plan.searches[_BRIEF_SEARCHES:])):
        rows.append(("", quiet(f"and {counted(more, 'more search', 'more searches')}")))
    outline = (
        literal(section.heading or "(opening)") + quiet(f"  {counted(len(section.points), 'point')}")
        if section.points
        else literal(section.heading)
        for section in plan.sections
        if section.heading or section.points
    )
    return [*rows, *under("outline", outline), *under("note", map(literal, plan.notes))]


def search_rows(search: Search) -> list[Row]:
    lines = []
    for line, passage in zip(_passage_lines(search), search.passages, strict=False):
        words = one_line(passage.text)
        snippet = words if len(words) <= _SNIPPET else f"{words[:_SNIPPET].rsplit(' ', 1)[0]}…"
        lines += [line, quiet(f"   {one_line(passage.location)}: {snippet}")]
    return [_query_row(search), *under("found", lines or _passage_lines(search))]


def _draft_rows(step: Step, most_doubts: int | None) -> list[Row]:
    draft = draft_of(step)
    if not draft.strip():
        return []
    spans = _in_whole_words(draft, step.doubts)
    doubts = [
        literal(draft[span.start : span.end], colour(span.probability)) + quiet(f"({span.probability:.2f})")
        for span in spans
    ]
    if most_doubts and len(doubts) > most_doubts:
        doubts[most_doubts:] = [quiet(f"and {len(doubts) - most_doubts} more")]
    unsure = [("unsure", Text("  ").join(doubts))] if doubts else []
    return [("draft", heat(step.draft, spans)), *unsure]


def _in_whole_words(draft: str, doubts: Sequence[Doubt]) -> list[Doubt]:
    """A doubtful "89" is shown as the "1895" that it is part of."""
    words = [word.span() for word in WORD.finditer(draft)]
    spans: list[Doubt] = []
    for doubt in sorted(doubts, key=lambda doubt: doubt.start):
        piece = draft[doubt.start : doubt.end]
        start, end, probability = doubt.start + len(piece) - len(piece.lstrip()), doubt.end, doubt.probability
        for first, last in words:
            if first < end and start < last:
                start, end = min(start, first), max(end, last)
        if spans and start < spans[-1].end:
            previous = spans.pop()
            start, end = previous.start, max(end, previous.end)
            probability = min(probability, previous.probability)
        if start < end:
            spans.append(Doubt(start, end, probability))
    return spans


def _trigger_rows(step: Step) -> list[Row]:
    if (confidence := step.draft_confidence) is None:
        return []
    line = Text.assemble("draft confidence ", (f"{confidence:.2f}", colour(confidence)))
    if step.threshold is not None:
        line.append(f" is {'under' if confidence < step.threshold else 'not under'} {step.threshold:.3g}")
    return [("trigger", line + quiet("  searched" if step.searches else "  no search"))]


def _token_figures(tokens: Sequence[Token]) -> Text:
    return Text(" ").join(
        literal(token.text.strip() or "␣", colour(token.probability)) + quiet(f"({token.probability:.2f})")
        for token in tokens
    )


def _query_row(search: Search) -> Row:
    remarks = ("on the web" if search.source == "web" else "", search.grade and f"graded {search.grade}")
    return "query", literal(search.query, BLUE) + quiet("".join(f"  ({r})" for r in remarks if r))


def _passage_lines(search: Search) -> list[Text]:
    lines = []
    for index, passage in enumerate(search.passages):
        scores = f"  score {passage.score:.2f}"
        if index < len(search.relevance):
            scores += f"  relevance {search.relevance[index]:.2f}"
        lines.append(quiet(f"{index + 1}. ") + _name(passage) + quiet(scores))
    return lines or [quiet("nothing")]


def _name(passage: Passage) -> Text:
    return literal(" › ".join(filter(None, (passage.title or passage.document, passage.heading))))


def _evidence_lines(citation: Citation, sentence: str, ink: Ink) -> list[Text]:
    passage = citation.passage
    name = _name(passage) + quiet(f"  {one_line(passage.location)}" + f"  ({DESCRIBED})" * passage.described)
    return [name, *(Text("  ") + ink.support(text, sentence) for text in citation.excerpts or [passage.text])]


def _verdict(step: Step) -> Text:
    if not (sentence := step.sentence):
        return literal(_OUTCOMES.get(step.outcome, step.outcome), ORANGE)
    return verdict_text(sentence.verdict) + (f"  {one_line(sentence.note)}" if sentence.note else "")


def _rejection(candidate: Candidate) -> Text:
    return literal(candidate.text, GREY) + "  " + literal(f"({candidate.objection})", ORANGE)


def _candidate_lines(candidate: Candidate, tokens: bool) -> list[Text]:
    scores = "".join(f"  {one_line(name)} {score:.2f}" for name, score in candidate.scores.items())
    words = heat(candidate.tokens) if candidate.tokens else literal(candidate.text)
    details = [words]
    if tokens and candidate.tokens:
        details.append(_token_figures(candidate.tokens))
    if candidate.objection:
        details.append(literal(f"turned down: {candidate.objection}", ORANGE))
    head = literal(candidate.origin, "bold") + "  " + verdict_text(candidate.verdict) + quiet(scores)
    return [head, *(Text("  ") + line for line in details)]


def _cost_rows(step: Step) -> list[Row]:
    usage = step.usage
    costs = [f"{one_line(activity)} {seconds:.2f} s" for activity, seconds in step.seconds.items()]
    if usage.model_calls:
        costs.append(f"{usage.prompt_tokens:,} tokens in ({usage.cached_tokens:,} cached)")
        costs.append(f"{usage.generated_tokens:,} out")
    return [("cost", quiet(" · ".join(costs)))] if costs else []

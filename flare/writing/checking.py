"""Someone else's text through the same search and critic, as the events of a run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from flare.records import Citation, End, Event, Passage, Plan, Search, Sentence, Step
from flare.text.language import detect_language
from flare.text.references import carried_subjects, points_back, resolved
from flare.text.words import content_stems
from flare.writing.brief import unchecked_warning
from flare.writing.conflicts import rival_of
from flare.writing.critic import Critic, Judgement
from flare.writing.job import Job, Parts
from flare.writing.loop import header
from flare.writing.queries import distinct
from flare.writing.strips import cut
from flare.writing.tools import Tools

TOP_K = 6


@dataclass(frozen=True)
class Claim:
    text: str
    heading: str = ""
    location: str = ""
    opens_paragraph: bool = False


def check_claims(
    job: Job, claims: Sequence[Claim], parts: Parts, is_own: Callable[[Passage], bool]
) -> Iterator[Event]:
    """`is_own` tells the text's own passages: one that lies in the corpus must not vouch for itself."""
    tools = Tools(parts, job.settings)
    critic = Critic(tools, rereads=True)
    yield replace(header(job, parts), method="check")
    language = detect_language(" ".join(claim.text for claim in claims[:20])) or "en"
    notes = () if parts.checker.covers(language) else (unchecked_warning(language),)
    yield Plan(job.topic, notes=notes)

    for number, claim in enumerate(claims, 1):
        tools.restart()
        before = [earlier.text for earlier in claims[max(0, number - 5) : number - 1]]
        searches = _searches(claim, before, tools, job.settings.top_k or TOP_K)
        passages = distinct([p for search in searches for p in search.passages if not is_own(p)])
        judgement = critic.check(claim.text, passages, before, language=language)
        if not judgement.passes and parts.web:
            searches += (tools.search_web(claim.text, TOP_K),)
            judgement = critic.check(
                claim.text, [*passages, *searches[-1].passages], before, language=language
            )
        if judgement.verdict == "supported":
            judgement = _unless_disputed(judgement, passages, tools)
        sentence = Sentence(
            claim.text, judgement.citations, judgement.verdict, False, None, True, judgement.note
        )
        memo = {"location": claim.location}
        step = Step(
            number, "committed", sentence, claim.heading, claim.opens_paragraph, searches=searches, memo=memo
        )
        yield tools.billed(step)
    yield End("finished")


def _searches(claim: Claim, before: list[str], tools: Tools, top_k: int) -> tuple[Search, ...]:
    queries = [resolved(claim.text, carried_subjects([*before, claim.text])[-1])]
    if points_back(claim.text) or len(content_stems(claim.text)) < 4:
        queries.append(" ".join([claim.heading, *before[-1:], claim.text]))
    # Room for the text's own passages, which come first and are dropped.
    return tuple(tools.search(query, top_k + 2) for query in queries)


def _unless_disputed(judgement: Judgement, passages: Sequence[Passage], tools: Tools) -> Judgement:
    backing = judgement.citations[0]
    for strip in cut(backing.passage):
        if strip.text in backing.excerpts and (found := rival_of(strip, backing.passage, passages, tools)):
            rival, source = found
            dated = f" ({source.date})" if source.date else ""
            citations = (*judgement.citations, Citation(source, (rival.text,)))
            return Judgement(
                "conflict", judgement.support, citations, f"{source.title}{dated} says: {rival.text}"
            )
    return judgement

"""From one item's trace to its prediction and its part of each measure."""

from collections.abc import Sequence
from dataclasses import dataclass

from flare.evaluation import answers
from flare.evaluation.datasets import Item, Task
from flare.evaluation.judge import Judge
from flare.evaluation.report_measures import judged_measures, wording_measures
from flare.evaluation.statistics import Ratio
from flare.records import Event, Passage, Plan, Step
from flare.report import Report, assemble

COSTS = ("searches", "model_calls", "prompt_tokens", "cached_tokens", "generated_tokens", "seconds")


@dataclass(frozen=True)
class Scored:
    item: Item
    prediction: str
    measures: dict[str, Ratio]


def score(task: Task, item: Item, events: Sequence[Event], judge: Judge | None) -> Scored:
    report = assemble(events)
    prediction = report.text
    if task == "reports":
        quality = judged_measures(report, judge) if judge else {}
        quality |= wording_measures(report, retrieved_passages(events), item.facts)
    elif task == "long-answer":
        found = sum(answers.contains(prediction, fact.answers) for fact in item.facts)
        quality = {"short_answer_recall": Ratio(found / len(item.facts))}
        quality["words"] = wording_measures(report, (), ())["words"]
    else:
        prediction = answers.final_answer([sentence.text for sentence in report.sentences])
        if task == "yes-no":
            prediction = answers.yes_or_no(prediction)
        gold = item.facts[0].answers
        quality = {"exact_match": Ratio(answers.exact_match(prediction, gold))}
        if task == "short-answer":
            quality["f1"] = Ratio(answers.f1(prediction, gold))
    return Scored(item, prediction, quality | _effort(report, events))


def retrieved_passages(events: Sequence[Event]) -> list[Passage]:
    passages: list[Passage] = []
    for event in events:
        if isinstance(event, Plan):
            passages += event.passages
        if isinstance(event, Step) and event.sentence:
            passages += (citation.passage for citation in event.sentence.citations)
        if isinstance(event, Plan | Step):
            passages += (passage for search in event.searches for passage in search.passages)
    return passages


def _effort(report: Report, events: Sequence[Event]) -> dict[str, Ratio]:
    steps = [e for e in events if isinstance(e, Step) and (e.outcome != "empty" or e.searches)]
    return {
        "refused": Ratio(report.ended == "refused"),
        "failed": Ratio(report.ended == "failed"),
        "search_rate": Ratio(sum(bool(step.searches) for step in steps), len(steps)),
    } | {name: Ratio(getattr(report.stats, name)) for name in COSTS}

"""LangChain's FlareChain beside flare: the same server, index, topics and measures.

    python benchmarks/langchain_peer.py DIR --server URL --python "$(benchmarks/langchain-env)"

FlareChain cites nothing. Its sentences get citations as those of `once` and `flare` do, by their wording,
from any passage that it retrieved. With the --out of a `flare eval`, that run's reports are reused.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from flare.cli.console import fail, say, show_notices
from flare.cli.eval_options import judge_name
from flare.cli.eval_progress import track
from flare.cli.eval_view import show_results
from flare.errors import FlareError
from flare.evaluation.arms import plan_arms
from flare.evaluation.conditions import corpus_digest
from flare.evaluation.datasets import Item, read_dataset
from flare.evaluation.experiment import SERVED_CONCURRENCY, Arm, Experiment
from flare.evaluation.folder import Run
from flare.evaluation.results import Outcome, Results, summarise
from flare.evaluation.scoring import score
from flare.protocols import Retriever
from flare.records import End, Event, Header, Plan, Search, Sentence, Step, Usage
from flare.settings import Settings, load_settings
from flare.text.sentences import split_sentences
from flare.trace import TraceWriter
from flare.wiring.evaluation import corpus_of, default_folder, open_experiment
from flare.writing.citations import cite_by_wording
from flare.writing.prompts import Prompts
from flare.writing.prose import as_heading, plain_sentence
from flare.writing.queries import distinct

# Tokens a round, min_prob, passages a question. The first is LangChain's default but for the passages.
SETTINGS = ("32,0.2,2", "128,0.5,1", "whole,0.3,1")
TOKENS_A_WORD = 1.4


def run_chain(python: str, job: dict, retriever: Retriever) -> tuple[dict, list[Search]]:
    searches = []
    command = [python, str(Path(__file__).with_name("langchain_worker.py"))]
    environment = os.environ | {"OPENAI_BASE_URL": job["server"], "LANGSMITH_TRACING": "false"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as chain:
        print(json.dumps(job), file=chain.stdin, flush=True)
        for message in map(json.loads, chain.stdout):
            if "query" not in message:
                return message, searches
            searches.append(Search(message["query"], tuple(retriever.search(message["query"], job["top_k"]))))
            texts = [f"{passage.title}: {passage.text}" for passage in searches[-1].passages]
            print(json.dumps(texts), file=chain.stdin, flush=True)
    raise FlareError(f"{python} gave no result. Set it up with benchmarks/langchain-env.")


def as_events(topic: str, model: str, outcome: dict, searches: list[Search]) -> Iterator[Event]:
    yield Header(topic, "langchain", model)
    yield Plan(
        topic, searches=tuple(searches), usage=Usage(*outcome["usage"]), seconds={"model": outcome["seconds"]}
    )
    passages = distinct([passage for search in searches for passage in search.passages])
    lines = [line for line in outcome["text"].splitlines() if not as_heading(line, starts_line=True)]
    texts = filter(None, (plain_sentence(text) for line in lines for text in split_sentences(line)))
    for number, text in enumerate(texts, start=1):
        yield Step(number, "committed", Sentence(text, cite_by_wording(text, passages)))
    yield End("failed", (outcome["error"],)) if "error" in outcome else End("finished")


def write_peer(experiment: Experiment, settings: Settings, python: str, choice: str) -> Run:
    tokens, min_prob, top_k = choice.split(",")
    budget = round(settings.words * TOKENS_A_WORD)
    limit = budget if tokens == "whole" else int(tokens)
    job = {
        "tokens": limit,
        "rounds": max(1, round(budget / limit)),
        "min_prob": float(min_prob),
        "top_k": int(top_k),
    }
    job |= {"model": experiment.model, "words": settings.words}
    run = experiment.folder.run("langchain", job | {"corpus": corpus_digest(settings.corpus)})
    job["server"] = settings.server[0].rstrip("/").removesuffix("/v1") + "/v1"

    def write(item: Item) -> Item:
        task = Prompts().task.format(topic=item.text, words=settings.words)
        outcome, searches = run_chain(python, job | {"task": task}, experiment.parts.get().retriever)
        if "error" in outcome:
            say(f"FlareChain failed on {item.text}: {outcome['error']}")
        with TraceWriter(run.trace(item)) as trace:
            for event in as_events(item.text, experiment.model, outcome, searches):
                trace.write(event)
        return item

    items = experiment.dataset.items
    waiting = [item for item in items if not run.is_done(item)]
    with ThreadPoolExecutor(settings.concurrency or SERVED_CONCURRENCY) as pool:
        list(track(f"langchain {choice}", pool.map(write, waiting), len(items), len(items) - len(waiting)))
    return run


def peer_outcome(experiment: Experiment, choice: str, run: Run, once: Run) -> Outcome:
    own, baseline = (
        [score("reports", item, each.events(item), experiment.judge) for item in experiment.dataset.items]
        for each in (run, once)
    )
    outcome = summarise(f"langchain {choice}", own, run.path, baseline)
    # It writes in runs of tokens, so no sentence is the one that searched.
    unknown = {"search_rate": None}
    return replace(
        outcome, measures={**outcome.measures, **unknown}, differences={**outcome.differences, **unknown}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--server", required=True)
    parser.add_argument("--python", required=True, help="the Python that has LangChain")
    parser.add_argument(
        "--peer", action="append", metavar="TOKENS,MIN_PROB,TOP_K", help=f"default: {SETTINGS}"
    )
    parser.add_argument("--method", action="append", help="flare's, beside once; default: flare and verified")
    parser.add_argument("--words", type=int, default=250)
    parser.add_argument("--limit", type=int, default=6)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--format", choices=("table", "json"), default="table")
    for name in ("--model", "--judge", "--concurrency"):
        parser.add_argument(name)
    flags = parser.parse_args()

    dataset = read_dataset(flags.folder, "reports", flags.limit)
    settings = load_settings(
        server=flags.server, model=flags.model, words=flags.words, concurrency=flags.concurrency
    )
    settings = replace(settings, corpus=corpus_of(dataset, (), settings))
    arms = plan_arms(settings, ["once", *(flags.method or ("flare", "verified"))], None, None, {})
    out, judge = flags.out or default_folder(flags.folder), judge_name(flags.judge)
    experiment = open_experiment(dataset, arms, out, judge, track)
    peers = {
        choice: write_peer(experiment, settings, flags.python, choice) for choice in flags.peer or SETTINGS
    }
    outcomes = experiment.compare(arms)
    once = experiment.write(Arm(replace(settings, method="once")))
    outcomes += tuple(peer_outcome(experiment, choice, run, once) for choice, run in peers.items())
    results = Results(
        str(flags.folder), "reports", len(dataset.items), outcomes, out, experiment.model, judge
    )
    show_results(results, flags.format)


if __name__ == "__main__":
    show_notices()
    try:
        main()
    except FlareError as error:
        fail(str(error), error.exit_code)

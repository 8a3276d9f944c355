"""What checking costs: ratios measured within one run, as medians over topics.

    python benchmarks/speed.py DIR [--server URL]... [--model ID] [--topics N] [--words N] [--parts PART...]

DIR holds corpus.jsonl.gz and topics.txt. Servers run the same model, each with an empty cache.
Each figure is printed as soon as it is known.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from statistics import median

from flare.protocols import Model
from flare.records import Generation, Plan, Request, Step
from flare.report import assemble
from flare.settings import Settings, load_settings
from flare.text.words import count_words
from flare.wiring.parts import load_parts
from flare.writing.job import Job, Parts
from flare.writing.loop import run
from flare.writing.methods.baselines import SearchOnce
from flare.writing.tools import Tools

PARTS = ("startup", "embedded", "server", "long", "engine")
TOKENS_PER_WORD = 1.4


@dataclass(frozen=True)
class Cost:
    seconds: float
    words: int
    computed_tokens: int
    sentences: int = 0
    own_seconds: float = 0.0

    @property
    def per_word(self) -> float:
        return self.seconds / self.words


class Recording:
    def __init__(self, model: Model) -> None:
        self.name = model.name
        self.requests: list[Request] = []
        self._model = model

    def generate(self, request: Request) -> Generation:
        self.requests.append(request)
        return self._model.generate(request)


def cost_of(topic: str, settings: Settings, parts: Parts) -> Cost:
    events = list(run(Job(topic, settings), parts))
    report = assemble(events)
    own = sum(event.seconds["other"] for event in events if isinstance(event, Plan | Step))
    computed = report.stats.prompt_tokens - report.stats.cached_tokens
    return Cost(report.stats.seconds, count_words(report.text), computed, len(report.sentences), own)


def cost_of_plain_generation(topic: str, settings: Settings, parts: Parts) -> Cost:
    """`once` with its own prompt, in one call."""
    started = time.perf_counter()
    method = SearchOnce(Job(topic, settings), Tools(parts, settings))
    method.absorb(method.plan())
    reply = method.write(method.passages, until="end", max_tokens=round(TOKENS_PER_WORD * settings.words))
    computed = reply.usage.prompt_tokens - reply.usage.cached_tokens
    return Cost(time.perf_counter() - started, count_words(reply.text), computed)


def warmed(settings: Settings, topic: str) -> Parts:
    """Loads every model, on a topic that is not measured."""
    parts = load_parts(settings)
    cost_of(topic, replace(settings, method="verified", words=20), parts)
    return parts


def compare_methods(topics: Sequence[str], settings: Settings, parts: Parts, label: str) -> list[Cost]:
    rows = []
    for topic in topics:
        # `once` goes before `flare`, whose first prompt may then be partly cached: that favours `flare`.
        verified = cost_of(topic, replace(settings, method="verified"), parts)
        once = cost_of_plain_generation(topic, settings, parts)
        flare = cost_of(topic, replace(settings, method="flare"), parts)
        print(
            f"{label}, {topic}: verified {verified}, once {once}, flare {flare}", file=sys.stderr, flush=True
        )
        rows.append((verified, once, flare))
    show(f"{label}: times faster than flare", median(f.per_word / v.per_word for v, _, f in rows))
    show(f"{label}: times as long as plain once", median(v.per_word / o.per_word for v, o, _ in rows))
    tokens = median((v.computed_tokens / v.words) / (f.computed_tokens / f.words) for v, _, f in rows)
    show(f"{label}: share of flare's computed prompt tokens", tokens)
    show(
        f"{label}: share of time outside models and search",
        median(v.own_seconds / v.seconds for v, _, _ in rows),
    )
    return [verified for verified, _, _ in rows]


def compare_lengths(topic: str, settings: Settings) -> None:
    # Parts of their own, or the longer report would find the shorter one's checks in the cache.
    short, long = (
        cost_of(topic, replace(settings, method="verified", words=words), load_parts(settings))
        for words in (300, 3000)
    )
    print(f"{topic}: {short}, {long}", file=sys.stderr)
    ratio = (long.seconds / long.sentences) / (short.seconds / short.sentences)
    show(f"time a sentence, {long.words} words against {short.words}", ratio)


def compare_engines(topic: str, settings: Settings, requests: int) -> None:
    import engine

    parts = load_parts(settings)
    recording = Recording(parts.model)
    cost_of(topic, replace(settings, method="verified"), replace(parts, model=recording))
    sample = recording.requests[:requests]
    print(json.dumps(engine.against_stock(recording.name, sample), indent=2), flush=True)
    print(json.dumps(engine.by_number_type(recording.name, sample), indent=2), flush=True)


def compare_startup() -> None:
    def seconds(*arguments: str) -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - started

    ratios = [
        seconds("-m", "flare", "--help") / seconds("-c", "import typer, rich.console") for _ in range(11)
    ]
    show("flare --help against importing typer and rich", median(ratios))


def show(name: str, value: float) -> None:
    print(f"{value:8.3f}  {name}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--server", action="append", default=[])
    parser.add_argument("--model")
    parser.add_argument("--topics", type=int, default=3)
    parser.add_argument("--words", type=int, default=Settings().words)
    parser.add_argument("--requests", type=int, default=8, help="How many the engines replay.")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    given = parser.parse_args()
    *topics, spare = (given.folder / "topics.txt").read_text("utf-8").splitlines()
    topics = topics[: given.topics]
    settings = load_settings(corpus=given.folder / "corpus.jsonl.gz", model=given.model, words=given.words)

    if "startup" in given.parts:
        compare_startup()
    engines = {"embedded": settings} if "embedded" in given.parts else {}
    if "server" in given.parts:
        engines |= {url: replace(settings, server=(url,)) for url in given.server}
    costs = {name: compare_methods(topics, own, warmed(own, spare), name) for name, own in engines.items()}
    for one, other in combinations(costs, 2):
        pairs = zip(costs[one], costs[other], strict=True)
        show(f"verified's time, {one} against {other}", median(a.per_word / b.per_word for a, b in pairs))
    if "long" in given.parts:
        compare_lengths(topics[-1], settings)
    if "engine" in given.parts:
        compare_engines(topics[0], settings, given.requests)


if __name__ == "__main__":
    main()

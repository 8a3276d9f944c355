"""Measures the search engines against each other in one run. Exits with 1 if a target is missed.

python benchmarks/retrieval.py DATA [PART...] [--pyserini PYTHON]

DATA holds scifact, xquad-de, xquad-zh, squad and wikipedia (see docs/indexes.md). Each measurement runs in a
process of its own, so that peak memory is its own.
"""

import argparse
import gzip
import json
import math
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from flare.settings import Settings
from flare.wiring.corpus import build_index, open_corpus

PUBLISHED_SCIFACT = 0.679
FILES = 5000

Figures = dict[str, float]


def records(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def timed(work: Callable[[], object], per: int = 1) -> Figures:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return {"wall": (time.perf_counter() - wall) / per, "cpu": (time.process_time() - cpu) / per}


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    # On Linux ru_maxrss starts from the size of the parent process.
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        return int(peak[1]) / 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def questions(data: Path, count: int) -> list[str]:
    asked = [record["question"] for record in records(data / "squad/questions.jsonl.gz")]
    return random.Random(0).sample(asked, 500)[:count]


def measure_quality(data: Path, out: Path, engine: Any) -> Figures:
    def opened(name: str) -> Any:
        build_index([data / name / "corpus.jsonl.gz"], out / name, Settings(engine=engine))
        return open_corpus(Settings(corpus=(str(out / name),)))

    relevant = defaultdict(set)
    for line in (data / "scifact/qrels.tsv").read_text().splitlines()[1:]:
        relevant[line.split()[0]].add(line.split()[1])
    corpus, gains = opened("scifact"), []
    for query in records(data / "scifact/queries.jsonl.gz"):
        gold = relevant[query["_id"]]
        ranked = list(dict.fromkeys(passage.document for passage in corpus.search(query["text"], 20)))[:10]
        gain = sum(1 / math.log2(rank + 2) for rank, document in enumerate(ranked) if document in gold)
        gains.append(gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(gold), 10))))
    figures = {"scifact": statistics.mean(gains)}
    for name in ("xquad-de", "xquad-zh"):
        corpus = opened(name)
        figures[name] = statistics.mean(
            any(passage.document in asked["gold_ids"] for passage in corpus.search(asked["question"], 5))
            for asked in records(data / name / "questions.jsonl.gz")
        )
    return figures


def measure_build(source: Path, out: Path) -> Figures:
    return timed(lambda: build_index([source], out, Settings())) | {"megabytes": peak_megabytes()}


def measure_search(data: Path, index: Path) -> Figures:
    corpus, asked = open_corpus(Settings(corpus=(str(index),))), questions(data, 500)
    figures = timed(lambda: [corpus.search(question, 10) for question in asked], len(asked))
    return figures | {"megabytes": peak_megabytes()}


def measure_bm25s(source: Path, out: Path) -> Figures:
    import bm25s
    import Stemmer

    def build() -> None:
        passages = list(records(source))
        texts = [f"{passage['title']} {passage['text']}" for passage in passages]
        model = bm25s.BM25()
        tokens = bm25s.tokenize(
            texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False
        )
        model.index(tokens, show_progress=False)
        model.save(out, corpus=passages, show_progress=False)

    return timed(build) | {"megabytes": peak_megabytes()}


def measure_rank_bm25(data: Path, source: Path) -> Figures:
    """The library as it comes, with the same query words as flare."""
    from rank_bm25 import BM25Okapi

    from flare.retrieval.analysis import analyze, query_words

    texts = [f"{passage['title']} {passage['text']}" for passage in records(source)]
    model = BM25Okapi(analyze(text, "en") for text in texts)
    asked = [analyze(" ".join(query_words(question, "en")), "en") for question in questions(data, 30)]
    return timed(lambda: [model.get_top_n(terms, texts, 10) for terms in asked], len(asked))


def apart(measure: Callable[..., Figures], *arguments: object, python: str = sys.executable) -> Figures:
    command = [python, __file__, "--child", measure.__name__, *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def write_shuffled(source: Path, target: Path, times: int) -> None:
    """New passages of the same lengths, from the same sentences."""
    passages = [(passage["title"], passage["text"].split(". ")) for passage in records(source)]
    sentences = [sentence for _, own in passages for sentence in own if sentence.strip()]
    chance = random.Random(0)
    with gzip.open(target, "wt", encoding="utf-8", compresslevel=1) as out:
        for copy in range(times):
            for number, (title, own) in enumerate(passages):
                text = ". ".join(chance.choices(sentences, k=len(own)))
                out.write(json.dumps({"id": f"{copy}-{number}", "title": title, "text": text}) + "\n")


def write_folder(source: Path, folder: Path) -> None:
    passages = list(records(source))
    each = len(passages) // FILES
    for number in range(FILES):
        own = passages[number * each : (number + 1) * each]
        path = folder / str(number // 100) / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join([f"# {own[0]['title']}", *(p["text"] for p in own)]), encoding="utf-8")


class Benchmark:
    def __init__(self, data: Path, scratch: Path, pyserini: str | None) -> None:
        self.data, self.scratch, self.pyserini = data, scratch, pyserini
        self.wikipedia = data / "wikipedia/corpus.jsonl.gz"
        self.missed = False

    def check(self, name: str, value: float, low: float = 0, high: float = math.inf, note: str = "") -> None:
        met = low <= value <= high
        self.missed |= not met
        target = f"at least {low:g}" if low else f"at most {high:g}"
        print(f"{name:50} {value:8.3f}  {target:15} {'met' if met else 'MISSED':7}{note}", flush=True)

    def ratio(self, name: str, over: Figures, under: Figures, **target: Any) -> None:
        note = (
            f"{over['wall']:.3g} s / {under['wall']:.3g} s; CPU {over['cpu']:.3g} s / {under['cpu']:.3g} s = "
            f"{over['cpu'] / under['cpu']:.3g}"
        )
        self.check(name, over["wall"] / under["wall"], note=note, **target)

    def quality(self) -> None:
        pythons = {"tantivy": sys.executable, "rank-bm25": sys.executable, "pyserini": self.pyserini}
        for engine, python in pythons.items():
            if not python:
                print(f"{engine}: not measured; give --pyserini PYTHON")
                continue
            figures = apart(measure_quality, self.data, self.scratch / engine, engine, python=python)
            self.check(f"{engine}: SciFact nDCG@10", figures["scifact"], low=PUBLISHED_SCIFACT - 0.01)
            for name in ("xquad-de", "xquad-zh"):
                self.check(f"{engine}: {name} gold in top 5", figures[name], low=0.9)

    def speed(self) -> None:
        ours = apart(measure_build, self.wikipedia, self.scratch / "speed")
        theirs = apart(measure_bm25s, self.wikipedia, self.scratch / "bm25s")
        self.ratio("build: bm25s / tantivy", theirs, ours, low=2)
        ours = apart(measure_search, self.data, self.scratch / "speed")
        theirs = apart(measure_rank_bm25, self.data, self.wikipedia)
        self.ratio("query: rank-bm25 / tantivy", theirs, ours, low=100)

    def scale(self) -> None:
        write_shuffled(self.wikipedia, self.scratch / "large.jsonl.gz", times=10)
        small = apart(measure_build, self.wikipedia, self.scratch / "small")
        large = apart(measure_build, self.scratch / "large.jsonl.gz", self.scratch / "large")
        self.ratio("build: ten times the passages", large, small, high=13)
        self.check("build: peak MB at ten times", large["megabytes"], high=1000)
        search = apart(measure_search, self.data, self.scratch / "large")
        note = f"{search['wall'] * 1000:.1f} ms a query"
        self.check("search: peak MB at ten times", search["megabytes"], high=1000, note=note)

    def incremental(self) -> None:
        folder, out = self.scratch / "folder", self.scratch / "incremental"
        write_folder(self.wikipedia, folder)

        def command() -> Figures:
            before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            arguments = [sys.executable, "-m", "flare", "index", str(folder), "--out", str(out)]
            subprocess.run(arguments, check=True, capture_output=True)
            wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
            return {"wall": wall, "cpu": sum(after[:2]) - sum(before[:2])}

        full, again = command(), []
        for number in range(3):
            with (folder / "0" / f"{number}.md").open("a", encoding="utf-8") as file:
                file.write("\n\nThis paragraph was added later.")
            again.append(command())
        median = sorted(again, key=lambda figures: figures["wall"])[1]
        self.ratio(f"`flare index`: one of {FILES:,} changed / all", median, full, high=0.05)


def main() -> None:
    if sys.argv[1:2] == ["--child"]:
        measure, (first, second, *rest) = globals()[sys.argv[2]], sys.argv[3:]
        print(json.dumps(measure(Path(first), Path(second), *rest)))
        return
    parts = ["quality", "speed", "scale", "incremental"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--pyserini", metavar="PYTHON", help="a Python with Pyserini: $(.ci/pyserini-env)")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments.data.resolve(), Path(scratch), arguments.pyserini)
        for part in arguments.parts or parts:
            getattr(benchmark, part)()
    sys.exit(benchmark.missed)


if __name__ == "__main__":
    main()

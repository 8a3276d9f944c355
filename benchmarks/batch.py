"""How `flare batch` scales. Each figure is a ratio within one run.

python benchmarks/batch.py memory
python benchmarks/batch.py throughput --server http://127.0.0.1:8000
"""

import argparse
import csv
import os
import secrets
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MOST_MEMORY_RATIO = 1.5
LEAST_SPEED_RATIO = 2.5
# All are in the sample corpus.
TOPICS = (
    *("The La Rance tidal power station", "How honey bees communicate", "The Apollo 11 landing"),
    *("The history of Marrowby", "Tidal stream turbines", "Threats to honey bees"),
    *("The Apollo 11 moonwalk", "The Marrowby lighthouse", "The Sihwa Lake tidal power station"),
    *("The life cycle of the honey bee", "The Apollo 11 spacecraft", "The flood in Marrowby"),
    *("The costs of tidal power", "Beekeeping", "The crew of Apollo 11", "The harbour of Marrowby"),
)


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    reports: int
    words: int


def run_batch(topics: list[str], *flags: object) -> Run:
    """The whole command, from its start to its exit, in a new folder."""
    with tempfile.TemporaryDirectory() as name:
        file, out, log = (Path(name, part) for part in ("topics.txt", "out", "log"))
        file.write_text("\n".join(topics), "utf-8")
        command = [sys.executable, "-m", "flare", "batch", *map(str, (file, "--out", out, *flags))]
        started = time.perf_counter()
        with log.open("wb") as output:
            process = subprocess.Popen(command, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"Not every report was written:\n{log.read_text('utf-8')[-2000:]}")
        with (out / "summary.csv").open(encoding="utf-8-sig", newline="") as summary:
            words = [int(row["words"]) for row in csv.DictReader(summary)]
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(seconds, usage.ru_utime + usage.ru_stime, megabytes, len(words), sum(words))


def memory(arguments: argparse.Namespace) -> bool:
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests.batch.scripted_server import ScriptedServer

    peaks = []
    with ScriptedServer(keep_log=False) as server:
        flags = ("--server", server.url, "--method", "once", "--words", arguments.words)
        # Indexing the corpus would raise the smaller batch's peak.
        run_batch(["T0"], *flags)
        for count in (arguments.topics // 10, arguments.topics):
            run = run_batch([f"{TOPICS[n % len(TOPICS)]} T{n}" for n in range(count)], *flags)
            peaks.append(run.peak_megabytes)
            cost = 1000 * run.cpu_seconds / count
            print(f"{run.reports:>6,} topics: peak {run.peak_megabytes:.1f} MB, {cost:.1f} ms of CPU a topic")
    print(f"ratio {peaks[1] / peaks[0]:.2f} (at most {MOST_MEMORY_RATIO})")
    return peaks[1] / peaks[0] <= MOST_MEMORY_RATIO


def throughput(arguments: argparse.Namespace) -> bool:
    topics = list(TOPICS[: arguments.topics])
    flags = ("--server", arguments.server, "--method", arguments.method)
    run_batch(topics[:1], *flags, "--words", 10)
    rates = []
    for concurrency in (1, arguments.concurrency):
        # Instructions come early in a prompt, so neither run finds the other's passages in the prefix cache.
        unseen = ("--instructions", f"This is job {secrets.randbelow(90_000) + 10_000}.")
        run = run_batch(topics, *flags, *unseen, "--words", arguments.words, "--concurrency", concurrency)
        rates.append(3600 * run.reports / run.seconds)
        print(
            f"concurrency {concurrency}: {run.reports} reports, {run.words} words, {run.seconds:.0f} s, "
            f"{rates[-1]:.0f} reports an hour, {run.words / run.seconds:.1f} words a second",
            flush=True,
        )
    print(f"ratio {rates[1] / rates[0]:.2f} (at least {LEAST_SPEED_RATIO})")
    return rates[1] / rates[0] >= LEAST_SPEED_RATIO


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    scripted = commands.add_parser("memory", help="peak memory for N topics against a tenth as many")
    scripted.add_argument("--topics", type=int, default=5000)
    scripted.add_argument("--words", type=int, default=18)
    scripted.set_defaults(measure=memory)
    real = commands.add_parser("throughput", help="reports an hour on a real server, against one at a time")
    real.add_argument("--server", required=True)
    real.add_argument(
        "--topics", type=int, default=len(TOPICS), choices=range(1, len(TOPICS) + 1), metavar="N"
    )
    real.add_argument("--words", type=int, default=150)
    real.add_argument("--concurrency", type=int, default=8)
    real.add_argument("--method", default="verified")
    real.set_defaults(measure=throughput)
    arguments = parser.parse_args()
    sys.exit(0 if arguments.measure(arguments) else 1)


if __name__ == "__main__":
    main()

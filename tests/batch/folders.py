"""Starting batches as a user would, and reading what they leave."""

import csv
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from flare.records import End, Header, Plan, Step
from flare.trace import read_events
from tests.batch.scripted_server import sentence


def topics_file(count, path=Path("topics.txt")):
    path.write_text("".join(f"T{n}\n" for n in range(count)))
    return path


@contextmanager
def started(*arguments, log="batch.log", **options):
    with Path(log).open("ab") as output:
        command = [sys.executable, "-m", "flare", "batch", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def reports(folder):
    return sorted(path for path in Path(folder).glob("*.md") if path.name != "index.md")


def summary(folder):
    with Path(folder, "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_one_whole_run(trace):
    events = read_events(trace)
    steps = events[2:-1]
    assert [type(event) for event in events] == [Header, Plan, *[Step] * len(steps), End]
    assert [step.number for step in steps] == list(range(1, len(steps) + 1))
    assert events[-1].reason not in ("interrupted", "failed", "refused")


def assert_each_written_once(folder, count, sentences):
    """For the scripted server: every report holds its own sentences, each once and in order."""
    assert {path.name for path in reports(folder)} == {f"t{n}.md" for n in range(count)}
    for n in range(count):
        found = re.findall(r"Fact \d+ about \w+ is here\.", Path(folder, f"t{n}.md").read_text())
        assert found == [sentence(f"T{n}", number) for number in range(1, sentences + 1)]
        assert_one_whole_run(Path(folder, "traces", f"t{n}.trace.jsonl"))
    assert [(row["topic"], row["status"]) for row in summary(folder)] == [
        (f"T{n}", "done") for n in range(count)
    ]
    assert not list(Path(folder).rglob("*.part"))

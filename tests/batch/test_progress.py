import pytest

from flare.batch.manifest import Entry
from flare.batch.progress import Progress
from flare.records import Sentence, Step, Usage


def step(words, tokens):
    return Step(1, "committed", Sentence("word " * words), usage=Usage(generated_tokens=tokens))


def test_time_left_ignores_earlier_runs_and_pauses():
    now, paused = 0.0, None
    progress = Progress(5, [100, 100], lambda: paused, lambda: now)
    entry = Entry("a", "A")
    progress.start(entry, 100)
    progress.count(entry, step(50, 999), fresh=False)
    assert progress.snapshot().seconds_left is None

    now = 10.0
    progress.count(entry, step(25, 40))
    seen = progress.snapshot()
    assert (seen.settled, seen.writing[0].words, seen.tokens_per_second) == (3, 75, 4.0)
    assert seen.seconds_left == pytest.approx(50)

    now, paused = 1000.0, 990.0
    assert progress.snapshot().seconds_left is None
    paused = None
    assert progress.snapshot().seconds_left == pytest.approx(50)
    assert progress.snapshot().tokens_per_second == 0

    progress.settle(entry)
    assert progress.snapshot().seconds_left == pytest.approx(20)
    assert progress.take_news() == [(4, entry)]

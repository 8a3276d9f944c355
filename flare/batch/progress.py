"""How far a batch has come. Workers write here, and a view reads."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from flare.batch.manifest import Entry
from flare.records import Event, Plan, Step
from flare.text.words import count_words

# The rate of tokens is taken over this many seconds.
_WINDOW_SECONDS = 60.0


@dataclass
class Writing:
    topic: str
    target: int
    words: int = 0
    planned: bool = False

    @property
    def counted_words(self) -> int:
        return min(self.words, self.target)


@dataclass(frozen=True)
class Snapshot:
    settled: int
    total: int
    writing: list[Writing]
    tokens_per_second: float
    # None until there is a rate to go by, and while paused.
    seconds_left: float | None
    paused_seconds: float | None


class Progress:
    def __init__(
        self,
        total: int,
        targets: list[int],
        paused_seconds: Callable[[], float | None] = lambda: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`targets` are the lengths of the reports still to write, out of `total` topics."""
        self.total = total
        self.to_write = len(targets)
        self._settled = total - len(targets)
        self._words_left = sum(targets)
        self._words_covered = 0
        self._paused_seconds = paused_seconds
        self._clock = clock
        self._started = self._last_seen = clock()
        self._idle_seconds = 0.0
        self._writing: dict[str, Writing] = {}
        self._tokens: deque[tuple[float, int]] = deque()
        self._news: list[tuple[int, Entry]] = []
        self._lock = threading.Lock()

    def start(self, entry: Entry, target: int) -> None:
        with self._lock:
            self._writing[entry.name] = Writing(entry.topic, target)

    def count(self, entry: Entry, event: Event, *, fresh: bool = True) -> None:
        """An event that is not `fresh` comes from an earlier run, and says nothing of the speed."""
        if not isinstance(event, Plan | Step):
            return
        with self._lock:
            writing = self._writing[entry.name]
            before = writing.counted_words
            writing.planned = True
            if isinstance(event, Step) and event.sentence:
                writing.words += count_words(event.sentence.text)
            self._words_left -= writing.counted_words - before
            if fresh:
                self._words_covered += writing.counted_words - before
                self._tokens.append((self._clock(), event.usage.generated_tokens))
                self._forget_old_tokens()

    def settle(self, entry: Entry) -> None:
        with self._lock:
            writing = self._writing.pop(entry.name)
            unwritten = writing.target - writing.counted_words
            self._words_left -= unwritten
            self._words_covered += unwritten
            self._settled += 1
            self._news.append((self._settled, entry))

    def take_news(self) -> list[tuple[int, Entry]]:
        """The topics settled since the last call, each with the count that it brought the batch to."""
        with self._lock:
            news, self._news = self._news, []
        return news

    def snapshot(self) -> Snapshot:
        paused = self._paused_seconds()
        with self._lock:
            now = self._clock()
            if paused is not None:
                self._idle_seconds += now - self._last_seen
            self._last_seen = now
            self._forget_old_tokens()
            window = max(min(now - self._started, _WINDOW_SECONDS), 1e-3)
            rate = sum(tokens for _, tokens in self._tokens) / window
            left = None
            if self._words_covered and paused is None:
                left = self._words_left * (now - self._started - self._idle_seconds) / self._words_covered
            writing = [replace(topic) for topic in self._writing.values()]
            return Snapshot(self._settled, self.total, writing, rate, left, paused)

    def _forget_old_tokens(self) -> None:
        while self._tokens and self._tokens[0][0] < self._clock() - _WINDOW_SECONDS:
            self._tokens.popleft()

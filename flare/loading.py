"""Heavy parts load on first use. The time that takes is kept apart from the time spent writing."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")
_finished_seconds = 0.0
_one_at_a_time = threading.RLock()


def seconds_spent_loading() -> float:
    return _finished_seconds


class Lazy(Generic[T]):
    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._loaded: list[T] = []

    def get(self) -> T:
        global _finished_seconds
        if not self._loaded:
            with _one_at_a_time:
                if not self._loaded:
                    before, started = _finished_seconds, time.perf_counter()
                    self._loaded.append(self._load())
                    _finished_seconds = before + time.perf_counter() - started
        return self._loaded[0]

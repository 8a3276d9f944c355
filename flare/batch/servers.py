"""Spreads topics over servers and ranks. A topic stays where its prompt is cached until that place fails."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from flare.errors import ContextOverflowError, FlareError, InputError, ModelError, ServerUnavailableError
from flare.protocols import Model, Vocabulary
from flare.records import Generation, Message, Request

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 15.0
# A request that fails this often on a server that works is at fault itself.
MOST_FAILURES = 4
# A server can list its models while its engine is dead, so only a real reply counts.
_PROBE = Request((Message("user", "Say hello."),), max_tokens=2)


class Server(Model, Vocabulary, Protocol):
    def is_alive(self) -> bool: ...


class NoServerError(FlareError):
    """The pool is closed, or has waited too long. This is no topic's fault."""


@dataclass(eq=False)
class Replica:
    """A server, or one data-parallel rank of a server."""

    label: str
    server: Server
    up: bool = False
    topics: int = 0
    # When the last probe that passed was sent.
    probed: float = 0.0
    probing: threading.Lock = field(default_factory=threading.Lock)


class ServerPool:
    def __init__(self, replicas: Sequence[Replica], patience: float | None = None) -> None:
        """`patience` is how many seconds to wait while every server is down. None has no limit."""
        self.replicas = replicas
        self.name = ""
        self._patience = patience
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._down_since: float | None = None

    @property
    def paused_seconds(self) -> float | None:
        return None if (since := self._down_since) is None else time.monotonic() - since

    def connect(self, patience: float | None) -> None:
        """Returns once a server works. A mistake that waiting cannot mend is raised at once."""
        errors = {}
        for replica in self.replicas:
            try:
                self._probe(replica, quick=False)
                replica.up = True
            except ServerUnavailableError as error:
                errors[replica] = error
        with self._changed:
            for replica, reason in errors.items():
                self._set_aside(replica, reason)
            self._wait_for_any(patience)

    def close(self) -> None:
        self._closed.set()
        with self._changed:
            self._changed.notify_all()

    @contextmanager
    def seat(self) -> Iterator["Seat"]:
        seat = Seat(self)
        try:
            yield seat
        finally:
            with self._changed:
                if seat.replica:
                    seat.replica.topics -= 1

    def place(self, seat: "Seat", failures: Counter[Replica]) -> Replica:
        """The seat's own replica, unless it is down or keeps failing this request. Waits if all are down."""
        with self._changed:
            self._wait_for_any(self._patience)
            own = seat.replica
            best = min(
                (replica for replica in self.replicas if replica.up),
                key=lambda replica: (failures[replica] // 2, replica is not own, replica.topics),
            )
            if own:
                own.topics -= 1
            best.topics += 1
            seat.replica = best
            return best

    def still_works(self, replica: Replica) -> bool:
        """Asked after a failure. Topics that fail together share one probe."""
        failed = time.monotonic()
        with replica.probing:
            if replica.up and replica.probed <= failed:
                try:
                    self._probe(replica)
                except FlareError as error:
                    with self._changed:
                        self._set_aside(replica, error)
            return replica.up

    def _probe(self, replica: Replica, *, quick: bool = True) -> None:
        sent = time.monotonic()
        if quick and not replica.server.is_alive():
            raise ServerUnavailableError(f"The server at {replica.label} does not answer.")
        replica.server.generate(_PROBE)
        name = replica.server.name
        with self._changed:
            self.name = self.name or name
        if name != self.name:
            raise InputError(
                f"{replica.label} serves {name}, and another server {self.name}. "
                "Serve one model everywhere, or choose one with --model."
            )
        replica.probed = sent

    def _set_aside(self, replica: Replica, reason: FlareError) -> None:
        replica.up = False
        if self._closed.is_set():
            return
        if any(other.up for other in self.replicas):
            log.warning("%s\n  Its topics go to the other servers until it is back.", reason)
        else:
            self._down_since = self._down_since or time.monotonic()
            log.warning("%s\n  The batch is paused, and goes on by itself when a server answers.", reason)
        threading.Thread(target=self._watch, args=(replica, str(reason)), daemon=True).start()

    def _watch(self, replica: Replica, reason: str) -> None:
        pause = FIRST_PAUSE_SECONDS
        while not self._closed.wait(pause):
            try:
                self._probe(replica)
            except FlareError as error:
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
                if not isinstance(error, ServerUnavailableError) and str(error) != reason:
                    log.warning("%s", reason := str(error))
                continue
            log.info("The server at %s answers again.", replica.label)
            with self._changed:
                replica.up, self._down_since = True, None
                self._changed.notify_all()
            return

    def _wait_for_any(self, patience: float | None) -> None:
        while not self._closed.is_set():
            if any(replica.up for replica in self.replicas):
                return
            left = None if patience is None else patience - (self.paused_seconds or 0)
            if left is not None and left <= 0:
                labels = ", ".join(replica.label for replica in self.replicas)
                raise NoServerError(
                    f"No server answered for {patience:g} seconds ({labels}). Start one or correct --server, "
                    "then run the same command to go on. --wait allows longer."
                )
            self._changed.wait(left)
        raise NoServerError("The batch was stopped.")


class Seat:
    """One topic's model. A request that is cut off is sent again, so no finished step is lost."""

    def __init__(self, pool: ServerPool) -> None:
        self._pool = pool
        self.replica: Replica | None = None

    @property
    def name(self) -> str:
        return self._pool.name

    def generate(self, request: Request) -> Generation:
        return self._call(lambda server: server.generate(request))

    def has_token(self, text: str) -> bool:
        return self._call(lambda server: server.has_token(text))

    def _call(self, ask: Callable[[Server], T]) -> T:
        failures: Counter[Replica] = Counter()
        while True:
            replica = self._pool.place(self, failures)
            try:
                return ask(replica.server)
            except ContextOverflowError:
                raise
            except ModelError as error:
                works = self._pool.still_works(replica)
                # An outage counts a little, lest a request that crashes the server do so all night.
                failures[replica] += 1
                if works and not isinstance(error, ServerUnavailableError) and failures[replica] > 1:
                    raise
                if failures[replica] >= MOST_FAILURES * (1 if works else 2):
                    raise

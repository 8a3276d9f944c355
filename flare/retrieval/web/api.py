"""What the services' APIs share: one request at a time, the waits they ask for, retries and the cache."""

import contextlib
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import TypeVar

import httpx
import msgspec
import tenacity

from flare.retrieval.web.addresses import host_and_port
from flare.retrieval.web.cache import ReplyCache
from flare.retrieval.web.download import Downloader, Limits, Reply
from flare.retrieval.web.errors import BusyError, WebError

# The longest Wikipedia articles are several megabytes, and slow to render.
API_LIMITS = Limits(bytes=20_000_000, seconds=30.0)
ATTEMPTS = 3
FIRST_BACKOFF_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60.0
# After a failure, so that a dead service does not delay every sentence.
REST_SECONDS = 60.0

Shape = TypeVar("Shape")


class Api(ABC):
    def __init__(self, url: httpx.URL, downloader: Downloader, cache: ReplyCache) -> None:
        self.url = url.copy_with(userinfo=b"")
        self.headers = {"Accept": "application/json"}
        self._user = url.username
        trusted = (*downloader.trusted_hosts, host_and_port(url))
        self._downloader = replace(downloader, trusted_hosts=trusted, limits=API_LIMITS)
        self._cache = cache
        self._one_at_a_time = threading.Lock()
        self._not_before = 0.0
        self._failure: tuple[float, str] = (0.0, "")

    @abstractmethod
    def check(self, reply: Reply) -> None:
        """Raise the error that the reply reports, if any."""

    def wait_after(self, reply: Reply) -> float:
        """Seconds that the service wants before the next request."""
        value = reply.headers.get("retry-after", "")
        if value.isdecimal():
            return float(value)
        with contextlib.suppress(ValueError):
            return parsedate_to_datetime(value).timestamp() - time.time()
        return 0.0

    def get(self, shape: type[Shape], **parameters: str | int) -> tuple[Shape, str]:
        """The reply, and the day on which it was read."""
        url = str(self.url.copy_merge_params(parameters))
        entry = self._cache.get(f"{self._user} {url}", lambda: self._in_turn(url, shape))
        return parsed(entry.text, shape), entry.accessed

    def send(self, url: str, form: Mapping[str, str] | None = None) -> Reply:
        if (wait := self._not_before - time.monotonic()) > LONGEST_WAIT_SECONDS:
            raise WebError(f"its rate limit allows no request for {wait / 60:,.0f} minutes")
        time.sleep(max(0.0, wait))
        reply = self._downloader.fetch(url, self.headers, form)
        self._not_before = time.monotonic() + self.wait_after(reply)
        return reply

    def ask(self, url: str) -> Reply:
        reply = self.send(url)
        self.check(reply)
        return reply

    def _in_turn(self, url: str, shape: type[Shape]) -> str:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(BusyError),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=tenacity.wait_exponential(FIRST_BACKOFF_SECONDS),
            reraise=True,
        )
        with self._one_at_a_time:
            resting_until, reason = self._failure
            if time.monotonic() < resting_until:
                raise WebError(reason)
            try:
                text = retrying(self.ask, url).body.decode("utf-8-sig", "replace")
                # Before it is cached.
                parsed(text, shape)
            except WebError as error:
                self._failure = (time.monotonic() + REST_SECONDS, str(error))
                raise
            return text


def parsed(text: str | bytes, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise WebError("its reply is not the API's JSON. Check the address in the settings") from error


def check_status(reply: Reply, advice: str = "") -> None:
    if reply.status != httpx.codes.OK:
        busy = reply.status == httpx.codes.TOO_MANY_REQUESTS or httpx.codes.is_server_error(reply.status)
        raise (BusyError if busy else WebError)(f"it answered HTTP {reply.status}{advice}")

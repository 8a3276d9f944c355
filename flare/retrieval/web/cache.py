"""Replies kept on disk, each with the time at which it was read."""

import contextlib
import hashlib
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import msgspec

from flare.errors import FlareError
from flare.files import write_atomically
from flare.retrieval.web.errors import RefusedError, WebError

# Each version has its own folder, so no flare meets entries that it cannot read.
CACHE_VERSION = 1
FRESH_SECONDS = 24 * 3600
KEPT_SECONDS = 30 * 24 * 3600

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    text: str
    # Seconds since the epoch.
    read_at: float

    @property
    def accessed(self) -> str:
        return date.fromtimestamp(self.read_at).isoformat()


class ReplyCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / f"v{CACHE_VERSION}"
        self._served_stale = False
        with contextlib.suppress(OSError):
            # A private wiki's pages are kept here.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for path in self._folder.glob("*.json"):
                if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()

    def get(self, key: str, fetch: Callable[[], str]) -> Entry:
        """A fresh entry, else what `fetch` gives, else an older entry."""
        path = self._folder / f"{hashlib.sha256(key.encode('utf-8', 'replace')).hexdigest()}.json"
        kept = _read(path)
        if kept and time.time() - kept.read_at < FRESH_SECONDS:
            return kept
        try:
            entry = Entry(fetch(), time.time())
        except WebError as error:
            if kept is None or isinstance(error, RefusedError):
                raise
            if not self._served_stale:
                self._served_stale = True
                log.warning("A web request failed: %s. Using the copy read on %s.", error, kept.accessed)
            return kept
        # A full disk costs only a second request.
        with contextlib.suppress(FlareError):
            write_atomically(path, msgspec.json.encode(entry))
        return entry


def _read(path: Path) -> Entry | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Entry)
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None

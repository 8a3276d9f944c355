"""An evaluation's folder: a run for each method and its settings, and in it a trace for each item."""

import hashlib
import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flare.errors import InputError
from flare.evaluation.datasets import Item
from flare.files import require_writable, write_atomically
from flare.records import End, Event
from flare.trace import TRACE_SUFFIX, read_events

FOLDER_VERSION = 1
MANIFEST = "flare-eval.json"
CONDITIONS = "conditions.json"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """One method under one set of conditions."""

    path: Path

    def trace(self, item: Item) -> Path:
        slug = re.sub(r"[^a-z0-9]+", "-", item.text.lower())[:40].strip("-") or "item"
        return self.path / f"{slug}-{digest([item.id, item.text])}{TRACE_SUFFIX}"

    def events(self, item: Item) -> list[Event]:
        """All that was written for the item; nothing if its trace is missing or damaged."""
        try:
            return read_events(self.trace(item))
        except InputError:
            return []

    def is_done(self, item: Item) -> bool:
        events = self.events(item)
        return bool(events) and isinstance(events[-1], End) and events[-1].reason != "failed"


class EvalFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.judgements = path / "judgements.jsonl"
        manifest = path / MANIFEST
        require_writable(manifest)
        if not manifest.exists():
            write_atomically(manifest, json.dumps({"format": "flare-eval", "version": FOLDER_VERSION}) + "\n")
        version = _read_object(manifest).get("version")
        if not isinstance(version, int):
            raise InputError(f"{manifest} is damaged. Delete it, or choose another --out.")
        if version > FOLDER_VERSION:
            raise InputError(
                f"{path} is a version {version} evaluation, and this flare reads up to version "
                f"{FOLDER_VERSION}. Upgrade flare, or choose another --out."
            )

    def run(self, method: str, conditions: Mapping[str, Any]) -> Run:
        """Other conditions give another run, so that no result is overwritten or wrongly reused."""
        path = self.path / f"{method}-{digest(conditions)}"
        if not (path / CONDITIONS).is_file():
            self._tell_what_changed(method, json.loads(json.dumps(conditions)))
            write_atomically(path / CONDITIONS, json.dumps(conditions, indent=2) + "\n")
        return Run(path)

    def _tell_what_changed(self, method: str, now: Mapping[str, Any]) -> None:
        earlier = map(_read_object, self.path.glob(f"{method}-{'?' * 8}/{CONDITIONS}"))
        changes = [sorted(name for name in {*old, *now} if old.get(name) != now.get(name)) for old in earlier]
        if changes:
            changes.sort(key=len)
            changed = ", ".join(changes[0])
            log.info("Starting a new run of %s, because this differs from the last: %s.", method, changed)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def _read_object(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}

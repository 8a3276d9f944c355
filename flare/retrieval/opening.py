"""Opens indexes for searching, after making sure that they match their sources."""

import contextlib
import hashlib
import logging
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from flare.errors import FlareError, InputError
from flare.files import cache_folder
from flare.retrieval.changes import follow_move
from flare.retrieval.corpus import Member
from flare.retrieval.engines import load_engine
from flare.retrieval.indexing import Indexer, Update
from flare.retrieval.manifest import MANIFEST, DamagedIndexError, Recipe, read_manifest
from flare.retrieval.places import Locator, Places

log = logging.getLogger(__name__)

_ATTEMPTS = 5
_DAYS_UNUSED = 90


@dataclass(frozen=True)
class Opened:
    member: Member
    update: Update


def open_sources(indexer: Indexer, places: Places) -> Opened:
    """Files and folders, through an index in the cache."""
    folder = _cache_for(indexer.recipe)

    def refresh() -> Update:
        try:
            update = indexer.current(folder, read_manifest(folder))
        except DamagedIndexError:
            update = None
        return update if update and not update.changes.restamped else indexer.update(folder)

    if not folder.exists():
        _prune(folder.parent)
    with contextlib.suppress(OSError):
        os.utime(folder)
    try:
        return _open(refresh, places)
    except DamagedIndexError:
        (folder / MANIFEST).unlink(missing_ok=True)
        return _open(refresh, places)


def open_index(folder: Path, indexer_for: Callable[[Recipe], Indexer], places: Places) -> Opened:
    """An index that `flare index` made. A read-only one is refreshed in the cache."""

    def refresh() -> Update:
        if not (manifest := read_manifest(folder)):
            raise InputError(f"The index {places.show(folder)} is gone. Run `flare index` again.")
        indexer = indexer_for(follow_move(manifest, folder).recipe)
        gone = [places.show(source) for source in indexer.recipe.sources if not Path(source).exists()]
        if gone and not manifest.is_whole(folder) and manifest == read_manifest(folder):
            raise DamagedIndexError(folder, "files are missing or cut short, and its sources are gone")
        if gone:
            log.warning("No longer there, so searched as last indexed: %s", ", ".join(gone))
        writable = os.access(folder, os.W_OK)
        update = indexer.current(folder, manifest)
        if update and not (update.changes.restamped and writable):
            return update
        if writable:
            return indexer.update(folder)
        return indexer.update(_cache_for(indexer.recipe, str(folder), manifest.data), seed=folder)

    return _open(refresh, places)


def _cache_for(*identity: object) -> Path:
    name = hashlib.sha256(msgspec.json.encode(identity)).hexdigest()[:20]
    return (cache_folder("indexes") / name).resolve()


def _prune(cache: Path) -> None:
    """Cached indexes hold copies of documents, and nothing else would ever remove them."""
    with contextlib.suppress(OSError):
        for folder in cache.iterdir():
            if folder.stat().st_mtime < time.time() - _DAYS_UNUSED * 86_400:
                shutil.rmtree(folder, ignore_errors=True)


def _open(refresh: Callable[[], Update], places: Places) -> Opened:
    """Readers take no lock, so another run may replace the data folder while it is being opened."""
    for _ in range(_ATTEMPTS):
        update = refresh()
        manifest = update.manifest
        engine = load_engine(manifest.recipe.engine)
        data = update.folder / manifest.data
        try:
            shards = {name: engine.reader(data / name, name) for name in sorted(manifest.shard_sizes())}
        except Exception as error:
            if (latest := read_manifest(update.folder)) and latest.data != manifest.data:
                continue
            raise DamagedIndexError(update.folder, error) from error
        contents = sorted(f"{file.digest} {file.reader}" for file in manifest.files if file.passages)
        fingerprint = hashlib.sha256(" ".join(contents).encode()).hexdigest()
        return Opened(Member(update.folder, shards, Locator(manifest.files, places), fingerprint), update)
    raise FlareError(f"The index {update.folder} keeps changing. Try again when the other runs have ended.")

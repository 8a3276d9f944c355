"""Lucene indexes that Pyserini or Anserini made. They are only read."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from flare.errors import InputError
from flare.retrieval.corpus import Member


def is_lucene_index(path: Path) -> bool:
    try:
        names = os.listdir(path)  # noqa: PTH208 (a folder of documents may be large)
    except OSError:
        return False
    return any(name.startswith("segments_") for name in names) and any(name.endswith(".si") for name in names)


def open_lucene_index(folder: Path, language: str | None) -> Member:
    from flare.retrieval.engines.lucene import ForeignShard, require

    require()
    try:
        shard = ForeignShard(folder, language or "en")
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"Cannot open the Lucene index {folder}: {cause}. Build it again with Pyserini."
        ) from error
    if not shard.has_text():
        raise InputError(f"The Lucene index {folder} stores no text to cite. Build it again with --storeRaw.")
    fingerprint = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.glob("segments_*"))))
    return Member(
        folder,
        {language or "en": shard},
        lambda entry, score: replace(entry.passage, score=score),
        fingerprint.hexdigest(),
    )


def open_prebuilt(name: str, language: str | None) -> Member:
    from flare.retrieval.engines.java import download_prebuilt

    return open_lucene_index(download_prebuilt(name), language)

"""Hands the document readers to the indexer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from flare.documents.discovery import discover
from flare.documents.reading import READER_VERSION, Describe, UnreadableError, read_passages
from flare.records import Passage
from flare.retrieval.analysis import ANALYSIS_VERSION
from flare.retrieval.changes import Library, SkipFile
from flare.retrieval.manifest import Recipe
from flare.settings import Settings

_NOT_UTF8 = re.compile("[\ud800-\udfff]")


def library_for(recipe: Recipe, settings: Settings) -> Library:
    @cache
    def describer() -> Describe:
        from flare.wiring.images import image_describer

        model = settings.vision_model or (None if settings.vision_server else recipe.vision_model)
        return image_describer(replace(settings, images=True, vision_model=model))

    def describe(picture: Path) -> str:
        return describer()(picture)

    def find(paths: Sequence[Path]) -> tuple[Sequence[Path], list[tuple[Path, str]]]:
        found = discover(paths, images=recipe.images)
        skipped = [(skipped.path, skipped.reason) for skipped in found.skipped]
        if not _NOT_UTF8.search("".join(map(str, found.files))):
            return found.files, skipped
        skipped += [
            (path, "its name is not UTF-8; rename it") for path in found.files if _NOT_UTF8.search(str(path))
        ]
        return [path for path in found.files if not _NOT_UTF8.search(str(path))], skipped

    def read(path: Path) -> Iterator[Passage]:
        try:
            yield from read_passages(path, describe=describe if recipe.images else None)
        except UnreadableError as error:
            raise SkipFile(str(error)) from error

    return Library(find, read, f"{READER_VERSION}/{ANALYSIS_VERSION}{'/images' if recipe.images else ''}")

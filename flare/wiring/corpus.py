"""Turns --corpus values into one searchable corpus, and documents into an index."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from flare.errors import InputError
from flare.retrieval.corpus import Corpus, Member
from flare.retrieval.data_writer import Progress
from flare.retrieval.foreign import is_lucene_index, open_lucene_index, open_prebuilt
from flare.retrieval.indexing import Indexer, NoTextError, require_index_folder
from flare.retrieval.manifest import DamagedIndexError, Recipe, is_index, read_manifest
from flare.retrieval.opening import open_index, open_sources
from flare.retrieval.places import Places, absolute
from flare.settings import Settings
from flare.text.safe import one_line
from flare.wiring.library import library_for

log = logging.getLogger(__name__)

# `flare index` names them all.
_SKIPPED_NAMED = 25
_SECONDS_BETWEEN_NOTICES = 10


@dataclass(frozen=True)
class IndexSummary:
    index: Path
    engine: str
    files: int
    passages: int
    added: int
    changed: int
    deleted: int
    # Path and reason.
    skipped: tuple[tuple[str, str], ...]
    seconds: float


def open_corpus(settings: Settings) -> Corpus:
    typed = [_path(name) for name in dict.fromkeys(settings.corpus)]
    documents = [path for path in typed if path.exists() and not is_index(path) and not is_lucene_index(path)]
    places = Places(documents)
    if not typed:
        log.info("Using the sample corpus. To use your own files, add --corpus PATH.")
        documents = [sample_folder()]
    members = [_open_member(path, settings, places) for path in typed if path not in documents]
    if documents:
        with _explaining_no_text(documents, places):
            opened = open_sources(_indexer(_recipe(documents, settings), settings, _Notices()), places)
        _warn_of(opened.update.skipped, places)
        members.insert(0, opened.member)
    return Corpus(members)


def build_index(
    paths: Sequence[str | Path],
    out: str | Path,
    settings: Settings,
    progress: Callable[[Progress], None] | None = None,
) -> IndexSummary:
    """Make `out` an index of exactly these paths, reading only the files that it does not hold yet."""
    started = time.perf_counter()
    typed, shown = [_path(path) for path in paths], _path(out)
    if not typed:
        raise InputError("There is nothing to index. Name at least one file or folder.")
    for path in typed:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if is_index(path) or is_lucene_index(path):
            raise InputError(f"{path} is an index. Name the documents, or search it with --corpus {path}.")
    folder, places = shown.resolve(), Places(typed)
    require_index_folder(folder, shown)
    recipe = _recipe(typed, settings, _earlier_recipe(folder))
    with _explaining_no_text(typed, places):
        update = _indexer(recipe, settings, progress).update(folder)
    held = {file.path: sum(file.passages.values()) for file in update.manifest.files if file.passages}
    read = [
        bool(earlier and earlier.passages) for path, earlier in update.changes.to_read if str(path) in held
    ]
    return IndexSummary(
        index=shown,
        engine=recipe.engine,
        files=len(held),
        passages=sum(held.values()),
        added=read.count(False),
        changed=read.count(True),
        deleted=sum(bool(file.passages) for file in update.changes.deleted),
        skipped=tuple((places.show(path), reason) for path, reason in update.skipped),
        seconds=time.perf_counter() - started,
    )


def sample_folder() -> Path:
    package = Path(__file__).parents[1]
    for folder in (package / "corpora" / "sample", package.parent / "corpora" / "sample"):
        if folder.is_dir():
            return folder
    raise InputError(
        "The sample corpus is missing from this installation. Name your files with --corpus PATH."
    )


def _path(name: str | Path) -> Path:
    if not str(name).strip():
        raise InputError("A path is empty. Name a file or a folder.")
    if re.search("[\ud800-\udfff]", str(Path(name).absolute())):
        raise InputError(f"The path {name} is not UTF-8. Rename it.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on a name like "~notes")


def _open_member(path: Path, settings: Settings, places: Places) -> Member:
    if is_lucene_index(path):
        return open_lucene_index(path, _language(settings))
    if not is_index(path):
        if settings.engine == "pyserini" and re.fullmatch(r"\w[\w.-]*", str(path)):
            return open_prebuilt(str(path), _language(settings))
        raise InputError(f"The corpus {path} does not exist. Give --corpus a file, a folder or an index.")
    with _explaining_no_text([f"the sources of {path}"], places):
        opened = open_index(path.resolve(), lambda recipe: _indexer(recipe, settings, _Notices()), places)
    if opened.update.changes.stale:
        log.info("Brought %s up to date with its sources.", path)
        _warn_of(opened.update.skipped, places)
    return opened.member


def _earlier_recipe(folder: Path) -> Recipe | None:
    try:
        manifest = read_manifest(folder)
    except DamagedIndexError:
        return None
    return manifest.recipe if manifest else None


def _recipe(paths: Sequence[Path], settings: Settings, earlier: Recipe | None = None) -> Recipe:
    earlier = earlier or Recipe(())
    local_vision_model = settings.vision_model if settings.images and not settings.vision_server else None
    return Recipe(
        sources=tuple(sorted({str(absolute(path)) for path in paths})),
        engine=settings.engine,
        language=_language(settings) or earlier.language,
        images=settings.images or earlier.images,
        vision_model=local_vision_model or earlier.vision_model,
    )


def _language(settings: Settings) -> str | None:
    if settings.language is None:
        return None
    if not (code := re.fullmatch(r"([a-z]{2})([-_]\w+)?", settings.language.lower())):
        raise InputError(f"The language cannot be {settings.language!r}. Use a two-letter code, such as de.")
    return code[1]


def _indexer(recipe: Recipe, settings: Settings, progress: Callable[[Progress], None] | None) -> Indexer:
    return Indexer(recipe, library_for(recipe, settings), progress)


class _Notices:
    """Indexing that nobody asked for stays quiet unless it takes a while."""

    def __init__(self) -> None:
        self._next = time.monotonic() + 2

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + _SECONDS_BETWEEN_NOTICES
            log.info("Indexing: %s", progress)


def _list_skipped(skipped: Sequence[tuple[Path, str]], places: Places) -> str:
    lines = [one_line(f"{places.show(path)}: {reason}") for path, reason in skipped[:_SKIPPED_NAMED]]
    if len(skipped) > _SKIPPED_NAMED:
        lines.append(f"and {len(skipped) - _SKIPPED_NAMED:,} more, which `flare index` lists")
    return "".join(f"\n  {line}" for line in lines)


def _warn_of(skipped: Sequence[tuple[Path, str]], places: Places) -> None:
    if skipped:
        files = "1 file" if len(skipped) == 1 else f"{len(skipped):,} files"
        log.warning("Skipped %s:%s", files, _list_skipped(skipped, places))


@contextmanager
def _explaining_no_text(sources: Sequence[Path | str], places: Places) -> Iterator[None]:
    try:
        yield
    except NoTextError as error:
        names = ", ".join(map(str, sources))
        skipped = f" Skipped:{_list_skipped(error.skipped, places)}" if error.skipped else ""
        raise InputError(
            f"The corpus is empty: found no text in {names}. Name a file or folder with documents in it, "
            f"such as text, Markdown, PDF or Word files.{skipped}"
        ) from error

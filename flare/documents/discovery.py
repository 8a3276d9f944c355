"""Which files under the given paths are documents. It runs before every search, so it opens none."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from flare.documents.formats import extension_of, why_unsupported
from flare.documents.limits import MAX_FOLDER_DEPTH
from flare.errors import InputError

_OWN_FOLDER_MARKS = {"flare-index.json", "flare-batch.json", "flare-eval.json"}
_TOOL_FOLDERS = {"__MACOSX", "__pycache__", "node_modules"}
_TOOL_FILES = {"flare.toml", "Thumbs.db", "desktop.ini"}
# Indexing these beside their corpus would hand the answers to the search.
_QUESTION_FILES = {"queries.jsonl", "questions.jsonl", "qrels.tsv", "qrels", "topics.txt"}


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


@dataclass(frozen=True)
class Discovery:
    files: list[Path] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def discover(paths: Sequence[Path], *, images: bool = False) -> Discovery:
    """A path that is named is taken even if it is hidden. A file reached twice is listed once."""
    search = _Search(images)
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a folder that may not be entered)
            search.add_folder(path, os.path.realpath(path), depth=0)
        elif os.path.lexists(path):
            search.add_link(path, depth=0)
        else:
            raise InputError(f"{path} does not exist. Check the path.")
    # Links come last, so that a file is known by its own name where it has one.
    while search.links:
        search.add_link(*search.links.pop(0))
    return Discovery(sorted(search.files, key=str), sorted(search.skipped, key=lambda item: str(item.path)))


class _Search:
    def __init__(self, images: bool) -> None:
        self.files: list[Path] = []
        self.skipped: list[Skipped] = []
        self.links: list[tuple[Path, int]] = []
        self._images = images
        self._seen: set[str] = set()

    def add_folder(self, folder: Path, real: str, depth: int) -> None:
        if real in self._seen:
            return
        self._seen.add(real)
        if depth > MAX_FOLDER_DEPTH:
            self._skip(folder, f"it is nested deeper than the limit of {MAX_FOLDER_DEPTH} folders")
            return
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            self._skip(folder, f"it cannot be opened: {error.strerror}")
            return
        if not _OWN_FOLDER_MARKS.isdisjoint(entries):
            if depth == 0:
                self._skip(folder, "it holds flare's own output")
            return
        is_test_set = "corpus.jsonl" in entries or "corpus.jsonl.gz" in entries
        for name, entry in sorted(entries.items()):
            if name.startswith((".", "~$")) or name in _TOOL_FILES or name.endswith(".trace.jsonl"):
                continue
            if is_test_set and name.removesuffix(".gz") in _QUESTION_FILES:
                self._skip(folder / name, "it holds the questions for the corpus beside it")
            elif entry.is_symlink():
                self.links.append((folder / name, depth + 1))
            elif entry.is_dir():
                if name not in _TOOL_FOLDERS:
                    self.add_folder(folder / name, f"{real}{os.sep}{name}", depth + 1)
            else:
                self._add_file(folder / name, f"{real}{os.sep}{name}", regular=entry.is_file())

    def add_link(self, path: Path, depth: int) -> None:
        try:
            real = path.resolve(strict=True)
        except (OSError, RuntimeError):
            self._skip(path, "it is a link that leads nowhere")
            return
        if not real.is_dir():
            self._add_file(path, str(real), regular=real.is_file())
        elif not path.parent.resolve().is_relative_to(real):
            self.add_folder(path, str(real), depth)

    def _add_file(self, path: Path, real: str, *, regular: bool) -> None:
        if real in self._seen:
            return
        self._seen.add(real)
        if not regular:
            self._skip(path, "it is not a regular file")
        elif reason := why_unsupported(extension_of(path.name), images=self._images):
            self._skip(path, reason)
        else:
            self.files.append(path)

    def _skip(self, path: Path, reason: str) -> None:
        self.skipped.append(Skipped(path, reason))

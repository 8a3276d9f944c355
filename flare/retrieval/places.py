"""An index holds absolute paths. People are shown paths that open from where they are."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from flare.records import Passage
from flare.retrieval.changes import is_within
from flare.retrieval.engines import Entry
from flare.retrieval.manifest import IndexedFile


def absolute(path: Path) -> Path:
    # A linked file keeps its own name, whose extension says how to read it.
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


class Places:
    """Paths read as the user typed them; others are absolute unless they lie in the working folder."""

    def __init__(self, typed: Iterable[Path] = ()) -> None:
        self._roots = [(str(absolute(path)), path) for path in (*typed, Path())]

    def show(self, path: str | Path) -> str:
        name = str(path)
        for root, typed in self._roots:
            if is_within(name, root):
                return str(typed / name[len(root) :].lstrip(os.sep))
        return name


class Locator:
    def __init__(self, files: Iterable[IndexedFile], places: Places) -> None:
        self._files = {file.number: file for file in files}
        self._places = places

    def __call__(self, entry: Entry, score: float) -> Passage:
        file, passage = self._files[entry.file], entry.passage
        stored, shown = file.read_as or file.path, self._places.show(file.path)

        def moved(value: str) -> str:
            return shown + value[len(stored) :] if value.startswith(stored) else value

        return replace(
            passage,
            id=moved(passage.id),
            document=moved(passage.document),
            location=moved(passage.location),
            score=score,
        )

"""flare-batch.json: which topic has which name, and how each one ended. It may lag behind the traces."""

import json
import re
from pathlib import Path
from typing import Literal

import msgspec

from flare.batch.names import digest
from flare.batch.recipes import Recipe
from flare.errors import InputError
from flare.files import write_atomically

MANIFEST_NAME = "flare-batch.json"
MANIFEST_VERSION = 1

# "kept": a file with the report's name is there, but no finished trace to give its figures.
Status = Literal["waiting", "unfinished", "done", "kept", "refused", "failed"]
HAS_REPORT: tuple[Status, ...] = ("done", "kept")


class Entry(msgspec.Struct, omit_defaults=True):
    name: str
    topic: str
    # A digest of the topic's other columns, which tells apart rows with the same topic.
    columns: str = ""
    output: str = ""
    status: Status = "waiting"
    # A key of Manifest.recipes.
    recipe: str = ""
    words: int | None = None
    # None when no sentence was checked.
    supported: float | None = None
    needs_review: bool = False
    note: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^./\\:\x00][^/\\:\x00]*", self.name):
            raise ValueError(f"{self.name!r} is not a plain file name")

    def restart(self, status: Status, note: str = "") -> None:
        self.status, self.note = status, note
        self.words, self.supported, self.needs_review = None, None, False


class Manifest(msgspec.Struct):
    format: str = "flare-batch"
    version: int = MANIFEST_VERSION
    report_format: str = "md"
    recipes: dict[str, Recipe] = {}
    entries: list[Entry] = []

    def remember(self, recipe: Recipe) -> str:
        key = digest(json.dumps(recipe, sort_keys=True))
        self.recipes.setdefault(key, recipe)
        return key

    def save(self, folder: Path) -> None:
        used = {entry.recipe for entry in self.entries}
        self.recipes = {key: recipe for key, recipe in self.recipes.items() if key in used}
        write_atomically(folder / MANIFEST_NAME, msgspec.json.format(msgspec.json.encode(self), indent=1))


def load_manifest(folder: Path) -> Manifest | None:
    path = folder / MANIFEST_NAME
    try:
        fields = json.loads(path.read_bytes())
        if not isinstance(fields, dict) or fields.get("format") != "flare-batch":
            raise ValueError("it is not a batch's record")
        if isinstance(version := fields.get("version"), int) and version > MANIFEST_VERSION:
            raise InputError(
                f"{folder} is a version {version} batch, and this flare reads up to "
                f"version {MANIFEST_VERSION}. Upgrade flare."
            )
        return msgspec.convert(fields, Manifest)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Choose another --out.") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(
            f"{path} is damaged: {error}. Delete it and run again: it is rebuilt from the traces."
        ) from error

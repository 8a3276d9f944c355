"""An index is a folder with a manifest, which names the one data folder that is complete."""

import os
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from flare.errors import InputError
from flare.files import write_atomically
from flare.retrieval.engines import EngineName

MANIFEST = "flare-index.json"
FORMAT_VERSION = 1
DATA_PATTERN = r"data-[0-9a-f]{12}"

# Both become parts of paths.
Language = Annotated[str, Meta(pattern=r"^[a-z]{2,3}\Z")]
DataName = Annotated[str, Meta(pattern=rf"^({DATA_PATTERN})?\Z")]


class DamagedIndexError(InputError):
    def __init__(self, folder: Path, cause: object) -> None:
        super().__init__(f"The index {folder} is damaged ({cause}). Delete it and run `flare index` again.")


class Recipe(Struct, frozen=True):
    """What an index is made from, and how."""

    # Absolute paths of files and folders.
    sources: tuple[str, ...]
    engine: EngineName = "tantivy"
    language: Language | None = None
    images: bool = False
    # Only a local model is kept: an index must not be able to send pictures to a server.
    vision_model: str | None = None


class IndexedFile(Struct, array_like=True, gc=False):
    path: str
    number: int
    # Size and times. Empty when they can't be trusted to show the next change.
    stamp: str
    digest: str
    # The version of the code that read it.
    reader: str
    # How many of its passages each shard holds.
    passages: dict[Language, int]
    # Why it was skipped.
    problem: str = ""
    # The path that its passages name, when the file has moved since.
    read_as: str = ""


class Manifest(Struct):
    version: int
    recipe: Recipe
    # Where the index lay when it was written, to find sources that moved along with it.
    home: str
    # Empty until the first build ends.
    data: DataName = ""
    # The size of each file in the data folder.
    sizes: dict[str, int] = {}
    files: list[IndexedFile] = []

    def shard_sizes(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for file in self.files:
            for language, count in file.passages.items():
                sizes[language] = sizes.get(language, 0) + count
        return sizes

    def is_whole(self, folder: Path) -> bool:
        try:
            data = folder / self.data
            return bool(self.data) and all(
                (data / name).stat().st_size == n for name, n in self.sizes.items()
            )
        except OSError:
            return False


class _Versioned(Struct):
    version: int


def is_index(path: Path) -> bool:
    return os.path.isfile(path / MANIFEST)  # noqa: PTH113 (Path.is_file raises where it may not look)


def read_manifest(folder: Path) -> Manifest | None:
    try:
        content = (folder / MANIFEST).read_bytes()
        if (version := msgspec.json.decode(content, type=_Versioned).version) > FORMAT_VERSION:
            raise InputError(
                f"The index {folder} has format version {version}, and this flare reads version "
                f"{FORMAT_VERSION}. Upgrade flare, or index the documents into another folder."
            )
        return msgspec.json.decode(content, type=Manifest)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"Cannot read the index {folder}: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeError) as error:
        raise DamagedIndexError(folder, f"{MANIFEST}: {error}") from error


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, msgspec.json.encode(manifest))

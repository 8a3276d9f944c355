"""Any supported file as passages, or as blocks."""

import errno
import gzip
import importlib
import logging
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from flare.documents import ocr, records
from flare.documents.bibliography import mark_references
from flare.documents.blocks import Block, Document
from flare.documents.formats import DOCUMENTS, IMAGES, RECORDS, extension_of, why_unsupported
from flare.documents.limits import MAX_FILE_BYTES, UnreadableError, too_deep, too_large
from flare.documents.passages import document_passages
from flare.errors import FlareError
from flare.records import Passage

__all__ = ["READER_VERSION", "Block", "Describe", "UnreadableError", "read_blocks", "read_passages"]

log = logging.getLogger(__name__)

# Raise it when the same file would give other passages, so that indexes are built again.
# Installing OCR does that too.
READER_VERSION = "3+ocr" if ocr.is_installed() else "3"

# From the path of an upright image without metadata to a description of it.
Describe = Callable[[Path], str]


def read_passages(path: Path, *, describe: Describe | None = None) -> Iterator[Passage]:
    """Images are read only with `describe`. UnreadableError may come after some passages."""
    found = False
    with _explained(path):
        extension = _checked_extension(path, images=describe is not None)
        passages = _record_passages(path, extension) or _document_passages(path, extension, describe)
        for passage in passages:
            found = True
            yield passage
    if not found:
        raise UnreadableError("it has no text")


def read_blocks(path: Path) -> Iterator[Block]:
    with _explained(path):
        extension = _checked_extension(path, images=False)
        if passages := _record_passages(path, extension):
            yield from (Block("paragraph", passage.text, passage.location) for passage in passages)
        else:
            parts = mark_references(_open(path, extension).parts)
            yield from (part for part in parts if isinstance(part, Block) and part.text)


def _checked_extension(path: Path, *, images: bool) -> str:
    size = path.stat().st_size
    if not path.is_file():
        raise UnreadableError("it is not a regular file")
    extension = extension_of(path.name)
    if reason := why_unsupported(extension, images=images):
        raise UnreadableError(reason)
    if size == 0:
        raise UnreadableError("it is empty")
    if size > MAX_FILE_BYTES and extension not in (".jsonl", ".ndjson", ".csv", ".tsv"):
        raise too_large("its size", MAX_FILE_BYTES)
    return extension


def _record_passages(path: Path, extension: str) -> Iterator[Passage] | None:
    if extension in RECORDS:
        return records.read_json(path) if extension == ".json" else records.read_json_lines(path)
    return records.read_dpr(path) if extension == ".tsv" and records.is_dpr(path) else None


def _document_passages(path: Path, extension: str, describe: Describe | None) -> Iterator[Passage]:
    read_picture = None
    if describe:
        from flare.documents import pictures

        read_picture = pictures.picture_reader(describe, loose=extension in IMAGES)
    document = pictures.read_image(path) if extension in IMAGES else _open(path, extension)
    if document.written_by_flare:
        raise UnreadableError(records.OWN_REPORT)
    stem = re.sub(r"\.\w+(\.gz)?$", "", path.name, flags=re.IGNORECASE)
    return document_passages(document, str(path), untitled=stem.replace("_", " "), read_picture=read_picture)


def _open(path: Path, extension: str) -> Document:
    module, function = DOCUMENTS[extension]
    reader: Callable[[Path], Document] = getattr(
        importlib.import_module(f"flare.documents.{module}"), function
    )
    return reader(path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Parsers raise nearly anything on a damaged file, and one file must never stop a run."""
    try:
        yield
    except (FlareError, ImportError):
        raise
    except RecursionError as error:
        raise too_deep() from error
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UnreadableError("it is corrupt or cut short, or not what its extension says") from error
    except Exception as error:
        if isinstance(error, OSError) and error.strerror and error.errno != errno.EINVAL:
            raise UnreadableError(f"it cannot be opened: {error.strerror}") from error
        log.debug("Cannot read %s", path, exc_info=True)
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise UnreadableError(f"it is corrupt, or not what its extension says ({detail})") from error

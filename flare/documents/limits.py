"""What makes a file unreadable, and the limits past which it is refused."""

import gzip
import io
import zipfile
from pathlib import Path
from typing import IO, Any

from flare.errors import InputError

MEGABYTE = 1024 * 1024
# JSON Lines, CSV and TSV are read a line at a time, so only their lines are limited.
MAX_FILE_BYTES = 1024 * MEGABYTE
MAX_TEXT_BYTES = 256 * MEGABYTE
MAX_LINE_CHARACTERS = 32 * MEGABYTE
MAX_UNPACKED_BYTES = 2048 * MEGABYTE
MAX_ARCHIVE_MEMBERS = 50_000
# Text packs about 3 to 1 and spreadsheets up to 30 to 1. Small files may pack as well as they like.
MAX_PACKING_RATIO = 200
RATIO_APPLIES_FROM_BYTES = 32 * MEGABYTE
MAX_NESTING = 200
MAX_FOLDER_DEPTH = 100
MAX_PAGES = 20_000
MAX_IMAGE_PIXELS = 120_000_000

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


class UnreadableError(InputError):
    """One file cannot be read. The reason does not name the file: whoever reports it does."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def too_large(what: str, limit: int) -> UnreadableError:
    return UnreadableError(f"{what} is over the limit of {limit // MEGABYTE:,} MB; split it")


def too_deep() -> UnreadableError:
    return UnreadableError(f"it is nested deeper than the limit of {MAX_NESTING} levels")


def enormous_image() -> UnreadableError:
    return UnreadableError(
        f"it is too large, over the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels; shrink it"
    )


def open_bytes(path: Path) -> io.BufferedReader:
    """The file's content, unpacked if it is gzipped."""
    file = path.open("rb")
    if file.peek(2)[:2] != b"\x1f\x8b":
        return file
    return io.BufferedReader(_Unpacker(file), MEGABYTE // 4)


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    if path.stat().st_size > limit:
        raise too_large("its size", limit)
    with open_bytes(path) as file:
        data = bytearray()
        while chunk := file.read(MEGABYTE):
            data += chunk
            if len(data) > limit:
                raise too_large("its unpacked size", limit)
    return bytes(data)


def check_archive(path: Path) -> None:
    """Office files and EPUBs are ZIP archives. zipfile never unpacks more than a member declares."""
    with path.open("rb") as file:
        if file.read(4) == _OLE_SIGNATURE:
            raise UnreadableError(
                "it is encrypted or in an old Office format; save it again without a password"
            )
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if len(members) > MAX_ARCHIVE_MEMBERS:
        raise UnreadableError(f"it has more parts than the limit of {MAX_ARCHIVE_MEMBERS:,}")
    if any(member.flag_bits & 1 for member in members):
        raise UnreadableError("it is encrypted; save it again without a password")
    unpacked = sum(member.file_size for member in members)
    if unpacked > MAX_UNPACKED_BYTES:
        raise too_large("its unpacked size", MAX_UNPACKED_BYTES)
    _check_ratio(unpacked, path.stat().st_size)
    for member in members:
        _check_ratio(member.file_size, member.compress_size)


def _check_ratio(unpacked: int, packed: int) -> None:
    if unpacked > max(RATIO_APPLIES_FROM_BYTES, packed * MAX_PACKING_RATIO):
        raise UnreadableError(f"its unpacked size is over the limit of {MAX_PACKING_RATIO} times its size")


class _Unpacker(io.RawIOBase):
    def __init__(self, packed: IO[bytes]) -> None:
        self._packed = packed
        self._file = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer)
        _check_ratio(self._file.tell(), self._packed.tell())
        return count

    def close(self) -> None:
        self._file.close()
        self._packed.close()
        super().close()

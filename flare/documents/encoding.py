"""Text files as people save them, whatever the encoding and line ends."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

from flare.documents.limits import MAX_LINE_CHARACTERS, UnreadableError, open_bytes, read_bytes, too_large

_SAMPLE_BYTES = 65_536
# UTF-32's little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_OTHER_SCRIPTS = [
    "gb18030",
    "big5",
    "cp932",
    "euc_jp",
    "cp949",
    "cp1251",
    "koi8_r",
    "cp1253",
    "cp1255",
    "cp1256",
]
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f\ufffd]")


def decode(data: bytes, declared: str = "") -> str:
    """Never fails, and line ends become "\\n". `declared` counts only if the bytes are not Unicode."""
    encoding = _detect(data[:_SAMPLE_BYTES], declared)
    text = data.decode(encoding, _error_handler(encoding))
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    text = decode(read_bytes(path))
    require_text(text)
    return text


def read_lines(path: Path) -> Iterator[str]:
    """As `decode`, for files of any size. Lines keep their "\\n"."""
    with open_bytes(path) as file:
        sample = file.read(_SAMPLE_BYTES)
    require_text(decode(sample))
    encoding = _detect(sample)
    with io.TextIOWrapper(open_bytes(path), encoding, _error_handler(encoding)) as file:
        while line := file.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise too_large("one of its lines", MAX_LINE_CHARACTERS)
            # Files that were joined have a byte order mark at each seam.
            yield line.lstrip("\ufeff")


def read_raw_lines(path: Path) -> Iterator[bytes | str]:
    """As `read_lines`, but lines of UTF-8 stay bytes, which a JSON parser reads faster."""
    with open_bytes(path) as file:
        sample = file.read(_SAMPLE_BYTES)
    if _detect(sample) != "utf-8" or b"\n" not in sample:
        yield from read_lines(path)
        return
    require_text(decode(sample))
    with open_bytes(path) as file:
        while line := file.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise too_large("one of its lines", MAX_LINE_CHARACTERS)
            yield line


def require_text(text: str) -> None:
    sample = text[:4096]
    if sample.startswith(("%PDF-", "PK\x03\x04")) or len(_CONTROLS.findall(sample)) > 2 + len(sample) // 25:
        raise UnreadableError("it holds binary data, not text; check its extension")


def _detect(sample: bytes, declared: str = "") -> str:
    for mark, encoding in _MARKS:
        if sample.startswith(mark):
            return encoding
    as_utf8 = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    broken = as_utf8.count("\ufffd")
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    # Chinese in UTF-16 has few zero bytes, but then it is far from valid UTF-8.
    wide = even + odd > len(sample) // 10 or broken > len(sample) // 10
    if wide and max(even, odd) > 2 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    whole = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - broken
    if not broken or whole > broken:
        return "utf-8"
    return _usable(declared) or _guess_legacy(sample)


def _usable(declared: str) -> str:
    try:
        if not declared or b"a<".decode(declared) != "a<":
            return ""
        name = codecs.lookup(declared).name
    except (LookupError, ValueError):
        return ""
    # Browsers read these labels as their supersets.
    return {"iso8859-1": "cp1252", "ascii": "", "utf-8": "", "gb2312": "gb18030"}.get(name, name)


def _guess_legacy(sample: bytes) -> str:
    """Western accents stand alone among ASCII letters; other scripts come in runs."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if sum(length for length in runs if length > 2) * 3 < sum(runs):
        return "cp1252"
    from charset_normalizer import from_bytes

    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rpartition(b"\n")[0] or sample
    best = from_bytes(sample, cp_isolation=_OTHER_SCRIPTS).best()
    return best.encoding if best else "cp1252"


def _error_handler(encoding: str) -> str:
    return "flare-windows-1252" if encoding.startswith("utf-8") else "replace"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Stray bytes in UTF-8 are nearly always text pasted from Windows."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("flare-windows-1252", _as_windows_1252)

"""The user's own outline: a heading a line, as plain text, a list or Markdown headings."""

import re
from pathlib import Path

from flare.documents.encoding import decode
from flare.errors import InputError

_MARKS = re.compile(r"^\s*(#{1,6}\s*|[-*+•]\s+(\[[ xX]\]\s+)?)?(\d{1,2}(\.\d+)*[.)]\s+|\d+(\.\d+)+\s+)?")


def read_outline(path: Path) -> tuple[str, ...]:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the outline {path}: {error.strerror}. Check the path.") from error
    if data.startswith((b"PK\x03\x04", b"%PDF")):
        raise InputError(f"The outline {path} is not plain text. Save it as text, with one heading a line.")
    lines = [line for line in decode(data).splitlines() if any(map(str.isalnum, line))]
    # One top-level heading above lesser ones is the report's title.
    if len(lines) > 1 and [line for line in lines if line.startswith("# ")] == lines[:1]:
        lines = lines[1:]
    headings = (" ".join(_MARKS.sub("", line).split()).strip("*:") for line in lines)
    if not (outline := tuple(dict.fromkeys(filter(None, headings)))):
        raise InputError(f"The outline {path} has no headings. Write one on each line.")
    return outline

"""The formats that a report can be saved in. Each one's library loads on first use."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from flare.errors import InputError
from flare.records import Event
from flare.render.layout import lay_out
from flare.render.markdown import to_markdown
from flare.report import assemble

FORMATS = ("md", "json", "html", "docx", "pdf")
_OTHER_NAMES = {"markdown": "md", "htm": "html"}
# Markdown under one of these names would only look like a damaged file.
_NOT_WRITTEN = ("doc", "odt", "rtf", "epub", "pptx", "xlsx")
# JSON leaves these as they are, and a terminal would obey them.
_RAW_CONTROLS = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def choose_format(format: str | None, output: Path | None) -> str:
    """The format asked for, else the one that the output's extension names, else Markdown."""
    choices = ", ".join(FORMATS)
    if format is not None:
        if (name := _canonical(format)) not in FORMATS:
            raise InputError(f"--format cannot be {format!r}. Choose from {choices}.")
        return name
    name = _canonical(output.suffix) if output else ""
    if name in _NOT_WRITTEN:
        raise InputError(f"flare cannot write .{name} files. End the name with one of {choices}.")
    return name if name in FORMATS else "md"


def is_binary(format: str) -> bool:
    return format in ("docx", "pdf")


def render(events: Sequence[Event], format: str, *, folder: Path | None = None) -> str | bytes:
    """`folder` is where the file will be saved: links to files and images are made to work from there."""
    format = choose_format(format, None)
    if format == "json":
        text = json.dumps(assemble(events).to_dict(), ensure_ascii=False, indent=2)
        return _RAW_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"
    layout = lay_out(events, folder)
    if format == "html":
        from flare.render.html import to_html

        return to_html(layout)
    if format == "docx":
        from flare.render.docx import to_docx

        return to_docx(layout)
    if format == "pdf":
        from flare.render.pdf import to_pdf

        return to_pdf(layout)
    return to_markdown(layout, folder)


def _canonical(name: str) -> str:
    name = name.lower().removeprefix(".")
    return _OTHER_NAMES.get(name, name)

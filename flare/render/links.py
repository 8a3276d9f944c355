"""Which locations may become links, and how they are spelled."""

import os
import re
from pathlib import Path
from urllib.parse import quote

_WEB = re.compile(r"https?://[^/\s]", re.IGNORECASE)
# Two letters at least: one is a Windows drive.
_SCHEME = re.compile(r"[\x00-\x20]*[A-Za-z][A-Za-z0-9+.\-\t\r\n]+:")
_NETWORK_SHARE = re.compile(r"\s*[/\\]{2}")
_CONTROL = re.compile(r"[\x00-\x1f]")


def is_web(location: str) -> bool:
    return bool(_WEB.match(location))


def link_to(location: str, folder: Path | None) -> str:
    """A URL that opens `location` from a file saved in `folder`; empty unless it is a web page or a file."""
    if is_web(location):
        return quote(location, safe="%/:?#@!$&'*+,;=~[]", errors="replace")
    if not location or any(pattern.match(location) for pattern in (_SCHEME, _NETWORK_SHARE)):
        return ""
    if _CONTROL.search(location):
        return ""
    path, _, fragment = location.rpartition("#")
    if not path or "/" in fragment or os.path.exists(location):  # noqa: PTH110 (never raises)
        path, fragment = location, ""
    return path_link(Path(path), folder) + (f"#{quote(fragment, '=&', errors='replace')}" if fragment else "")


def path_link(path: Path, folder: Path | None) -> str:
    """Relative where the two lie together, so that they can be moved together."""
    if folder is not None:
        folder = folder.resolve()
        if not path.is_absolute() or path.is_relative_to(folder):
            try:
                path = Path(os.path.relpath(path.parent.resolve() / path.name, folder))
            except ValueError:  # Another drive.
                path = path.absolute()
    if path.drive:
        return path.absolute().as_uri()
    # Two leading slashes would name a host.
    return re.sub("^/+", "/", quote(path.as_posix(), errors="replace"))

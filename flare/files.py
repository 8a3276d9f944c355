"""Where flare keeps its files, and how it writes them."""

import contextlib
import os
import secrets
import shutil
import tempfile
from pathlib import Path

import platformdirs

from flare.errors import FlareError, InputError


def cache_folder(name: str) -> Path:
    """For what can be made again: indexes, web replies, converted models."""
    home = os.environ.get("FLARE_HOME")
    return (Path(home) / "cache" if home else platformdirs.user_cache_path("flare")) / name


def runs_folder() -> Path:
    """For traces that were given no path."""
    home = os.environ.get("FLARE_HOME")
    return (Path(home) if home else platformdirs.user_state_path("flare")) / "runs"


def require_writable(path: Path) -> None:
    """Fail now, not after minutes of work."""
    if path.is_dir():
        raise InputError(f"Cannot write to {path}: it is a folder. Name a file.")
    if _is_device(path):
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
        if path.exists():
            path.open("ab").close()
    except OSError as error:
        reason = "its folder is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Cannot write to {path}: {reason}. Choose another path.") from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    target = path.resolve()
    partial = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if _is_device(path):
            path.write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise FlareError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another path."
        ) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _is_device(path: Path) -> bool:
    # Renaming over /dev/null or a pipe would destroy it.
    return path.exists() and not path.is_file() and not path.is_dir()

"""Starts Pyserini's JVM. Its Python searchers import torch even for BM25, so flare calls the Java ones."""

import contextlib
import os
import re
import shutil
import sys
import threading
from collections.abc import Callable
from functools import cache, wraps
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from flare.errors import FlareError, InputError

P = ParamSpec("P")
R = TypeVar("R")

_LOCK = threading.RLock()
_PYTHON = (3, 12)
_JAVA = 21
_FIX = (
    "To get all three: micromamba create -n flare -c conda-forge python=3.12 openjdk=21, and in that "
    "environment install flare with its extra `pyserini`. The default engine, tantivy, needs none of them."
)


@cache
def java(name: str) -> Any:
    """A Java class."""
    return _autoclass()(name)


def as_type(name: str, value: Any) -> Any:
    """Among overloads, pyjnius prefers an exact class and otherwise picks any."""
    from jnius import cast

    return cast(name, value)


def serialised(method: Callable[P, R]) -> Callable[P, R]:
    """pyjnius keeps a call's receiver on the method, which all objects and threads share."""

    @wraps(method)
    def locked(*arguments: P.args, **keywords: P.kwargs) -> R:
        with _LOCK:
            return method(*arguments, **keywords)

    return locked


@serialised
def require() -> None:
    _autoclass()


@cache
def _autoclass() -> Any:
    problems = []
    if sys.version_info < _PYTHON:
        problems.append(f"this is Python {sys.version_info.major}.{sys.version_info.minor}")
    homes = _java_homes()
    home = next((home for home, version in homes if version >= _JAVA), None)
    if not home:
        problems.append(
            f"the Java in {homes[0][0]} is version {homes[0][1]}" if homes else "no Java was found"
        )
    if not (find_spec("pyserini") and find_spec("jnius_config")):
        problems.append("Pyserini is not installed")
    if problems:
        raise InputError(
            f"Lucene indexes need Python 3.12, Java {_JAVA} and Pyserini, but "
            f"{' and '.join(problems)}. {_FIX}"
        )
    os.environ["JAVA_HOME"] = str(home)
    try:
        import jnius_config

        if not jnius_config.vm_running:
            # Leaves Ctrl-C to Python.
            jnius_config.add_options("-Xrs")
        from pyserini.pyclass import autoclass
    except Exception as error:
        raise FlareError(
            f"Pyserini could not start the Java in {home}: {error}. Set PYSERINI_VERBOSE_JVM=1 to see why."
        ) from error
    return autoclass


def _java_homes() -> list[tuple[Path, int]]:
    """Each Java that can be found, with its major version."""
    candidates = [Path(sys.prefix, "lib", "jvm"), Path(sys.prefix, "Library", "lib", "jvm")]
    if named := os.environ.get("JAVA_HOME"):
        candidates.insert(0, Path(named))
    if program := shutil.which("java"):
        candidates.append(Path(program).resolve().parent.parent)
    candidates += sorted(Path("/Library/Java/JavaVirtualMachines").glob("*/Contents/Home"))
    homes = []
    for home in candidates:
        with contextlib.suppress(OSError):
            release = (home / "release").read_text(encoding="utf-8", errors="replace")
            if version := re.search(r'^JAVA_VERSION="(?:1\.)?(\d+)', release, re.MULTILINE):
                homes.append((home, int(version[1])))
    return homes


def download_prebuilt(name: str) -> Path:
    """Pyserini keeps it in its own cache, so it is fetched once."""
    require()
    try:
        # Pyserini prints its progress, and stdout is for results.
        with contextlib.redirect_stdout(sys.stderr):
            from pyserini.prebuilt_index_info import TF_INDEX_INFO
            from pyserini.util import download_prebuilt_index

            if name in TF_INDEX_INFO:
                return Path(download_prebuilt_index(name, verbose=False))
    except Exception as error:
        raise FlareError(
            f"Cannot fetch the prebuilt index {name}: {error}. Check the network, or give --corpus the "
            "folder of a copy."
        ) from error
    raise InputError(
        f"The corpus {name} does not exist, and Pyserini has no prebuilt BM25 index of that name. "
        "Give --corpus a path, or a name such as wikipedia-dpr-100w."
    )

"""Settings come from flags, then FLARE_* variables, then flare.toml, then these defaults."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

from flare.errors import InputError

SETTINGS_FILE = "flare.toml"
SETTINGS_VERSION = 1

Method = Literal[
    "verified",
    "flare",
    "flare-instruct",
    "self-rag",
    "crag",
    "once",
    "previous-sentence",
    "previous-window",
    "none",
]
Probability = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(ge=0, le=100)]

# Variables that are not settings. Keys stay out of Settings so that they cannot reach a trace.
OTHER_VARIABLES = ("FLARE_API_KEY", "FLARE_BRAVE_KEY", "FLARE_HOME", "FLARE_TEST_")
# These say where and how fast, not what is written, so a run may resume under other values.
PLUMBING = frozenset(
    (
        "server",
        "vision_server",
        "brave_url",
        "ranks",
        "concurrency",
        "timeout",
        "retries",
        "device",
        "speculate",
    )
)


@dataclass(frozen=True)
class Settings:
    # Sources
    corpus: tuple[str, ...] = ()
    engine: Literal["tantivy", "pyserini", "rank-bm25"] = "tantivy"
    # ISO 639-1 code of the documents, for stemming. None: detect it.
    language: str | None = None
    images: bool = False
    vision_model: str | None = None
    vision_server: str | None = None
    web: Literal["wikipedia", "brave"] | None = None
    # A Wikipedia language code, or the URL of a wiki's api.php.
    wiki: str = "en"
    brave_url: str = "https://api.search.brave.com/res/v1/web/search"
    # An e-mail address or URL for the User-Agent header, which Wikimedia asks for.
    web_contact: str = ""
    # Private hosts whose pages may be fetched.
    web_hosts: tuple[str, ...] = ()

    # Model
    model: str | None = None
    server: tuple[str, ...] = ()
    device: str | None = None
    quantize: Literal["int8", "int4", "none"] | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] = 0.0
    seed: Annotated[int, Meta(ge=0)] | None = None
    timeout: Annotated[float, Meta(gt=0)] = 300.0
    retries: Annotated[int, Meta(ge=0, le=20)] = 3
    # A limit on prompt plus reply, below the model's own.
    context_tokens: Annotated[int, Meta(ge=64)] | None = None
    speculate: bool = True
    # Data-parallel ranks behind each server.
    ranks: Annotated[int, Meta(ge=1)] = 1
    concurrency: Annotated[int, Meta(ge=1, le=1024)] | None = None

    # Method. None means the method's own value.
    method: Method = "verified"
    query: Literal["masked", "question"] = "masked"
    threshold: Probability | None = None
    mask_threshold: Probability = 0.4
    top_k: Annotated[int, Meta(ge=1, le=1000)] | None = None
    keep_first_search: bool = True
    beam_width: Annotated[int, Meta(ge=1, le=16)] = 2

    # Report
    words: Annotated[int, Meta(ge=1, le=100_000)] = 300
    instructions: str = ""

    # Critique
    checker: str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    evaluator: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    unsupported: Literal["withhold", "flag"] = "withhold"
    relevance_weight: Weight = 1.0
    support_weight: Weight = 1.0
    usefulness_weight: Weight = 0.5

    def without_secrets(self) -> "Settings":
        """For traces and logs: a URL may hold a password or a key."""
        return replace(
            self,
            server=tuple(map(_public_url, self.server)),
            vision_server=self.vision_server and _public_url(self.vision_server),
            wiki=_public_url(self.wiki),
            brave_url=_public_url(self.brave_url),
        )


def _public_url(url: str) -> str:
    return re.sub(r"(^|(?<=//))[^/]*@", "", url.partition("?")[0])


def load_settings(**given: Any) -> Settings:
    """`given` holds flags or keyword arguments; None and empty lists mean "not given"."""
    values: dict[str, Any] = {}
    flags = {name: value for name, value in given.items() if value not in (None, [], ())}
    for name, value in _from_file(Path(SETTINGS_FILE)).items():
        values[name] = _convert(name, value, f"`{name}` in {SETTINGS_FILE}")
    for name, value in _from_environment(os.environ).items():
        values[name] = _convert(name, value, f"FLARE_{name.upper()}")
    for name, value in flags.items():
        values[name] = _convert(name, value, f"--{name.replace('_', '-')}")
    return Settings(**values)


def _from_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        data = path.read_bytes()
        values = tomllib.loads(
            data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        )
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read {path}: {error}. Mend it, and save it as UTF-8.") from error
    if (version := values.pop("version", SETTINGS_VERSION)) != SETTINGS_VERSION:
        raise InputError(
            f"{path} has version {version}, and this flare reads version {SETTINGS_VERSION}. Upgrade flare."
        )
    return {name.replace("-", "_"): value for name, value in values.items()}


def _from_environment(environment: Mapping[str, str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for variable, value in environment.items():
        if variable.startswith("FLARE_") and not variable.startswith(OTHER_VARIABLES) and value:
            name = variable.removeprefix("FLARE_").lower()
            separator = os.pathsep if name == "corpus" else ","
            values[name] = value.split(separator) if _is_list(name) else value
    return values


def _is_list(name: str) -> bool:
    return get_origin(_TYPES.get(name)) is tuple


def _convert(name: str, value: Any, origin: str) -> Any:
    if name not in _TYPES:
        close = difflib.get_close_matches(name, [field.name for field in fields(Settings)], n=1)
        fix = f"Did you mean `{close[0]}`?" if close else "docs/settings.md lists them all."
        raise InputError(f"{origin} is not a setting. {fix}")
    if _is_list(name):
        items = value if isinstance(value, list | tuple) else [value]
        value = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in items]
    elif isinstance(value, os.PathLike):
        value = os.fspath(value)
    try:
        return msgspec.convert(value, _TYPES[name], strict=False)
    except msgspec.ValidationError as error:
        choices = _choices(_TYPES[name])
        fix = f"Choose from {', '.join(choices)}" if choices else str(error).replace("`", "")
        raise InputError(f"{origin} cannot be {value!r}. {fix}.") from error


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


_TYPES = get_type_hints(Settings, include_extras=True)

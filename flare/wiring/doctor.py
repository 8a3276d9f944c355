"""Tries each part that the settings name, and says how to mend those that fail."""

import platform
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import Literal

from flare.errors import FlareError, InputError
from flare.files import cache_folder, require_writable, runs_folder
from flare.models.devices import choose_device, cpu_threads, memory_gb
from flare.models.hub import describe_download, find_model
from flare.models.launching import find_vllm
from flare.models.loading import default_model
from flare.models.probe import probe
from flare.models.server import ServerModel
from flare.settings import Settings
from flare.wiring import parts
from flare.wiring.corpus import open_corpus

_EVIDENCE = "The bridge was opened in 1932."


@dataclass(frozen=True)
class Finding:
    part: str
    # "note": not tried, or absent and not needed.
    state: Literal["ok", "note", "problem"]
    text: str
    exit_code: int = 0


class _Note(str):
    pass


def examine(settings: Settings) -> Iterator[Finding]:
    """One failure does not hide the next. No model is downloaded."""
    checks: list[tuple[str, Callable[[Settings], str]]] = [
        ("software", _software),
        ("folders", _folders),
        ("device", _device),
        ("corpus", _corpus),
    ]
    checks += [("server", partial(_server, url)) for url in settings.server] or [("model", _model)]
    checks += [("checker", _checker), ("evaluator", _evaluator)]
    if settings.web:
        checks.append(("web", _web))
    if not settings.server:
        checks.append(("vllm", _vllm))
    for part, check in checks:
        try:
            text = check(settings)
            yield Finding(part, "note" if isinstance(text, _Note) else "ok", text)
        except FlareError as error:
            yield Finding(part, "problem", str(error), error.exit_code)
        except (ImportError, OSError) as error:
            yield Finding(part, "problem", f"{error}. Install flare again, in a fresh environment.", 1)


def _software(settings: Settings) -> str:
    try:
        versions = [
            f"{name} {version(name)}" for name in ("flare-writer", "torch", "transformers", "onnxruntime")
        ]
    except PackageNotFoundError as error:
        raise FlareError(f"{error.name} is not installed. Run `pip install {error.name}`.") from error
    return ", ".join([f"Python {platform.python_version()}", *versions])


def _folders(settings: Settings) -> str:
    for folder in (cache_folder(""), runs_folder()):
        try:
            require_writable(folder / "probe")
        except InputError as error:
            raise FlareError(f"Cannot write in {folder}. Set FLARE_HOME to a folder of yours.") from error
    return f"caches in {cache_folder('')}, traces in {runs_folder()}"


def _device(settings: Settings) -> str:
    device = choose_device(settings.device)
    threads = f", threads: {cpu_threads()}" if device == "cpu" else ""
    return f"{device}{threads}, memory: {memory_gb(device):.0f} GB"


def _corpus(settings: Settings) -> str:
    corpus = open_corpus(settings)
    for passage in corpus.openings(1):
        corpus.search(passage.text, 1)
    return f"{', '.join(settings.corpus) or 'the sample'}, passages: {len(corpus):,}"


def _server(url: str, settings: Settings) -> str:
    server = ServerModel(url, replace(settings, retries=min(settings.retries, 1)))
    probe(server)
    return f"{server.description}; continues text and gives log-probabilities"


def _model(settings: Settings) -> str:
    from flare.models.embedded import EmbeddedModel

    device = _usable_device(settings)
    name = settings.model or default_model(device)
    if waiting := _awaits_download(name):
        return waiting
    model = EmbeddedModel(name, device, settings)
    probe(model)
    return f"{model.description}; continues text and gives log-probabilities"


def _checker(settings: Settings) -> str:
    if settings.checker == parts.WRITER_AS_CHECKER:
        return _Note("the writing model judges its own sentences")
    if waiting := _awaits_download(settings.checker):
        return waiting
    checker = parts.load_checker(replace(settings, device=_usable_device(settings)))
    true, false = checker.judge([(_EVIDENCE, "The bridge opened in 1932."), (_EVIDENCE, "It never opened.")])
    if true.entails <= false.entails:
        raise InputError(f"{settings.checker} cannot tell true from false. Choose an entailment model.")
    return f"{settings.checker}; tells a true claim from a false one"


def _evaluator(settings: Settings) -> str:
    if waiting := _awaits_download(settings.evaluator):
        return waiting
    evaluator = parts.load_evaluator(replace(settings, device=_usable_device(settings)))
    near, far = evaluator.relevance("When did the bridge open?", [_EVIDENCE, "Owls hunt at night."])
    if near <= far:
        raise InputError(f"{settings.evaluator} cannot rank passages. Choose a cross-encoder reranker.")
    return f"{settings.evaluator}; ranks a relevant passage first"


def _web(settings: Settings) -> str:
    parts.load_web(settings)
    return _Note(f"{settings.web} is set up; no search was sent")


def _vllm(settings: Settings) -> str:
    if find_vllm():
        return "installed; `flare serve` starts it"
    return _Note("not installed, and only `flare serve` needs it: pip install 'flare-writer[vllm]'")


def _usable_device(settings: Settings) -> str:
    """A wrong device is reported once, in its own line."""
    try:
        return choose_device(settings.device)
    except InputError:
        return "cpu"


def _awaits_download(name: str) -> _Note | None:
    if find_model(name):
        return None
    return _Note(f"{describe_download(name)} is on the hub; its first use downloads it")

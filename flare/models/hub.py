"""Finds a model's files: in a folder, in the Hugging Face cache, or on the hub."""

import json
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from flare.errors import InputError, ModelError

log = logging.getLogger(__name__)

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SMALL_FILES = (".json", ".txt", ".model", ".jinja", ".tiktoken")
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model", "*.tiktoken")
_WEIGHTS = (("model", ".safetensors"), ("pytorch_model", ".bin"))


def fetch_model(name_or_folder: str | Path) -> Path:
    """A folder that transformers can load. The network is used only for what the cache lacks."""
    _quieten()
    return find_model(name_or_folder) or _download(str(name_or_folder))


def find_model(name_or_folder: str | Path) -> Path | None:
    """None when the model would have to be downloaded."""
    name = str(name_or_folder)
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        if missing := _missing_part(folder):
            raise InputError(f"{name} is not a model's folder: it has no {missing}. Name a folder that does.")
        return folder
    if name and folder.is_file():
        raise InputError(
            f"{name} is a file, and a model is a folder or a hub name. "
            "For a GGUF file, start llama.cpp's server with it and pass --server."
        )
    if not _HUB_NAME.fullmatch(name):
        raise InputError(f"There is no model folder {name!r}, and that is not a hub name like owner/model.")
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError as error:
        raise _unknown(name) from error
    return Path(config).parent if isinstance(config, str) and not _missing_part(Path(config).parent) else None


def weight_files(folder: Path) -> list[Path]:
    for stem, suffix in _WEIGHTS:
        if (single := folder / f"{stem}{suffix}").is_file():
            return [single]
        try:
            index = json.loads((folder / f"{stem}{suffix}.index.json").read_bytes())
            return [folder / shard for shard in sorted(set(index["weight_map"].values()))]
        except (OSError, ValueError, KeyError):
            continue
    return []


def _missing_part(folder: Path) -> str:
    if not (folder / "config.json").is_file():
        return "config.json"
    if not (weights := weight_files(folder)) or not all(file.is_file() for file in weights):
        return "complete weights (model.safetensors)"
    return "" if any(any(folder.glob(pattern)) for pattern in _VOCABULARIES) else "tokenizer"


def describe_download(name: str) -> str:
    """The name and size. Asks the hub, and fails as downloading would."""
    return _with_size(name, _listing(name))


def _with_size(name: str, sizes: dict[str, int]) -> str:
    # Some mirrors list no sizes.
    megabytes = round(sum(sizes.values()) / 1e6)
    return f"{name} ({megabytes:,} MB)" if megabytes else name


def _listing(name: str) -> dict[str, int]:
    from huggingface_hub import HfApi

    with _explained(name):
        files = HfApi().model_info(name, files_metadata=True, timeout=20).siblings or []
    sizes = {file.rfilename: file.size or 0 for file in files}
    if not (needed := _needed(sizes)):
        raise InputError(f"{name} has no weights that transformers can load. Choose another model.")
    return {file: sizes[file] for file in needed}


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    sizes = _listing(name)
    log.info("Downloading %s, once.", _with_size(name, sizes))
    for number, file in enumerate(sizes, 1):
        # The hub's own progress bars show only on a terminal.
        if not sys.stderr.isatty() and not file.endswith(_SMALL_FILES):
            log.info("Downloading %s, file %d of %d.", file, number, len(sizes))
        with _explained(name):
            path = Path(hf_hub_download(name, file))
    return path.parent


@contextmanager
def _explained(name: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError as error:
        raise InputError(
            f"{name} is gated. Accept its terms on its hub page, then set HF_TOKEN or run `hf auth login`."
        ) from error
    except Exception as error:
        # The hub's client lets the errors of its own HTTP library through, and has changed that library.
        if getattr(getattr(error, "response", None), "status_code", None) in (400, 401, 403, 404):
            raise _unknown(name) from error
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__
        offline = isinstance(error, errors.OfflineModeIsEnabled)
        raise (InputError if offline else ModelError)(
            f"{name} is not on this machine and could not be downloaded: "
            f"{'HF_HUB_OFFLINE is set' if offline else reason.rstrip('.')}. "
            "Check the name, the network and the free disk space, or name a folder that holds the model."
        ) from error


def _needed(files: Iterable[str]) -> list[str]:
    """One set of weights, last: a download that stops early then never looks complete."""
    top = sorted(file for file in files if "/" not in file)
    for stem, suffix in _WEIGHTS:
        weights = [file for file in top if re.fullmatch(rf"{stem}(-\d+-of-\d+)?\{suffix}", file)]
        if weights and "config.json" in top:
            return [file for file in top if file.endswith(_SMALL_FILES)] + weights
    return []


def _unknown(name: str) -> InputError:
    return InputError(
        f"There is no model {name!r}, as a folder or on the Hugging Face hub. "
        "Check the spelling; for a private model, set HF_TOKEN."
    )


def _quieten() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    from huggingface_hub.utils import logging as hub_logging
    from transformers.utils import logging as transformers_logging

    if "TRANSFORMERS_VERBOSITY" not in os.environ:
        hub_logging.set_verbosity_error()
        transformers_logging.set_verbosity_error()
        # disable_progress_bar() would also hide the hub's download bars.
        transformers_logging._tqdm_active = False

"""From settings to a model."""

import logging

from flare.errors import ServerUnavailableError
from flare.models.devices import choose_device, cpu_threads, memory_gb
from flare.protocols import Model
from flare.settings import Settings

log = logging.getLogger(__name__)

_SMALL = "HuggingFaceTB/SmolLM2-360M-Instruct"
_MEDIUM = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_LARGE = "HuggingFaceTB/SmolLM3-3B"


def load_model(settings: Settings) -> Model:
    """The first server that answers, or with no server a model in this process."""
    if settings.server:
        return _first_reachable(settings)
    device = choose_device(settings.device)
    name = settings.model or default_model(device)
    if not settings.model:
        log.info("Writing with %s on %s, chosen for this hardware. --model picks another.", name, device)
    from flare.models.embedded import EmbeddedModel

    return EmbeddedModel(name, device, settings)


def default_model(device: str) -> str:
    """The largest model that writes a first report in minutes."""
    memory = memory_gb(device)
    if device.startswith("cuda"):
        return _LARGE if memory >= 10 else _MEDIUM if memory >= 6 else _SMALL
    if device == "mps":
        return _LARGE if memory >= 24 else _MEDIUM if memory >= 12 else _SMALL
    return _MEDIUM if cpu_threads() >= 8 and memory >= 7 else _SMALL


def _first_reachable(settings: Settings) -> Model:
    from flare.models.server import ServerModel

    *others, last = [ServerModel(url, settings) for url in settings.server]
    for server in others:
        try:
            log.debug("Using %s", server.description)
            return server
        except ServerUnavailableError as error:
            log.warning("%s Trying the next server.", error)
    log.debug("Using %s", last.description)
    return last

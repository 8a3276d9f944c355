"""Chooses the model that describes images."""

import os
from pathlib import Path

from flare.documents.reading import Describe
from flare.documents.vision import EmbeddedVision, ServedVision, cached
from flare.settings import Settings

DEFAULT_VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def image_describer(settings: Settings) -> Describe:
    """Nothing is loaded until an image comes that the cache does not know."""
    if settings.vision_server:
        server = ServedVision(
            settings.vision_server,
            settings.vision_model,
            key=os.environ.get("FLARE_API_KEY", "").strip(),
            timeout=settings.timeout,
            retries=settings.retries,
        )
        return lambda image: cached(server.describe, f"served {server.model()}")(image)
    name = settings.vision_model or DEFAULT_VISION_MODEL

    def locate() -> tuple[Path, str]:
        from flare.models.devices import choose_device
        from flare.models.hub import fetch_model

        return fetch_model(name), choose_device(settings.device)

    return cached(EmbeddedVision(name, locate).describe, name)

"""Cited images, made fit to embed."""

import io
import logging
from dataclasses import dataclass

from PIL import Image, ImageOps

from flare.render.layout import Layout

_LONGEST_SIDE = 1600
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Picture:
    data: bytes
    format: str
    width: int
    height: int

    def fitted(self, width: float, height: float) -> float:
        """Its width in points inside a box of that many points. Small images are not blown up."""
        return min(width, height * self.width / self.height, self.width)


def load_pictures(layout: Layout) -> dict[int, Picture]:
    """By source number. A trace can outlive its images, so one that is gone only earns a warning."""
    pictures = {}
    for reference in layout.references:
        if reference.image:
            try:
                pictures[reference.n] = _encode(reference.image)
            except (OSError, ValueError, Image.DecompressionBombError):
                log.warning(
                    "The image of source %d is left out: %s cannot be read. Index it again with --images.",
                    reference.n,
                    reference.image,
                )
    return pictures


def _encode(path: str) -> Picture:
    with Image.open(path, formats=_FORMATS) as original:
        format = "jpeg" if original.format == "JPEG" else "png"
        upright = ImageOps.exif_transpose(original).convert("RGBA")
    upright.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    # Only pixels are copied, so no metadata can reach an export.
    image = Image.new("RGB", upright.size, "white")
    image.paste(upright, mask=upright)
    buffer = io.BytesIO()
    image.save(buffer, format, quality=88)
    return Picture(buffer.getvalue(), format, *image.size)

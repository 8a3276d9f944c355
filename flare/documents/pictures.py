"""Images as evidence: a model's description, the caption, and the text in them."""

import hashlib
import io
import logging
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from flare.documents import ocr
from flare.documents.blocks import Document, Picture
from flare.documents.chunking import split_text
from flare.documents.cleaning import clean, count_words
from flare.documents.limits import MAX_IMAGE_PIXELS, UnreadableError, enormous_image, read_bytes
from flare.documents.passages import PictureReader
from flare.documents.pdf.page import Page
from flare.documents.pdf.paragraphs import Flow
from flare.files import runs_folder, write_atomically
from flare.records import Passage

log = logging.getLogger(__name__)

# Only these decoders see a file, whatever its name says. Pillow's EPS decoder would run Ghostscript.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
_COPY_PIXELS = 1600
# Inside a document, anything smaller is an icon.
_MIN_SIDE = 64
_WINDOWS_DRAWING = re.compile(rb"\xd7\xcd\xc6\x9a|\x01\x00\x00\x00.{36} EMF", re.DOTALL)


def read_image(path: Path) -> Document:
    return Document([Picture(lambda: read_bytes(path), str(path))])


def picture_reader(describe: Callable[[Path], str], *, loose: bool) -> PictureReader:
    """For one file. A bad picture inside a document costs only a warning."""
    seen: set[tuple[Path, str]] = set()

    def read(picture: Picture, passage: Passage) -> Iterator[Passage]:
        try:
            image = _decode(picture.load)
        except UnreadableError as error:
            if loose:
                raise
            log.warning("Skipped an image in %s: %s.", picture.location, error.reason)
            return
        if not loose and (min(image.size) < _MIN_SIDE or image.getcolors(1)):
            return
        copy = _store(image)
        if (copy, picture.caption) in seen:
            return
        seen.add((copy, picture.caption))
        passage = replace(passage, image=str(copy))
        if description := clean(describe(copy)):
            yield replace(passage, text=description, described=True)
        for text in filter(None, (picture.caption, _text_in(copy))):
            yield from (replace(passage, text=piece) for piece in split_text(text))

    return read


def _decode(load: Callable[[], bytes]) -> Image.Image:
    """Upright, in RGB, and no larger than a page needs."""
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        data = load()
        if _WINDOWS_DRAWING.match(data):
            raise UnreadableError("WMF and EMF are unsupported formats; insert it as a PNG")
        Image.init()
        image: Image.Image = Image.open(io.BytesIO(data), formats=[f for f in _FORMATS if f in Image.OPEN])
        if image.width * image.height > MAX_IMAGE_PIXELS:
            raise enormous_image()
        image.draft("RGB", (_COPY_PIXELS, _COPY_PIXELS))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            # Converting 16 bits straight to 8 would clip nearly everything to white.
            image = image.convert("F")
            brightest = max(float(image.getextrema()[1]), 1)  # type: ignore[arg-type]
            image = image.point(lambda value: value * (255 / brightest))
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        image.thumbnail((_COPY_PIXELS, _COPY_PIXELS))
    except UnreadableError:
        raise
    except Image.DecompressionBombError as error:
        raise enormous_image() from error
    except UnidentifiedImageError as error:
        raise UnreadableError("it is corrupt, or not in a supported image format") from error
    except Exception as error:
        raise UnreadableError(f"it is corrupt or cannot be opened ({error})") from error
    # Only the pixels cross to a new image, so no metadata can.
    pixels = Image.new("RGB", image.size, "white")
    pixels.paste(image, mask=image if image.mode == "RGBA" else None)
    return pixels


def _store(image: Image.Image) -> Path:
    """Beside the runs and not in the cache, since traces and reports refer to the copies."""
    name = hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()[:32]
    is_drawing = image.getcolors(4096) is not None
    path = runs_folder().absolute().with_name("images") / f"{name}.{'png' if is_drawing else 'jpg'}"
    if not path.is_file():
        data = io.BytesIO()
        image.save(data, "PNG" if is_drawing else "JPEG", quality=90)
        write_atomically(path, data.getvalue())
    return path


def _text_in(copy: Path) -> str:
    if not ocr.is_installed():
        return ""
    with Image.open(copy) as image:
        page = Page(1, image.width, image.height, ocr.read_spans(image), scanned=True)
    text = "\n".join(block.text for _, block in Flow([page], "").blocks() if block.text)
    # The engine sees a stray letter or two in many photographs.
    return text if count_words(text) > 1 or len(text) > 3 else ""

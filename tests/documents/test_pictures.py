import io
import random
from pathlib import Path

import docx
import pptx
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFont, PngImagePlugin
from reportlab.pdfgen.canvas import Canvas

from flare.documents import ocr, pictures
from flare.documents.reading import UnreadableError
from tests.documents.samples import passages, write


@pytest.fixture(autouse=True)
def without_ocr(monkeypatch, request):
    if not request.node.get_closest_marker("full"):
        monkeypatch.setattr(ocr, "is_installed", lambda: False)


def describe(path):
    with Image.open(path) as image:
        return "A wide picture." if image.width > image.height else "A tall picture."


def photo(name, size=(160, 100), **options):
    Image.frombytes("RGB", size, random.Random(0).randbytes(size[0] * size[1] * 3)).save(name, **options)
    return name


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tiff"])
def test_the_copy_is_upright_and_has_no_metadata(name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Artist] = "SECRET"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "SECRET"}
    text = PngImagePlugin.PngInfo()
    text.add_text("Place", "SECRET")
    photo(name, exif=exif.tobytes(), comment="SECRET", pnginfo=text, xmp=b"SECRET")
    assert b"SECRET" in Path(name).read_bytes()
    (passage,) = passages(name, describe=describe)
    assert (passage.text, passage.described, passage.location) == ("A tall picture.", True, name)
    assert Path(passage.image).is_absolute()
    assert b"SECRET" not in Path(passage.image).read_bytes()
    with Image.open(passage.image) as copy:
        assert not copy.getexif()


def test_transparency_and_sixteen_bits():
    Image.new("RGBA", (9, 9), (0, 0, 0, 0)).save("clear.png")
    deep = Image.new("I;16", (9, 9), 2000)
    deep.putpixel((1, 1), 4000)
    deep.save("deep.png")
    for name, grey in (("clear.png", 255), ("deep.png", 127)):
        with Image.open(passages(name, describe=describe)[0].image) as copy:
            assert copy.getpixel((0, 0)) == (grey,) * 3


def test_corrupt_and_enormous_images(monkeypatch):
    with pytest.raises(UnreadableError, match="corrupt"):
        passages("b.jpg", Path(photo("a.jpg")).read_bytes()[:2000], describe=describe)
    monkeypatch.setattr(pictures, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(UnreadableError, match="megapixels"):
        passages("a.jpg", describe=describe)


def figures(name):
    return [(p.text, p.described, p.location) for p in passages(name, describe=describe) if p.image]


def test_docx_figures_skip_icons_and_bad_images(caplog):
    document = docx.Document()
    document.add_heading("Boats")
    document.add_picture(photo("a.png"))
    document.add_paragraph("Figure 1: The quay.")
    document.add_picture(photo("icon.png", (16, 16)))
    whole = Path(photo("b.png", (99, 99))).read_bytes()
    document.add_picture(io.BytesIO(whole[:100] + bytes(400) + whole[500:]))
    document.save("a.docx")
    place = "a.docx#heading=Boats"
    assert figures("a.docx") == [("A wide picture.", True, place), ("Figure 1: The quay.", False, place)]
    assert "Skipped an image in a.docx" in caplog.text
    assert not any(p.image for p in passages("a.docx"))


def test_a_logo_on_every_slide_is_described_once():
    deck = pptx.Presentation()
    for _ in range(3):
        deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(photo("a.png"), 0, 0)
    deck.save("a.pptx")
    assert figures("a.pptx") == [("A wide picture.", True, "a.pptx#slide=1")]


@pytest.mark.parametrize("with_text", [True, False])
def test_pdf_figures(with_text):
    canvas = Canvas("a.pdf", (612, 792))
    canvas.drawImage(photo("a.png"), 72, 300, 480, 400)
    if with_text:
        canvas.drawString(72, 280, "Figure 1. The quay.")
    canvas.save()
    expected = [("A wide picture.", True, "a.pdf#page=1"), ("Figure 1. The quay.", False, "a.pdf#page=1")]
    assert figures("a.pdf") == expected[: 1 + with_text]


@pytest.mark.full
def test_text_in_a_picture_is_not_marked_as_a_description():
    pytest.importorskip("rapidocr")
    image = Image.new("RGB", (600, 400), "white")
    ImageDraw.Draw(image).text((40, 150), "Harbour closed until May", "black", ImageFont.load_default(40))
    data = io.BytesIO()
    image.save(data, "PNG")
    assert figures(write("a.png", data.getvalue()))[1] == ("Harbour closed until May", False, "a.png")

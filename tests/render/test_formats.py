import base64
import io
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import docx
import pypdf
import pypdfium2
import pytest
import typst
from PIL import Image

from flare.errors import InputError
from flare.records import Sentence
from flare.render import pdf
from flare.render.formats import FORMATS, choose_format, is_binary, render
from flare.report import assemble
from tests.render.runs import HISTORY, HOSTILE, check_run, cited, hostile_run, run_of, town_run

READABLE = [format for format in FORMATS if format != "json"]
CENSUS_LINK = "https://example.org/census_%282021%29?a=1&b=2"
SCRIPTS = [
    "北京是首都",
    "東京の人口",
    "서울특별시",
    "Москва",
    "Αθήνα",
    "ירושלים",
    "القاهرة",
    "दिल्ली",
    "กรุงเทพ",
]


def text_of(events, format):
    content = render(events, format)
    assert isinstance(content, bytes) == is_binary(format)
    if format == "docx":
        content = " ".join(paragraph.text for paragraph in docx.Document(io.BytesIO(content)).paragraphs)
    elif format == "pdf":
        content = " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content))
    elif format == "html":
        content = re.sub(r"<[^>]+>", "", content[content.index("<body>") : content.index("</main>")])
    return " ".join(content.replace("&#39;", "'").split())


def images_in(content, format):
    if format == "html":
        return [base64.b64decode(data) for data in re.findall(r'<img src="data:[^,]+,([^"]+)"', content)]
    if format == "pdf":
        return [image.data for page in pypdf.PdfReader(io.BytesIO(content)).pages for image in page.images]
    archive = zipfile.ZipFile(io.BytesIO(content))
    return [archive.read(name) for name in archive.namelist() if name.startswith("word/media/")]


@pytest.fixture
def packaged_fonts_only(monkeypatch):
    real = typst.Fonts
    monkeypatch.setattr(typst, "Fonts", lambda **options: real(include_system_fonts=False, **options))
    monkeypatch.setattr(pdf, "_fonts", pdf._fonts.__wrapped__)


@pytest.fixture
def warnings(monkeypatch):
    seen = []
    monkeypatch.setattr("logging.Logger.warning", lambda _, message, *values: seen.append(message % values))
    return seen


@pytest.mark.parametrize(
    ("format", "output", "chosen"),
    [
        (None, None, "md"),
        (None, "A.PDF", "pdf"),
        (None, "a.htm", "html"),
        (None, "a.txt", "md"),
        ("json", "a.pdf", "json"),
    ],
)
def test_the_format_comes_from_the_flag_then_the_extension(format, output, chosen):
    assert choose_format(format, output and Path(output)) == chosen


@pytest.mark.parametrize(("format", "output"), [("rtf", None), ("", None), (None, Path("a.odt"))])
def test_an_unknown_format_lists_the_known_ones(format, output):
    with pytest.raises(InputError, match="md, json, html, docx, pdf"):
        choose_format(format, output)


def test_json_keeps_the_text_exactly_and_holds_no_control_codes():
    text = render(hostile_run(), "json")
    assert json.loads(text) == assemble(hostile_run()).to_dict()
    assert not re.search("[\x1b\x9b]", text)


@pytest.mark.parametrize("format", READABLE)
def test_every_format_says_the_same(format):
    text = text_of(town_run(), format)
    for words in (
        "“In 2021 the town had 4,310 people.”",
        "needs review",
        "The sources are thin.",
        "To review",
    ):
        assert words in text
    for words in ("No source says 1790.", "Marrowby › Origins", "dated 2019-04", "read 2026-03-01"):
        assert words in text
    assert re.search(r"1790\..{0,8}\[1\]\W+unsupported", text)
    assert re.search(r"old\..{0,8}\[1\]\W+inferred", text)


@pytest.mark.parametrize("format", READABLE)
def test_every_format_shows_a_check(format):
    text = text_of(check_run(), format)
    for words in ("1 supported, 1 unsupported", "draft.md#L2", "1742, not 1842", "Marrowby in 1742."):
        assert words in text


@pytest.mark.parametrize("format", READABLE)
def test_a_run_without_sentences_still_renders(format):
    assert "No sentence was written." in text_of(town_run()[:1], format)


@pytest.mark.parametrize("format", ["docx", "pdf"])
def test_markup_stays_text_in_documents(format):
    text = text_of(hostile_run(), format)
    assert HOSTILE[:25] in text
    assert '#panic("x") $x$ {{7*7}}' in text
    assert "a\ufffdb" in text_of(run_of(Sentence("a\x00b \uffff"), topic="long \ufffe" * 90), format)


def test_the_page_escapes_everything():
    page = render(hostile_run(), "html")
    assert page.count("<script>") == 1
    assert not re.search('<img|href="javascript|\x1b', page)
    assert '<meta name="generator" content="flare">' in page


def test_docx_has_real_headings_and_links():
    document = docx.Document(io.BytesIO(render(town_run(), "docx")))
    headings = [p.text for p in document.paragraphs if p.style.name in ("Title", "Heading 1")]
    links = [link for paragraph in document.paragraphs for link in paragraph.hyperlinks]
    bookmarks = document.element.xpath("//w:bookmarkStart/@w:name")
    assert headings == ["Marrowby", "Industry", "To review", "Sources"]
    assert {link.fragment for link in links if not link.address} == set(bookmarks) == {"source_1", "source_2"}
    assert [link.address for link in links if link.address] == ["town/history.md#L3", CENSUS_LINK]
    assert document.core_properties.comments == "Written by flare"


def test_docx_sets_arabic_right_to_left():
    document = docx.Document(io.BytesIO(render(run_of(Sentence("القاهرة مدينة.")), "docx")))
    assert [p.text for p in document.paragraphs if p._p.xpath("w:pPr/w:bidi")] == ["القاهرة مدينة."]


def test_pdf_has_an_outline_and_links():
    reader = pypdf.PdfReader(io.BytesIO(render(town_run(), "pdf")))
    links = [annotation.get_object() for page in reader.pages for annotation in page["/Annots"]]
    assert [item.title for item in reader.outline] == ["Industry", "To review", "Sources"]
    assert {link["/A"]["/URI"] for link in links if "/A" in link} == {"town/history.md#L3", CENSUS_LINK}
    assert sum("/Dest" in link for link in links) == 5
    assert (reader.metadata.creator, reader.metadata.title) == ("flare", "Marrowby")


def test_pdf_needs_no_system_font(packaged_fonts_only, warnings):
    text = text_of(run_of(*(Sentence(f"{word}.") for word in SCRIPTS)), "pdf")
    assert not warnings
    # Extraction reorders shaped and right-to-left scripts, so only the others are compared.
    assert all(word in text for word in SCRIPTS[:5])


def test_pdf_warns_of_characters_that_no_font_has(packaged_fonts_only, warnings):
    assert "Tamil" in text_of(run_of(Sentence("Tamil has த.")), "pdf")
    assert "U+0BA4" in warnings[0]


@pytest.mark.parametrize("format", ["html", "docx", "pdf"])
def test_a_cited_image_is_embedded_upright_and_without_metadata(format):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "SecretCamera"})
    Image.new("RGB", (60, 40), "red").save("mill.jpg", exif=exif, comment=b"SecretComment")
    events = run_of(cited("A red mill.", replace(HISTORY, image="mill.jpg", described=True)))
    content = render(events, format)
    (image,) = images_in(content, format)
    assert Image.open(io.BytesIO(image)).size == (40, 60)
    assert b"Secret" not in (content if format == "pdf" else image)
    assert "from a model's description of an image" in text_of(events, format)


@pytest.mark.parametrize("format", ["html", "docx", "pdf"])
@pytest.mark.parametrize("path", ["gone.png", "notes.txt"])
def test_an_unreadable_image_is_left_out_with_a_warning(format, path, warnings):
    Path("notes.txt").write_text("not an image")
    assert images_in(render(run_of(cited("A mill.", replace(HISTORY, image=path))), format), format) == []
    assert path in warnings[0]

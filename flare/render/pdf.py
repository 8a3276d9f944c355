"""A PDF typeset by Typst. The report reaches the template as JSON, so none of its text is ever markup."""

import io
import json
import logging
import re
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pypdf
import typst

from flare.errors import FlareError
from flare.render.layout import REVIEW_HEADING, SOURCES_HEADING, Claim, Layout, Reference, is_right_to_left
from flare.render.pictures import load_pictures

# Typst's own Libertinus Serif has Latin, Greek, Cyrillic and Hebrew. Other scripts use the system's fonts.
FONT_PACKAGES = (
    "noto_cjk_sans_otc",
    "fontpkg_noto_sans_arabic",
    "fontpkg_noto_sans_devanagari",
    "fontpkg_noto_sans_thai",
)
_FIGURE_BOX = (430, 280)
_LONGEST_LINK = 8000  # Typst's limit.
log = logging.getLogger(__name__)


def to_pdf(layout: Layout) -> bytes:
    with TemporaryDirectory() as name:
        folder = Path(name)
        widths = {}
        for n, picture in load_pictures(layout).items():
            (folder / f"image-{n}").write_bytes(picture.data)
            widths[n] = picture.fitted(*_FIGURE_BOX)
        report = json.dumps(_report(layout, widths), ensure_ascii=False)
        (folder / "report.json").write_text(report, "utf-8")
        (folder / "report.typ").write_bytes((files("flare.render") / "templates/report.typ").read_bytes())
        try:
            pdf = typst.compile(folder / "report.typ", font_paths=_fonts())
        except typst.TypstError as error:
            raise FlareError(
                f"Cannot typeset the PDF: {error.message}. Try --format docx or html."
            ) from error
    _warn_of_missing_glyphs(report)
    assert isinstance(pdf, bytes)
    return _signed(pdf)


@cache
def _fonts() -> typst.Fonts:
    specs = filter(None, map(find_spec, FONT_PACKAGES))
    return typst.Fonts(font_paths=[path for spec in specs for path in spec.submodule_search_locations or ()])


def _report(layout: Layout, image_widths: dict[int, float]) -> dict[str, Any]:
    def figure(reference: Reference) -> dict[str, Any]:
        width = image_widths[reference.n]
        return {"n": reference.n, "caption": reference.caption, "alt": reference.text, "width": width}

    parts = [
        {
            "heading": _directed(part.heading),
            "paragraphs": [
                {
                    "rtl": is_right_to_left(paragraph.claims[0].text),
                    "claims": [_claim(claim, layout.is_check) for claim in paragraph.claims],
                    "figures": [figure(shown) for shown in paragraph.figures if shown.n in image_widths],
                }
                for paragraph in part.paragraphs
            ],
        }
        for part in layout.parts
    ]
    return {
        "title": _directed(layout.title),
        "byline": layout.byline,
        "tally": layout.tally,
        "notices": layout.notices,
        "is_check": layout.is_check,
        "cjk_font": _cjk_font(layout.title + "".join(claim.text for claim in layout.claims)),
        "parts": parts,
        "review_heading": REVIEW_HEADING,
        "review": [_claim(claim, with_excerpts=False) for claim in layout.review],
        "sources_heading": SOURCES_HEADING,
        "sources": [_source(reference) for reference in layout.references],
    }


def _directed(text: str) -> dict[str, Any]:
    return {"text": text, "rtl": is_right_to_left(text)}


def _claim(claim: Claim, with_excerpts: bool) -> dict[str, Any]:
    names = ("text", "verdict", "verdict_words", "mark", "note", "place", "gap")
    excerpts = [
        (item.reference.n, " ".join(text.split())) for item in claim.evidence for text in item.excerpts
    ]
    return {name: getattr(claim, name) for name in names} | {
        "citations": [item.reference.n for item in claim.evidence],
        "excerpts": excerpts if with_excerpts else [],
    }


def _source(reference: Reference) -> dict[str, Any]:
    link = reference.link if len(reference.link) <= _LONGEST_LINK else ""
    return asdict(reference) | {"name": reference.name, "link": link, "text": ""}


def _cjk_font(text: str) -> str:
    """The same character is drawn differently in each region."""
    region = "JP" if re.search(r"[\u3040-\u30ff]", text) else "KR" if re.search(r"[가-힣]", text) else "SC"
    return f"Noto Sans CJK {region}"


def _warn_of_missing_glyphs(text: str) -> None:
    # Typst draws an empty box without a word, except in PDF/A, where it is an error.
    characters = " ".join(sorted(c for c in set(text) if not c.isascii() and c.isprintable()))
    try:
        typst.compile(
            b"#sys.inputs.characters",
            font_paths=_fonts(),
            sys_inputs={"characters": characters},
            pdf_standards="a-2b",
            timestamp=0,
        )
    except typst.TypstError as error:
        example = next((f", such as {c} (U+{ord(c):04X})" for c in error.message if not c.isascii()), "")
        log.warning(
            "No font has some of the PDF's characters%s, so they are empty boxes. Install a font "
            "for their script (Noto has most), or use --format docx or html.",
            example,
        )


def _signed(pdf: bytes) -> bytes:
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf), keep_initial_header=True)
    writer.xmp_metadata = None  # It would name another creator.
    writer.add_metadata({"/Creator": "flare", "/Producer": "Typst"})
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()

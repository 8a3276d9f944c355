"""A Word document with real heading styles, and citations that jump to their sources."""

import io
import re
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from flare.render.layout import (
    REVIEW_HEADING,
    SIGNATURE,
    SOURCES_HEADING,
    Claim,
    Layout,
    Reference,
    is_right_to_left,
)
from flare.render.pictures import Picture, load_pictures

_INK, _SOFT, _ACCENT, _WARNING = "20232A", "666D7A", "B8470F", "C22F3A"
_LONGEST_PROPERTY = 255
_FIGURE_BOX = (430, 300)


def to_docx(layout: Layout) -> bytes:
    document = _blank_document(layout.title)
    _paragraph(document, layout.title, "Title")
    _paragraph(document, f"{layout.byline}\n{layout.tally}", "Subtitle")
    for notice in layout.notices:
        _paragraph(document, notice, "Notice")
    _add_body(document, layout)
    if layout.review:
        _paragraph(document, REVIEW_HEADING, "Heading 1")
        for claim in layout.review:
            _add_finding(document, claim)
    if layout.references:
        _paragraph(document, SOURCES_HEADING, "Heading 1")
        for reference in layout.references:
            _add_source(document, reference)
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _add_body(document: Document, layout: Layout) -> None:
    pictures = load_pictures(layout)
    for part in layout.parts:
        if part.heading:
            _paragraph(document, part.heading, "Heading 1")
        for paragraph in part.paragraphs:
            if layout.is_check:
                for claim in paragraph.claims:
                    _add_finding(document, claim)
                    _add_excerpts(document, claim)
            else:
                _add_prose(document, paragraph.claims)
            for figure in paragraph.figures:
                if figure.n in pictures:
                    _add_figure(document, figure, pictures[figure.n])


def _add_prose(document: Document, claims: tuple[Claim, ...]) -> None:
    paragraph = document.add_paragraph()
    _set_direction(paragraph, claims[0].text)
    for claim in claims:
        _add_claim(paragraph, claim)
        if claim.mark:
            paragraph.add_run(f" ({claim.mark})", "Flag" if claim.needs_review else "Detail").italic = True
        if claim is not claims[-1]:
            paragraph.add_run(claim.gap)


def _add_claim(paragraph: Paragraph, claim: Claim) -> None:
    _run(paragraph, claim.text)
    for evidence in claim.evidence:
        n = evidence.reference.n
        _link(paragraph, f"[{n}]", {"w:anchor": f"source_{n}"}).font.superscript = True


def _add_finding(document: Document, claim: Claim) -> None:
    paragraph = document.add_paragraph(style="List Bullet")
    place = f" ({claim.place})" if claim.place else ""
    paragraph.add_run(claim.verdict_words.capitalize(), "Flag" if claim.needs_review else None).bold = True
    _run(paragraph, f"{place}: ")
    _add_claim(paragraph, claim)
    if claim.note:
        _run(paragraph, f"\n{claim.note}", "Detail")


def _add_excerpts(document: Document, claim: Claim) -> None:
    for evidence in claim.evidence:
        for excerpt in evidence.excerpts:
            words = " ".join(excerpt.split())
            _paragraph(document, f"[{evidence.reference.n}] “{words}”", "List Continue")


def _add_figure(document: Document, figure: Reference, picture: Picture) -> None:
    shape = document.add_picture(io.BytesIO(picture.data), width=Pt(picture.fitted(*_FIGURE_BOX)))
    shape._inline.docPr.set("descr", _valid_xml(figure.text))
    holder = document.paragraphs[-1]
    holder.paragraph_format.keep_with_next = True
    caption = _paragraph(document, f"[{figure.n}] {figure.caption}", "Caption")
    holder.alignment = caption.alignment = WD_ALIGN_PARAGRAPH.CENTER


def _add_source(document: Document, reference: Reference) -> None:
    paragraph = document.add_paragraph(style="Source")
    bookmark = {"w:id": str(reference.n)}
    paragraph._p.append(_element("w:bookmarkStart", bookmark | {"w:name": f"source_{reference.n}"}))
    paragraph.add_run(f"[{reference.n}]\t")
    paragraph._p.append(_element("w:bookmarkEnd", bookmark))
    _run(paragraph, reference.name).bold = True
    paragraph.add_run("\n")
    if reference.link:
        target = document.part.relate_to(reference.link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
        _link(paragraph, reference.location, {"r:id": target})
    else:
        _run(paragraph, reference.location, "Detail")
    _run(paragraph, "".join(f" · {remark}" for remark in reference.remarks), "Detail")


def _paragraph(document: Document, text: str, style: str) -> Paragraph:
    paragraph = document.add_paragraph(style=style)
    _set_direction(paragraph, text)
    _run(paragraph, text)
    return paragraph


def _run(paragraph: Paragraph, text: str, style: str | None = None) -> Run:
    run = paragraph.add_run(_valid_xml(text), style)
    if is_right_to_left(text):
        run.font.rtl = True
    return run


def _set_direction(paragraph: Paragraph, text: str) -> None:
    if is_right_to_left(text):
        paragraph._p.get_or_add_pPr().append(_element("w:bidi", {}))


def _link(paragraph: Paragraph, text: str, target: dict[str, str]) -> Run:
    run = _run(paragraph, text, "Hyperlink")
    link = _element("w:hyperlink", target)
    link.append(run._r)
    paragraph._p.append(link)
    return run


def _valid_xml(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", text)


def _element(tag: str, attributes: dict[str, str]) -> Any:
    return OxmlElement(tag, {qn(name): value for name, value in attributes.items()})


def _blank_document(title: str) -> Document:
    document = docx.Document()
    properties = document.core_properties
    properties.title = _valid_xml(title)[:_LONGEST_PROPERTY]
    properties.comments = SIGNATURE
    properties.author = properties.last_modified_by = ""
    properties.created = properties.modified = datetime.now(UTC)
    _define_styles(document)
    footer = document.sections[0].footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(_element("w:fldSimple", {"w:instr": "PAGE"}))
    return document


def _define_styles(document: Document) -> None:
    styles = document.styles
    for name in ("Hyperlink", "Flag", "Detail"):
        styles.add_style(name, WD_STYLE_TYPE.CHARACTER, builtin=name == "Hyperlink")
    for name in ("Notice", "Source"):
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    colours = {
        _INK: ("Title", "Heading 1"),
        _SOFT: ("Subtitle", "Caption", "Detail", "List Continue"),
        _ACCENT: ("Hyperlink", "Notice"),
        _WARNING: ("Flag",),
    }
    for colour, names in colours.items():
        for name in names:
            styles[name].font.color.rgb = RGBColor.from_string(colour)
    (rule,) = styles["Title"].element.xpath(".//w:bottom")
    rule.getparent().replace(rule, _element("w:bottom", {"w:val": "single", "w:sz": "8", "w:color": _ACCENT}))
    styles["Notice"].font.italic = True
    styles["Subtitle"].font.italic = False
    styles["Subtitle"].font.size = styles["Source"].font.size = Pt(9.5)
    styles["Heading 1"].paragraph_format.space_after = Pt(4)
    hanging = styles["Source"].paragraph_format
    hanging.left_indent, hanging.first_line_indent, hanging.space_after = Pt(28), Pt(-28), Pt(5)
    hanging.keep_together = True

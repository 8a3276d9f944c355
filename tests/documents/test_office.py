import datetime

import docx
import pptx
from docx.oxml import parse_xml
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.documents.samples import lines, passages

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def fill(table, rows):
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text


def test_docx():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Running header"
    document.add_heading("The port", 0)
    document.add_heading("Boats", 1)
    document.add_paragraph("Trawlers", "List Bullet")
    fill(document.add_table(2, 2), [["Name", "Length"], ["Ada", "12 m"]])
    document.add_paragraph().add_run("Costs").bold = True
    paragraph = document.add_paragraph("They rose.")
    paragraph.add_run("3").font.superscript = True
    document.save("a.docx")
    boats, costs = passages("a.docx")
    assert (boats.text, boats.location) == ("Trawlers\nName: Ada; Length: 12 m.", "a.docx#heading=Boats")
    assert (costs.title, costs.heading, costs.text) == ("The port", "Costs", "They rose.")
    assert costs.date == "", "the template's date is not the document's"


def test_docx_tracked_changes_controls_and_date():
    document = docx.Document()
    document.core_properties.created = datetime.datetime(2022, 6, 1)
    document.element.body.insert(
        0,
        parse_xml(
            f"""<w:sdt {W}><w:sdtContent><w:p><w:r><w:t xml:space="preserve">It costs </w:t></w:r>
            <w:del><w:r><w:delText>4</w:delText></w:r></w:del><w:ins><w:r><w:t>5.</w:t></w:r></w:ins>
            <w:r><w:rPr><w:vanish/></w:rPr><w:t>Unseen</w:t></w:r></w:p></w:sdtContent></w:sdt>"""
        ),
    )
    document.save("a.docx")
    assert [(p.text, p.date, p.location) for p in passages("a.docx")] == [
        ("It costs 5.", "2022-06-01", "a.docx#paragraph=1")
    ]


def test_pptx():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "The port"
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Boats"
    slide.placeholders[1].text = "Trawlers\nFerries"
    fill(slide.shapes.add_table(2, 2, 0, 5_000_000, 9, 9).table, [["Name", "Length"], ["Ada", "12 m"]])
    data = CategoryChartData()
    data.categories = ["May"]
    data.add_series("Catch", [4.5])
    slide.shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, 0, 6_000_000, 9, 9, data)
    slide.notes_slide.notes_text_frame.text = "Ada is the oldest."
    deck.save("a.pptx")
    last = passages("a.pptx")[-1]
    assert (last.title, last.heading, last.location, last.date) == ("The port", "Boats", "a.pptx#slide=2", "")
    assert lines("a.pptx")[1:] == [
        "Trawlers",
        "Ferries",
        "Name: Ada; Length: 12 m.",
        "Category: May; Catch: 4.5.",
        "Ada is the oldest.",
    ]

import textwrap

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

from flare.documents import ocr
from flare.documents.reading import UnreadableError
from tests.documents.samples import PROSE, lines, passages

OTHER = "Inland the farms grow barley for the brewery. Most of them are still owned by their founders."


def draw(canvas, texts, x=72, y=700, font=("Helvetica", 10)):
    canvas.setFont(*font)
    for index, text in enumerate(texts):
        canvas.drawString(x, y - 12 * index, text)


def make(*pages, **options):
    """Each page is a list of arguments for `draw`."""
    canvas = Canvas("a.pdf", (612, 792), invariant=True, **options)
    for page in pages:
        for arguments in page:
            draw(canvas, *arguments)
        canvas.showPage()
    canvas.save()
    return "a.pdf"


def test_two_columns_drawn_across_are_read_down():
    left, right = textwrap.wrap(PROSE, 45), textwrap.wrap(OTHER, 45)
    page = [(["A survey of the town and of all the country that lies around it"], 72, 730, ("Helvetica", 18))]
    for index in range(len(left)):
        page += [
            (left[index : index + 1], 72, 700 - 12 * index),
            (right[index : index + 1], 320, 700 - 12 * index),
        ]
    (passage,) = passages(make(page))
    assert passage.text.split("\n") == [PROSE.strip(), OTHER]
    assert passage.title.startswith("A survey")
    assert passage.date == ""


def test_running_headers_and_page_numbers_are_left_out():
    pages = [
        [
            (["Town survey"], 72, 760),
            ([f"Street {n} has {n + 4} houses."],),
            ([f"Draft, page {n} of 3"], 72, 30),
        ]
        for n in (1, 2, 3)
    ]
    assert [(p.text, p.location) for p in passages(make(*pages))] == [
        (f"Street {n} has {n + 4} houses.", f"a.pdf#page={n}") for n in (1, 2, 3)
    ]


def test_hyphens_at_line_ends():
    texts = [
        "The sea-wall was built in an inter-",
        "national effort, and the old sea-",
        "wall by a self-",
        "taught mason.",
    ]
    assert lines(make([(texts,)])) == [
        "The sea-wall was built in an international effort, and the old sea-wall by a self-taught mason."
    ]


def test_a_sentence_that_crosses_pages_is_cited_where_it_starts():
    found = passages(make([(["The harbour was rebuilt after"],)], [(["the storm. Its wall is new."],)]))
    assert [(p.text, p.location) for p in found] == [
        ("The harbour was rebuilt after the storm.", "a.pdf#page=1"),
        ("Its wall is new.", "a.pdf#page=2"),
    ]


def test_headings_lists_footnote_marks_and_references():
    page = [
        (["Boats"], 72, 720, ("Helvetica-Bold", 10)),
        (["Two kinds use the port.", "• Trawlers", "• Ferries"],),
        (["12"], 176, 704, ("Helvetica", 6)),
        (["References"], 72, 600, ("Helvetica-Bold", 10)),
        (["[1] J. Smith. Ports of the north. London, 1990."], 72, 580),
    ]
    assert lines(make(page)) == ["Two kinds use the port.", "Trawlers", "Ferries"]


@pytest.mark.parametrize("style", [[], [("GRID", (0, 0), (-1, -1), 0.5, "black")]])
@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_over_two_pages_keeps_its_column_names(style, repeated):
    rows = [["Boat", "Note", "Crew"], ["Ada", "Built in the old yard\nof the town", "4"]]
    rows += [[f"No {n}", "Steel", str(n)] for n in range(50)]
    SimpleDocTemplate("a.pdf").build([Table(rows, style=style, repeatRows=repeated)])
    assert lines("a.pdf") == [
        "Boat: Ada; Note: Built in the old yard of the town; Crew: 4.",
        *(f"Boat: No {n}; Note: Steel; Crew: {n}." for n in range(50)),
    ]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_turned_pages(angle):
    canvas = Canvas("a.pdf", (600, 600))
    canvas.translate(300, 300)
    canvas.rotate(angle)
    draw(canvas, textwrap.wrap(PROSE, 60), -200, 100)
    canvas.rotate(45)
    draw(canvas, ["DRAFT"], 0, 0, ("Helvetica", 60))
    canvas.save()
    assert lines("a.pdf") == [PROSE.strip()]


def test_encrypted():
    with pytest.raises(UnreadableError, match="encrypted"):
        passages(make([([OTHER],)], encrypt="password"))


@pytest.mark.parametrize("typed_page", [False, True])
def test_scans_without_ocr_are_reported(monkeypatch, caplog, typed_page):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    canvas = Canvas("a.pdf", (612, 792))
    canvas.drawImage(ImageReader(Image.new("L", (60, 80))), 0, 0, 612, 792)
    if typed_page:
        canvas.showPage()
        draw(canvas, [OTHER])
    canvas.save()
    if typed_page:
        assert lines("a.pdf") == [OTHER]
        assert "no text on scanned page 1" in caplog.text
    else:
        with pytest.raises(UnreadableError, match=r"no text.*\[ocr\]"):
            passages("a.pdf")

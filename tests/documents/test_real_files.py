import re

import pytest

from tests.documents.samples import passages

# File, words that must be in one line of a passage, and where that passage is.
EXPECTED = [
    ("amt_handbook_sample.pdf", "The wing type that is the most common ranges in size", "page=1"),
    ("amt_handbook_sample.pdf", "removed and reused without impairing", "page=1"),
    ("introduction.md", "Optical character recognition is a technology", "L15"),
    ("multi_page.pdf", "Google Docs (2006): The introduction of cloud-based", "page=2"),
    ("pep-0008.rst", "Limit all lines to a maximum of 79 characters.", "L211"),
    ("powerpoint_sample.pptx", "Some notes on the second slide.", "slide=2"),
    ("stanley-cups.csv", "Team: Blues; Location: STL; Stanley Cups: 1.", "L3"),
    ("wiki_duck.html", "Ducks have many predators.", "Predators"),
    ("winter-sports.epub", "amazingly silly proverb", "heading=CHAPTER I THE SUN-SEEKER"),
    ("word_sample.docx", "Food: Ash, Elm, Maple; Calories per portion: 50.", "heading=Let’s eat"),
    ("word_tables.docx", "Header 0.0: Cell 1.0; Header 0.1: Cell 1.1;", "heading=Test with tables"),
    ("xlsx_01.xlsx", "col-1: 4; col-2: 8; col-3: 12; col-4: 16.", "sheet=Sheet2&row=5"),
]
DEBRIS = re.compile(
    r"\.\[\d+\]|\]\(http|``|:pep:|Jump to|Retrieved \d|ISBN|\b7-45\b|[a-z]- [a-z]{4}|[\x00-\x09]"
)


@pytest.mark.parametrize(("name", "words", "place"), EXPECTED)
def test_real_files_give_clean_located_prose(data_folder, name, words, place):
    found = passages(data_folder / "documents" / name)
    assert next(p.location for p in found if words in p.text).endswith(f"#{place}")
    assert [match for p in found for match in DEBRIS.findall(p.text)] == []
    assert max(len(p.text.split()) for p in found) <= 180


@pytest.mark.full
def test_a_scan_in_two_columns(data_folder):
    pytest.importorskip("rapidocr")
    text = "\n".join(p.text for p in passages(data_folder / "documents" / "linn.pdf"))
    assert "Each of the 100 sequences contains 32 simultaneous, polyphonic tracks." in text
    assert "SINGLE STEP function. To overdub notes at specific points within a sequence, simply use" in text

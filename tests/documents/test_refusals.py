import gzip
import json
import random
import zipfile
from pathlib import Path

import docx
import pytest
from reportlab.pdfgen.canvas import Canvas

from flare.documents import limits
from flare.documents.formats import DOCUMENTS, RECORDS
from flare.documents.reading import UnreadableError, read_blocks
from tests.documents.samples import passages, write


def reason(name, content=None):
    with pytest.raises(UnreadableError) as raised:
        passages(name, content)
    return raised.value.reason


@pytest.mark.parametrize("extension", sorted({*DOCUMENTS, *RECORDS}))
def test_empty_and_corrupt_files(extension):
    assert reason(f"a{extension}", b"") == "it is empty"
    assert reason(f"b{extension}", b" \n")
    assert "binary" in (why := reason(f"c{extension}", random.Random(0).randbytes(4000))) or "corrupt" in why


def test_missing_encrypted_and_cut_short():
    assert "No such file" in reason("a.txt")
    assert "encrypted" in reason("a.docx", b"\xd0\xcf\x11\xe0" + bytes(600))
    assert "cut short" in reason("a.jsonl.gz", gzip.compress(b'{"text": "One."}\n' * 99)[:-12])


def test_files_that_unpack_too_far(monkeypatch):
    monkeypatch.setattr(limits, "RATIO_APPLIES_FROM_BYTES", 100_000)
    with zipfile.ZipFile("a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 2_000_000)
    assert "unpacked size" in reason("a.docx")
    assert "unpacked size" in reason("a.jsonl.gz", gzip.compress(b" " * 2_000_000))


def test_a_huge_file_is_refused_unread():
    with write("a.txt", "x").open("r+b") as file:
        file.truncate(limits.MAX_TEXT_BYTES + 1)
    assert "limit of 256 MB" in reason("a.txt")


@pytest.mark.parametrize(("name", "level"), [("a.json", "["), ("a.html", "<div>"), ("a.md", "> ")])
def test_deep_nesting(name, level):
    assert "nested" in reason(name, level * 5000 + "1")


def test_own_reports_are_not_evidence_but_can_be_checked():
    document = docx.Document()
    document.add_paragraph("It is old.")
    document.core_properties.comments = "Written by flare"
    document.save("a.docx")
    canvas = Canvas("a.pdf")
    canvas.setCreator("flare")
    canvas.drawString(72, 400, "It is old.")
    canvas.save()
    write("a.md", "It is old.\n\n<!-- Written by flare -->\n")
    write("a.html", '<meta name="generator" content="flare"><p>It is old.')
    for name in ("a.docx", "a.pdf", "a.md", "a.html"):
        assert "written by flare" in reason(name)
        assert [block.text for block in read_blocks(Path(name))] == ["It is old."]
    report = dict.fromkeys(("version", "topic", "method", "sections", "sources"), 1)
    assert "written by flare" in reason("a.json", json.dumps(report))
    assert "written by flare" in reason("a.jsonl", '{"format": "flare-trace", "version": 1}\n')

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flare.documents.encoding import decode, read_lines
from tests.documents.samples import lines, passages, write

TEXT = "Zoë’s café in Köln costs €3.\nThe façade is “naïve”.\n"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(encoding, line_end):
    data = TEXT.replace("\n", line_end).encode(encoding)
    assert decode(data) == TEXT
    assert "".join(read_lines(write("a.txt", data))) == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("港口在那年冬天的大风暴之后重建。新的防波堤可以保护四十艘船。\n", "gb18030"),
        ("港口在那年冬天的大风暴之后重建。新的防波堤可以保护四十艘船。\n", "utf-16-le"),
        ("Гавань была перестроена после сильного шторма той зимы.\n", "cp1251"),
    ],
)
def test_other_scripts(text, encoding):
    assert decode((text * 3).encode(encoding)) == text * 3


def test_a_windows_byte_far_into_a_file():
    data = b'{"text": "Plain."}\n' * 5000 + '{"text": "Café."}\n'.encode("cp1252")
    assert passages("a.jsonl", data)[-1].text == "Café."


def test_gzip_and_upper_case():
    assert lines("A.TXT.GZ", gzip.compress("Café au lait.".encode("utf-16"))) == ["Café au lait."]


@given(st.binary())
def test_any_bytes_decode(data):
    assert "\r" not in decode(data)

"""Text, Markdown and RST, and the passages that they are cut into."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flare.documents.chunking import MAX_WORDS, split_text
from flare.documents.cleaning import count_words, without_footnote_marks
from flare.documents.dates import parse_date
from flare.documents.reading import read_blocks
from tests.documents.samples import PROSE, lines, passages, write

MARKDOWN = """---
title: "Port: a history"
date: 2021-03-04
---
# The port

It was **rebuilt** after the [storm](http://example.org) of
1953.[12] It uses `List<Boat>` and `ids[1]`.[^a]

## Boats

- Trawlers
- Ferries

| Name | Length |
|------|--------|
| Ada  | 12 m   |

```python
launch(boat)
sink(boat)
```

## References

1. Smith, J. (1990). Ports. London.
"""


def test_markdown():
    first, second, code = passages("a.md", MARKDOWN)
    assert first.text == "It was rebuilt after the storm of 1953. It uses List<Boat> and ids[1]."
    assert (first.title, first.heading, first.date) == ("Port: a history", "The port", "2021-03-04")
    assert (first.location, second.location, code.location) == ("a.md#L7", "a.md#L12", "a.md#L19")
    assert second.text == "Trawlers\nFerries\nName: Ada; Length: 12 m."
    assert [p.position for p in (first, second, code)] == [0, 1, 2]


def test_blocks_come_in_order_with_their_kinds():
    kinds = [block.kind for block in read_blocks(write("a.md", MARKDOWN + "\n<!-- Written by flare -->\n"))]
    assert " ".join(kinds) == "heading paragraph heading item item row code heading reference"


def test_markdown_dialects():
    text = (
        "(target)=\n\n!!! note\n    Keep it dry.\n\n"
        "```{tip}\nSee {ref}`the map <map>`.\n```\n\n> [!NOTE]\n> Ask [[Port|us]].\n"
    )
    assert lines("a.md", text) == ["Keep it dry.", "See the map.", "Ask us."]


def test_prose_under_a_references_heading_is_kept():
    text = "# C++\n## References\nA reference is another name for an object that already exists.\n"
    assert lines("a.md", text) == ["A reference is another name for an object that already exists."]


def test_plain_text():
    text = (
        "Harbour memo\nDate: 3 May 2024\n\nThe wall was rebuilt after the storm by the firm of\n"
        "Smith and Sons, a well-\nknown builder.\n\nCosts\n-----\n- Stone\n- Labour and\n  transport\n"
    )
    first, second = passages("a.txt", text)
    assert (
        first.text
        == "The wall was rebuilt after the storm by the firm of Smith and Sons, a well-known builder."
    )
    assert (first.title, first.date, first.location) == ("Harbour memo", "2024-05-03", "a.txt#L4")
    assert (second.heading, second.text) == ("Costs", "Stone\nLabour and transport")


def test_a_file_without_a_date_gets_none():
    assert passages("a.txt", PROSE)[0].date == ""


def test_rst():
    write("secret.txt", "Hidden words.")
    text = (
        "Port\n====\n\n:Date: 2020-01-02\n\nCall :func:`~port.open` on the *old*\nwall [1]_.\n\n"
        ".. include:: secret.txt\n\n.. versionadded:: 2.0\n\n   It floats.\n\n"
        "====  ======\nName  Length\n====  ======\nAda   12\n====  ======\n"
    )
    (passage,) = passages("a.rst", text)
    assert passage.text == "Call open on the old wall.\nIt floats.\nName: Ada; Length: 12."
    assert (passage.title, passage.date, passage.location) == ("Port", "2020-01-02", "a.rst#L6")


def test_passages_keep_to_their_section_and_size():
    text = "# A\n" + "".join(f"Part {n}. {PROSE}\n\n" for n in range(12)) + f"## B\n{PROSE}"
    *first, last = passages("a.md", text)
    assert all(60 <= count_words(p.text) <= MAX_WORDS and p.text.endswith(".") for p in first)
    assert (last.heading, last.text) == ("B", PROSE.strip())


def test_repeated_passages_are_read_once():
    assert len(passages("a.md", f"## A\n{PROSE * 2}\n## B\n{PROSE * 2}")) == 1


def test_chinese_is_unwrapped_and_split():
    found = passages("a.txt", "".join(f"港口在第{n}年冬天的大风暴\n之后重建。" for n in range(100)))
    assert len(found) > 3
    assert all(p.text.endswith("。") and " " not in p.text for p in found)


@given(st.lists(st.sampled_from([PROSE, "word " * 400, "港口重建。", "x" * 4000, "U.S. "]), max_size=8))
def test_splitting_loses_nothing(parts):
    pieces = split_text("".join(parts))
    assert "".join("".join(pieces).split()) == "".join("".join(parts).split())
    assert all(count_words(piece) <= 2 * MAX_WORDS for piece in pieces)


@pytest.mark.parametrize("text", ["As shown in [3].", "The range [1, 5] is used.", "Read argv[1] first."])
def test_brackets_that_belong_to_the_sentence_stay(text):
    assert without_footnote_marks(text) == text


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("2024-05-03T10:00:00Z", "2024-05-03"),
        ("Friday, May 3rd, 2024", "2024-05-03"),
        ("3. März 2024", "2024-03-03"),
        ("03.05.2024", "2024-05-03"),
        ("05/23/2024", "2024-05-23"),
        ("03/05/2024", "2024"),
        ("May 2024", "2024-05"),
        ("2024年5月3日", "2024-05-03"),
        ("2024-13-45", ""),
        ("Version 2024", ""),
    ],
)
def test_dates(text, date):
    assert parse_date(text) == date

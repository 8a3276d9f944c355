import json
import tracemalloc

import pytest

from flare.documents.reading import UnreadableError, read_passages
from tests.documents.samples import PROSE, passages, write


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"id": "7", "title": "Port", "text": "It is old."}'),
        ("a.jsonl", '{"_id": "7", "title": "Port", "text": "It is\\nold.", "metadata": {}}'),
        ("a.jsonl", '{"id": 7, "contents": "\\"Port\\"\\nIt is old.", "score": NaN}'),
        ("a.json", '{"id": "7", "title": "Port", "text": "It is old."}\n\n'),
        ("a.json", '{"documents": [{"ID": "7", "Title": "Port", "Text": "It is old."}]}'),
        ("a.json", '{"7": {"title": "Port", "text": "It is old."}}'),
        ("a.jsonl", '[\n{"id": "7", "title": "Port", "text": "It is old."}\n]'),
        ("a.tsv", ' ID \tText\tTitle\r\n7\t"It is\r\nold."\tPort\r\n'),
        ("a.tsv", 'id\ttext\ttitle\n7\t"It is old."\tPort\n'),
    ],
)
def test_every_layout_gives_the_same_record(name, content):
    assert [(p.document, p.title, p.text) for p in passages(name, content)] == [("7", "Port", "It is old.")]


def test_json_lines_named_json():
    found = passages("a.json", '{"contents": "One."}\n{"contents": "Two.", "date": "3 May 2024"}\n')
    assert [(p.document, p.location, p.date) for p in found] == [
        ("a.json", "a.json#L1", ""),
        ("a.json", "a.json#L2", "2024-05-03"),
    ]


def test_only_long_records_are_split():
    records = [{"id": "short", "text": PROSE * 10}, {"id": "long", "text": PROSE * 20}]
    found = passages("a.jsonl", "\n".join(map(json.dumps, records)))
    assert found[0].text == (PROSE * 10).strip()
    assert " ".join(p.text for p in found[1:]) == (PROSE * 20).strip()
    assert {p.document for p in found[1:]} == {"long"}
    assert len({p.id for p in found}) == len(found) > 3


def test_a_bad_line_costs_only_itself(caplog):
    found = passages("a.jsonl", '{"text": "One."}\n{"text": \n[1]\n{"text": "Two."}\n')
    assert [p.text for p in found] == ["One.", "Two."]
    assert "a.jsonl: line 2 is not valid JSON" in caplog.text
    assert "line 3" in caplog.text


def test_a_stray_quotation_mark_in_dpr():
    found = passages("a.tsv", 'id\ttext\ttitle\n1\t"Open\tA\n2\tNext.\tB\n')
    assert [(p.document, p.title) for p in found] == [("1", "A"), ("2", "B")]


def test_records_without_text_read_as_rows():
    found = passages("a.json", '[{"team": "Blues", "cups": 1, "home": {"city": "STL"}}]')
    assert found[0].text == "team: Blues; cups: 1; home city: STL."


def test_settings_files_are_refused():
    with pytest.raises(UnreadableError, match="no list of records"):
        passages("package.json", '{"name": "x", "version": "1"}')


def test_memory_does_not_grow_with_the_file():
    path = write("a.jsonl", (json.dumps({"id": "1", "title": "T", "text": PROSE * 5}) + "\n") * 8000)
    tracemalloc.start()
    count = sum(1 for _ in read_passages(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 8000
    assert peak < path.stat().st_size / 5

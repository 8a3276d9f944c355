import json

import pytest

from tests.retrieval.corpora import TOWN, write_files, write_records


def test_json_follows_the_contract_and_torch_stays_unloaded(run_flare, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    write_files("town", TOWN)
    result = run_flare("search", "bridge deck", "--corpus", "town", "--top-k", 1, "--format", "json")
    (hit,) = json.loads(result.stdout)
    assert hit.pop("score") > 0
    assert hit == {
        "document": "town/bridge.md",
        "title": "Harbour Bridge",
        "location": "town/bridge.md#L7",
        "text": "Its deck was replaced in 1952.",
        "heading": "Repairs",
        "date": "",
    }
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "tantivy" in imported and "torch" not in imported


@pytest.mark.parametrize("format", ["text", "json"])
def test_documents_cannot_steer_the_terminal(run_flare, format):
    write_records("r.jsonl", {"a": ("[red]Mill\x1b[2J", "Barley \x9b2J grew.")})
    output = run_flare("search", "barley", "--corpus", "r.jsonl", "--format", format).stdout
    assert "[red]Mill" in output and "r.jsonl#L1" in output
    assert "\x1b" not in output and "\x9b" not in output


def test_no_match_is_an_empty_list(run_flare):
    result = run_flare("search", "(*)", "--corpus", write_files("town", TOWN), "--format", "json")
    assert (result.returncode, json.loads(result.stdout)) == (0, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "query is empty"),
        (["x", "--format", "xml"], "text, json"),
        (["x", "--corpus", "no"], "not exist"),
    ],
)
def test_bad_input(run_flare, arguments, message):
    result = run_flare("search", *arguments)
    assert result.returncode == 2
    assert message in result.stderr

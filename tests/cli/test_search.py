import json

import pytest

from flare.settings import Settings
from flare.wiring.search import search_sources
from tests.fakes import ListRetriever, passage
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


@pytest.mark.parametrize(
    ("corpus", "found"), [((), ["w1.md", "w2.md"]), (("town",), ["town/mill.md", "w1.md"])]
)
def test_the_web_takes_turns_with_the_corpus(monkeypatch, corpus, found):
    web = ListRetriever(passage("w1", "Barley is a cereal."), passage("w2", "Barley makes malt."))
    monkeypatch.setattr("flare.wiring.web.open_web", lambda settings: web)
    write_files("town", TOWN)
    passages = search_sources(Settings(corpus=corpus, web="wikipedia"), "barley", 2)
    assert [each.document for each in passages] == found


def test_a_query_may_start_with_a_dash(run_flare):
    assert "Marrowby" in run_flare("search", "-harbour").stdout

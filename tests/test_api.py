import runpy
from pathlib import Path

import pytest

import flare
from flare.errors import ModelError
from flare.trace import TraceWriter, latest_trace, read_events
from tests.fakes import ListRetriever, ScriptedModel, passage

EXAMPLES = Path(__file__).parents[1] / "examples"
NOTES = ListRetriever(passage("a", "Orley has a mill."))


def write(*replies, **options):
    return flare.write("Orley", model=ScriptedModel(*replies), retriever=NOTES, method="flare", **options)


def test_every_public_name_exists():
    assert [name for name in flare.__all__ if not hasattr(flare, name)] == []


def test_steps_are_streamed_and_the_trace_rebuilds_the_report():
    steps = []
    report = write("Orley has a ~mill.", on_step=steps.append, trace="run.jsonl", output="out/report.md")
    assert tuple(steps) == report.steps
    assert flare.read_trace("run.jsonl") == report
    assert "Orley has a mill." in Path("out/report.md").read_text("utf-8")


def test_the_json_has_the_documented_fields():
    data = write("Orley has a mill.").to_dict()
    assert {"version", "topic", "method", "model", "needs_review", "sections", "sources", "stats"} <= set(
        data
    )
    sentence = data["sections"][0]["sentences"][0]
    assert {"text", "citations", "verdict", "quoted", "confidence", "retrieved"} <= set(sentence)
    assert set(data["sources"][0]) == {"n", "document", "title", "location", "text"}
    counts = {"model_calls", "searches", "prompt_tokens", "cached_tokens", "generated_tokens", "withheld"}
    assert set(data["stats"]) == {"seconds", *counts}


def test_prompts_can_be_replaced():
    model = ScriptedModel("Fine.")
    flare.write(
        "Orley", model=model, method="none", prompts=flare.Prompts(system="", task="Sing of {topic}.")
    )
    assert [message.content for message in model.requests[0].messages] == ["Sing of Orley."]


@pytest.mark.parametrize(
    ("error", "reason"), [(KeyboardInterrupt(), "interrupted"), (ModelError("x"), "failed")]
)
def test_a_run_that_is_cut_short_keeps_its_trace(error, reason):
    with pytest.raises(type(error)):
        write("Orley has a mill.", error)
    report = flare.read_trace(latest_trace())
    assert (report.text, report.ended) == ("Orley has a mill.", reason)


def test_a_torn_trace_can_be_read_and_appended_to():
    write("Orley has a mill.", trace="run.jsonl")
    path = Path("run.jsonl")
    whole = read_events(path)
    path.write_bytes(path.read_bytes()[:-9])
    assert read_events(path) == whole[:-1]
    with TraceWriter(path, append=True) as trace:
        trace.write(whole[-1])
    assert read_events(path) == whole


def test_index_names_what_it_skipped():
    Path("notes").mkdir()
    Path("notes/a.md").write_text("Orley has a mill by the river.")
    Path("notes/b.pdf").write_text("not a PDF")
    assert [Path(file).name for file in flare.index("notes", "index")] == ["b.pdf"]


def test_a_misspelt_keyword_is_an_error():
    with pytest.raises(flare.InputError, match="words"):
        write(wrods=5)


@pytest.mark.real
def test_the_example_runs(capsys, monkeypatch, shared_home):
    monkeypatch.setenv("FLARE_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
    runpy.run_path(str(EXAMPLES / "own_parts.py"), run_name="__main__")
    assert "[1] glossary:" in capsys.readouterr().out

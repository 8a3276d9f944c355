import pytest

from flare.errors import NotCoveredError
from flare.report import assemble
from flare.settings import Settings
from flare.trace import TraceWriter, read_events
from flare.writing.job import Job, Parts
from flare.writing.loop import run
from flare.writing.prompts import Prompts
from tests.fakes import ListRetriever, ScriptedModel, passage

GOOD = passage("good", "The bridge opened in 1894. Buns are sold nearby.")
VAGUE = passage("vague", "The bridge is mentioned in a song.")
WRONG = passage("wrong", "The card game bridge needs four players.")
PAGE = passage("page", "The crossing opened in 1894. Cookies are used here.", accessed="2026-01-02")
TOPIC = "When could people first walk over that old bridge?"
SENTENCE = "The crossing opened in 1894."


class Evaluator:
    def relevance(self, query, texts):
        return [0.9 if "opened" in text else 0.3 if "song" in text else 0.01 for text in texts]


def write(model, local, web=None, history=(), prompts=None):
    parts = Parts(model, ListRetriever(local), Evaluator(), None, web)
    job = Job(TOPIC, Settings(method="crag", words=5), prompts=prompts or Prompts())
    return [*history, *run(job, parts, history)]


def searches(events):
    return [(search.source, search.query, search.grade) for search in events[1].searches]


def test_correct_writes_from_local_strips_and_cites_the_whole_passage():
    model, web = ScriptedModel("The bridge opened in 1894."), ListRetriever(PAGE)
    events = write(model, GOOD, web)
    assert searches(events) == [("local", TOPIC, "correct")] and not web.queries
    prompt = model.requests[-1].messages[-1].content
    assert "opened in 1894" in prompt and "Buns" not in prompt
    assert [source.passage for source in assemble(events).sources] == [GOOD]


def test_incorrect_writes_from_the_web_with_a_rewritten_query():
    model = ScriptedModel("river crossing", "river crossing", SENTENCE)
    events = write(model, WRONG, ListRetriever(PAGE))
    assert searches(events)[0] == ("local", TOPIC, "incorrect")
    assert searches(events)[-1] == ("web", "river crossing", "correct")
    prompt = model.requests[-1].messages[-1].content
    assert SENTENCE in prompt and "card game" not in prompt and "Cookies" not in prompt
    report = assemble(events)
    assert [source.passage for source in report.sources] == [PAGE] and "web sources" in report.notes[0]


def test_ambiguous_writes_from_both():
    model = ScriptedModel("river crossing", SENTENCE)
    events = write(model, VAGUE, ListRetriever(PAGE))
    assert searches(events) == [("local", TOPIC, "ambiguous"), ("web", "river crossing", "correct")]
    prompt = model.requests[-1].messages[-1].content
    assert SENTENCE in prompt and VAGUE.text in prompt


def test_ambiguous_writes_from_local_sources_when_the_web_gives_nothing():
    report = assemble(write(ScriptedModel("river crossing", VAGUE.text), VAGUE, ListRetriever()))
    assert [source.passage for source in report.sources] == [VAGUE]


def test_without_the_web_it_rewrites_and_then_refuses():
    assert assemble(write(ScriptedModel("river crossing", SENTENCE), PAGE)).text == SENTENCE
    model = ScriptedModel("river crossing", SENTENCE)
    with pytest.raises(NotCoveredError, match="--web wikipedia"):
        write(model, WRONG)
    assert len(model.requests) == 1


def test_a_resumed_run_has_the_same_strips_without_searching(tmp_path):
    first, second, web = ScriptedModel("river crossing", SENTENCE), ScriptedModel(SENTENCE), ListRetriever()
    with TraceWriter(tmp_path / "run.jsonl") as trace:
        for event in write(first, VAGUE, ListRetriever(PAGE))[:2]:
            trace.write(event)
    write(second, VAGUE, web, read_events(tmp_path / "run.jsonl"))
    assert second.requests == first.requests[1:] and not web.queries


def test_a_question_ends_in_its_conclusion():
    model = ScriptedModel("The bridge opened in 1894.", " 1894.")
    events = write(model, GOOD, prompts=Prompts(conclusion="So the answer is"))
    assert assemble(events).sentences[-1].text == "So the answer is 1894."

import math

import pytest

from flare.evaluation.task_prompts import PROMPTS
from flare.records import Generation, Token
from flare.report import assemble
from flare.settings import Settings
from flare.trace import TraceWriter, read_events
from flare.writing.job import Job
from flare.writing.loop import run
from tests.evaluation.sets import parts_with
from tests.fakes import ScriptedModel

BRIDGE = "Where was the designer of Orley Mill born?"
HOPS = (" was designed by Ada Renn.", " was born in Leeds.")
DATES = (" was built in 1820.", " was built in 1790.")


def answer(question, *replies, history=(), **settings):
    model = ScriptedModel(*replies)
    job = Job(question, Settings(**settings), prompts=PROMPTS["short-answer"])
    events = list(run(job, parts_with(model), history))
    return [*history, *events], model.requests


def verdicts(events):
    return [(sentence.text, sentence.verdict) for sentence in assemble(events).sentences]


def test_a_bridge_is_followed_before_the_model_is_asked():
    events, requests = answer(BRIDGE, *HOPS, " So the answer is Leeds.")
    prompt = requests[0].messages[-1].content
    assert "born in Leeds" in prompt
    assert "Orley School" not in prompt
    assert verdicts(events) == [
        ("Orley Mill was designed by Ada Renn.", "supported"),
        ("Ada Renn was born in Leeds.", "supported"),
        ("So the answer is Leeds.", "inferred"),
    ]
    assert assemble(events).sentences[-1].citations == (1, 2)


@pytest.mark.parametrize(
    "question",
    [
        "Which town did the architect of Orley Mill come from?",
        "The designer of a watermill built in 1820 was born in what town?",
    ],
)
def test_a_link_is_followed_that_the_question_does_not_spell_out(question):
    events, requests = answer(question, *HOPS, " So the answer is Leeds.")
    assert [section.heading for section in events[1].sections[1:]] == ["Orley Mill", "Ada Renn"]
    assert "born in Leeds" in requests[0].messages[-1].content


def test_a_name_in_the_reasoning_is_followed_and_survives_a_restart(tmp_path):
    question = "Did the architect of Orley Mill come from the north?"
    replies = (
        "Orley Mill was designed by Ada Renn.",
        " Ada Renn was born in Leeds.",
        " So the answer is yes.",
    )
    events, requests = answer(question, *replies, top_k=1)
    first, second = (request.messages[-1].content for request in requests[:2])
    assert "Leeds" not in first
    assert "Leeds" in second
    assert second.startswith(first.partition("\n\nQuestion")[0])
    with TraceWriter(tmp_path / "trace") as trace:
        for event in events[:3]:
            trace.write(event)
    _, resumed = answer(question, *replies[1:], history=read_events(tmp_path / "trace"), top_k=1)
    assert resumed == requests[1:]


def test_an_invented_fact_is_repaired_from_the_source():
    events, requests = answer(BRIDGE, HOPS[0], " was born in Paris.", " So the answer is Leeds.")
    repaired = assemble(events).sentences[1]
    assert (repaired.text, repaired.confidence) == ("Ada Renn was born in Leeds.", None)
    assert "Paris" not in requests[-1].prefix
    assert "Paris" in events[3].candidates[0].objection


def test_a_leap_in_place_of_a_hop_is_replaced_by_the_subjects_own_fact():
    question = "Did Orley Mill and Tarn Weir open in one year?"
    events, _ = answer(question, " and Tarn Weir opened together.", DATES[1], " So the answer is no.")
    assert verdicts(events)[0] == ("Orley Mill is a watermill built in 1820.", "supported")


def test_a_verdict_without_grounds_gives_way_to_a_fact():
    events, requests = answer(
        "Was Tarn Weir built of gold?", "Yes, glittering ingots.", " So the answer is no."
    )
    assert verdicts(events) == [
        ("Tarn Weir is a dam built in 1790.", "supported"),
        ("So the answer is no.", "inferred"),
    ]
    assert "ingots" not in requests[-1].prefix


@pytest.mark.parametrize("baseless", ["Paris", "Orley Mill"])
def test_a_baseless_answer_gets_one_more_try_and_is_then_marked(baseless):
    events, _ = answer(
        BRIDGE, HOPS[0], " was an engineer.", f" So the answer is {baseless}.", f" {baseless}."
    )
    assert verdicts(events)[2:] == [
        ("Ada Renn was born in Leeds.", "supported"),
        (f"So the answer is {baseless}.", "unsupported"),
    ]


def test_numbers_and_dates_are_compared_exactly():
    question = "Which was built first, Orley Mill or Tarn Weir?"
    events, _ = answer(question, *DATES, " 1820 is earlier than 1790.", " So the answer is Orley Mill.")
    assert verdicts(events)[2:] == [
        ("1790 is earlier than 1820.", "inferred"),
        ("So the answer is Tarn Weir.", "inferred"),
    ]


def test_a_yes_or_no_question_gets_the_likelier_of_the_two():
    ranked = Generation(
        (Token(" 17", -0.1, ((" 17", -0.1), (" yes", math.log(0.01)), (" No", math.log(0.05)))),)
    )
    events, _ = answer("Are Orley Mill and Tarn Weir of one age?", *DATES, " So the answer is 1790.", ranked)
    assert verdicts(events)[-1] == ("So the answer is no.", "inferred")


@pytest.mark.parametrize(
    ("unsupported", "expected"), [("withhold", ["inferred"]), ("flag", ["unsupported", "partial"])]
)
def test_an_unsupported_step_is_kept_from_the_answer_or_weakens_it(unsupported, expected):
    events, requests = answer(
        BRIDGE, *HOPS, " Storms wrecked everything.", " Leeds.", unsupported=unsupported
    )
    assert [verdict for _, verdict in verdicts(events)[2:]] == expected
    assert ("Storms" in requests[-1].prefix) == (unsupported == "flag")


def test_an_answer_that_the_reasoning_never_reached_is_partial():
    events, _ = answer(BRIDGE, HOPS[0], " was an engineer.", " So the answer is Leeds.")
    assert verdicts(events)[-1] == ("So the answer is Leeds.", "partial")

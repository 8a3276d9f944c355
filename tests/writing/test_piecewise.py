"""previous-sentence, previous-window and flare-instruct."""

import pytest

from flare.records import Generation, Step
from flare.report import assemble
from flare.settings import Settings
from flare.writing.job import Job
from flare.writing.loop import run
from tests.evaluation.sets import parts_with
from tests.fakes import ScriptedModel, tokens_of


def write(method, *replies, history=()):
    model = ScriptedModel(*replies)
    parts = parts_with(model)
    events = list(run(Job("watermill", Settings(method=method, top_k=1)), parts, history))
    return events, model.requests, parts.retriever.queries


def cut_off(text):
    return Generation(tokens_of(text), "length")


def texts(events):
    return [sentence.text for sentence in assemble(events).sentences]


def test_the_previous_sentence_is_the_query_and_its_passages_replace_the_last():
    events, requests, queries = write("previous-sentence", "Hugo Vale was a mason.", " He came from Bath.")
    assert queries[:2] == ["watermill", "Hugo Vale was a mason."]
    assert "watermill built" in requests[0].messages[-1].content
    assert "born in Bath" in requests[1].messages[-1].content
    assert "watermill built" not in requests[1].messages[-1].content
    assert [sentence.retrieved for sentence in assemble(events).sentences] == [False, True]


WINDOWS = (
    "One two three four five six seven eight nine.",
    cut_off(" Hugo Vale was a mason who"),
    " lived long.",
)


def test_windows_of_16_tokens_run_across_sentences():
    events, requests, queries = write("previous-window", *WINDOWS)
    assert [request.max_tokens for request in requests] == [16, 6, 16, 13]
    assert queries[1:] == ["One two three four five six seven eight nine. Hugo Vale was a mason who"]
    assert requests[2].prefix == queries[1]
    assert "born in Bath" in requests[2].messages[-1].content
    assert texts(events)[1] == "Hugo Vale was a mason who lived long."


def test_a_window_survives_a_restart():
    events, _, queries = write("previous-window", *WINDOWS)
    _, _, resumed = write("previous-window", *WINDOWS[1:], history=events[:3])
    assert resumed == queries[1:]


def test_a_window_that_ends_on_a_full_stop_does_not_join_two_sentences():
    events, _, _ = write(
        "previous-window", cut_off("The mill is old."), " It still turns.", " It still turns."
    )
    assert texts(events) == ["The mill is old.", "It still turns."]


def test_a_search_marker_is_obeyed_and_removed():
    events, requests, queries = write(
        "flare-instruct", "The mason [Search(Hugo Vale (mason))]", cut_off(" was born in"), " Bath."
    )
    assert queries[1:] == ["Hugo Vale (mason)"]
    assert texts(events) == ["The mason was born in Bath."]
    assert [request.bias["["] for request in requests[:3]] == [2, -100, 2]
    assert (requests[1].prefix, requests[1].max_tokens) == ("The mason", 5)
    assert "born in Bath" in requests[1].messages[-1].content


@pytest.mark.parametrize("marker", ["[Search(dam", "[search: dam]", '[Search("dam")]'])
def test_untidy_markers(marker):
    events, _, queries = write("flare-instruct", marker, "A dam stands there.")
    assert (queries[1:], texts(events)) == (["dam"], ["A dam stands there."])


def test_a_model_that_only_searches_is_made_to_write():
    events, _, _ = write("flare-instruct", *["[Search(dam)]", cut_off(" and")] * 3, " so on.")
    assert len(next(event for event in events if isinstance(event, Step)).searches) == 3
    assert texts(events) == ["and and and so on."]

import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flare.errors import ContextOverflowError, InputError, ModelError
from flare.records import Generation, Step, Token
from flare.report import assemble
from flare.settings import Settings
from flare.writing.job import Job
from flare.writing.loop import run
from flare.writing.queries import doubtful_terms, masked_query
from tests.fakes import ScriptedModel, parts_with, passage, tokens_of

TOWN = passage("town", "Marrowby is a harbour town.")
BRIDGE = passage("bridge", "The swing bridge opened in 1894.")
SCHOOL = passage("school", "The grammar school has 610 pupils.")


def write(model, method="flare", outline=(), history=(), **settings):
    job = Job("Marrowby", Settings(method=method, **{"top_k": 1} | settings), outline)
    return list(run(job, parts_with(model, TOWN, BRIDGE, SCHOOL), history))


def texts(events):
    return [sentence.text for sentence in assemble(events).sentences]


def test_a_confident_draft_is_committed_without_a_search():
    report = assemble(write(ScriptedModel("Marrowby is a harbour town.")))
    assert [(s.text, s.citations, s.retrieved) for s in report.sentences] == [(TOWN.text, (1,), False)]
    assert report.stats.searches == 1


def test_a_doubtful_draft_is_masked_searched_and_rewritten():
    model = ScriptedModel("The swing bridge opened in ~1920.", "The swing bridge opened in 1894.")
    events = write(model)
    assert events[2].searches[0].query == "The swing bridge opened in ."
    assert texts(events) == [BRIDGE.text]
    assert [source.passage.id for source in assemble(events).sources] == ["bridge"]
    assert TOWN.text in model.requests[1].messages[-1].content
    assert BRIDGE.text in model.requests[1].messages[-1].content


def test_later_passages_are_replaced_while_the_first_stay():
    model = ScriptedModel("A swing bridge ~fell.", BRIDGE.text, " A grammar school ~fell.", f" {SCHOOL.text}")
    write(model)
    prompt = model.requests[3].messages[-1].content
    assert [p.text in prompt for p in (TOWN, BRIDGE, SCHOOL)] == [True, False, True]
    assert model.requests[3].prefix == BRIDGE.text


def test_the_first_passages_can_be_replaced_too():
    model = ScriptedModel("A swing bridge ~fell.", BRIDGE.text)
    write(model, keep_first_search=False)
    assert TOWN.text not in model.requests[1].messages[-1].content


def test_a_search_that_brings_nothing_new_causes_no_rewrite():
    events = write(ScriptedModel("Marrowby is a ~fine harbour town."))
    assert events[2].usage.model_calls == 1
    assert events[2].sentence.retrieved


def test_threshold_zero_never_searches():
    assert not write(ScriptedModel("It ~is ~big."), threshold=0)[2].searches


def test_words_are_masked_whole_and_the_query_is_never_empty():
    tokens = [Token("By", 0), Token(" Wren", 0), Token("field", -5), Token(" bridge", 0)]
    assert masked_query(tokens, 0.4, "topic") == "By bridge"
    assert masked_query(tokens_of("The ~bridge ~fell."), 0.4, "topic") == "topic"


def test_question_queries_ask_once_for_each_span_and_merge_the_results():
    draft = "In ~1920 the town got a new swing bridge from ~John Smith."
    assert doubtful_terms(tokens_of(draft), 0.4) == ["1920", "John Smith"]

    def ask(request):
        return (
            "When was swing bridge opened?" if '"1920"' in request.messages[-1].content else "Grammar school?"
        )

    model = ScriptedModel(draft, ask, ask, BRIDGE.text)
    events = write(model, query="question", top_k=2)
    assert [search.query for search in events[2].searches] == [
        "When was swing bridge opened?",
        "Grammar school?",
    ]
    assert all(p.text in model.requests[3].messages[-1].content for p in (BRIDGE, SCHOOL))


@pytest.mark.parametrize(("method", "searches"), [("none", 0), ("once", 1)])
def test_baselines_do_not_search_while_writing(method, searches):
    assert assemble(write(ScriptedModel("It ~is ~big."), method)).stats.searches == searches


def test_it_stops_at_the_length_asked_for():
    events = write(ScriptedModel(*(f" Fact number {n} is here." for n in range(9))), words=12)
    assert (len(texts(events)), events[-1].reason) == (3, "length")


def test_an_early_end_is_noted():
    assert "5 of the 300 words" in assemble(write(ScriptedModel(TOWN.text))).notes[0]


@pytest.mark.parametrize("reply", [" It is big.", " ", " ***"])
def test_repeats_and_empty_drafts_end_the_run(reply):
    events = write(ScriptedModel("It is big.", *[reply] * 50))
    assert (texts(events), events[-1].reason) == (["It is big."], "stalled")


def test_a_model_that_writes_nothing_is_an_error():
    with pytest.raises(ModelError, match="wrote nothing"):
        write(ScriptedModel())


def test_the_models_own_citation_marks_and_headings_do_not_become_sentences():
    events = write(ScriptedModel("# Marrowby", "\n\nIt is **big** [7].", "\n\n## Trade", "\n- Ships call."))
    assert [(s.heading, s.sentences[0].text) for s in assemble(events).sections] == [
        ("", "It is big."),
        ("Trade", "Ships call."),
    ]


def test_an_outline_sets_the_sections():
    model = ScriptedModel("One two three four.", "Five six seven eight.")
    assert [s.heading for s in assemble(write(model, outline=("Past", "Now"), words=8)).sections] == [
        "Past",
        "Now",
    ]
    assert model.requests[1].prefix.endswith("## Now\n\n")


def test_a_report_can_outgrow_the_context():
    class Narrow:
        name = "narrow"
        written = 0

        def generate(self, request):
            if len(request.prefix) > 120:
                raise ContextOverflowError("too long")
            self.written += 1
            return Generation(tokens_of(f" Fact number {self.written} is here."))

    assert len(texts(write(Narrow(), words=200))) == 40


def test_a_prompt_that_can_never_fit_is_an_error():
    with pytest.raises(ContextOverflowError, match="Shorten"):
        write(ScriptedModel(*[ContextOverflowError("too long")] * 9))


@pytest.mark.parametrize("logprob", [None, math.nan, 3.0])
def test_a_missing_log_probability_is_never_confidence(logprob):
    with pytest.raises(ModelError, match="log-probability"):
        write(ScriptedModel(Generation((Token("Yes.", logprob),))))


def test_an_empty_topic_is_refused():
    with pytest.raises(InputError, match="empty"):
        list(run(Job("  "), parts_with(ScriptedModel())))


def test_sampling_gets_a_fresh_seed_for_each_call():
    model = ScriptedModel("One.", " Two.")
    write(model, temperature=0.7, seed=5)
    assert {request.temperature for request in model.requests} == {0.7}
    assert len({request.seed for request in model.requests}) == 3


def test_a_run_resumes_from_its_events():
    first = ScriptedModel("A swing bridge ~fell.", BRIDGE.text, " It turns.")
    whole = write(first)
    second = ScriptedModel(" It turns.")
    rest = write(second, history=whole[:3])
    assert second.requests[0] == first.requests[2]
    assert replace(rest[0], seconds={}) == replace(whole[3], seconds={})


@given(
    st.lists(st.sampled_from(["", " ", "\n\n# Hi", " The ~swing bridge [3].", " ~A ~b.", f" {SCHOOL.text}"]))
)
def test_any_run_ends_and_no_citation_dangles(replies):
    events = write(ScriptedModel(TOWN.text, *replies))
    report = assemble(events)
    assert {n for sentence in report.sentences for n in sentence.citations} == {s.n for s in report.sources}
    assert [step.number for step in events if isinstance(step, Step)] == list(range(1, len(events) - 2))

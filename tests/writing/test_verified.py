import re
from dataclasses import replace

import pytest

from flare.errors import NotCoveredError
from flare.records import Generation, Token
from flare.report import assemble
from flare.settings import Settings
from flare.writing.brief import read_brief
from flare.writing.calibration import assess, calibrated_threshold
from flare.writing.job import Job
from flare.writing.loop import run
from flare.writing.tools import Tools
from tests.fakes import ListRetriever, parts_with, passage, tokens_of

TOWN = passage(
    "town",
    "Orley is a market town on the River Wend. The town had 5,200 residents in 2020. "
    "However, the weekly market draws 900 visitors from nearby farms.",
    "Orley",
)
MILL = passage(
    "mill",
    "Orley Mill was built in 1840 by Jonas Pike. The mill wheel is 6 metres wide. "
    "Flour from the mill sells in 14 shops.",
    "The mill of Orley",
)
SCHOOL = passage(
    "school",
    "Orley School opened in 1902 on Chapel Lane. The school teaches 310 pupils today.",
    "Schools in Orley",
)


class Rewriter:
    """Gives back each note with `changes` made; in repairs, with `repairs` made."""

    name = "rewriter"

    def __init__(self, changes=None, repairs=None):
        self.changes, self.repairs = changes or {}, repairs or {}
        self.requests = []

    def generate(self, request):
        self.requests.append(request)
        prompt = request.messages[-1].content
        note = re.search(r"(?:Source|Notes): (.*)", prompt)
        text = note[1] if note else "Nothing useful"
        for old, new in (self.repairs if "Close paraphrase" in prompt else self.changes).items():
            text = text.replace(old, new)
        return Generation(tokens_of(text.removeprefix(request.prefix)))


def events_of(model=None, *passages, topic="Orley", outline=(), history=(), web=None, **settings):
    parts = parts_with(model or Rewriter(), *(passages or (TOWN, MILL, SCHOOL)), web=web)
    return list(run(Job(topic, Settings(**{"words": 200} | settings), outline), parts, history))


def write(*arguments, **options):
    return assemble(events_of(*arguments, **options))


def test_a_report_opens_with_what_the_subject_is_and_has_sections():
    report = write()
    assert report.sentences[0].text == "Orley is a market town on the River Wend."
    assert [section.heading for section in report.sections] == ["", "The mill", "Schools"]
    assert "However" not in report.text
    assert report.ended == "evidence"
    assert "the evidence ran out" in report.notes[0]


def test_each_sentence_cites_only_the_passage_that_supports_it():
    report = write()
    for sentence in report.sentences:
        (number,) = sentence.citations
        assert sentence.text[4:] in report.sources[number - 1].passage.text


def test_copies_are_quotations_and_rewrites_are_not():
    report = write(Rewriter({"was built in 1840 by Jonas Pike": "was built by Jonas Pike in 1840"}))
    assert [s.text for s in report.sentences if not s.quoted] == [
        "Orley Mill was built by Jonas Pike in 1840."
    ]


def test_a_near_copy_is_not_passed_off_as_the_sources_words():
    report = write(Rewriter({"The town had 5,200": "Orley had 5,200"}))
    assert "The town had 5,200 residents in 2020." in [s.text for s in report.sentences if s.quoted]


def test_a_copy_is_reworded_from_the_models_second_choice():
    class Hesitant(Rewriter):
        def generate(self, request):
            if request.prefix.endswith(" wheel was"):
                return Generation(tokens_of(" 6 metres wide."))
            tokens = super().generate(request).tokens
            return Generation(
                tuple(replace(t, alternatives=((" was", -1.0),)) if t.text == " is" else t for t in tokens)
            )

    assert "The mill wheel was 6 metres wide." in write(Hesitant()).text


def test_a_repair_branches_from_the_invented_word():
    class Tempted(Rewriter):
        def generate(self, request):
            if request.prefix == "In 1840 Jonas Pike":
                return Generation(tokens_of(" built Orley Mill."))
            tokens = super().generate(request).tokens
            choices = ((" Smith", -1.0), (" Pike", -2.0))
            return Generation(tuple(replace(token, alternatives=choices) for token in tokens))

    model = Tempted({"Orley Mill was built in 1840 by Jonas Pike": "In 1840 Jonas Hale built Orley Mill"})
    assert "In 1840 Jonas Pike built Orley Mill." in write(model).text


@pytest.mark.parametrize(
    "change", [{"1840": "1860"}, {"Jonas Pike": "Jonas Hale"}, {"was built": "was burned"}]
)
def test_a_confident_but_false_draft_is_repaired(change):
    report = write(Rewriter(change, {"in 1840 by Jonas Pike": "by Jonas Pike in 1840"}))
    assert "Orley Mill was built by Jonas Pike in 1840." in report.text
    assert next(iter(change.values())) not in report.text


def test_when_the_repair_fails_too_the_source_is_quoted():
    report = write(Rewriter({"6 metres": "9 metres"}, {"6 metres": "9 metres"}))
    assert "The mill wheel is 6 metres wide." in report.text
    assert "9 metres" not in report.text


def test_a_failed_sentence_is_withheld_when_there_is_other_evidence():
    lie = {"6 metres": "9 metres"}
    shops = "Flour from the mill sells in fourteen village shops along the river valley and its hills."
    mill = replace(MILL, text=MILL.text.replace("Flour from the mill sells in 14 shops.", shops))
    report = write(Rewriter(lie, lie), TOWN, mill, words=50, outline=("Mill",))
    assert report.stats.withheld == 1
    assert "wheel" not in report.text


def test_failed_sentences_can_be_kept_and_flagged():
    lies = {"6 metres": "9 metres", "310": "400"}
    report = write(Rewriter(lies, lies), unsupported="flag")
    assert [(s.verdict, s.citations) for s in report.review] == [("unsupported", ())] * 2
    assert "The source says: The mill wheel is 6 metres wide." in report.review[0].note
    assert report.needs_review


def test_weights_decide_between_flagged_attempts():
    model = Rewriter({"is 6 metres wide": "spans 9 metres"}, {"is 6 metres wide": "is 6 cubits round"})

    def kept(**weights):
        return write(model, unsupported="flag", **weights).review[0].text

    assert kept(relevance_weight=5, usefulness_weight=0) == "The mill wheel spans 9 metres."
    assert kept(relevance_weight=0, usefulness_weight=5) == "The mill wheel is 6 cubits round."


def test_doubt_about_a_new_word_causes_a_search_and_doubt_about_grammar_does_not():
    report = write(Rewriter({"1840": "~1840", "on the River": "~on ~the River"}))
    assert [s.text for s in report.sentences if s.retrieved] == [
        "Orley Mill was built in 1840 by Jonas Pike."
    ]


def test_the_threshold_follows_the_model():
    timid, bold = ([scale * n / 20 for n in range(1, 21)] for scale in (0.1, 1.0))
    for confidences in (timid, bold):
        assert sum(value < calibrated_threshold(confidences) for value in confidences) == 7
    assert assess(Generation((Token("The", -9.0), Token(" mill", 0.0))), "", 0.5).doubts == ()


def test_sources_that_disagree_are_both_given():
    survey = passage("survey", "The mill wheel is 8 metres wide.", "Survey", date="2021-04-01")
    report = write(None, TOWN, MILL, survey)
    (conflict,) = report.review
    assert (conflict.verdict, len(conflict.citations), report.needs_review) == ("conflict", 2, True)
    assert all(part in conflict.text for part in ("6 metres", "8 metres", "2021-04-01"))


@pytest.mark.parametrize(
    "other",
    [
        "The town had 4,100 residents in 1990.",
        "The mill wheel is 2 metres deep.",
        "The clock face is 3 metres wide.",
        "The mill wheel is about 6.2 metres wide.",
        "The mill wheel was originally 4 metres wide.",
    ],
)
def test_other_things_and_other_times_are_not_conflicts(other):
    assert not write(None, TOWN, MILL, passage("survey", other, "Survey")).review


def test_a_fact_in_two_documents_is_said_once():
    again = passage(
        "again", "Jonas Pike built Orley Mill in 1840. Orley has a brass band of 30 players.", "Orley facts"
    )
    text = write(None, TOWN, MILL, again).text
    assert (text.count("1840"), text.count("brass band")) == (1, 1)


def test_a_pronoun_is_not_left_without_its_sentence():
    tale = passage("tale", "Orley is a town. Why did Jonas Pike leave? He sailed to Canada in 1850.", "Orley")
    assert "sailed" not in write(None, tale).text


@pytest.mark.parametrize("topic", ["Paper mill strikes in Finland", "Quantum computing", "Harvard School"])
def test_a_topic_that_only_shares_a_word_is_refused(topic):
    with pytest.raises(NotCoveredError, match="do not cover"):
        write(topic=topic)


def test_the_web_is_asked_when_the_corpus_has_nothing():
    report = write(None, SCHOOL, topic="Orley Mill", web=ListRetriever(MILL))
    assert [source.passage.id for source in report.sources] == ["mill"]


def test_a_question_gets_its_answer_first():
    assert (
        write(topic="When was Orley Mill built?").sentences[0].text.startswith("Orley Mill was built in 1840")
    )


def test_a_question_that_compares_two_things_gets_evidence_on_both():
    model = Rewriter()
    write(model, topic="Which is older, the mill of Orley or schools in Orley?")
    answering = next(r for r in model.requests if "Notes:" in r.messages[-1].content)
    assert all(year in answering.messages[-1].content for year in ("1840", "1902"))


def test_the_users_outline_is_followed_and_gaps_are_named():
    report = write(outline=("School", "Airport", "Mill"))
    assert [section.heading for section in report.sections] == ["", "School", "Mill"]
    assert "pupils" in report.sections[1].sentences[-1].text
    assert 'nothing for the section "Airport"' in report.notes[0]


def test_instructions_reach_the_model_and_steer_the_evidence():
    model = Rewriter()
    report = write(model, instructions="Write for children. Do not mention flour.")
    assert "Flour" not in report.text
    assert "Write for children" in model.requests[-1].messages[-1].content


def test_a_language_that_the_checker_cannot_read_is_unchecked():
    german = passage(
        "de", "Orley ist eine Stadt mit einem Markt und einer Mühle, die aus dem Jahr 1840 ist.", "Orley"
    )
    report = write(None, german)
    assert {sentence.verdict for sentence in report.sentences} == {"unchecked"}
    assert "does not read German" in report.notes[0]


@pytest.mark.parametrize("server", [(), ("http://127.0.0.1:1",)])
def test_a_run_resumes_to_the_same_report(server):
    whole = events_of(server=server)
    resumed = whole[:4] + events_of(history=whole[:4], server=server)
    assert assemble(resumed).sections == assemble(whole).sections == write().sections


def test_drafts_share_one_head_for_the_prefix_cache():
    model = Rewriter()
    write(model)
    assert len({request.messages[:-1] for request in model.requests}) == 1


@pytest.mark.parametrize(
    ("topic", "subject", "is_question"),
    [
        ("Summarise these documents", "", False),
        ("Write a short report on tidal power", "tidal power", False),
        ("Doctor Who", "Doctor Who", False),
        ("who built the mill", "who built the mill", True),
        ("When did it open?", "When did it open?", True),
    ],
)
def test_topics_are_read_for_what_they_ask(topic, subject, is_question):
    brief = read_brief(topic, "")
    assert (brief.subject, brief.is_question) == (subject, is_question)


def test_instructions_are_read_for_focus_and_language():
    brief = read_brief("x", "Focus on the economy and write in French.")
    assert (brief.focus, brief.language) == ("economy", "fr")
    assert read_brief("x", "For experts in French history.").language == ""


def test_with_a_server_drafts_and_then_repairs_go_out_together_and_none_twice(monkeypatch):
    batches = []
    generate_all = Tools.generate_all
    monkeypatch.setattr(
        Tools,
        "generate_all",
        lambda tools, requests: batches.append(requests) or generate_all(tools, requests),
    )
    mistakes = {"1840": "1841", "1902": "1903"}
    served, alone = Rewriter(mistakes), Rewriter(mistakes)
    report = write(served, server=("http://127.0.0.1:1",))
    drafts, repairs = filter(None, batches)
    assert len(drafts) == len(report.sentences)
    assert ["Close paraphrase" in request.messages[-1].content for request in repairs] == [True, True]
    assert report.sections == write(alone).sections
    assert len(served.requests) == len(alone.requests)


def test_an_answer_is_told_who_a_passage_that_opens_with_he_is_about():
    model = Rewriter()
    write(model, passage("pike", "He built the Orley mill.", "Jonas Pike"), topic="Who built the Orley mill?")
    assert "Jonas Pike: He built" in model.requests[0].messages[-1].content


def test_a_quoted_answer_that_opens_with_he_is_given_under_its_title():
    pike = passage("pike", "He built the Orley mill on the River Wend.", "Jonas Pike")
    answer = write(Rewriter({"Jonas Pike: ": ""}), pike, topic="Who built the Orley mill?").sentences[0]
    assert (answer.text, answer.quoted) == ("[Jonas Pike:] He built the Orley mill on the River Wend.", True)


def test_a_one_paragraph_report_that_comes_out_short_draws_on_more_evidence():
    shortened = write(
        Rewriter({" from nearby farms": "", " on the River Wend": "", " in 2020": ""}), words=30
    )
    assert len(shortened.text.split()) >= 26
    assert shortened.ended == "length"

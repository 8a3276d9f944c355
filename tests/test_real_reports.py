"""Whole runs on real models, over the sample corpus."""

import json
import os
import threading
from pathlib import Path

import pytest

import flare
from flare.grading.model_judge import ModelJudge
from flare.models.hub import fetch_model
from flare.models.loading import load_model
from flare.models.tokenizer import Tokenizer
from flare.settings import Settings
from flare.text.facts import missing_numbers
from flare.wiring.parts import load_checker
from flare.writing.brief import read_brief
from flare.writing.composer import Composer
from flare.writing.job import Job

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("shared_home")]

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Invented, so that no model can know them.
TOWN_FACTS = ("Senn", "Aldermark", "8,412", "1284", "Heron Bridge", "Tern Hill", "Lantern Tide", "oyster")
DRAFT = """# Notes on Marrowby

The Heron Bridge has a length of 186 metres. It opened in 1896.
The bridge was designed by Tobias Hale. Imogen Thackray is not the mayor.
The flood barrier will cost 14.2 million pounds.

```
print("Marrowby is on Mars.")
```
"""


@pytest.fixture(params=["embedded", "vllm"])
def engine(request):
    if request.param == "embedded":
        return {"model": SMALL_MODEL}
    if not (url := os.environ.get("FLARE_TEST_VLLM")):
        pytest.skip("FLARE_TEST_VLLM is not set")
    return {"server": url}


def test_flare_states_facts_that_none_cannot(engine):
    topic = "Where is Marrowby, and what is it known for?"
    searched, unaided = (flare.write(topic, method=m, words=20, top_k=2, **engine) for m in ("flare", "none"))
    assert any(fact in searched.text for fact in TOWN_FACTS)
    assert not any(fact in unaided.text for fact in TOWN_FACTS)
    assert searched.sources and not unaided.sources
    assert all(token.logprob <= 0 for step in searched.steps for token in step.draft)


def test_a_verified_report_is_supported_by_what_it_cites(engine):
    report = flare.write("Marrowby", words=50, **engine)
    assert "Marrowby" in report.sentences[0].text
    assert 35 <= len(report.text.split()) <= 75
    for sentence in report.sentences:
        cited = " ".join(report.sources[n - 1].passage.text for n in sentence.citations)
        assert (sentence.verdict, missing_numbers(sentence.text, cited)) == ("supported", [])


def test_a_topic_that_only_shares_a_word_is_refused(run_flare):
    result = run_flare("write", "The Golden Gate Bridge", "--model", SMALL_MODEL, "-o", "report.md")
    assert (result.returncode, Path("report.md").exists()) == (3, False)
    assert "Marrowby" in result.stderr.splitlines()[-1]


def test_check_catches_a_wrong_date_name_and_negation(run_flare):
    Path("draft.md").write_text(DRAFT)
    result = run_flare("check", "draft.md", "--format", "json")
    sentences = [s for section in json.loads(result.stdout)["sections"] for s in section["sentences"]]
    assert result.returncode == 4
    assert [s["verdict"] for s in sentences] == ["supported", *["unsupported"] * 3, "conflict"]
    for sentence, version in zip(sentences[1:], ["1894", "Wrenfield", "has been mayor", "16.8"], strict=True):
        assert version in sentence["note"]


def test_a_text_inside_the_corpus_does_not_vouch_for_itself():
    Path("notes").mkdir()
    Path("notes/facts.md").write_text("The depot holds 400 pallets.")
    Path("notes/draft.md").write_text("The depot holds 400 pallets. The depot has a staff of 90 drivers.")
    report = flare.check("notes/draft.md", corpus="notes")
    assert [sentence.verdict for sentence in report.sentences] == ["supported", "unsupported"]


def test_the_checker_gives_each_thread_its_own_answers():
    checker = load_checker(Settings())
    answers = {}

    def judge(year):
        (answers[year],) = checker.judge([("The mill opened in 1840.", f"The mill was opened in {year}.")])

    threads = [threading.Thread(target=judge, args=(year,)) for year in (1950, 1840, 1701)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [year for year, answer in answers.items() if answer.entails > 0.5] == [1840]


def test_the_writer_can_judge(engine):
    settings = Settings(model=engine.get("model"), server=tuple(filter(None, [engine.get("server")])))
    (answer,) = ModelJudge(load_model(settings)).judge([("The mill is red.", "The mill is red.")])
    assert 0 < answer.entails + answer.contradicts <= 1


def test_the_head_of_every_draft_ends_just_past_a_cache_block():
    tokenizer = Tokenizer(fetch_model(SMALL_MODEL))
    composer = Composer(Job("Orley", Settings()), read_brief("Orley", ""))
    one, other = (tokenizer.prompt(composer.restate(note, "")) for note in ("Ann came.", "Bob went."))
    head = next(place for place, token in enumerate(one) if token != other[place])
    assert head % 128 < 8

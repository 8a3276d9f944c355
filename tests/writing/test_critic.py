import pytest

from flare.settings import Settings
from flare.writing.critic import Critic
from flare.writing.distortions import distortion
from flare.writing.editor import quoted_text
from flare.writing.strips import cut
from flare.writing.tools import Tools
from tests.fakes import ScriptedModel, parts_with, passage

MILL = passage("mill", "Jonas Pike built the mill in 1840. The wheel is 6 metres wide.")
PIKE = passage("pike", "Jonas Pike was a Welsh engineer. Ann Lowe painted the chapel ceiling.")


def check(sentence, before=()):
    return Critic(Tools(parts_with(ScriptedModel()), Settings())).check(sentence, [PIKE, MILL], before)


def cited(judgement):
    return sorted(citation.passage.id for citation in judgement.citations)


def test_a_supported_sentence_cites_the_words_that_support_it():
    judgement = check("In 1840 Jonas Pike built the mill.")
    assert judgement.verdict == "supported"
    assert [citation.excerpts for citation in judgement.citations] == [
        ("Jonas Pike built the mill in 1840.",)
    ]


def test_clauses_from_two_passages_cite_both():
    judgement = check("Jonas Pike built the mill, and Ann Lowe painted the chapel ceiling.")
    assert (judgement.verdict, cited(judgement)) == ("supported", ["mill", "pike"])


def test_a_conclusion_that_no_passage_states_is_inferred():
    judgement = check("A Welsh engineer built the mill in 1840.")
    assert (judgement.verdict, cited(judgement)) == ("inferred", ["mill", "pike"])


def test_half_a_sentence_is_partial_support():
    judgement = check("Jonas Pike built the mill, and farmers everywhere praised his generous prices.")
    assert judgement.verdict == "partial"
    assert "generous prices" in judgement.note


def test_a_pronoun_is_checked_as_what_it_stands_for():
    assert check("He built the mill.", ["Jonas Pike was an engineer."]).verdict == "supported"
    assert check("She built the mill.", ["Ann Lowe was a painter."]).verdict != "supported"


def test_signs_are_not_a_sentence():
    assert check("<<<<<<<<").verdict == "unsupported"


@pytest.mark.parametrize(
    ("note", "text"),
    [
        ("It is the largest city by area in Ohio.", "It is the largest city in Ohio."),
        ("It is one of the oldest mills.", "It is the oldest mill."),
        ("The plague is thought to have come from Asia.", "The plague came from Asia."),
        ("Trains run to Corve, 38 kilometres away.", "Trains run to Corve, a 38-kilometre town."),
        ("The town is known for its oysters.", "Fans of the town know it for its oysters."),
        (
            "Pike paid the mason Ross, a cousin of the mayor.",
            "Pike, a cousin of the mayor, paid the mason Ross.",
        ),
        (
            "A gale raised a tide over the bank that guarded Orley.",
            "A gale raised a tide that guarded Orley.",
        ),
        ("Dane died when Nikola was five.", "Nikola was five when his father died."),
        ("It holds more than 400 boats.", "It holds 400 boats."),
        ("It carries the only road.", "It carries only the road."),
    ],
)
def test_a_shift_of_meaning_is_a_distortion(note, text):
    assert distortion(text, note, [passage("p", note)])
    assert not distortion(note, note, [passage("p", note)])


def test_a_rewrite_must_keep_its_subject():
    source = passage("p", "Orley lies on the Wend and has 900 residents.", "Orley")
    assert "Orley" in distortion("On the Wend there are 900 residents.", source.text, [source])


def test_a_quotation_marks_what_was_changed():
    first, second = cut(passage("p", "Orley (Welsh: Orlai) is a town. It has a mill.", "Orley"))
    assert quoted_text(first, keeps_pronoun=False) == "Orley … is a town."
    assert quoted_text(second, keeps_pronoun=False) == "[Orley] has a mill."
    assert quoted_text(second, keeps_pronoun=True) == "It has a mill."

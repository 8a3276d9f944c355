import pytest

from flare.writing.reasoning.conclusions import (
    asks_yes_or_no,
    in_full,
    is_of_kind,
    option_by_date,
    option_meant,
    share_a_place,
    true_comparison,
)
from flare.writing.reasoning.links import explains
from flare.writing.reasoning.mentions import names_in, title_for, titles_in
from tests.fakes import passage

CHOICES = ["Orley Mill", "Last Weir (1790 dam)"]
TIES = ["Orley Mill was designed in 1820 by Ada Renn.", "Last Weir was designed in 1830 by Hugo Vale."]
LIVES = [*TIES, "Ada Renn (1771 – 1840) was an engineer.", "Hugo Vale (1750 – 1851) was a mason."]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Are Ida of Lorraine and G. Aravindan of one age?", ["Ida of Lorraine", "G. Aravindan"]),
        ("Designed by Ada Renn's son in May 1820.", ["Ada Renn"]),
        ("Who built St. Paul's Church (London)?", ["St. Paul's Church"]),
    ],
)
def test_names(text, names):
    assert [name.text for name in names_in(text)] == names


def test_the_longest_title_wins():
    passages = [passage(title, "", title) for title in ("Mill", "Orley Mill (inn)", "Orley Mill (Kent)")]
    assert list(titles_in("Who built ORLEY MILL (kent)?", passages).values()) == ["Orley Mill (Kent)"]


def test_a_name_finds_its_passage_under_another_form():
    passages = [
        passage("1", "A school.", "Renn School"),
        passage("2", "Ada Mary Renn was born.", "A. M. Renn"),
    ]
    assert title_for("Ada Renn", passages) == "A. M. Renn"
    assert title_for("Renn", passages) is None


@pytest.mark.parametrize(
    ("asked", "reasoning", "expected"),
    [
        ("was designed first", TIES, 0),
        ("is newer", TIES, 1),
        ("has the designer who was born first", LIVES, 1),
        ("has the designer who died first", LIVES, 0),
        ("has the younger designer", LIVES, 0),
        ("is newer", ["Orley Mill opened in June 1820.", "Last Weir opened in March 1820."], 0),
        ("is newer", ["Orley Mill opened in June 1820.", "Last Weir opened in 1820."], None),
        ("has the designer who was born first", TIES, None),
        (
            "has the designer who died first",
            [*TIES, "Ada Renn died in 1840.", "Hugo Vale was born in 1750."],
            None,
        ),
        ("is larger", TIES, None),
    ],
)
def test_dates_decide_only_when_they_are_the_ones_asked_about(asked, reasoning, expected):
    chosen = option_by_date(f"Which {asked}, {' or '.join(CHOICES)}?", CHOICES, reasoning)
    assert chosen == (None if expected is None else CHOICES[expected])


@pytest.mark.parametrize(("answer", "expected"), [("the last weir", 1), ("Ada Renn", 0), ("Paris", None)])
def test_an_answer_is_traced_to_a_choice(answer, expected):
    assert option_meant(answer, CHOICES, TIES) == (None if expected is None else CHOICES[expected])


def test_an_answer_must_be_of_the_kind_asked_for():
    assert not is_of_kind("Leeds", "When was the mill built?", "")
    assert not is_of_kind("Ada Renn", "Where did its designer die?", LIVES[2])
    assert is_of_kind("Ada Renn", "Who designed it?", LIVES[2])
    assert is_of_kind("Leeds", "Where did its designer die?", "Leeds is a city.")


def test_a_year_becomes_the_date_that_was_stated_unless_the_year_was_asked_for():
    said = ["Ada Renn was born on 3 May 1771."]
    assert in_full("1771", "When was she born?", said) == "3 May 1771"
    assert in_full("1771", "In what year was she born?", said) == "1771"


def test_two_things_share_a_place_if_their_sentences_end_on_it():
    sentences = ("Orley Mill is in Kent, England.", "Tarn Weir is in Cumbria, England.")
    assert share_a_place("Are they in the same country?", *sentences)
    assert not share_a_place("Are they of the same age?", *sentences)
    assert not share_a_place("Are they in the same country?", sentences[0], "Tarn Weir is in Powys, Wales.")


def test_a_yes_or_no_question_may_open_with_a_phrase():
    assert asks_yes_or_no("In winter, is the mill open?")
    assert not asks_yes_or_no("Orley Mill, a watermill, was built when?")
    assert not asks_yes_or_no("Orley, Kent, is in which country?")


def test_a_guessed_link_explains_a_question_only_if_it_adds_to_it():
    mill = passage("mill", "A watermill with an iron wheel, designed by Ada Renn.", "Orley Mill")
    born, painted = (
        passage("renn", f"Ada Renn {fact}.", "Ada Renn") for fact in ("was born in Leeds", "painted")
    )
    question = "Where was the designer of the watermill with the iron wheel born?"
    assert explains(question, [mill, born])
    assert not explains(question, [mill, painted])


def test_comparisons():
    assert true_comparison("1,200 is less than 950.") == "950 is less than 1,200."
    assert true_comparison("2.5 is more than 2.25.") == "2.5 is more than 2.25."
    assert true_comparison("The mill is older than the weir.") is None

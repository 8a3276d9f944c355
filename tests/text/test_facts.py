import pytest

from flare.text.facts import missing_names, missing_numbers
from flare.text.references import carried_subjects, points_back, resolved, without_connective
from flare.text.words import count_words, is_copied


@pytest.mark.parametrize(
    ("claim", "evidence", "absent"),
    [
        ("It has 11 members.", "It has eleven members.", []),
        ("It cost $2 million.", "It cost $2,000,000.", []),
        ("Twenty-five came.", "25 came.", []),
        ("He served until 1978.", "He served 1975–78.", []),
        ("It opened on May 12, 1894.", "It opened on 12 May 1894.", []),
        ("It opened in March.", "Date: 2024-03-05", []),
        ("It cost 14.2 billion.", "It cost 14.2 million.", ["14.2 billion"]),
        ("It opened in June 1894.", "It opened in May 1894.", ["June"]),
        ("It is 18 metres long.", "It is 186 metres long.", ["18"]),
        ("It fell to -5 degrees.", "It fell to 5 degrees.", ["-5"]),
    ],
)
def test_numbers_and_dates_must_be_in_the_evidence(claim, evidence, absent):
    assert missing_numbers(claim, evidence) == absent


@pytest.mark.parametrize(
    ("claim", "evidence", "absent"),
    [
        ("Designed by Tobias Hale, it stands.", "Tobias Wrenfield designed it.", ["Hale"]),
        ("He moved to the US.", "He moved to the United States.", []),
        ("He moved to the United States.", "He moved to the U.S. in May.", []),
        ("It is an Egyptian port.", "It is a port in Egypt.", []),
        ("It is in Austria.", "It is in Australia.", ["Austria"]),
        ("It is in Lodz.", "It is in Lodź.", []),
    ],
)
def test_names_must_be_in_the_evidence(claim, evidence, absent):
    assert missing_names(claim, evidence) == absent


@pytest.mark.parametrize(
    ("before", "sentence", "expected"),
    [
        ("Ada Byron was born in 1815.", "In 1835, she married.", "In 1835, Ada Byron married."),
        ("The bridge opened in 1894.", "Its span turns.", "The bridge's span turns."),
        ("The bridge opened in 1894.", "He was pleased.", "He was pleased."),
        ("The bridge opened in 1894.", "It is said that it sways.", "It is said that it sways."),
    ],
)
def test_pronouns_are_resolved_only_when_they_agree(before, sentence, expected):
    assert resolved(sentence, carried_subjects([before, sentence])[-1]) == expected


def test_sentences_that_lean_on_the_one_before_are_recognised():
    assert all(
        map(points_back, ["This helped.", "Critics called him a fraud.", "Two years later it closed."])
    )
    assert not any(map(points_back, ["Tesla sold his patents.", "There are two piers."]))
    assert without_connective("However, the dam held.") == "The dam held."


def test_word_counts_and_copies():
    assert count_words("The U.S. paid $1,200 – twice.") == 5
    assert count_words("东京很大。") == 2
    assert is_copied("Alpha beta gamma delta too.", "So alpha, beta, gamma delta.")
    assert not is_copied("Alpha beta and gamma delta.", "So alpha, beta, gamma delta.")

import pytest

from flare.retrieval.duplicates import DuplicateFilter
from tests.fakes import passage
from tests.retrieval.corpora import documents, opened, write_records


def both_kept(first, second, query=()):
    duplicates = DuplicateFilter(query)
    return duplicates.is_new(first) and duplicates.is_new(second)


def test_hundreds_of_copies_leave_room_for_other_evidence(engine):
    copies = {f"copy{n}": (f"Backup {n}", "The ferry toll is two crowns.") for n in range(300)}
    others = {
        "other": "A ferry toll was first raised by the old council long ago.",
        "last": "The ferry sank.",
    }
    corpus = opened(write_records("r.jsonl", copies | others), engine=engine)
    assert documents(corpus, "ferry toll") == ["copy0", "other", "last"]


@pytest.mark.parametrize("copy", ["THE  toll is\n1.5 crowns", "The “toll” is **1.5** crowns!"])
def test_case_spacing_and_markup_make_no_difference(copy):
    assert not both_kept(passage("a", "The toll is 1.5 crowns."), passage("b", copy, title="Copy"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("It opened in 1887.", "It opened in 1888."),
        ("Ana Roth built it.", "Ana Ruth built it."),
        ("It is safe.", "It is not safe."),
        ("It was 15 degrees.", "It was 1.5 degrees."),
        ("It was 5 degrees.", "It was −5 degrees."),
        ("It costs $5.", "It costs €5."),
        ("It weighs < 5 kg.", "It weighs > 5 kg."),
        ("桥长三百米。", "桥长五百米。"),
    ],
)
def test_a_conflict_is_never_a_copy(first, second):
    padding = "Much else is the same in both. " * 30
    assert both_kept(passage("a", padding + first), passage("b", padding + second))


def test_the_same_words_about_another_subject_are_kept():
    text = "The warranty lasts two years."
    assert both_kept(passage("a", text, heading="Kettle"), passage("b", text, heading="Toaster"))
    assert both_kept(passage("a", text, "Kettle"), passage("b", text, "Toaster"), ["kettle", "toaster"])

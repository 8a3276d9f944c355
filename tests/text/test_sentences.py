import pytest
from hypothesis import given
from hypothesis import strategies as st

from flare.text.sentences import first_sentence_end, join_sentences, sentence_spans, split_sentences

PAIRS = [
    ("He lives in the U.S. state of Ohio.", " It is flat."),
    ("Dr. Smith paid 3.14 dollars.", " She left."),
    ('He said "Stop. Go now."', " Then he left."),
    ("J. R. R. Tolkien met the U.S. Army at St. Louis.", " Nobody came."),
    ("东京很大。", "他很高。"),
    ("他说：“你好。”", "然后走了。"),
    ("Who Goes There? was filmed twice.", " Was it good?"),
    ("Help! (1965) is a film!", " It sold well."),
    ("Was it good?", " It sold well."),
    ("(a) Davos is near.", " It is high."),
]


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_finished_text_splits_between_sentences(first, second):
    assert split_sentences(first + second) == [first, second.strip()]
    assert join_sentences([first, second.strip()]) == first + second


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_a_growing_text_is_never_cut_early(first, second):
    text = first + second
    ends = [first_sentence_end(text[:length]) for length in range(len(text) + 1)]
    assert set(ends) == {None, len(first)}


def test_a_line_break_ends_a_sentence_but_leading_ones_do_not():
    assert first_sentence_end("\n\nA heading\nText") == len("\n\nA heading")
    assert first_sentence_end("\n\nA heading") is None


@given(st.text('aB1 .\n"(。东)😀'))
def test_spans_hold_every_character_but_whitespace(text):
    kept = "".join(text[start:end] for start, end in sentence_spans(text))
    assert "".join(kept.split()) == "".join(text.split())

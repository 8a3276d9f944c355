import pytest

from flare.models.reply import Reply
from flare.models.speculation import Odds, look_up
from flare.records import Request, Token, Usage


@pytest.mark.parametrize(
    ("tokens", "until", "ended", "text", "finish"),
    [
        ("It| fell|.| Then| more", "sentence", True, "It fell.", "stop"),
        ("It| fell|.", "sentence", True, "It fell.", "end"),
        ("It| fell", "sentence", False, "It fell", "length"),
        ("\n|\n|It| fell|.|\n|More", "sentence", True, "\n\nIt fell.", "stop"),
        ('He| said| "|go|."| Then| left', "sentence", False, 'He said "go."', "stop"),
        ("It| fell|.\n\n|More", "sentence", False, "It fell.\n\n", "stop"),
        ("我|来了|。他|走", "sentence", False, "我来了。", "stop"),
        ("\n|One|.| Two|\n|Three", "line", False, "\nOne. Two", "stop"),
        ("One|.| Two|\n", "end", True, "One. Two", "end"),
        ("\n", "sentence", True, "", "end"),
    ],
)
def test_where_a_reply_stops(tokens, until, ended, text, finish):
    reply = Reply(Request((), until=until))
    for piece in tokens.split("|"):
        reply.add(Token(piece, -1))
    generation = reply.close(ended=ended, usage=Usage())
    assert (generation.text, generation.finish) == (text, finish)


def test_guesses_come_from_the_longest_match_then_the_hint_then_the_latest():
    assert look_up([1, 2, 3, 9, 2, 4, 1, 2], []) == (2, [3, 9, 2, 4, 1, 2])
    assert look_up([2, 3, 2, 4, 2], []) == (1, [4, 2])
    assert look_up([2, 3, 2], [2, 5]) == (1, [5])
    assert look_up([1, 2, 3], [3]) == (0, [])


def test_guessing_adapts_to_success_and_cost():
    odds = Odds(0.2)
    at_first = odds.worth_guessing(6)
    assert Odds(0.02).worth_guessing(6) > at_first > odds.worth_guessing(1)
    for _ in range(50):
        odds.record(6, right=False)
    assert odds.worth_guessing(6) == 0
    for _ in range(200):
        odds.record(6, right=True)
    assert odds.worth_guessing(6) > at_first

from hypothesis import given
from hypothesis import strategies as st

from flare.render.support import emphasise


def marked(*arguments):
    return [piece for piece, emphasis in emphasise(*arguments) if emphasis == "word"]


def test_shared_words_are_marked_only_inside_the_excerpt():
    passage = "Voss was a miller. The town of Marrowby\nhas 4,310 mills."
    excerpt = "The town of Marrowby has 4,310 mills."
    assert marked(passage, "Voss built the 4310 mill in Marrowby.", [excerpt]) == ["Marrowby", "4,310 mills"]


def test_a_different_number_is_not_marked():
    assert marked("It opened in 1742.", "It opened in 1842.") == ["opened"]


def test_chinese_is_compared_by_character():
    assert marked("据说北京是首都。", "北京是中国的首都。") == ["北京是首都"]


@given(st.text(), st.text(), st.lists(st.text(max_size=3), max_size=3))
def test_the_pieces_make_up_the_passage(passage, sentence, excerpts):
    assert "".join(piece for piece, _ in emphasise(passage, sentence, excerpts)) == passage

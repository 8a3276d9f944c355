import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from flare.batch.names import choose_names, folded
from flare.batch.topics import Topic

AWKWARD = [
    *("index", "INDEX.md", "Summary", "..", "../../etc/passwd", "/", "C:\\temp", "con", "NUL.txt", "-rf"),
    *("Polish", "polish", "a/b", "a b", "Straße", "STRASSE", "🚀", "🎉", "潮" * 300, "潮" * 301, "x " * 400),
]


def assert_safe_and_distinct(topics):
    names = choose_names(topics, set())
    assert len({folded(name) for name in names} - {"index", "summary", "flare-batch"}) == len(topics)
    for name in names:
        assert not re.search(r'[\x00-\x1f/\\:*?"<>|]|^[-. ]|[. ]$|\.\.', name)
        assert name.partition(".")[0].lower() not in ("con", "nul")
        Path(f"{name}.trace.jsonl").touch()
    assert choose_names(topics[::-1], set()) == names[::-1]


def test_awkward_topics_and_output_names():
    assert_safe_and_distinct([Topic(text) for text in AWKWARD])
    assert_safe_and_distinct([Topic("Bees", output=text) for text in AWKWARD])


@given(st.lists(st.builds(Topic, st.text(), output=st.text("aA./ ßẞ", max_size=4)), unique=True, max_size=8))
def test_any_topics(topics):
    assert_safe_and_distinct(topics)


def test_names_stay_readable_in_any_script():
    topics = ["Tidal power: what's next?", "潮汐能", "ज्वारीय ऊर्जा", "C++", "C#", "C"]
    names = ["tidal-power-whats-next", "潮汐能", "ज्वारीय-ऊर्जा", "cpp", "c-sharp", "c"]
    assert choose_names([Topic(text) for text in topics], set()) == names


def test_a_name_that_was_asked_for_wins():
    derived, asked, spaced = choose_names(
        [Topic("Bees"), Topic("Hives", output="bees.md"), Topic("Tides", output="Q3 tides_v1.2")], set()
    )
    assert (asked, spaced) == ("bees", "Q3 tides_v1.2")
    assert derived.startswith("bees-")

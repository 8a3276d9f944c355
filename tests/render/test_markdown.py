import html
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from flare.records import Sentence
from flare.render.formats import render
from tests.render.runs import HISTORY, HOSTILE, check_run, cited, hostile_run, run_of, town_run

PARSER = MarkdownIt("commonmark").enable(["strikethrough", "table"])
PIECES = [*"\\`*_[]()<>&#!~-+=|:.@/ a1", "**", "~~", "](", "<b>", "&amp;", "1. ", "---", "[1]", "http://a"]
MARKUP = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map(
    lambda p: " ".join("".join(p).split())
)


def test_a_report_has_citations_marks_a_review_list_and_sources():
    lines = render(town_run(), "md").splitlines()
    assert lines[0] == "# Marrowby"
    assert "> The sources are thin." in lines
    assert "Marrowby was founded by Ada Voss in 1742. [1] “In 2021 the town had 4,310 people.” [2]" in lines
    assert "The mill opened in 1790. [1] *(unsupported)*" in lines
    assert "So the town is old. [1] *(inferred)*" in lines
    assert "  - No source says 1790." in lines
    assert "1. Marrowby › Origins — [town/history.md#L3](town/history.md#L3), dated 2019-04" in lines
    assert lines[-3].endswith("read 2026-03-01")
    assert lines[-1] == "<!-- Written by flare -->"
    assert "zeppelins" not in "".join(lines)


def test_an_unchecked_report_says_so_once():
    text = render(run_of(Sentence("One."), Sentence("Two."), method="none"), "md")
    assert text.count("not checked") == 1
    assert "\nOne. Two.\n" in text
    assert "Sources" not in text


@pytest.mark.parametrize("end", [None, "interrupted", "failed"])
def test_an_unfinished_report_says_so(end):
    assert "unfinished" in render(run_of(cited("One."), end=end), "md")
    assert "unfinished" not in render(run_of(cited("One.")), "md")


def test_harmless_punctuation_is_left_alone():
    text = "AT&T's snake_case costs ~$5 (2 * 3 < 7) [sic] in C:\\Users, #1!"
    assert f"\n{text}\n" in render(run_of(Sentence(text)), "md")


def test_chinese_sentences_are_joined_without_spaces():
    assert "一。二。" in render(run_of(Sentence("一。"), Sentence("二。")), "md")


@settings(max_examples=400)
@given(MARKUP.filter(bool), MARKUP.filter(bool))
def test_any_text_is_read_back_as_it_was_written(first, second):
    passage = replace(HISTORY, title=first, heading="", date="", location=f"docs/{second}")
    page = PARSER.render(render(run_of(Sentence(first), cited(second, passage), topic=first), "md"))

    def text_of(pattern):
        inside = re.findall(pattern, page)[-1]
        assert "<" not in inside
        return html.unescape(inside)

    assert text_of(r"<h1>(.*)</h1>") == first
    assert text_of(r"<p>(.*)</p>") == f"{first} {second} [1]"
    assert text_of(r"<li>(.*) — <a ") == first
    assert text_of(r'<a href="docs[^"]*">(.*)</a>') == f"docs/{second}"


@pytest.mark.parametrize("method", ["verified", "check"])
def test_markup_and_control_codes_stay_text(method):
    text = render(hostile_run(method), "md")
    page = PARSER.render(text)
    assert not re.search(r"<(script|img|a)\b", page)
    assert html.escape(HOSTILE[:33], quote=False) in page
    assert not re.search("[\x1b\x07\x9b]", text)


def test_a_check_shows_each_verdict_with_its_evidence():
    text = render(check_run(), "md")
    assert "2 sentences: 1 supported, 1 unsupported." in text
    assert (
        "- **Unsupported** (draft.md#L2): Ada Voss founded Marrowby in 1842. [2]\n"
        "  - The source says 1742, not 1842.\n"
        "  - Source [2]: “Ada Voss founded Marrowby in 1742.”"
    ) in text


def test_a_cited_image_is_shown_once_and_marked():
    photo = replace(HISTORY, title="The mill", image="index/a b.png", described=True)
    text = render(run_of(cited("One.", photo), cited("Two.", photo)), "md", folder=Path("out"))
    assert text.count("![The mill](../index/a%20b.png)") == 1
    assert "One. [1] *(from a model's description of an image)*" in text

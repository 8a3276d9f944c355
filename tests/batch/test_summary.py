import html
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from flare.batch.folder import Folder
from flare.batch.manifest import Entry
from flare.batch.summary import as_text, write_summaries
from tests.batch.folders import summary


def test_reports_that_need_review_come_first_and_the_worst_of_them_on_top():
    entries = [
        Entry("a", "Fine", status="done", words=100, supported=1.0),
        Entry("b", "Broken", status="failed", note="No reply."),
        Entry("c", "Shaky", status="done", words=90, supported=0.7, needs_review=True),
        Entry("d", "Shakier", status="done", words=80, supported=0.25, needs_review=True),
    ]
    write_summaries(Folder(Path(), "md"), entries, [])
    figures = [
        [row[c] for c in ("topic", "words", "share_supported", "needs_review")] for row in summary(".")
    ]
    assert figures == [
        ["Shakier", "80", "0.25", "true"],
        ["Shaky", "90", "0.7", "true"],
        ["Broken", "", "", ""],
        ["Fine", "100", "1.0", "false"],
    ]
    index = Path("index.md").read_text()
    assert re.findall("Shakier|Shaky|Broken|Fine", index) == ["Shakier", "Shaky", "Broken", "Fine"]
    assert "| [Shakier](d.md) | done | 80 | 25% | **yes** |" in index
    assert "4 topics: 3 done, 1 failed. 2 reports need review." in index


@pytest.mark.parametrize("topic", ["a | b", "a \\| b", "ends in \\", "[x](y) ]", "<b>*bold*</b> `c` &amp;"])
def test_a_topic_stays_text_in_the_index(topic):
    write_summaries(Folder(Path(), "md"), [Entry("Q3 (潮)", topic, status="done", words=1)], [])
    page = MarkdownIt().enable("table").render(Path("index.md").read_text())
    target, label = re.search(r'<td><a href="([^"]*)">([^<]*)</a></td>\s*<td>done', page).groups()
    assert (unquote(target), html.unescape(label)) == ("Q3 (潮).md", topic)


@pytest.mark.parametrize(
    "cell", ["=1+1", "+1", "-40 degrees", "@home", "\t=A1", "007", "9/11", "May 1968", "TRUE"]
)
def test_cells_that_a_spreadsheet_would_run_or_convert(cell):
    assert as_text(cell) == f"'{cell.strip()}"


@pytest.mark.parametrize("cell", ["Apollo 11", "1984 and after", "Mars 2020", "May", "a = b; c"])
def test_other_cells_are_left_alone(cell):
    assert as_text(cell) == cell

import io
import json
import sys
from pathlib import Path

import openpyxl
import pytest

from flare.batch.topics import Topic, read_topics
from flare.errors import InputError
from flare.wiring.outlines import read_outline

TOPICS = ["Café society, 1920–1939", "C# generics", "#MeToo; a history", '"Hamlet" as tragedy']
QUOTED = ['"' + topic.replace('"', '""') + '"' for topic in TOPICS]
EXAMPLES = Path(__file__).parents[2] / "examples"


def read(name, content):
    path = Path(name)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_topics(path, read_outline)


def texts(name, content):
    return [topic.text for topic in read(name, content)]


def lines(pattern, topics=TOPICS):
    return "".join(pattern.format(topic, n=n) + "\n" for n, topic in enumerate(topics, 1))


FORMS = {
    "plain.txt": lines("{}"),
    "spaced.txt": "# To write\n\n" + lines("  {}  \n"),
    "header.txt": "Topic\n" + lines("{}"),
    "numbered.txt": "Reports for Monday\n" + lines("{n}. {}"),
    "list.md": "---\ntitle: x\n---\n# Plan\n\nSome prose.\n\n" + lines("- {}") + "\n<!--\n- not this\n-->\n",
    "tasks.md": "Plan\n====\n\n" + lines("* [ ] **{}**"),
    "headings.md": "# Plan\n" + lines("## {}"),
    "table.md": "# Plan\n\n| Topic | Words |\n|---|--:|\n" + lines("| {} | 50 |"),
    "one-column.csv": "TOPIC\n" + lines("{}"),
    "one-column-quoted.csv": "Topics\n\ntopic\n" + lines("{}", QUOTED),
    "commas.csv": "id,Topic,words\n" + lines("{n},{},50\n,,", QUOTED),
    "semicolons.csv": "sep=;\nOur topics, spring;;\n;;\nwords; Topic ;\n" + lines("50;{};", QUOTED),
    "tabs.tsv": "Topics\t\ntopic\twords\n" + lines("{}\t50", QUOTED),
    "records.jsonl": "".join(json.dumps({"Topic": topic}, ensure_ascii=False) + "\n\n" for topic in TOPICS),
    "fenced.csv": "```csv\ntopic,words\n" + lines("{},5.0E+01", QUOTED) + "Total,200\n```\n",
    "array.json": json.dumps(TOPICS, indent=1),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_every_form_and_encoding_gives_the_same_topics(name, encoding):
    assert texts(name, FORMS[name].replace("\n", "\r\n").encode(encoding)) == TOPICS


@pytest.mark.parametrize(
    "name", ["plain.txt", "numbered.txt", "commas.csv", "semicolons.csv", "records.jsonl"]
)
def test_stdin_is_known_by_its_content(name, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS[name].encode())))
    assert [topic.text for topic in read_topics(Path("-"), read_outline)] == TOPICS


def test_a_workbook_with_a_cover_sheet_and_a_title():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Plan")
    for row in (["Topics"], [], [None, "TOPIC", "Words"], [None, 1984, 120.0], [], [None, "Bees", None]):
        sheet.append(row)
    book.save(data := io.BytesIO())
    assert read("plan.xlsx", data.getvalue()) == [Topic("1984", words=120), Topic("Bees")]
    with pytest.raises(InputError, match="not a whole XLSX"):
        read("cut.xlsx", data.getvalue()[:900])


@pytest.mark.parametrize(
    "topics",
    [["Topic, focus and comment", "Bees"], ["1. FC Köln", "Bees", "Tides"], ["Bees", "Topic", "-40 degrees"]],
)
def test_plain_lines_that_resemble_markup_are_kept(topics):
    assert texts("topics.txt", lines("{}", topics)) == topics


def test_markdown_items_may_wrap_nest_and_link():
    text = "- Tidal\n  power\n  in France\n  - [Bees](a_(b).md)\n- 2 * 3 * 4 and `__init__`\n-\n"
    assert texts("t.md", text) == ["Tidal power in France", "Bees", "2 * 3 * 4 and __init__"]


def test_optional_columns_and_paths_beside_the_file():
    Path("plans/docs").mkdir(parents=True)
    Path("plans/parts.md").write_text("- Past\n- Future\n")
    table = 'topic,Word count,outline,corpus,Output name\nA,"1,200",parts.md,docs,a.md\nB,80.0,One; Two\n'
    assert read("plans/t.csv", table) == [
        Topic("A", words=1200, outline=("Past", "Future"), corpus=("plans/docs",), output="a.md"),
        Topic("B", words=80, outline=("One", "Two")),
    ]


@pytest.mark.parametrize("cell", ["1200", "1 200", "1.200", "1200,00", "1.2E+03", "1,200 words"])
def test_ways_to_spell_a_length(cell):
    assert read("t.csv", f"topic;words\nBees;50\nTotal;{cell}\n")[1] == Topic("Total", words=1200)


def test_every_bad_line_is_named_at_once():
    table = "topic,words,outline,corpus\nA,many\nfine\n,50\nB,0\nC,,gone.md\nD,,,gone\nE, and F,1,2,3\n"
    with pytest.raises(InputError) as raised:
        read("t.csv", table)
    problems = dict(line.strip().split(": ", 1) for line in str(raised.value).splitlines()[1:])
    causes = {2: "'many'", 4: "topic is empty", 5: "'0'", 6: "gone.md", 7: "corpus gone", 8: "in quotes"}
    assert list(problems) == [f"line {line}" for line in causes]
    assert all(cause in problems[f"line {line}"] for line, cause in causes.items())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.txt", " \n", "no topics"),
        ("t.csv", "topic,words\n", "no topics"),
        ("t.csv", "subject,words\nBees,5\n", "no `topic` column"),
        ("t.csv", "topic,Topic\nBees,Tides\n", "two `topic` columns"),
        ("t.csv", 'topic,words\n"Bees,5\nTides,5\n', "line 2: a quotation mark is never closed"),
        ("t.jsonl", '{"topic": "Bees"}\n{"topic": "Ti\n', "line 2: it is not JSON"),
        ("t.jsonl", '{"topic": "Bees"}\n{"title": "Tides"}\n', 'line 2: it has no "topic"'),
        ("t.txt", "%PDF-1.7\n", "binary"),
    ],
)
def test_bad_files_name_their_fault(name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_duplicates_are_reported_and_only_exact_ones_dropped(caplog):
    assert texts("t.txt", "Café  life\nPolish\nCafe\u0301 life\npolish\n") == [
        "Café life",
        "Polish",
        "polish",
    ]
    assert "line 3 repeats line 1" in caplog.text
    assert "line 4 differs from line 2 only in letter case" in caplog.text


@pytest.mark.parametrize(("suffix", "count"), [("txt", 7), ("csv", 4), ("md", 4), ("jsonl", 2)])
def test_the_examples_are_valid(suffix, count):
    assert len(read_topics(EXAMPLES / f"topics.{suffix}", read_outline)) == count

import gzip
import json

import pytest

from flare.errors import InputError
from flare.evaluation.datasets import read_dataset
from tests.evaluation.sets import QUESTIONS, make_set, write_rows

GOOD = json.dumps(QUESTIONS[0])


@pytest.mark.parametrize(
    ("name", "task", "items"),
    [
        ("2wiki", "short-answer", 500),
        ("strategyqa", "yes-no", 229),
        ("asqa", "long-answer", 300),
        ("squad", "reports", 24),
        ("scifact", "retrieval", 300),
        ("xquad-zh", "short-answer", 623),
    ],
)
def test_public_sets_are_recognised(data_folder, name, task, items):
    dataset = read_dataset(data_folder / name)
    assert (dataset.task, len(dataset.items)) == (task, items)


def test_the_task_does_not_depend_on_the_limit(tmp_path):
    make_set(tmp_path, [{"question": "Is it a dam?", "answers": ["yes"]}, *QUESTIONS])
    dataset = read_dataset(tmp_path, limit=1)
    assert (dataset.task, len(dataset.items)) == ("short-answer", 1)


def test_other_spellings_of_the_fields(tmp_path):
    make_set(
        tmp_path,
        [{"_id": 7, "query": "Is it?", "answer": False}, {"question": "So?", "golden_answers": ["Yes"]}],
    )
    dataset = read_dataset(tmp_path)
    assert dataset.task == "yes-no"
    assert [(item.id, item.facts[0].answers) for item in dataset.items] == [
        ("7", ("no",)),
        ("line-2", ("Yes",)),
    ]


def test_titles_with_many_questions_are_topics_unless_the_task_is_named(tmp_path):
    make_set(tmp_path, [row | {"title": "Mills"} for row in QUESTIONS])
    (topic,) = read_dataset(tmp_path).items
    assert (topic.text, len(topic.facts)) == ("Mills", 3)
    assert len(read_dataset(tmp_path, "short-answer").items) == 3


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(GOOD.encode()),
        f"{GOOD}\r\n\r\n".encode("utf-8-sig"),
        f"{GOOD}\r".encode("utf-16"),
        f"{GOOD}\n".encode("utf-16-le"),
    ],
)
def test_encodings_and_line_ends(tmp_path, data):
    (tmp_path / "questions.jsonl").write_bytes(data)
    assert [item.id for item in read_dataset(tmp_path).items] == ["a"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (b'{"question": "Who', "not JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"answers": ["x"]}', "`question`"),
        (b'{"question": "Who?", "answers": []}', "`answers`"),
        (b'{"question": "Who?", "answers": [{"text": "x"}]}', "`answers`"),
        (b'{"question": "Caf\xe9?"}', "not UTF-8"),
        (GOOD.encode(), "line 1 has the same id"),
    ],
)
def test_a_malformed_row_is_named_even_beyond_the_limit(tmp_path, line, complaint):
    (tmp_path / "questions.jsonl").write_bytes(GOOD.encode() + b"\n\n" + line)
    with pytest.raises(InputError, match=rf"questions\.jsonl, line 3: .*{complaint}"):
        read_dataset(tmp_path, limit=1)


def test_a_truncated_archive_and_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="has no questions"):
        read_dataset(tmp_path)
    (tmp_path / "questions.jsonl.gz").write_bytes(gzip.compress(GOOD.encode())[:-12])
    with pytest.raises(InputError, match="Cannot read"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    "qrels", ["query-id\tcorpus-id\tscore\n1\tmill\t2\n", "1 0 mill 2\n", '"1"\t"mill"\t"2.0"\n']
)
def test_qrels_in_beir_and_trec_form(tmp_path, qrels):
    write_rows(tmp_path / "queries.jsonl", [{"_id": "1", "text": "mill"}, {"_id": "2", "text": "unjudged"}])
    (tmp_path / "qrels.tsv").write_text(qrels)
    assert [item.relevant for item in read_dataset(tmp_path).items] == [{"mill": 2}]
    (tmp_path / "qrels.tsv").write_text(qrels + "1\tweir\thigh\n")
    with pytest.raises(InputError, match=r"qrels\.tsv, line"):
        read_dataset(tmp_path)

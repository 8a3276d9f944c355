"""Reads a data set's folder, and tells its task from its files."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, cast, get_args

from flare.errors import InputError
from flare.evaluation.answers import normalize
from flare.evaluation.rows import Row, find, line_error, read_lines, read_rows

Task = Literal["short-answer", "yes-no", "long-answer", "reports", "retrieval"]

_QUESTION = ("question", "query", "text")
_ANSWERS = ("answers", "golden_answers", "answer")


@dataclass(frozen=True)
class Fact:
    question: str
    # Any one of these is right.
    answers: tuple[str, ...]


@dataclass(frozen=True)
class Item:
    id: str
    # The question, the topic or the query.
    text: str
    facts: tuple[Fact, ...] = ()
    # For retrieval: the grade of each judged document.
    relevant: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    folder: Path
    task: Task
    items: tuple[Item, ...]
    corpus: Path | None


def read_dataset(folder: Path, task: str | None = None, limit: int | None = None) -> Dataset:
    """Every row is checked, whatever the `limit`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the one with corpus.jsonl and questions.jsonl.")
    if task and task not in get_args(Task):
        raise InputError(f"--task cannot be {task!r}. Choose from {', '.join(get_args(Task))}.")
    questions = find(folder, "questions.jsonl", "queries.jsonl")
    topics = find(folder, "topics.txt")
    qrels = find(folder, "qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv", "qrels.txt")
    if not questions and not topics:
        raise InputError(
            f"{folder} has no questions.jsonl, queries.jsonl or topics.txt. See docs/evaluation.md."
        )
    rows = list(read_rows(questions)) if questions else []
    if not rows and not topics:
        raise InputError(f"{questions} is empty. Add a line for each question.")
    chosen = cast(Task, task or _recognise(rows, topics, qrels))
    if chosen == "reports":
        items = _topics(rows, topics)
    elif chosen == "retrieval":
        if not qrels:
            raise InputError(f"{folder} has no qrels.tsv. Add it, or choose another --task.")
        items = _queries(rows, qrels)
    else:
        items = [Item(name, row.text(*_QUESTION), _facts(row, chosen)) for name, row in _by_id(rows).items()]
    if not items:
        raise InputError(f"{folder} has nothing to evaluate for the {chosen} task. See docs/evaluation.md.")
    return Dataset(folder, chosen, tuple(items[:limit]), find(folder, "corpus.jsonl"))


def _recognise(rows: list[Row], topics: Path | None, qrels: Path | None) -> Task:
    answered = any(row.first(*_ANSWERS) is not None for row in rows)
    if any("qa_pairs" in row.fields for row in rows):
        return "long-answer"
    if qrels and not answered:
        return "retrieval"
    titles = [row.fields.get("title") for row in rows]
    # Many questions to a title make it a topic. One each is only a label.
    if topics or (all(titles) and 2 * len(set(map(str, titles))) <= len(rows)):
        return "reports"
    answers = {normalize(answer) for row in rows for answer in row.texts(*_ANSWERS)}
    return "yes-no" if answers <= {"yes", "no"} else "short-answer"


def _by_id(rows: list[Row]) -> dict[str, Row]:
    seen: dict[str, Row] = {}
    for row in rows:
        given = row.first("id", "_id", "qid")
        name = f"line-{row.line}" if given is None else str(given)
        if name in seen:
            raise row.error(f"line {seen[name].line} has the same id, {name!r}")
        seen[name] = row
    return seen


def _facts(row: Row, task: Task) -> tuple[Fact, ...]:
    if task != "long-answer":
        return (Fact(row.text(*_QUESTION), row.texts(*_ANSWERS)),)
    pairs = row.fields.get("qa_pairs")
    if not pairs or not isinstance(pairs, list) or not all(isinstance(pair, dict) for pair in pairs):
        raise row.error("`qa_pairs` must be a list of objects with `short_answers`")
    parts = (Row(row.path, row.line, pair) for pair in pairs)
    return tuple(Fact(str(part.first("question") or ""), part.texts("short_answers")) for part in parts)


def _topics(rows: list[Row], listed: Path | None) -> list[Item]:
    facts: dict[str, list[Fact]] = defaultdict(list)
    for row in rows:
        facts[row.text("title")] += _facts(row, "reports")
    titles = list(facts)
    if listed:
        titles = [" ".join(line.split()) for _, line in read_lines(listed) if any(map(str.isalnum, line))]
    return [Item(title, title, tuple(facts.get(title, ()))) for title in dict.fromkeys(titles)]


def _queries(rows: list[Row], qrels: Path) -> list[Item]:
    """BEIR's three columns or TREC's four. Queries without judgements are left out, as trec_eval does."""
    grades: dict[str, dict[str, int]] = defaultdict(dict)
    for position, (number, line) in enumerate(read_lines(qrels)):
        cells = [cell.strip(' "') for cell in line.split("\t" if "\t" in line else None)]
        if len(cells) == 4 and re.fullmatch(r"Q?\d", cells[1]):
            del cells[1]
        if len(cells) == 3 and all(cells) and (grade := re.fullmatch(r"(-?\d{1,9})(\.0+)?", cells[2])):
            grades[cells[0]][cells[1]] = int(grade[1])
        elif position or len(cells) not in (3, 4):
            raise line_error(
                qrels, number, "it must be a query id, a document id and a whole number, between tabs"
            )
    queries = {name: row.text(*_QUESTION) for name, row in _by_id(rows).items()}
    return [Item(name, text, relevant=grades[name]) for name, text in queries.items() if name in grades]

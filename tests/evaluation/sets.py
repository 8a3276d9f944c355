"""Small data sets, written by a model for these tests, and parts that need no network."""

import json

from flare.evaluation.datasets import read_dataset
from flare.evaluation.experiment import Experiment
from flare.evaluation.folder import EvalFolder
from flare.loading import Lazy
from flare.protocols import Entailment
from flare.records import Generation, Usage
from flare.text.words import coverage
from flare.writing.job import Parts
from tests.fakes import ListRetriever, passage, tokens_of

PASSAGES = (
    passage("mill", "Orley Mill is a watermill built in 1820. It was designed by Ada Renn.", "Orley Mill"),
    passage("renn", "Ada Renn (1771 – 1840) was an engineer. She was born in Leeds.", "Ada Renn"),
    passage("weir", "Tarn Weir is a dam built in 1790. It was designed by Hugo Vale.", "Tarn Weir"),
    passage("vale", "Hugo Vale (1750 – 1851) was a mason. He was born in Bath.", "Hugo Vale"),
    passage("school", "Orley School is a school in Kent. It was designed by Tom Pike.", "Orley School"),
)
QUESTIONS = [
    {"id": "a", "question": "Where was the designer of Orley Mill born?", "answers": ["Leeds"]},
    {"id": "b", "question": "Where was the designer of Tarn Weir born?", "answers": ["Bath"]},
    {"id": "c", "question": "When was Tarn Weir built?", "answers": ["1790"]},
]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def make_set(folder, questions=QUESTIONS):
    write_rows(folder / "corpus.jsonl", [{"id": p.id, "title": p.title, "text": p.text} for p in PASSAGES])
    write_rows(folder / "questions.jsonl", questions)
    return folder


class WordOverlap:
    """An evaluator and a checker."""

    def __init__(self):
        self.judged = []

    def relevance(self, query, texts):
        return [coverage(query, text) for text in texts]

    def covers(self, language):
        return True

    def judge(self, pairs):
        self.judged += pairs
        return [Entailment(float(coverage(claim, evidence) == 1), 0.0) for evidence, claim in pairs]


class Answering:
    """A model whose reply depends on the request alone, so that threads may share it."""

    name = "answering"

    def __init__(self, reply):
        self.reply = reply
        self.requests = []

    def generate(self, request):
        self.requests.append(request)
        tokens = tokens_of(self.reply(request))
        return Generation(tokens, "stop", Usage(1, 10, 0, len(tokens)))


def parts_with(model, passages=PASSAGES):
    return Parts(model, ListRetriever(*passages), WordOverlap(), WordOverlap())


def experiment_on(folder, model, *, limit=None, judge=None):
    dataset = read_dataset(folder, limit=limit)
    return Experiment(dataset, EvalFolder(folder / "out"), model.name, Lazy(lambda: parts_with(model)), judge)

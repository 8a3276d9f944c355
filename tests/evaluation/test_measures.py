import math
import random

import pytest

from flare.evaluation import answers
from flare.evaluation.datasets import Fact, Item
from flare.evaluation.folder import EvalFolder
from flare.evaluation.judge import Judge
from flare.evaluation.ranking import rank
from flare.evaluation.report_measures import gold_facts, repeats
from flare.evaluation.scoring import score
from flare.evaluation.statistics import Ratio, estimate, paired_difference, roc_auc
from flare.records import Citation, End, Header, Plan, Search, Sentence, Step
from flare.settings import Settings
from flare.wiring.evaluation import load_judge
from tests.evaluation.sets import PASSAGES, WordOverlap
from tests.fakes import ListRetriever

MILL, RENN, WEIR, *_ = PASSAGES


@pytest.fixture
def judge(tmp_path):
    return Judge("overlap", WordOverlap(), tmp_path / "judgements.jsonl")


def run_of(*sentences):
    steps = [
        Step(number, "committed", Sentence(text, tuple(map(Citation, cited)), "supported"))
        for number, (text, *cited) in enumerate(sentences, start=1)
    ]
    return [Header("t", "once", "m"), Plan("t", searches=(Search("t", PASSAGES),)), *steps, End("length")]


def test_short_answers():
    assert answers.final_answer(["It is.", 'So the answer is: "The U.S. Navy".']) == "The U.S. Navy"
    assert answers.final_answer(["No conclusion."]) == ""
    assert answers.exact_match("The U.S. Navy", ["army", "US navy"])
    assert not answers.exact_match("", ["the"])
    assert answers.f1("born in Leeds", ["Leeds, England"]) == pytest.approx(0.4)
    assert answers.f1("no idea", ["no"]) == 0


def test_yes_or_no_counts_the_first_word():
    item = Item("1", "Is it?", (Fact("Is it?", ("no",)),))
    assert (
        score("yes-no", item, run_of(("So the answer is No, it is not.",)), None).measures["exact_match"].part
    )


def test_short_answer_recall():
    item = Item("1", "When?", (Fact("", ("1820.", "x")), Fact("", ("1790",))))
    measures = score("long-answer", item, run_of(("It was built in 1820.",)), None).measures
    assert measures["short_answer_recall"] == Ratio(0.5)


def test_support_and_precision_ignore_the_writers_verdicts(judge):
    events = run_of(
        ("The watermill was built in 1820.", MILL, WEIR),  # The second citation is needless.
        ("An engineer designed Orley Mill.", MILL, RENN),  # It needs both.
        ("Hugo Vale was a mason.",),  # True, but uncited.
        ("Tarn Weir collapsed.", WEIR),
    )
    measures = score("reports", Item("t", "t"), events, judge).measures
    assert measures["support"] == Ratio(2, 4)
    assert measures["citation_precision"] == Ratio(3, 5)


def test_copying_from_any_retrieved_passage_counts():
    events = run_of(
        ("Tarn Weir is a dam built in 1790.",), ("In 1820 the watermill at Orley was built.", MILL)
    )
    assert score("reports", Item("t", "t"), events, None).measures["copied"] == Ratio(1, 2)


def test_a_gold_fact_needs_its_answer_and_two_words_of_its_question():
    facts = [
        Fact("When was Orley Mill built?", ("1820",)),
        Fact("In which year was the mill built?", ("1820",)),
        Fact("When was Tarn Weir built?", ("1790",)),
        Fact("How many wheels has Orley Mill?", ("18",)),
    ]
    assert gold_facts(["Orley Mill was built in 1820.", "A weir dates from 1790."], facts) == {"1820"}


def test_repeats_in_another_order(judge):
    said = [
        "Ada Renn designed Orley Mill.",
        "Hugo Vale designed Tarn Weir.",
        "Orley Mill was designed by Renn.",
    ]
    assert repeats(said, judge) == 1


def test_judgements_are_kept_and_survive_a_torn_line(tmp_path):
    path, pairs = tmp_path / "judgements.jsonl", [("a dam", "dam"), ("a dam", "mill")]
    Judge("one", WordOverlap(), path).entails(pairs[:1])
    with path.open("a") as file:
        file.write('\n{"torn')
    Judge("one", WordOverlap(), path).entails(pairs)
    same, other = WordOverlap(), WordOverlap()
    assert (
        Judge("one", same, path).entails(pairs) == Judge("two", other, path).entails(pairs) == [True, False]
    )
    assert (same.judged, other.judged) == ([], pairs)


@pytest.mark.real
def test_a_real_judge_sees_support_and_a_reworded_repeat(tmp_path):
    judge = load_judge("cross-encoder/nli-deberta-v3-xsmall", Settings(), EvalFolder(tmp_path))
    events = run_of(
        ("Orley Mill was built in 1820.", MILL),
        ("Orley Mill was constructed in 1820.", MILL),
        ("Ada Renn was born in Paris.", RENN),
    )
    measures = score("reports", Item("t", "t"), events, judge).measures
    assert (measures["support"], measures["repeats"]) == (Ratio(2, 3), Ratio(1, 3))


def test_the_interval_agrees_with_the_normal_approximation():
    figure = estimate([Ratio(n < 120) for n in range(400)])
    margin = 1.96 * math.sqrt(0.3 * 0.7 / 400)
    assert figure.value == 0.3
    assert figure.interval == pytest.approx((0.3 - margin, 0.3 + margin), abs=0.005)


def test_a_measure_is_a_ratio_of_sums():
    assert estimate([Ratio(1, 1), Ratio(0, 9), Ratio(0, 0)]).value == 0.1
    assert estimate([Ratio(0, 0)]) is None
    assert estimate([Ratio(1)]).interval is None


def test_pairing_cancels_the_difficulty_of_items():
    values = random.Random(1).choices(range(100), k=30)
    difference = paired_difference([Ratio(value + 1) for value in values], list(map(Ratio, values)))
    assert (difference.value, *difference.interval) == pytest.approx((1, 1, 1))


def test_roc_auc():
    assert roc_auc([0.9, 0.5, 0.2], [0.5, 0.1]).value == pytest.approx(4.5 / 6)
    assert roc_auc([0.9], []) is None


def test_ndcg_counts_documents(tmp_path):
    items = [
        Item("1", "watermill Renn", relevant={"renn.md": 1}),
        Item("2", "zebra", relevant={"mill.md": 1}),
    ]
    second, nothing = rank(items, ListRetriever(MILL, MILL, RENN), tmp_path / "run.trec")
    assert second.measures["ndcg_at_10"].part == pytest.approx(1 / math.log2(3))
    assert nothing.measures["ndcg_at_10"].part == 0
    assert (tmp_path / "run.trec").read_text().splitlines()[1].startswith("1 Q0 renn.md 2 ")

from pathlib import Path

import pytest

from flare.cli.eval_view import show_results
from flare.evaluation.results import Results, summarise
from flare.evaluation.scoring import Scored


def items(right):
    measures = {"exact_match": (right, 100), "search_rate": (0, 1), "prompt_tokens": (100_000 * right, 1)}
    return [Scored(None, "", measures)] * 2


@pytest.mark.parametrize("columns", [76, 120])
def test_figures_stay_beside_their_method_when_a_name_wraps(columns, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    scores = {"previous-sentence": 11, "previous-window": 22, "none": 33}
    outcomes = tuple(summarise(name, items(right), Path(), items(1)) for name, right in scores.items())
    show_results(Results("set", "short-answer", 2, outcomes, Path()), "table")
    lines = capsys.readouterr().out.splitlines()
    for name, right in scores.items():
        assert name[:10] in next(line for line in lines if f"{right}.0%" in line)

"""The critic's balanced accuracy on claims that people have labelled.

    python benchmarks/checker.py FILE... [--checker ID] [--limit N]

A FILE is gzipped JSON Lines with `claim`, `evidence` and `label`, as FEVER-symmetric and WiCE have.
"""

import argparse
import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from flare.evaluation.rows import read_rows
from flare.records import Passage
from flare.settings import load_settings
from flare.wiring.parts import NoDocuments, NoWriter, load_checker, load_evaluator
from flare.writing.critic import Critic
from flare.writing.job import Parts
from flare.writing.tools import Tools

SUPPORTED_LABELS = ("supports", "supported", "complete")


def rates(critic: Critic, rows: Iterable[dict[str, Any]]) -> dict[str, float]:
    """Partial support counts as none."""
    passed: dict[bool, list[bool]] = {True: [], False: []}
    blank = Passage("evidence", "evidence", "", "", "")
    for row in rows:
        verdict = critic.check(row["claim"], [replace(blank, text=row["evidence"])]).verdict
        passed[row["label"].lower() in SUPPORTED_LABELS].append(verdict in ("supported", "inferred"))
    true_passed, false_passed = (sum(passed[label]) / len(passed[label]) for label in (True, False))
    return {
        "claims": len(passed[True]) + len(passed[False]),
        "balanced_accuracy": round((true_passed + 1 - false_passed) / 2, 3),
        "true_claims_passed": round(true_passed, 3),
        "false_claims_passed": round(false_passed, 3),
    }


def read_claims(path: Path) -> list[dict[str, Any]]:
    rows = [row.fields for row in read_rows(path)]
    return [row | {field: _untokenised(row[field]) for field in ("claim", "evidence")} for row in rows]


def _untokenised(text: str) -> str:
    """FEVER's text is stored as treebank tokens."""
    for token, mark in {"-LRB- ": "(", " -RRB-": ")", "-LSB- ": "[", " -RSB-": "]"}.items():
        text = text.replace(token, mark)
    return re.sub(r" ([,.;:]|'s\b|n't\b)", r"\1", text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--checker")
    parser.add_argument("--limit", type=int)
    arguments = parser.parse_args()
    settings = load_settings(checker=arguments.checker)
    parts = Parts(NoWriter(""), NoDocuments(), load_evaluator(settings), load_checker(settings))
    for path in arguments.files:
        print(
            path.name,
            json.dumps(
                rates(Critic(Tools(parts, settings), rereads=True), read_claims(path)[: arguments.limit])
            ),
        )


if __name__ == "__main__":
    main()

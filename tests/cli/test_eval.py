import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.evaluation.sets import make_set, write_rows

PAPER_METHODS = "none,once,flare,previous-sentence,previous-window,flare-instruct"


@pytest.fixture
def server():
    if not (url := os.environ.get("FLARE_TEST_VLLM")):
        pytest.skip("FLARE_TEST_VLLM is not set")
    return url


def test_retrieval_as_a_table_and_as_json(run_flare, tmp_path):
    (make_set(tmp_path) / "questions.jsonl").unlink()
    write_rows(tmp_path / "queries.jsonl", [{"_id": "1", "text": "watermill"}, {"_id": "2", "text": "zebra"}])
    (tmp_path / "qrels.tsv").write_text("1\tmill\t1\n2\tweir\t1\n")
    assert (
        json.loads(run_flare("eval", tmp_path, "--format", "json").stdout)["methods"]["tantivy"]["ndcg_at_10"]
        == 0.5
    )
    assert ["nDCG@10", "tantivy", "0.500"] in [
        line.split()[:3] for line in run_flare("eval", tmp_path).stdout.splitlines()
    ]


def test_a_malformed_row_exits_2(run_flare, tmp_path):
    done = run_flare("eval", make_set(tmp_path, [{"question": "Who?"}]))
    assert (done.returncode, done.stdout) == (2, "")
    assert "questions.jsonl, line 1" in done.stderr


@pytest.mark.real
def test_the_papers_methods_survive_a_kill_and_are_then_scored_without_a_server(run_flare, server, tmp_path):
    arguments = ["eval", make_set(tmp_path / "set"), "--method", PAPER_METHODS, "--limit", 1, "--out", "out"]
    arguments += ["--format", "json"]
    with subprocess.Popen([sys.executable, "-m", "flare", *map(str, arguments), "--server", server]) as first:
        while first.poll() is None and not list(tmp_path.glob("out/once-*/*.trace.jsonl")):
            time.sleep(0.05)
        first.kill()
    assert first.returncode == -signal.SIGKILL
    (kept,) = tmp_path.glob("out/none-*/*.trace.jsonl")
    written = kept.stat().st_mtime_ns

    done = run_flare(*arguments, "--server", server, timeout=1800)
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    assert kept.stat().st_mtime_ns == written
    assert list(results["methods"]) == PAPER_METHODS.split(",")
    assert all(figures["generated_tokens"] > 0 for figures in results["methods"].values())
    assert results["methods"]["previous-sentence"]["searches"] > results["methods"]["once"]["searches"] == 1

    again = run_flare(*arguments, "--server", f"{server}/nowhere", "--model", results["model"])
    assert json.loads(again.stdout) == results


@pytest.mark.real
def test_calibrate_prints_a_line_for_the_settings_file(run_flare, server, tmp_path):
    corpus = make_set(tmp_path / "set") / "corpus.jsonl"
    flags = ["--method", "flare", "--limit", 2, "--words", 25, "--rounds", 2, "--top-k", 1]
    done = run_flare(
        "calibrate",
        "--corpus",
        corpus,
        "--server",
        server,
        *flags,
        "--checker",
        "cross-encoder/nli-deberta-v3-xsmall",
        timeout=1800,
    )
    assert done.returncode == 0, done.stderr
    name, _, value = done.stdout.splitlines()[-1].partition(" = ")
    assert name == "threshold"
    assert 0 < float(value) < 1
    assert "ROC-AUC" in done.stdout

import pytest

from flare.models.hub import fetch_model
from flare.settings import Settings
from tests.models.servers import MODEL, Script, saying, serving


def lines(done):
    return [line.split(maxsplit=2) for line in done.stdout.partition("\n\n")[0].splitlines()]


@pytest.mark.real
def test_a_working_set_up(run_flare, tmp_path):
    for name in (MODEL, Settings.checker, Settings.evaluator):
        fetch_model(name)
    (tmp_path / "notes.txt").write_text("The bridge over the Arle was opened in 1932.")
    done = run_flare("doctor", "--model", MODEL, "--corpus", "notes.txt")
    assert done.returncode == 0, done.stdout + done.stderr
    assert {"corpus", "model", "checker", "evaluator"} <= {
        part for state, part, _ in lines(done) if state == "ok"
    }


def test_every_problem_is_listed_with_its_fix(run_flare, monkeypatch):
    monkeypatch.setenv("FLARE_EVALUATOR", "./gone")
    monkeypatch.setenv("FLARE_RETRIES", "0")
    with serving(None) as dead:
        pass
    bare = Script([{"choices": [{"delta": {"content": " six"}}]}])
    with serving(bare) as no_logprobs, serving(Script(saying(" six"))) as good:
        servers = [word for url in (dead, no_logprobs, good) for word in ("--server", url)]
        done = run_flare("doctor", *servers, "--corpus", "missing", "--device", "tpu", "--checker", "writer")
    assert done.returncode == 2
    problems = [(part, text) for state, part, text in lines(done) if state == "problem"]
    fixes = [
        ("device", "cuda"),
        ("corpus", "--corpus"),
        ("server", "flare serve"),
        ("server", "log-probabilities"),
        ("evaluator", "hub name"),
    ]
    for (part, text), (expected_part, fix) in zip(problems, fixes, strict=True):
        assert part == expected_part
        assert fix in text
    assert any(state == "ok" and good in text for state, _, text in lines(done))

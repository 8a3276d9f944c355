"""The reflection-token path, on a tiny model that really emits the tokens: embedded, and on vLLM."""

import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from flare.models.loading import load_model
from flare.records import Step
from flare.report import assemble
from flare.settings import Settings
from flare.writing.job import Job, Parts
from flare.writing.loop import run
from tests.fakes import ListRetriever
from tests.writing import reflective_model as tiny

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reflective")
    tiny.build(folder)
    return folder


@pytest.fixture(scope="module")
def vllm(folder):
    if not (tools := os.environ.get("FLARE_TEST_TOOLS")):
        pytest.skip("FLARE_TEST_TOOLS is not set")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    small = {"OMP_NUM_THREADS": "1", "VLLM_CPU_OMP_THREADS_BIND": "nobind", "VLLM_CPU_KVCACHE_SPACE": "1"}
    command = [Path(tools) / "vllm-server", folder, str(port), "--dtype", "float32"]
    log = folder.parent / "vllm.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command, env=os.environ | small, stdout=output, stderr=output, start_new_session=True
        ) as server,
    ):
        try:
            deadline = time.monotonic() + 900
            while not _answers(f"http://127.0.0.1:{port}/v1/models"):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
                time.sleep(1)
            yield f"http://127.0.0.1:{port}"
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGTERM)


def _answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="module", params=["embedded", pytest.param("vllm", marks=pytest.mark.full)])
def model(request, folder):
    if request.param == "vllm":
        return load_model(Settings(server=(request.getfixturevalue("vllm"),)))
    return load_model(Settings(model=str(folder), device="cpu", quantize="none"))


def write(model, topic=tiny.TOPIC, history=(), **settings):
    # No graders: this path must not need them.
    parts = Parts(model, ListRetriever(tiny.RECORD, tiny.HEARSAY), None, None)
    job = Job(topic, Settings(method="self-rag", words=tiny.WORDS, **settings))
    events = [*history, *run(job, parts, history)]
    return events, [event for event in events if isinstance(event, Step)]


def test_scores_are_read_from_the_tokens(model):
    events, (first, second) = write(model, support_weight=2)
    assert "from the model's reflection tokens" in events[1].notes[0]
    scores = {candidate.text: candidate.scores for candidate in first.candidates}
    good, bad = scores["The bridge opened in 1894."], scores["The bridge is haunted."]
    assert (good["relevance"], good["support"]) == pytest.approx((0.25, 1), abs=0.1)
    assert (bad["relevance"], bad["support"]) == pytest.approx((1, 0), abs=0.1)
    assert second.candidates[0].scores["usefulness"] == pytest.approx(0.5, abs=0.1)


def test_it_retrieves_then_goes_on_with_its_evidence_and_no_token_reaches_the_report(model):
    events, steps = write(model, support_weight=2)
    assert [(step.memo["decision"], len(step.searches)) for step in steps] == [
        ("retrieve", 1),
        ("continue", 0),
    ]
    report = assemble(events)
    assert report.text == "The bridge opened in 1894. It is green."
    assert [source.passage.id for source in report.sources] == ["record"]
    assert not any(token in json.dumps(report.to_dict()) for token in tiny.SPECIAL_TOKENS)


def test_raising_the_support_weight_changes_the_choice(model):
    low, high = (write(model, support_weight=weight)[1][0].sentence for weight in (0.1, 2))
    assert (low.text, low.verdict, low.citations) == ("The bridge is haunted.", "unsupported", ())
    assert high.text == "The bridge opened in 1894."


def test_what_the_model_knows_is_not_searched_for(model):
    _, [step] = write(model, tiny.KNOWN_TOPIC)
    assert (step.memo["decision"], step.searches, step.sentence.text) == (
        "no retrieval",
        (),
        "The sky is blue.",
    )
    assert write(model, tiny.KNOWN_TOPIC, threshold=1)[1][0].memo["decision"] == "retrieve"


def test_a_run_resumes(model):
    events, _ = write(model, support_weight=2)
    assert assemble(write(model, history=events[:3], support_weight=2)[0]).text == assemble(events).text

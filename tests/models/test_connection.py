import threading
import time

import pytest

from flare.errors import InputError, ModelError, ServerUnavailableError
from flare.models.loading import load_model
from flare.models.server import ServerModel
from flare.records import Message, Request
from flare.settings import Settings
from tests.models.servers import Answer, chunk, saying, serving

HELLO = Request((Message("user", "Hello"),))
FAULTS = {
    "500": Answer({"error": {"message": "engine died"}}, 500),
    "queue full": Answer({"error": {"message": "busy"}}, 503),
    "rate limit": Answer({}, 429),
    "proxy page": Answer("<html><h1>Bad Gateway</h1></html>", 502),
    "cut stream": [chunk("Half")],
    "cut body": Answer([chunk("Half")], headers={"content-length": "9999"}),
    "cut event": [chunk("Half"), '{"choices": ['],
    "error under 200": [chunk("Half"), {"error": {"message": "engine died", "code": 500}}, "[DONE]"],
    "aborted": saying("Half", finish="abort"),
}


@pytest.fixture
def dead_url():
    with serving(None) as url:
        pass
    return url


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried_from_the_start(scripted, fault):
    model, _ = scripted(FAULTS[fault], saying("Whole"))
    assert model.generate(HELLO).text == "Whole"


@pytest.mark.parametrize("fault", FAULTS)
def test_retries_are_bounded(scripted, fault):
    model, script = scripted(FAULTS[fault], settings={"retries": 2})
    with pytest.raises(ServerUnavailableError, match=model.url) as caught:
        model.generate(HELLO)
    assert len(script.generations) == 3
    assert "<" not in str(caught.value)


def test_waits_grow_and_heed_retry_after(scripted, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    model, _ = scripted(
        *[Answer({}, 503)] * 3, Answer({}, 429, {"retry-after": "7"}), saying("a"), settings={"retries": 4}
    )
    model.generate(HELLO)
    assert waits == sorted(waits)
    assert waits[0] < waits[2] < waits[3] == 7


def test_a_silent_server_times_out():
    release = threading.Event()
    with serving(lambda *_: release.wait(30)) as url:
        with pytest.raises(ServerUnavailableError, match="FLARE_TIMEOUT"):
            ServerModel(url, Settings(timeout=0.05, retries=0)).generate(HELLO)
        release.set()


@pytest.mark.parametrize(
    "answer", ["<!doctype html><p>Sign in", "plain words", {"choices": 3}, {"choices": [3]}]
)
def test_a_reply_of_another_kind_is_not_retried(scripted, answer):
    model, script = scripted(answer)
    with pytest.raises(ModelError, match="not as a model server"):
        model.generate(HELLO)
    assert len(script.generations) == 1


def test_a_gateway_may_answer_in_one_piece(scripted):
    assert scripted(chunk("Hi", finish="stop"))[0].generate(HELLO).text == "Hi"


def test_unicode_line_separators_do_not_split_events(scripted):
    assert (
        scripted(saying("a\u2028\x85b"))[0].generate(Request(HELLO.messages, until="end")).text
        == "a\u2028\x85b"
    )


def test_a_dead_server(dead_url):
    model = ServerModel(dead_url, Settings(retries=0))
    assert not model.is_alive()
    with pytest.raises(ServerUnavailableError, match="flare serve"):
        load_model(Settings(server=(dead_url,), retries=0))


def test_the_first_server_that_answers_is_used(scripted, dead_url):
    live, _ = scripted(saying("a"))
    assert live.is_alive()
    assert load_model(Settings(server=(dead_url, live.url), retries=0)).url == live.url


def test_an_unknown_model_lists_the_known_ones(scripted):
    with pytest.raises(InputError, match="It has m"):
        scripted(saying("a"), settings={"model": "other"})[0].generate(HELLO)


@pytest.mark.parametrize("address", ["{}", "{}/", "{}/v1", "{}/v1/", "{}/v1/chat/completions"])
def test_with_or_without_v1(scripted, address):
    assert scripted(saying("a"), address=address)[0].name == "m"


@pytest.mark.parametrize(
    "url", ["", "ftp://host", "http://", "http://a b", "http://me:hunter2@host:port", "http://h:99999"]
)
def test_a_bad_address(url):
    with pytest.raises(InputError, match="not an address") as caught:
        ServerModel(url, Settings())
    assert "hunter2" not in str(caught.value)


def test_the_key_is_sent_and_never_shown(scripted, monkeypatch):
    monkeypatch.setenv("FLARE_API_KEY", "made-up-key\n")
    model, script = scripted(Answer({"error": {"message": "Bad key made-up-key"}}, 401))
    with pytest.raises(ModelError, match="FLARE_API_KEY") as caught:
        model.generate(HELLO)
    assert script.generations[0].headers["authorization"] == "Bearer made-up-key"
    assert "made-up-key" not in str(caught.value)


def test_credentials_in_the_address_are_sent_and_never_shown(scripted):
    model, script = scripted(Answer({"detail": "hunter2 sesame"}, 400), address="me:hunter2@{}/v1?key=sesame")
    with pytest.raises(ModelError) as caught:
        model.generate(HELLO)
    assert script.generations[0].headers["authorization"].startswith("Basic ")
    assert script.generations[0].path.endswith("?key=sesame")
    assert not any(secret in f"{caught.value} {model.description}" for secret in ("hunter2", "sesame"))


def test_a_pinned_model_names_its_rank_and_shares_what_is_known(scripted):
    model, script = scripted(saying("a"))
    model.pinned(3).generate(HELLO)
    model.generate(HELLO)
    assert [seen.headers["x-data-parallel-rank"] for seen in script.generations] == ["3", None]
    assert sum(seen.path == "/v1/models" for seen in script.seen) == 1

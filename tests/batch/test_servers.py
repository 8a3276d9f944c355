"""Several servers, ranks and outages, over real HTTP."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

from flare.batch import servers
from flare.batch.servers import NoServerError
from flare.batch.topics import Topic
from flare.errors import InputError
from flare.settings import Settings
from flare.wiring.batch import run_batch
from tests.batch.folders import assert_each_written_once, summary, wait_until
from tests.batch.scripted_server import ScriptedServer


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(servers, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(servers, "LONGEST_PAUSE_SECONDS", 0.1)


def write(count, *hosts, wait=60, **more):
    settings = Settings(server=tuple(host.url for host in hosts), method="none", words=18, retries=0, **more)
    topics = [Topic(f"T{n}") for n in range(count)]
    run_batch(topics, Path("out"), settings, None, lambda _: nullcontext(), wait=wait)


@contextmanager
def writing(count, *hosts, **more):
    """Holds every topic after its first sentence, until the block ends."""
    for host in hosts:
        host.gate.clear()
        host.gate_from_sentence = 2
    with ThreadPoolExecutor(1) as pool:
        batch = pool.submit(write, count, *hosts, **more)
        try:
            yield
        finally:
            for host in hosts:
                host.gate.set()
        batch.result()


def test_topics_run_together_and_each_stays_on_one_server_and_rank():
    with ScriptedServer() as a, ScriptedServer() as b, writing(8, a, b, ranks=2):
        wait_until(lambda: a.in_flight + b.in_flight == 8)
    places = {(topic, host.port, rank) for host in (a, b) for topic, _, rank in host.log}
    assert Counter(place[1:] for place in places) == {(h.port, rank): 2 for h in (a, b) for rank in "01"}
    assert_each_written_once("out", 8, 3)


def test_concurrency_is_a_limit_and_one_rank_sends_no_header():
    with ScriptedServer(delay=0.01) as server, writing(9, server, concurrency=3):
        wait_until(lambda: server.in_flight == 3)
    assert server.most_in_flight == 3
    assert {rank for _, _, rank in server.log} == {None}


def test_topics_move_from_a_dead_server_and_keep_their_sentences():
    with ScriptedServer() as a, ScriptedServer() as b, writing(4, a, b):
        wait_until(lambda: a.in_flight == b.in_flight == 2)
        b.stop()
        wait_until(lambda: a.in_flight == 4)
    assert {number for topic, number, _ in a.log if topic in b.topics()} == {2, 3}
    assert_each_written_once("out", 4, 3)


@pytest.mark.parametrize("outage", ["gone", "lists its model but cannot write"])
def test_an_outage_pauses_the_batch(outage, caplog):
    with ScriptedServer() as server, writing(6, server, concurrency=2):
        wait_until(lambda: server.in_flight == 2)
        if outage == "gone":
            server.stop()
        else:
            server.broken_topics = {"", "T0", "T1"}
            server.gate.set()
        wait_until(lambda: "paused" in caplog.text)
        assert server.topics() == {"T0", "T1"}
        server.broken_topics = set()
        if outage == "gone":
            server.start()
    assert_each_written_once("out", 6, 3)


def test_a_server_that_is_down_at_the_start_is_waited_for(caplog):
    with ScriptedServer() as server:
        server.stop()
        with pytest.raises(NoServerError, match=server.url):
            write(2, server, wait=0.05)
        assert [row["status"] for row in summary("out")] == ["waiting", "waiting"]
        caplog.clear()
        with writing(2, server):
            wait_until(lambda: "paused" in caplog.text)
            server.start()
    assert_each_written_once("out", 2, 3)


def test_a_topic_that_a_working_server_cannot_write_fails_alone_and_is_tried_again():
    with ScriptedServer() as server:
        server.broken_topics = {"T1"}
        write(3, server)
        rows = summary("out")
        assert [(row["topic"], row["status"]) for row in rows] == [
            ("T1", "failed"),
            ("T0", "done"),
            ("T2", "done"),
        ]
        assert "the engine broke" in rows[0]["note"]
        server.broken_topics = set()
        write(3, server)
    assert_each_written_once("out", 3, 3)


def test_a_request_that_one_server_keeps_failing_goes_to_another():
    with ScriptedServer() as a, ScriptedServer() as b:
        a.broken_topics = {"T0"}
        write(1, a, b)
    assert_each_written_once("out", 1, 3)


def test_servers_must_serve_one_model():
    with ScriptedServer() as a, ScriptedServer(model="other") as b, pytest.raises(InputError, match="other"):
        write(1, a, b)

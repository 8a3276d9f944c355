"""Against a stand-in built from Brave's documentation. The live service is never called."""

import json
import logging
import time
from datetime import date

import pytest

from flare.errors import InputError
from flare.files import cache_folder
from flare.retrieval.web.cache import FRESH_SECONDS
from flare.settings import Settings
from flare.wiring.web import open_web

KEY = "BSA-test-key"
PATH = "/res/v1/web/search"
BRIDGE = """<html><head><title>Bridge | Site</title></head><body><nav><a href="/">Home page</a></nav>
<h1>Heron Bridge</h1><p>The Heron Bridge is a swing bridge in Marrowby.</p>
<h2>Building</h2><p>Tobias Wrenfield designed it, and it opened in 1894.</p></body></html>"""


def failure(status, code, **headers):
    return status, headers, {"type": "ErrorResponse", "error": {"status": status, "code": code}}


class StandIn:
    def __init__(self, api, site):
        self.api, self.site = api, site
        self.results = [self.result("/bridge", "Heron Bridge", page_age="2024-05-12T08:00:00")]
        self.headers = {}
        self.first = []
        site.routes["/bridge"] = (200, {}, BRIDGE)
        api.routes[PATH] = self.answer

    def result(self, path, title, **more):
        return {
            "url": self.site.url + path,
            "title": title,
            "description": "A snippet on the bridge.",
            **more,
        }

    def answer(self, seen):
        query, count, offset = seen.query.get("q", ""), int(seen.query["count"]), int(seen.query["offset"])
        if self.first:
            return self.first.pop(0)
        if seen.headers.get("x-subscription-token") != KEY:
            return failure(422, "SUBSCRIPTION_TOKEN_INVALID")
        if not 0 < len(query) <= 400 or len(query.split()) > 50 or count > 20 or offset > 9:
            return failure(422, "VALIDATION")
        more = len(self.results) > (offset + 1) * count
        body = {"type": "search", "query": {"original": query, "more_results_available": more}}
        if results := self.results[offset * count : (offset + 1) * count]:
            body["web"] = {"type": "search", "results": results}
        return 200, self.headers, body

    def open(self, **settings):
        return open_web(
            Settings(
                **{"web": "brave", "brave_url": self.api.url + PATH, "web_hosts": (self.site.host,)}
                | settings
            )
        )


@pytest.fixture
def brave(server, other_server, monkeypatch):
    monkeypatch.setenv("FLARE_BRAVE_KEY", KEY)
    return StandIn(server, other_server)


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]


def test_passages_come_from_the_page_and_carry_url_and_dates(brave):
    web = brave.open()
    assert not brave.api.seen
    best, opening = web.search("who designed the bridge", 2)
    assert best.text == "Tobias Wrenfield designed it, and it opened in 1894."
    assert (best.location, best.title, best.heading) == (
        f"{brave.site.url}/bridge",
        "Heron Bridge",
        "Building",
    )
    assert (best.accessed, best.date, best.position) == (date.today().isoformat(), "2024-05-12", 1)
    assert [p.text for p in web.titled("Heron Bridge", 9)] == [opening.text, best.text]
    assert "x-subscription-token" not in brave.site.seen[0].headers


def test_a_missing_key_is_an_error_before_any_request(brave, monkeypatch):
    monkeypatch.delenv("FLARE_BRAVE_KEY")
    with pytest.raises(InputError, match="FLARE_BRAVE_KEY"):
        brave.open()


def test_a_wrong_key_warns_once_and_is_not_sent_again(brave, monkeypatch, caplog):
    monkeypatch.setenv("FLARE_BRAVE_KEY", "wrong-key")
    web = brave.open()
    assert not web.search("bridge", 3) and not web.search("harbour", 3)
    [warning] = warnings(caplog)
    assert "FLARE_BRAVE_KEY" in warning and "local sources" in warning and "wrong-key" not in warning
    assert len(brave.api.seen) == 1


@pytest.mark.parametrize("query", ["bridge " * 80, "bridge " + "x" * 900, "bridge\0 \ud800"])
def test_any_text_makes_a_valid_query(brave, query):
    assert brave.open().search(query, 3)


def test_an_empty_query_and_no_results_are_not_failures(brave, caplog):
    brave.results = []
    assert not brave.open().search(" ? ", 3) and not brave.open().search("bridge", 3)
    assert len(brave.api.seen) == 1 and not warnings(caplog)


def test_the_next_page_of_results_is_read_only_when_needed(brave):
    good = brave.results[0]
    brave.results = [{"url": f"ftp://example.org/{n}"} for n in range(20)] + [good]
    assert brave.open().search("bridge", 1)
    brave.results = [brave.result(f"/{n}", "Bridge") for n in range(30)]
    assert brave.open().search("the bridge", 1)
    assert [seen.query["offset"] for seen in brave.api.seen] == ["0", "1", "0"]


def test_the_rate_limit_headers_are_obeyed(brave, waits, caplog):
    limits = {"X-RateLimit-Limit": "1, 15000", "X-RateLimit-Reset": "7, 1419704"}
    brave.first = [failure(429, "RATE_LIMITED", **limits, **{"X-RateLimit-Remaining": "0, 900"})]
    brave.headers = limits | {"X-RateLimit-Remaining": "0, 0"}
    web = brave.open()
    assert web.search("bridge", 1) and waits == [7]
    assert not web.search("swing bridge", 1) and len(brave.api.seen) == 2
    assert "rate limit" in warnings(caplog)[0]


@pytest.mark.parametrize(("reply", "requests"), [((503, {}, "Down"), 3), ((200, {}, "<html>Sign in"), 1)])
def test_a_failure_gives_nothing_and_is_not_cached(brave, caplog, reply, requests):
    brave.first = [reply] * requests
    assert not brave.open().search("bridge", 1)
    assert len(warnings(caplog)) == 1 and len(brave.api.seen) == requests
    assert brave.open().search("bridge", 1)


def test_a_result_on_a_private_host_is_skipped_even_if_it_was_read_before(brave, caplog):
    assert brave.open().search("bridge", 1)
    assert not brave.open(web_hosts=()).search("bridge", 1)
    assert len(brave.site.seen) == 1 and "private address" in warnings(caplog)[0]


@pytest.mark.parametrize(
    "reply", [(403, {}, "No"), (200, {"Content-Type": "image/png"}, b"\x89PNG"), (200, {}, "")]
)
def test_an_unreadable_page_is_cited_as_its_snippet(brave, reply):
    brave.site.routes["/bridge"] = reply
    [passage] = brave.open().search("bridge", 3)
    assert (passage.title, passage.text) == ("Heron Bridge (search snippet)", "A snippet on the bridge.")


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("text/html; charset=iso-8859-1", "<p>The bridge’s café is open.</p>".encode("cp1252")),
        ("text/html", "<meta charset=windows-1252><p>The bridge’s café is open.</p>".encode("cp1252")),
        ("text/plain; charset=nonsense", "The bridge’s café is open.".encode()),
    ],
)
def test_encodings_and_plain_text_are_read(brave, kind, body):
    brave.site.routes["/bridge"] = (200, {"Content-Type": kind}, body)
    assert brave.open().search("bridge", 1)[0].text == "The bridge’s café is open."


def test_replies_are_cached_without_the_key(brave):
    assert brave.open().search("bridge", 2) == brave.open().search("bridge", 2)
    assert len(brave.api.seen) == len(brave.site.seen) == 1
    entries = list(cache_folder("web").rglob("*.json"))
    assert len(entries) == 2 and not any(KEY in entry.read_text() for entry in entries)
    for entry in entries:
        entry.write_text('{"text": ')
    assert brave.open().search("bridge", 2) and len(brave.api.seen) == 2


def test_an_old_reply_is_read_again_or_else_used_with_its_own_date(brave, caplog):
    def age(read_at):
        for entry in cache_folder("web").rglob("*.json"):
            entry.write_text(json.dumps(json.loads(entry.read_text()) | {"read_at": read_at}))

    brave.open().search("bridge", 1)
    then = time.time() - 3 * FRESH_SECONDS
    age(then)
    assert brave.open().search("bridge", 1)[0].accessed == date.today().isoformat()
    age(then)
    brave.api.routes = brave.site.routes = {}
    assert brave.open().search("bridge", 1)[0].accessed == date.fromtimestamp(then).isoformat()
    assert len(warnings(caplog)) == 1

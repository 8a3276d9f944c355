import json
import os
from datetime import date
from pathlib import Path

import pytest

from flare.protocols import Browsable
from flare.settings import Settings
from flare.wiring.web import open_web
from tests.retrieval.web import wiki

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if not (source := os.environ.get("FLARE_TEST_MEDIAWIKI")):
        pytest.skip("FLARE_TEST_MEDIAWIKI is not set; .ci/mediawiki installs MediaWiki")
    folder = tmp_path_factory.mktemp("wiki")
    wiki.install(Path(source), folder)
    return Path(source), folder


@pytest.fixture(scope="module")
def host(installed):
    with wiki.serving(*installed) as host:
        yield host


def opened(host):
    return open_web(Settings(web="wikipedia", wiki=f"http://{host}/api.php"))


def test_a_title_brings_the_lead_first(host):
    lead = opened(host).search("marrowby", 3)[0]
    assert lead.text.startswith("Marrowby is a harbour town")
    assert (lead.title, lead.position, lead.accessed) == ("Marrowby", 0, date.today().isoformat())
    assert lead.location == f"http://{host}/index.php/Marrowby"


def test_a_question_finds_its_passage_and_the_lead(host):
    best, lead = opened(host).search("Which engineer designed the bridge?", 2)
    assert "Tobias Wrenfield" in best.text and (best.title, best.heading) == ("Heron Bridge", "Construction")
    assert (lead.title, lead.position) == ("Heron Bridge", 0)


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("The wholly imaginary lanterns were invented by Nora Quill in 1066.", "Lantern Tide"),
        ("The swing bridge", "Heron Bridge"),
        ("älteste Straße", "Große Straße & Co"),
        ('"rollers* OR -{{x}} | insource:/(/', "Heron Bridge"),
    ],
)
def test_drafts_redirects_other_languages_and_punctuation_are_searched(host, query, title, caplog):
    assert opened(host).search(query, 3)[0].title == title
    assert not caplog.records


@pytest.mark.parametrize("query", ["zymurgy", "Special:Version", "wikipedia:Paris", "the", ":", "a" * 999])
def test_finding_nothing_is_not_a_failure(host, query, caplog):
    found = opened(host).search(query, 3)
    assert not caplog.records and all(passage.title != query for passage in found)


def test_a_whole_article_is_read_without_its_apparatus(host):
    web = opened(host)
    assert isinstance(web, Browsable) and not web.titled("No such page", 9)
    passages = web.titled("Heron Bridge", 99)
    assert list(dict.fromkeys(p.heading for p in passages)) == [
        "",
        "Construction",
        "How it works",
        "Restoration",
    ]
    assert [p.position for p in passages] == list(range(len(passages)))
    assert not any("[1]" in p.text or "Town records" in p.text for p in passages)


def test_results_are_paged(host):
    assert len({passage.title for passage in opened(host).search("channel painted", 48)}) == 12


def test_a_closed_wiki_needs_a_bot_password(installed, caplog):
    with wiki.serving(*installed, WIKI_CLOSED="1") as host:
        assert not opened(host).search("Marrowby", 1)
        assert not opened(f"{wiki.BOT}:wrong@{host}").search("Marrowby", 1)
        assert "only be read after logging in" in caplog.text and "did not accept" in caplog.text
        [lead] = opened(f"{wiki.BOT}:{wiki.BOT_PASSWORD}@{host}").search("Marrowby", 1)
        assert lead.location == f"http://{host}/index.php/Marrowby"
    # The server is gone, so this comes from the cache.
    assert opened(f"{wiki.BOT}:{wiki.BOT_PASSWORD}@{host}").search("Marrowby", 1) == [lead]


@pytest.mark.real
@pytest.mark.parametrize("method", ["verified", "crag"])
def test_someone_with_no_documents_gets_a_cited_report(host, method, run_flare, monkeypatch):
    monkeypatch.setenv("FLARE_WIKI", f"http://{host}/api.php")
    server = os.environ.get("FLARE_TEST_VLLM")
    model = ("--server", server) if server else ("--model", "HuggingFaceTB/SmolLM2-135M-Instruct")
    done = run_flare(
        *(
            "write",
            "Heron Bridge",
            "--web",
            "wikipedia",
            "--method",
            method,
            "--words",
            40,
            "--format",
            "json",
        ),
        *model,
    )
    assert done.returncode == 0, done.stderr
    sources = json.loads(done.stdout)["sources"]
    assert any(source["location"] == f"http://{host}/index.php/Heron_Bridge" for source in sources)
    assert all(source["accessed"] == date.today().isoformat() for source in sources)

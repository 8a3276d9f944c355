"""Logic and faults. What a real MediaWiki answers is tested in test_mediawiki.py."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flare.documents.html import html_passages
from flare.errors import InputError
from flare.retrieval.web.articles import article_page
from flare.retrieval.web.cache import ReplyCache
from flare.retrieval.web.errors import WebError
from flare.retrieval.web.keywords import likely_titles, loosening_queries
from flare.retrieval.web.mediawiki_api import api_url
from flare.retrieval.web.pages import stamped
from flare.retrieval.web.ranking import best_passages
from flare.settings import Settings
from flare.wiring.web import open_web
from tests.fakes import passage

RENDERED = """<div class="mw-parser-output"><div class="shortdescription">Town</div>
<div class="hatnote">For the song, see elsewhere.</div><table class="infobox"><tr><td>Mayor</td></tr></table>
<p>Marrowby is a town.<sup class="reference">[1]</sup> It has a harbour.</p><!-- note -->
<div class="mw-heading"><h2>Trade</h2></div><ul><li>Oysters are farmed in <a href="/p">ponds</a>.</li></ul>
<h2>Siehe auch</h2><ul><li><a href="/a">Corve</a></li></ul>
<h2>Weblinks</h2>
<ul><li><a class="external text" href="/b">Site</a> of the town council</li></ul></div>"""


def page(title, *texts):
    return stamped(
        [passage("", text) for text in texts], url=f"http://wiki.test/{title}", title=title, accessed=""
    )


@pytest.mark.parametrize(
    ("wiki", "url"),
    [
        ("de", "https://de.wikipedia.org/w/api.php"),
        ("zh-min-nan", "https://zh-min-nan.wikipedia.org/w/api.php"),
        ("http://wiki.test/w/", "http://wiki.test/w/api.php"),
        ("http://wiki.test/api.php", "http://wiki.test/api.php"),
    ],
)
def test_the_setting_is_a_language_or_an_address(wiki, url):
    assert api_url(wiki) == url


@pytest.mark.parametrize("wiki", ["", "English", "wiki.test/api.php", "file:///api.php"])
def test_any_other_setting_is_an_error(wiki):
    with pytest.raises(InputError, match="language code"):
        api_url(wiki)


def test_queries_loosen_towards_the_names():
    draft = "The Heron Bridge was painted by volunteers in 1920."
    assert loosening_queries(draft)[:2] == ["heron bridge painted volunteers 1920", "heron bridge"]
    assert "Heron Bridge" in likely_titles(draft)
    assert loosening_queries("हिन्दी भाषा")[0] == "हिन्दी भाषा"


@given(st.text(st.characters() | st.sampled_from(' "*-:~|#'), max_size=400))
def test_no_search_syntax_gets_through(text):
    assert all(len(query) <= 250 and not set(query) & set('"*-:~|') for query in loosening_queries(text))
    assert not any("|" in title or len(title.encode()) > 255 for title in likely_titles(text))


def test_an_article_is_its_prose_alone():
    passages = html_passages(article_page("Marrowby", RENDERED), "http://wiki.test/Marrowby")
    assert [(p.heading, p.text.removeprefix("- ")) for p in passages] == [
        ("", "Marrowby is a town. It has a harbour."),
        ("Trade", "Oysters are farmed in ponds."),
    ]


def test_the_best_passage_comes_with_its_lead():
    pages = [
        page("Corve", "A city."),
        page("Marrowby", "A town.", "Oysters grow here.", "Marrowby has buses."),
    ]
    assert [p.text for p in best_passages("Marrowby oysters", pages, 2)] == ["Oysters grow here.", "A town."]
    assert [p.text for p in best_passages("marrowby", pages, 1)] == ["A town."]


@pytest.mark.parametrize(
    "busy",
    [(200, {"Retry-After": "5"}, {"error": {"code": "maxlag"}}), (429, {"Retry-After": "5"}, "Slow down")],
)
def test_a_busy_wiki_is_asked_again_when_it_says(server, waits, caplog, busy):
    replies = [busy]
    server.routes["/api.php"] = lambda seen: replies.pop() if replies else (200, {}, {"query": {}})
    open_web(Settings(web="wikipedia", wiki=server.url)).search("oysters", 1)
    assert waits == [5] and server.seen[0].query == server.seen[1].query and not caplog.records
    assert server.seen[0].query["maxlag"] == "5"
    assert server.seen[0].headers["user-agent"].startswith("flare-writer/")


def test_a_dead_wiki_warns_once_without_its_password(server, caplog):
    server.stop()
    web = open_web(Settings(web="wikipedia", wiki=f"http://reader:hunter2@{server.host}/api.php"))
    assert not web.search("oysters", 3) and not web.titled("Marrowby", 3)
    [warning] = [record.getMessage() for record in caplog.records]
    assert server.host in warning and "hunter2" not in warning


def test_a_cache_of_version_1_is_read(tmp_path):
    def offline():
        raise WebError("offline")

    shutil.copytree(Path(__file__).with_name("cache"), tmp_path / "web", copy_function=shutil.copyfile)
    assert ReplyCache(tmp_path / "web").get("a key", offline).text == "a reply"

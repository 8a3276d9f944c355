import zipfile

import pytest

from flare.documents.html import html_passages
from flare.documents.reading import UnreadableError
from tests.documents.samples import lines, passages

PAGE = """<html><head><title>The port | Town News</title><meta name="date" content="2022-06-01">
<script>var menu = 1;</script></head><body class="has-sidebar">
<header><a href="/">Town News</a></header><nav>Home</nav>
<div class="cookie-banner">We use cookies.</div>
<ul><li><a href="/a">Sport</a></li><li><a href="/b">Weather</a></li></ul>
<div class="with-sidebar"><h1>The port</h1>
<p>It holds 10<sup>6</sup> tonnes of <b>sea</b>water.<sup><a href="#n1">[1]</a></sup></p>
<p hidden>Unseen.</p>
<h2 id="cookies">Cookies</h2><p>The bakery on the quay has sold them since the port was first built.</p></div>
<footer>Imprint</footer></body></html>"""


def test_only_the_main_content_is_read():
    first, second = passages("a.html", PAGE)
    assert (first.text, first.location) == ("It holds 10⁶ tonnes of seawater.", "a.html#L7")
    assert (first.title, first.date) == ("The port", "2022-06-01")
    assert (second.heading, second.location) == ("Cookies", "a.html#cookies")


def test_fetched_pages_are_located_by_url():
    found = html_passages(PAGE, "https://example.org/p")
    assert [p.location for p in found] == ["https://example.org/p", "https://example.org/p#cookies"]
    assert html_passages("", "https://example.org") == html_passages("<div>" * 999, "x") == []


def test_merged_cells_keep_their_column_names():
    table = """<table><tr><th rowspan=2>Port<th colspan=2>Boats<tr><th>2023<th>2024
    <tr><td rowspan=2>Hull<td>4<td>5<tr><td>6<td></table>"""
    assert lines("a.htm", table) == [
        "Port: Hull; Boats 2023: 4; Boats 2024: 5.",
        "Port: Hull; Boats 2023: 6.",
    ]


def test_a_declared_encoding_counts_only_when_the_bytes_are_not_unicode():
    page = '<meta charset="iso-8859-2"><p>Łódź leży w Polsce.</p>'
    assert lines("a.html", page.encode("iso-8859-2")) == lines("b.html", page) == ["Łódź leży w Polsce."]


def make_epub(**more):
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
        "b/book.opf": """<package xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Tides</dc:title>
        <dc:date>1999</dc:date><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/>
        <item id="z" href="z%201.xhtml" media-type="application/xhtml+xml"/>
        <itemref idref="z"/><itemref idref="a"/></package>""",
        "b/z 1.xhtml": '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head>'
        "<body><h1>Ebb</h1><p>It goes out.</p></body></html>",
        "b/a.xhtml": "<html><body><p>It comes&nbsp;in.</p></body></html>",
    }
    with zipfile.ZipFile("a.epub", "w") as archive:
        for name, content in (files | more).items():
            archive.writestr(name, content)
    return "a.epub"


def test_epub_follows_the_spine():
    assert [(p.text, p.location, p.title, p.date) for p in passages(make_epub())] == [
        ("It goes out.", "a.epub#heading=Ebb", "Tides", "1999"),
        ("It comes in.", "a.epub#chapter=2", "Tides", "1999"),
    ]


def test_epub_with_drm():
    with pytest.raises(UnreadableError, match="encrypted"):
        passages(make_epub(**{"META-INF/encryption.xml": '<e><r URI="b/a.xhtml"/></e>'}))

"""The HTML page in a real browser."""

import io
import shutil

import pypdf
import pytest

from flare.render.formats import render
from tests.render.runs import HOSTILE, hostile_run, town_run

pytestmark = pytest.mark.full
OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS)


@pytest.fixture
def open_page(browser, tmp_path):
    """Fails the test if the page asks for anything, logs an error or opens a dialog."""
    path = tmp_path / "report.html"
    page = browser.new_page(offline=True)
    surprises = []
    for event in ("request", "console", "pageerror", "dialog"):
        page.on(event, lambda what: surprises.append(getattr(what, "url", what)))

    def open_(events):
        path.write_text(render(events, "html"), "utf-8")
        page.goto(path.as_uri())
        return page

    yield open_
    page.close()
    assert surprises == [path.as_uri()]


def test_a_citation_opens_its_passage_with_the_supporting_words_marked(open_page):
    page = open_page(town_run())
    panel = page.locator("#evidence")
    assert not panel.is_visible()
    page.click("#sentence-1 .citation")
    assert "The valley was empty for centuries." in panel.inner_text()
    assert panel.locator("mark").all_inner_texts() == ["Ada Voss founded Marrowby in 1742"]
    page.press("#sentence-4 .citation", "Enter")
    assert "No source says 1790." in panel.inner_text()
    page.keyboard.press("Escape")
    assert not panel.is_visible()


def test_the_switch_shows_confidence(open_page):
    page = open_page(town_run())
    assert "0.30" not in page.inner_text("article")
    page.get_by_label("Show confidence").check()
    assert "0.30" in page.inner_text("#sentence-4")


def test_doubtful_sentences_stand_out(open_page):
    page = open_page(town_run())
    decoration = "words => getComputedStyle(words).textDecorationLine"
    assert page.eval_on_selector("#sentence-4 .words", decoration) == "underline"
    assert page.eval_on_selector("#sentence-1 .words", decoration) == "none"


@pytest.mark.parametrize("method", ["verified", "check"])
def test_markup_stays_text_and_fits_a_phone(open_page, method):
    page = open_page(hostile_run(method))
    page.set_viewport_size({"width": 360, "height": 700})
    page.click(".citation")
    assert HOSTILE[:25] in page.inner_text("h1")
    assert HOSTILE[:25] in page.inner_text("#evidence blockquote")
    assert page.locator("img, a:not([href^='#'])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_print_keeps_marks_and_sources_and_drops_the_controls(open_page):
    page = open_page(town_run())
    page.click("#sentence-1 .citation")
    (sheet,) = pypdf.PdfReader(io.BytesIO(page.pdf())).pages
    text = sheet.extract_text()
    assert "inferred" in text
    assert "town/history.md#L3" in text
    assert "Show con" not in text
    assert "The valley" not in text

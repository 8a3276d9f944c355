import asyncio
from contextlib import asynccontextmanager
from functools import wraps
from pathlib import Path

from rich.cells import cell_len
from textual.geometry import Region

from flare.records import Sentence
from flare.render.terminal.inspector import Inspector
from flare.render.terminal.run import Run
from flare.trace import TraceReader, TraceWriter
from tests.render.runs import HOSTILE, hostile_run, long_run, run_of, save, town_run


def driven(test):
    @wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


@asynccontextmanager
async def inspecting(events, size=(150, 50), read_more=tuple):
    async with Inspector(Run.of(events), read_more).run_test(size=size) as pilot:
        await pilot.pause()
        yield pilot


def lines_of(pilot, selector):
    widget = pilot.app.query_one(selector)
    return [strip.text for strip in widget.render_lines(Region(0, 0, *widget.outer_size))]


def text_of(pilot, selector="#details"):
    return " ".join(" ".join(lines_of(pilot, selector)).split())


async def step_after(pilot, *keys):
    await pilot.press(*keys)
    return pilot.app.trace.steps[pilot.app.index].number


@driven
async def test_a_step_shows_why_its_sentence_is_there():
    async with inspecting(town_run()) as pilot:
        details = text_of(pilot)
        for words in (
            "✓ supported",
            "Romans(0.12)",
            "0.12 is under 0.5",
            "(graded correct)",
            "relevance 0.97",
        ):
            assert words in details
        await pilot.press("t")
        assert "Marrowby(0.95)" in text_of(pilot)
        await pilot.press("down", "j")
        assert "It exports zeppelins. turned down: not in the sources" in text_of(pilot)
        assert "▌ 3 · – (withheld)" in text_of(pilot, "ReportView")


@driven
async def test_the_diff_is_spelled_out_without_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with inspecting(town_run()) as pilot:
        assert "[-Romans-] {+Ada Voss in 1742+}" in text_of(pilot)


@driven
async def test_keys_step_and_jump():
    async with inspecting(town_run()) as pilot:
        assert await step_after(pilot, "up") == 1
        assert [await step_after(pilot, "d") for _ in range(3)] == [3, 4, 1]
        assert await step_after(pilot, "U") == 4
        assert await step_after(pilot, "end", "down") == 5


@driven
async def test_search_takes_keys_as_text_and_repeats():
    async with inspecting(town_run()) as pilot:
        assert await step_after(pilot, "/", *"TOWN", "enter") == 2
        assert await step_after(pilot, "n") == 5
        assert await step_after(pilot, "/", *"#3", "enter") == 3
        assert await step_after(pilot, "/", *"[/q]", "enter") == 3
        assert text_of(pilot, "#status") == "No step mentions “[/q]”."
        assert await step_after(pilot, "/", "d", "escape", "down") == 4


@driven
async def test_another_threshold_flags_other_drafts():
    async with inspecting(town_run()) as pilot:
        assert "0.55?" not in text_of(pilot, "ReportView")
        await pilot.press("+", "+", "s")
        assert "0.55?" in text_of(pilot, "ReportView")
        assert "0.6 would have flagged 2 of 3 drafts" in text_of(pilot, "#status")
        assert "1 of 5 steps searched (20%)" in text_of(pilot)


@driven
async def test_clicks_choose_a_step():
    async with inspecting(town_run()) as pilot:
        await pilot.click("ReportView", offset=(20, 2))
        assert pilot.app.index == 1
        await pilot.click("ConfidenceStrip", offset=(14, 2))
        assert pilot.app.index == 0


@driven
async def test_wide_characters_wrap_at_80_columns_and_none_is_lost():
    async with inspecting(run_of(Sentence("漢" * 70)), (80, 24)) as pilot:
        for pane in ("ReportView", "#details"):
            assert max(map(cell_len, lines_of(pilot, pane))) <= 80
            assert text_of(pilot, pane).count("漢") == 70


@driven
async def test_markup_stays_text_on_every_page():
    async with inspecting(hostile_run()) as pilot:
        for key in "tsp":
            await pilot.press(key)
            for widget in ("#title", "ReportView", "#details"):
                assert HOSTILE[:33] in text_of(pilot, widget)
                assert "\x1b" not in text_of(pilot, widget)


@driven
async def test_it_follows_a_run_from_before_its_first_step():
    header, *rest = town_run()
    path = save([header], Path("run.trace.jsonl"))
    reader = TraceReader(path)
    async with inspecting(list(reader.read()), read_more=reader.read) as pilot:
        await pilot.press("down", "end", "d", "s", "escape")
        assert "following" in text_of(pilot, "#title")
        with TraceWriter(path, append=True) as writer:
            for event in rest:
                writer.write(event)
        pilot.app.follow()
        await pilot.pause()
        assert "done" in text_of(pilot, "#title")
        assert "So the town is old." in text_of(pilot)
        path.unlink()
        pilot.app.follow()
        await pilot.pause()
        assert "No longer following" in text_of(pilot, "#status")


@driven
async def test_a_long_run_scrolls_to_the_chosen_step():
    async with inspecting(long_run(2000), (80, 24)) as pilot:
        await pilot.press("end")
        assert "Fact number 2000" in text_of(pilot, "ReportView")
        await pilot.press("/", *"#999", "enter")
        assert "Fact number 999" in text_of(pilot, "ReportView")

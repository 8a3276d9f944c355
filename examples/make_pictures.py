"""Makes the pictures in docs/images from a trace. Needs the `dev` extra, and Chromium on PATH.

python examples/make_pictures.py [TRACE] [--step N] [--out FOLDER]
"""

import argparse
import asyncio
import re
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from flare.records import Event
from flare.render.formats import render
from flare.render.terminal.inspector import Inspector
from flare.render.terminal.run import Run
from flare.trace import read_events

ROOT = Path(__file__).parents[1]
TERMINAL_SIZE = (140, 42)
NO_BACKGROUND_TRAFFIC = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
# At this size the font's block characters meet from one row to the next.
TERMINAL_FONT = (
    "<style>svg g text { font: 21px 'DejaVu Sans Mono', Menlo, monospace } body { margin: 0 }</style>"
)


async def inspector_svg(events: list[Event], step: int) -> str:
    inspector = Inspector(Run.of(events), index=step - 1)
    async with inspector.run_test(size=TERMINAL_SIZE) as pilot:
        await pilot.pause()
        # The export names a web font, which the browser would try to fetch.
        return re.sub(r"@font-face \{.*?\}", "", inspector.export_screenshot(), flags=re.DOTALL)


def most_eventful_step(events: list[Event]) -> int:
    cited = [step for step in Run.of(events).steps if step.sentence and step.sentence.citations]
    return max(cited, key=lambda step: len(step.candidates) + len(step.searches) + bool(step.doubts)).number


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path, nargs="?", default=ROOT / "examples/report.trace.jsonl")
    parser.add_argument("--step", type=int, help="The step to show; it must have written a sentence.")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/images")
    arguments = parser.parse_args()
    events = read_events(arguments.trace)
    step = arguments.step or most_eventful_step(events)
    svg = asyncio.run(inspector_svg(events, step))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=NO_BACKGROUND_TRAFFIC
        )
        page = browser.new_page(
            viewport={"width": 1200, "height": 880}, device_scale_factor=1.5, offline=True
        )
        page.set_content(TERMINAL_FONT + svg)
        page.locator("svg").screenshot(path=arguments.out / "inspector.png", omit_background=True)
        page.set_content(str(render(events, "html")))
        page.dispatch_event(f"#sentence-{step}", "click")
        page.screenshot(path=arguments.out / "page.png")


if __name__ == "__main__":
    main()

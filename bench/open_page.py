"""Times how long Chromium takes to open pages. Run by the interpreter that has Playwright.

Usage: open_page.py PAGE...

Prints each page's median in seconds, from the start of its navigation until it has been painted,
the timeline included. The pages take turns, each time in a fresh context.
"""

from __future__ import annotations

import importlib
import shutil
import statistics
import sys
from pathlib import Path
from typing import Any

RUNS = 5
PAINTED = """new Promise((done) => {
    document.getElementById('timeline').scrollIntoView();
    requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now())));
})"""


def seconds_to_open(browser: Any, path: Path) -> float:
    page = browser.new_page(viewport={"width": 1360, "height": 850})
    page.goto(path.absolute().as_uri())
    milliseconds = float(page.evaluate(PAINTED))
    page.close()
    return milliseconds / 1000


def main(paths: list[Path]) -> None:
    with importlib.import_module("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        turns = [[seconds_to_open(browser, path) for path in paths] for _ in range(RUNS)]
    print(*map(statistics.median, zip(*turns)))


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])

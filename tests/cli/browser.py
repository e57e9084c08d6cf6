"""Opens pages in the system's Chromium, and fails a test whose page errs or makes a request."""

import shutil
from contextlib import contextmanager

# What a canvas is asked to write is all that a test can read of it.
RECORD_CANVAS_TEXT = """
    window.painted = [];
    const {fillText, bezierCurveTo} = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        painted.push({canvas: this.canvas, text, x, y});
        fillText.call(this, text, x, y);
    };
    CanvasRenderingContext2D.prototype.bezierCurveTo = function (...points) {
        window.curve = points;
        bezierCurveTo.apply(this, points);
    };
"""


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright  # The other tests run without it.

    program = shutil.which("chromium")
    assert program, "chromium is missing; 'make test' installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def watched(browser, path, width=1280, **how):
    context = browser.new_context(viewport={"width": width, "height": 900}, offline=True, **how)
    page = context.new_page()
    faults = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url))
    page.add_init_script(RECORD_CANVAS_TEXT)
    page.goto(path.as_uri())
    settle(page)
    yield page
    context.close()
    assert faults == []


def settle(page):
    """Waits for whatever is to be painted."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def painted(page, selector):
    """The texts ever written on a canvas, each with its latest place there."""
    settle(page)
    script = "c => painted.filter(p => p.canvas === c).map(p => [p.text, {x: p.x, y: p.y}])"
    return dict(page.locator(selector).first.evaluate(script))


def column(page, name):
    """The exact cells of the table on show, as text."""
    cells = page.locator(f"td[data-column={name}]")
    return cells.evaluate_all("cells => cells.map(cell => cell.getAttribute('title'))")


def view(page, panel=0):
    """The times at the edges of a timeline's panel."""
    facts = (
        page.locator(".panel").nth(panel).locator("[data-from]").evaluate("p => ({...p.dataset})")
    )
    return float(facts["from"]), float(facts["to"])


def press(page, label):
    page.get_by_role("button", name=label, exact=True).first.click()

"""Use a widget in a real browser, as a person would: in a notebook (see browser.py) or in an exported page.

with open_browser() as browser:
    screen = show_page(browser, widget.to_html("widget.html"))
    screen.slide("eps", "8/255")
    screen.screenshot("widget.png")
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from PIL import Image
from playwright.sync_api import Browser, Locator, Page, Playwright, expect, sync_playwright

HOST = "127.0.0.1"
PATIENCE_S = 180
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
]


class Screen:
    """One browser tab. `page` is Playwright's, for whatever the methods here do not cover."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.outside_requests: list[str] = []
        self.faults: list[str] = []
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", lambda request: self._note(request.url))
        page.on("websocket", lambda socket: self._note(socket.url))

    def _note(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("about", "blob", "data", "file") and parts.hostname != HOST:
            self.outside_requests.append(url)

    @property
    def widget(self) -> Locator:
        """The first of the toolkit's widgets on the page."""
        return self.page.locator(".daat:visible").first

    @property
    def sentence(self) -> Locator:
        """What the widget says there is to see."""
        return self.widget.locator(".daat-sentence")

    @property
    def error(self) -> Locator:
        """The widget's error message, while there is one."""
        return self.widget.locator(".daat-error:visible")

    def control(self, name: str) -> Locator:
        """The control for the state called `name`."""
        return self.widget.locator(f".daat-control-{name}:visible").first

    def tile(self, label: str) -> Locator:
        """The number in the tile with this label."""
        return self.widget.locator(f'.daat-tile[data-label="{label}"] b')

    def press(self, label: str) -> None:
        """Click the button or the tab with this label."""
        self.widget.locator("button:visible").filter(has_text=label).first.click()

    def show_all(self) -> None:
        """Open the full view, as More controls does."""
        if self.widget.get_attribute("data-full") != "true":
            self.press("More controls")
            expect(self.widget).to_have_attribute("data-full", "true")

    def slide(self, name: str, value: float | str) -> None:
        """Set a slider exactly, by typing in its number field."""
        field = self.control(name).locator(".daat-number")
        field.fill(str(value))
        field.press("Enter")

    def settle(self) -> None:
        """Wait until every request is answered and every chart on show is drawn."""
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        expect(self.widget).not_to_have_attribute("data-busy", "true")
        expect(self.widget.locator(".daat-chart:visible:not([data-drawn])")).to_have_count(0)

    def chart(self, which: int | str = 0) -> Locator:
        """One of the widget's charts, by name or by number, once it has been drawn."""
        charts = self.widget.locator(".daat-chart" if isinstance(which, int) else f'.daat-chart[data-name="{which}"]')
        chart = charts.nth(which if isinstance(which, int) else 0)
        chart.locator("xpath=self::*[@data-drawn]").wait_for()
        return chart

    def save(self, chart: int | str, kind: str) -> bytes:
        """Save a chart as "PNG", "SVG" or "PDF", and return the file."""
        self.chart(chart).hover()
        with self.page.expect_download() as download:
            self.chart(chart).get_by_role("button", name=f"Save as {kind}").click()
        return download.value.path().read_bytes()

    def copy_code(self) -> str:
        """Press Copy as code, and return the code. The button is in the full view, so that is opened."""
        self.show_all()
        self.press("Copy as code")
        code = self.widget.locator(".daat-code textarea").input_value()
        self.press("Close")
        return code

    def traces(self, chart: int | str = 0) -> list[dict[str, object]]:
        """The data that a plotly chart holds in the browser."""
        return list(self.chart(chart).locator(".js-plotly-plot").evaluate("plot => plot.data"))

    def pixel(
        self, x: float, y: float, chart: int | str = 0, axes: tuple[str, str] = ("xaxis", "yaxis")
    ) -> list[float]:
        """Where a plotly chart's point (x, y) lies on the page, for `page.mouse`."""
        plot = self.chart(chart).locator(".js-plotly-plot")
        plot.scroll_into_view_if_needed()
        script = """(plot, [x, y, axes]) => {
            const box = plot.getBoundingClientRect(), [h, v] = axes.map(name => plot._fullLayout[name]);
            const scale = box.width / plot.offsetWidth;
            return [box.left + scale * (h._offset + h.d2p(x)), box.top + scale * (v._offset + v.d2p(y))];
        }"""
        return list(plot.evaluate(script, [x, y, axes]))

    def spot(self, target: Locator, across: float = 0.5, down: float = 0.5) -> list[float]:
        """The pixel that lies these shares of the way across and down an element."""
        script = """(element, [across, down]) => {
            element.scrollIntoView({block: "nearest"});
            const box = element.getBoundingClientRect();
            return [box.left + across * box.width, box.top + down * box.height];
        }"""
        return list(target.evaluate(script, [across, down]))

    def drag(self, start: list[float], end: list[float]) -> None:
        """Drag the mouse from one pixel to another."""
        self.page.mouse.move(start[0], start[1])
        self.page.mouse.down()
        self.page.mouse.move(end[0], end[1], steps=5)
        self.page.mouse.up()

    def lasso(self, target: Locator, corners: list[tuple[float, float]]) -> None:
        """Draw around these corners, each given as shares of the way across and down an element."""
        first, *others = (self.spot(target, *corner) for corner in corners)
        self.page.mouse.move(first[0], first[1])
        self.page.mouse.down()
        for x, y in others:
            self.page.mouse.move(x, y, steps=2)
        self.page.mouse.up()

    def wait_for_chart(self, condition: str, chart: int | str = 0) -> None:
        """Wait until a JavaScript condition on `plot`, a chart's plotly element, holds."""
        plot = self.chart(chart).locator(".js-plotly-plot").element_handle()
        self.page.wait_for_function(f"plot => {condition}", arg=plot, polling=100)

    def screenshot(self, path: Path | str, target: Locator | None = None) -> None:
        """Save an image of the widget, or of `target`."""
        target = target or self.widget
        target.wait_for()
        expect(target.locator(".daat-chart:visible:not([data-drawn])")).to_have_count(0)
        self.page.mouse.move(0, 0)
        self.page.wait_for_timeout(1000)
        target.screenshot(path=path)
        with Image.open(path) as image:
            # Rounding the colours a little is invisible, and makes the file much smaller.
            image.convert("RGB").point(lambda level: round(level / 5) * 5).save(path, optimize=True)


def find_browser() -> str | None:
    """The path of Chromium or Chrome, if one is on PATH."""
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


_users: list[Playwright] = []


@contextmanager
def open_browser() -> Iterator[Browser]:
    """The system's Chromium. Playwright runs once in a thread, so browsers that are open together share it."""
    if (path := find_browser()) is None:
        raise RuntimeError("Chromium is not on PATH. On Debian or Ubuntu: apt-get install chromium")
    expect.set_options(timeout=PATIENCE_S * 1000 / 3)
    _users.append(playwright := _users[0] if _users else sync_playwright().start())
    try:
        with playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS) as browser:
            yield browser
    finally:
        _users.pop()
        if not _users:
            playwright.stop()


def new_page(browser: Browser, *, width: int = 1280, height: int = 720, scale: float = 1) -> Page:
    page = browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)
    page.set_default_timeout(PATIENCE_S * 1000)
    return page


def show_page(
    browser: Browser, path: Path, *, width: int = 848, height: int = 590, dark: bool = False, address: str = ""
) -> Screen:
    """An exported widget with no network, and by default at the size that it has in JupyterLab."""
    screen = Screen(new_page(browser, width=width, height=height))
    screen.page.context.set_offline(True)
    screen.page.emulate_media(color_scheme="dark" if dark else "light")
    screen.page.goto(path.resolve().as_uri() + address)
    screen.settle()
    return screen

"""Drive real JupyterLab in Chromium, for the browser tests, the repaint benchmark and the screenshots.

    with open_lab() as lab:
        lab.run("dt.widgets.TheoremExplorer()")
        lab.slide("angle", 30)
        lab.screenshot("theorem.png")

The server listens on loopback, with a token, and keeps its settings and notebooks in a temporary folder.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright

HOST = "127.0.0.1"
PATIENCE_S = 180
LAPTOP_WIDTH = 1280
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
]
SERVER_FLAGS = [
    f"--ip={HOST}",
    "--port=0",
    "--no-browser",
    "--allow-root",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    "--ServerApp.terminals_enabled=False",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "cell-toolbar-extension/plugin": {"showToolbar": False},
}
NOTEBOOK = "window.jupyterapp.shell.currentWidget"


def find_chromium() -> str | None:
    """The path of Chromium or Chrome, if one is on PATH."""
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


class Lab:
    """One browser tab on JupyterLab. `page` is Playwright's, for whatever the methods here do not cover."""

    def __init__(self, page: Page, url: str, folder: Path) -> None:
        self.page, self.folder = page, folder
        self.outside_requests: list[str] = []
        page.on("request", lambda request: self._note(request.url))
        page.on("websocket", lambda socket: self._note(socket.url))
        page.on("dialog", lambda dialog: dialog.accept())
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(nbformat.v4.new_notebook(metadata=kernel), folder / "scratch.ipynb")  # type: ignore[no-untyped-call]
        page.goto(url)
        self._wait_for_app()
        self._command("application:toggle-left-area")
        self._open("scratch.ipynb")
        self.execute("import daat_toolkit as dt")

    def _note(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("blob", "data") and parts.hostname != HOST:
            self.outside_requests.append(url)

    def _command(self, name: str, **arguments: object) -> None:
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def _wait_for_app(self) -> None:
        self.page.wait_for_function("window.jupyterapp", polling=200)
        self.page.evaluate("async () => { await jupyterapp.restored }")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def _open(self, name: str) -> None:
        self._command("docmanager:open", path=name, factory="Notebook")
        context = f"{NOTEBOOK}?.context?.path === {json.dumps(name)}"
        connected = f"{NOTEBOOK}.sessionContext.session?.kernel?.connectionStatus === 'connected'"
        self.page.wait_for_function(f"{context} && {connected}", polling=200)

    def _run_open_notebook(self, timeout_s: float) -> None:
        run_all = "jupyterapp.commands.execute('notebook:run-all-cells')"
        self.page.evaluate(f"() => {{ window.ran = false; {run_all}.finally(() => window.ran = true) }}")
        self.page.wait_for_function("window.ran", polling=200, timeout=timeout_s * 1000)
        cells = self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells")
        for output in (output for cell in cells for output in cell.get("outputs", [])):
            if output["output_type"] == "error":
                raise RuntimeError("A cell failed:\n" + "\n".join(output["traceback"]))

    def run(self, *cells: str, timeout_s: float = PATIENCE_S) -> None:
        """Replace the scratch notebook's cells and run them. The kernel lives on, with `dt` imported."""
        self._open("scratch.ipynb")
        replace = "book.deleteCellRange(0, book.cells.length); book.insertCells(0, cells)"
        self.page.evaluate(
            f"cells => {{ const book = {NOTEBOOK}.model.sharedModel; book.transact(() => {{ {replace} }}) }}",
            [{"cell_type": "code", "source": cell, "metadata": {"trusted": True}} for cell in cells],
        )
        self._run_open_notebook(timeout_s)

    def run_all(self, notebook: Path, timeout_s: float = 600) -> None:
        """Open a copy of a notebook in a kernel of its own and choose Run All. Raises if a cell fails."""
        shutil.copy(notebook, self.folder)
        self._open(notebook.name)
        self._run_open_notebook(timeout_s)

    def execute(self, code: str) -> str:
        """Run code in the open notebook's kernel, outside any cell, and return what it printed."""
        script = f"""async code => {{
            const future = {NOTEBOOK}.sessionContext.session.kernel.requestExecute({{code, store_history: false}});
            let printed = "";
            future.onIOPub = ({{content}}) => {{ if (content.name === "stdout") printed += content.text }};
            const {{content}} = await future.done;
            if (content.status !== "ok") throw new Error(`${{content.ename}}: ${{content.evalue}}`);
            return printed;
        }}"""
        return str(self.page.evaluate(script, code)).strip()

    def reload(self) -> None:
        """Save the scratch notebook, reload the page and wait for its widget. The kernel lives on."""
        self._command("docmanager:save")
        # JupyterLab gives a widget's model two seconds to arrive. On a busy machine the restore can end just as that
        # time runs out, and the output then says "model not found" for good, although the model is there.
        gave_up = self.page.get_by_text("Error displaying widget: model not found")
        for _ in range(5):
            self.page.reload()
            self._wait_for_app()
            self._open("scratch.ipynb")
            self.page.locator(".daat:visible, .daat-chart:visible").or_(gave_up).first.wait_for()
            if not gave_up.count():
                return
        raise RuntimeError("JupyterLab did not restore the widget in five reloads.")

    def set_theme(self, theme: str) -> None:
        """Switch to the "light" or "dark" theme."""
        name = f"JupyterLab {theme.title()}"
        if self.page.locator("body").get_attribute("data-jp-theme-name") != name:
            self._command("apputils:change-theme", theme=name)
            expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", name)
            expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    @property
    def widget(self) -> Locator:
        """The first of the toolkit's widgets in the open notebook."""
        return self.page.locator(".daat:visible").first

    def control(self, name: str) -> Locator:
        """The control for the state called `name`."""
        return self.widget.locator(f".daat-control-{name}")

    def tile(self, label: str) -> Locator:
        """The number in the tile with this label."""
        return self.widget.locator(f'.daat-tile[data-label="{label}"] b')

    def press(self, label: str) -> None:
        """Click the button with this label."""
        self.widget.locator("button:visible").filter(has_text=label).first.click()

    def slide(self, name: str, value: float) -> None:
        """Set a slider exactly, by typing in its read-out."""
        readout = self.control(name).locator(".widget-readout")
        readout.fill(str(value))
        readout.press("Enter")

    def chart(self, index: int = 0) -> Locator:
        """One of the widget's charts, once it has been drawn."""
        chart = self.widget.locator(".daat-chart").nth(index)
        chart.locator("xpath=self::*[@data-drawn]").wait_for()
        return chart

    def traces(self, index: int = 0) -> list[dict[str, object]]:
        """The data that a chart holds in the browser."""
        return list(self.chart(index).locator(".js-plotly-plot").evaluate("plot => plot.data"))

    def pixel(self, x: float, y: float, chart: int = 0, axes: tuple[str, str] = ("xaxis", "yaxis")) -> list[float]:
        """Where a chart's point (x, y) lies on the page, for `page.mouse`."""
        plot = self.chart(chart).locator(".js-plotly-plot")
        plot.scroll_into_view_if_needed()
        script = """(plot, [x, y, axes]) => {
            const box = plot.getBoundingClientRect(), [h, v] = axes.map(name => plot._fullLayout[name]);
            return [box.left + h._offset + h.d2p(x), box.top + v._offset + v.d2p(y)];
        }"""
        return list(plot.evaluate(script, [x, y, axes]))

    def drag(self, start: list[float], end: list[float]) -> None:
        """Drag the mouse from one pixel to another."""
        self.page.mouse.move(start[0], start[1])
        self.page.mouse.down()
        self.page.mouse.move(end[0], end[1], steps=5)
        self.page.mouse.up()

    def wait_for_chart(self, condition: str, chart: int = 0) -> None:
        """Wait until a JavaScript condition on `plot`, a chart's plotly element, holds."""
        plot = self.chart(chart).locator(".js-plotly-plot").element_handle()
        self.page.wait_for_function(f"plot => {condition}", arg=plot, polling=100)

    def wait_for_kernel(self, condition: str) -> None:
        """Wait until a Python condition holds in the kernel."""
        deadline = time.monotonic() + PATIENCE_S
        while self.execute(f"print(bool({condition}))") != "True":
            if time.monotonic() > deadline:
                raise TimeoutError(f"Still false in the kernel: {condition}")
            self.page.wait_for_timeout(200)

    def screenshot(self, path: Path | str, target: Locator | None = None) -> None:
        """Save a picture of the widget, or of `target`."""
        target = target or self.widget
        target.wait_for()
        expect(target.locator(".daat-chart:visible:not([data-drawn])")).to_have_count(0)
        self.page.mouse.move(0, 0)
        self.page.wait_for_timeout(1000)
        target.screenshot(path=path)
        with Image.open(path) as picture:
            # Rounding the colours a little is invisible, and makes the file much smaller.
            picture.convert("RGB").point(lambda level: round(level / 5) * 5).save(path, optimize=True)


@contextmanager
def _server(home: Path, folder: Path, environment: dict[str, str]) -> Iterator[str]:
    for plugin, settings in SETTINGS.items():
        path = home / "JUPYTERLAB_SETTINGS_DIR" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    folders = ["IPYTHONDIR", "JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    folders += [f"JUPYTER_{kind}_DIR" for kind in ("CONFIG", "DATA", "RUNTIME")]
    token, log = secrets.token_hex(16), home / "server.log"
    variables = os.environ | {name: str(home / name) for name in folders} | {"JUPYTER_TOKEN": token} | environment
    with log.open("w") as output:
        command = [sys.executable, "-m", "jupyterlab", *SERVER_FLAGS]
        server = subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=output)
    try:
        info, deadline = home / "JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json", time.monotonic() + PATIENCE_S
        while "is running at" not in log.read_text() or not info.exists():
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
            time.sleep(0.2)
        yield f"http://{HOST}:{json.loads(info.read_text())['port']}/lab?token={token}"
    finally:
        server.terminate()
        try:
            server.wait(30)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


@contextmanager
def open_lab(*, environment: dict[str, str] | None = None, height: int = 1400, scale: float = 1) -> Iterator[Lab]:
    """Start JupyterLab and Chromium, and stop both afterwards. Kernels get the variables in `environment`."""
    chromium = find_chromium()
    if chromium is None:
        raise RuntimeError("Chromium is not on PATH. On Debian or Ubuntu: apt-get install chromium")
    expect.set_options(timeout=PATIENCE_S * 1000 / 3)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary)
        folder = home / "notebooks"
        folder.mkdir()
        with _server(home, folder, environment or {}) as url, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
            try:
                page = browser.new_page(viewport={"width": LAPTOP_WIDTH, "height": height}, device_scale_factor=scale)
                page.set_default_timeout(PATIENCE_S * 1000)
                yield Lab(page, url, folder)
            finally:
                browser.close()

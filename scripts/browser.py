"""Drive real JupyterLab or Notebook 7 in a browser, for the browser tests, the repaint benchmark and the screenshots.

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
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from nbconvert import HTMLExporter
from playwright.sync_api import Page, expect
from screen import HOST, PATIENCE_S, Screen, new_page, open_browser

LAB_FLAGS = [
    "--port=0",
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
FIRST_PAGE = {"jupyterlab": "lab", "notebook": "notebooks/scratch.ipynb"}
NOTEBOOK = "window.jupyterapp.shell.currentWidget"


class Notebook(Screen, ABC):
    """One browser tab on a notebook program, whose server runs in `folder`."""

    def __init__(self, page: Page, folder: Path) -> None:
        super().__init__(page)
        self.folder = folder
        page.on("dialog", lambda dialog: dialog.accept())
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(nbformat.v4.new_notebook(metadata=kernel), folder / "scratch.ipynb")

    @abstractmethod
    def _open(self, name: str) -> None: ...

    @abstractmethod
    def _replace_cells(self, sources: Sequence[str]) -> None: ...

    @abstractmethod
    def _run_cells(self, timeout_s: float) -> list[dict[str, Any]]:
        """Choose Run All, and return the cells once it has ended."""

    @abstractmethod
    def execute(self, code: str) -> str:
        """Run code in the open notebook's kernel, outside any cell, and return what it printed."""

    def _run_open_notebook(self, timeout_s: float) -> None:
        for output in (output for cell in self._run_cells(timeout_s) for output in cell.get("outputs", [])):
            if output["output_type"] == "error":
                raise RuntimeError("A cell failed:\n" + "\n".join(output["traceback"]))

    def run(self, *cells: str, timeout_s: float = PATIENCE_S) -> None:
        """Replace the scratch notebook's cells and run them. The kernel lives on, with `dt` imported."""
        self._open("scratch.ipynb")
        self._replace_cells(cells)
        self._run_open_notebook(timeout_s)

    def run_all(self, notebook: Path, timeout_s: float = 600) -> None:
        """Open a copy of a notebook in a kernel of its own and choose Run All. Raises if a cell fails."""
        shutil.copy(notebook, self.folder)
        self._open(notebook.name)
        self._run_open_notebook(timeout_s)

    def wait_for_kernel(self, condition: str) -> None:
        """Wait until a Python condition holds in the kernel."""
        deadline = time.monotonic() + PATIENCE_S
        while self.execute(f"print(bool({condition}))") != "True":
            if time.monotonic() > deadline:
                raise TimeoutError(f"Still false in the kernel: {condition}")
            self.page.wait_for_timeout(200)


class Lab(Notebook):
    """One browser tab on JupyterLab with its file browser open, or on Notebook 7."""

    def __init__(self, page: Page, url: str, folder: Path) -> None:
        super().__init__(page, folder)
        page.goto(url)
        self._wait_for_app()
        self._open("scratch.ipynb")
        self.execute("import daat_toolkit as dt")

    def _command(self, name: str, **arguments: object) -> None:
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def _wait_for_app(self) -> None:
        self.page.wait_for_function("window.jupyterapp", polling=200)
        self.page.evaluate("async () => { await jupyterapp.restored }")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def _open(self, name: str) -> None:
        if "/notebooks/" not in self.page.url:
            self._command("docmanager:open", path=name, factory="Notebook")
        context = f"{NOTEBOOK}?.context?.path === {json.dumps(name)}"
        connected = f"{NOTEBOOK}.sessionContext.session?.kernel?.connectionStatus === 'connected'"
        self.page.wait_for_function(f"{context} && {connected}", polling=200)

    def _replace_cells(self, sources: Sequence[str]) -> None:
        replace = "book.deleteCellRange(0, book.cells.length); book.insertCells(0, cells)"
        self.page.evaluate(
            f"cells => {{ const book = {NOTEBOOK}.model.sharedModel; book.transact(() => {{ {replace} }}) }}",
            [{"cell_type": "code", "source": source, "metadata": {"trusted": True}} for source in sources],
        )

    def _run_cells(self, timeout_s: float) -> list[dict[str, Any]]:
        run_all = "jupyterapp.commands.execute('notebook:run-all-cells')"
        self.page.evaluate(f"() => {{ window.ran = false; {run_all}.finally(() => window.ran = true) }}")
        self.page.wait_for_function("window.ran", polling=200, timeout=timeout_s * 1000)
        return list(self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells"))

    def execute(self, code: str) -> str:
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
            self.page.locator(".daat:visible").or_(gave_up).first.wait_for()
            if not gave_up.count():
                return
        raise RuntimeError("JupyterLab did not restore the widget in five reloads.")

    def as_html(self) -> str:
        """Save the scratch notebook, and pass it through nbconvert."""
        self._command("docmanager:save")
        return str(HTMLExporter().from_filename(str(self.folder / "scratch.ipynb"))[0])  # type: ignore[no-untyped-call]

    def set_theme(self, theme: str) -> None:
        """Switch to the "light" or "dark" theme."""
        name = f"JupyterLab {theme.title()}"
        if self.page.locator("body").get_attribute("data-jp-theme-name") != name:
            self._command("apputils:change-theme", theme=name)
            expect(self.page.locator("body")).to_have_attribute("data-jp-theme-name", name)
            expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)


def _write_settings(home: Path, by_plugin: Mapping[str, object]) -> None:
    for plugin, settings in by_plugin.items():
        path = home / "JUPYTERLAB_SETTINGS_DIR" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))


@contextmanager
def serve(
    program: str, home: Path, folder: Path, environment: dict[str, str], flags: Sequence[str] = LAB_FLAGS
) -> Iterator[str]:
    """Run a server on `folder`, with its settings in `home`, and give the address of its first page."""
    _write_settings(home, SETTINGS)
    folders = ["IPYTHONDIR", "JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    folders += [f"JUPYTER_{kind}_DIR" for kind in ("CONFIG", "DATA", "RUNTIME")]
    token, log = secrets.token_hex(16), home / "server.log"
    variables = os.environ | {name: str(home / name) for name in folders} | {"JUPYTER_TOKEN": token} | environment
    with log.open("w") as output:
        command = [sys.executable, "-m", program, f"--ip={HOST}", "--no-browser", "--allow-root", *flags]
        server = subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE_S
        while "is running at" not in log.read_text() or not (
            info := [file for file in home.glob("*/??server-*.json") if file.stat().st_size]
        ):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")
            time.sleep(0.2)
        yield f"http://{HOST}:{json.loads(info[0].read_text())['port']}/{FIRST_PAGE[program]}?token={token}"
    finally:
        server.terminate()
        try:
            server.wait(30)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


@contextmanager
def open_lab(
    *,
    environment: dict[str, str] | None = None,
    height: int = 720,
    scale: float = 1,
    program: str = "jupyterlab",
    subshells: bool = False,
) -> Iterator[Lab]:
    """Start "jupyterlab" or "notebook" and Chromium, and stop both afterwards. Kernels get `environment`.

    With `subshells`, a widget's requests reach the kernel on a second thread, as they do by default in some releases.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary)
        folder = home / "notebooks"
        folder.mkdir()
        if subshells:
            _write_settings(home, {"apputils-extension/kernels-settings": {"commsOverSubshells": "perCommTarget"}})
        with serve(program, home, folder, environment or {}) as url, open_browser() as opened:
            yield Lab(new_page(opened, height=height, scale=scale), url, folder)

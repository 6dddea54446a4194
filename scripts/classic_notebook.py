"""Drive Notebook 6, the front end among Colab's packages that can show a widget of ipywidgets 7."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from browser import Notebook, serve
from playwright.sync_api import Page
from screen import new_page, open_browser


class ClassicNotebook(Notebook):
    """One browser tab on Notebook 6."""

    def __init__(self, page: Page, url: str, folder: Path) -> None:
        super().__init__(page, folder)
        self._url = url
        self._open("scratch.ipynb")
        self.execute("import daat_toolkit as dt")

    def _open(self, name: str) -> None:
        if f"/{name}" not in self.page.url:
            self.page.goto(self._url.replace("scratch.ipynb", name))
        widgets_ready = "kernel?.is_connected() && kernel.info_reply?.status && kernel.widget_manager"
        self.page.wait_for_function(
            f"() => {{ const kernel = window.Jupyter?.notebook?.kernel; return !!({widgets_ready}) }}", polling=200
        )
        self.page.add_style_tag(content="#newsId { display: none !important }")  # a banner about Notebook 7
        self.page.evaluate("Jupyter.notebook.events.trigger('resize-header.Page')")

    def _replace_cells(self, sources: Sequence[str]) -> None:
        script = """sources => {
            const book = Jupyter.notebook, old = book.get_cells().map((_, n) => n);
            for (const source of sources) book.insert_cell_at_bottom("code").set_text(source);
            book.delete_cells(old);
        }"""
        self.page.evaluate(script, list(sources))

    def _run_cells(self, timeout_s: float) -> list[dict[str, Any]]:
        self.page.evaluate("Jupyter.notebook.execute_all_cells()")
        ended = "Jupyter.notebook.get_cells().every(cell => cell.input_prompt_number !== '*')"
        self.page.wait_for_function(ended, polling=200, timeout=timeout_s * 1000)
        return list(self.page.evaluate("Jupyter.notebook.toJSON().cells"))

    def execute(self, code: str) -> str:
        script = """code => new Promise((resolve, reject) => {
            let printed = "";
            function output({content}) {
                if (content.name === "stdout") printed += content.text;
                if (content.ename) reject(new Error(`${content.ename}: ${content.evalue}`));
            }
            const status = ({content}) => content.execution_state === "idle" && resolve(printed);
            Jupyter.notebook.kernel.execute(code, {iopub: {output, status}}, {silent: false});
        })"""
        return str(self.page.evaluate(script, code)).strip()


@contextmanager
def open_classic(*, extension: Path) -> Iterator[ClassicNotebook]:
    """Start Notebook 6 and Chromium, and stop both afterwards. Every kernel loads the IPython `extension` first."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary)
        folder, profile = home / "notebooks", home / "IPYTHONDIR" / "profile_default"
        folder.mkdir()
        profile.mkdir(parents=True)
        settings = {"extensions": [extension.stem], "reraise_ipython_extension_failures": True}
        (profile / "ipython_kernel_config.json").write_text(json.dumps({"InteractiveShellApp": settings}))
        paths = os.pathsep.join(filter(None, [str(extension.parent), os.environ.get("PYTHONPATH")]))
        with serve("notebook", home, folder, {"PYTHONPATH": paths}, flags=[]) as url, open_browser() as browser:
            yield ClassicNotebook(new_page(browser), url, folder)

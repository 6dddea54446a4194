"""From the project's notebooks and Markdown files to the pages that Quarto renders."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import nbformat
from jupyter_client.manager import KernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode, v4

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
PLOTLY, EXPLORER = "plotly.min.js", "explorer.html"
INVITATION = f"**[Try Theorem 1 in your browser]({EXPLORER})**, with nothing to install.\n"
# One trains for hours where there is a GPU, and the other needs the reader's own photos.
NOT_EXECUTED = {"nbs/lessons/cifar10_on_a_gpu.ipynb", "nbs/lessons/your_own_photos.ipynb"}


def with_front_matter(markdown: str, **extra: str) -> str:
    """A leading heading, and the quotation under it, become the page's title and subtitle."""
    opening = re.match(r"# (.+)\n*((?:> .*\n?)*)", markdown)
    if opening is None:
        raise ValueError(f"A page must open with a heading, but this one opens with {markdown[:40]!r}.")
    fields = {"title": opening[1], "subtitle": " ".join(line[2:] for line in opening[2].splitlines()), **extra}
    lines = [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items() if value]
    return "\n".join(["---", *lines, "---", "", markdown[opening.end() :]])


def _as_shown(source: str) -> str:
    """nbdev's directives give way to Quarto's: library code is marked, and a cell of imports is folded."""
    exported, code = source.startswith("#| export"), re.sub(r"^#\|.*\n?", "", source, flags=re.MULTILINE)
    if all(re.match(r"from |import |\s|\)|$", line) for line in code.splitlines()):
        return f'#| code-fold: true\n#| code-summary: "Imports{"" if exported else " for the examples"}"\n{code}'
    return f"#| classes: library-code\n{code}" if exported else code


def _for_readers(notebook: NotebookNode, page: str) -> NotebookNode:
    module = ""
    for cell in list(notebook.cells):
        if declared := re.fullmatch(r"#\| default_exp (\S+)", cell.source):
            module = f"daat_toolkit.{declared[1]}"
            notebook.cells.remove(cell)
        elif cell.cell_type == "code":
            cell.source = _as_shown(cell.source)
    opening = with_front_matter(notebook.cells[0].source)
    if module:
        opening += f"\n\n::: {{.module}}\nCells with a blue edge are the source of `{module}`.\n:::"
    if "Plotly.newPlot" in json.dumps(notebook):
        opening += f'\n\n```{{=html}}\n<script src="{"../" * page.count("/")}{PLOTLY}"></script>\n```'
    notebook.cells[0].source = opening
    notebook.metadata.pop("widgets", None)
    return notebook


def _execute(notebook: NotebookNode, kernel: KernelManager, target: Path) -> None:
    start = f"%reset -f\n%load_ext outputs\n__import__('outputs').start_page({str(target.with_suffix(''))!r})"
    notebook.cells.insert(0, v4.new_code_cell(start))
    client = NotebookClient(notebook, km=kernel, timeout=3600, store_widget_state=False, coalesce_streams=True)
    client.execute(cleanup_kc=False)
    del notebook.cells[0]


def write_notebooks(pages: Sequence[str], stage: Path) -> None:
    """Execute the notebooks in one kernel, which saves loading torch for each, and in a folder that is thrown away."""
    with tempfile.TemporaryDirectory() as scratch:
        kernel = KernelManager(kernel_name="python3")
        variables = {"PYTHONPATH": os.pathsep.join(map(str, [HERE, ROOT])), "DAAT_EDITS_DIR": scratch}
        kernel.start_kernel(cwd=scratch, env=os.environ | variables)
        try:
            for page in pages:
                print(page, flush=True)
                notebook = nbformat.read(ROOT / page, 4)
                (stage / page).parent.mkdir(parents=True, exist_ok=True)
                if page not in NOT_EXECUTED:
                    _execute(notebook, kernel, stage / page)
                nbformat.write(_for_readers(notebook, page), stage / page)
        finally:
            kernel.shutdown_kernel(now=True)


def write_manual(stage: Path) -> None:
    shutil.copytree(ROOT / "docs", stage / "docs", dirs_exist_ok=True)
    shutil.copytree(ROOT / "data" / "figures", stage / "data" / "figures", dirs_exist_ok=True)
    shutil.copy(ROOT / "data" / "LICENSE-fashion-mnist", stage / "data")
    pages = {"index.md": ROOT / "README.md", "data/README.md": ROOT / "data/README.md"}
    for name, source in (pages | {f"docs/{path.name}": path for path in ROOT.glob("docs/*.md")}).items():
        text = source.read_text(encoding="utf-8")
        if name == "index.md":
            text = text.replace("\n```", f"\n{INVITATION}\n```", 1)
        (stage / name).write_text(with_front_matter(text), encoding="utf-8")


def _for_disk(html: str) -> str:
    # Quarto gives a notebook's page RequireJS and jQuery from the internet, which none of our outputs uses.
    remote = r'<script src="https://[^"]*"[^>]*></script>'
    needs_them = r"<script type=\"application/javascript\">define\('jquery'.*?</script>"
    tabsets = r'<script src="[^"]*/tabsets\.js"[^>]*></script>'
    return re.sub(f"{remote}|{needs_them}|{tabsets}", "", html).replace('quarto.js" type="module"', 'quarto.js" defer')


def make_offline(site: Path, pages: Sequence[str]) -> None:
    """Let the rendered pages open from the disk, with no network and no server."""
    for page in pages:
        path = (site / page).with_suffix(".html")
        path.write_text(_for_disk(path.read_text(encoding="utf-8")), encoding="utf-8")
    # A browser loads no module from the disk. Quarto's script is one only to import tabsets, which no page has.
    script = site / "site_libs/quarto-html/quarto.js"
    plain = re.sub(r"^(import \* as tabsets |tabsets\.init).*", "", script.read_text(encoding="utf-8"), flags=re.M)
    script.write_text(f"{{{plain}}}", encoding="utf-8")

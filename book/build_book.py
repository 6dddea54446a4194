"""Build the book in _docs: the tour, the lessons, the manual, the library's chapters and the reference."""

import argparse
import re
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby, repeat
from pathlib import Path

from pages import EXPLORER, HERE, PLOTLY, ROOT, make_offline, write_manual, write_notebooks
from plotly.offline import get_plotlyjs
from reference import reference

import daat_toolkit as dt

STAGE, SITE = ROOT / "_proc", ROOT / "_docs"


def contents() -> list[str]:
    """Every page, in the order of the sidebar."""
    sidebar = (HERE / "_quarto.yml").read_text(encoding="utf-8")
    pages = []
    for entry in re.findall(r"^ +(?:-|contents:) ([\w/*-]+\.(?:ipynb|md))$", sidebar, re.MULTILINE):
        pages += sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob(entry)) if "*" in entry else [entry]
    return pages


def _is_stale(page: str) -> bool:
    return not (STAGE / page).exists() or (STAGE / page).stat().st_mtime < (ROOT / page).stat().st_mtime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edited", action="store_true", help="execute only notebooks edited since the last build")
    if not parser.parse_args().edited:
        shutil.rmtree(STAGE, ignore_errors=True)
    if shutil.which("quarto") is None:
        sys.exit("The book needs Quarto on the PATH. conda-forge has it.")
    notebooks = [page for page in contents() if page.endswith(".ipynb") and _is_stale(page)]
    parts = [list(pages) for _, pages in groupby(notebooks, key=lambda page: Path(page).parent)]
    with ProcessPoolExecutor() as pool:
        list(pool.map(write_notebooks, parts, repeat(STAGE)))
    write_manual(STAGE)
    (STAGE / "reference.md").write_text(reference(), encoding="utf-8")
    (STAGE / PLOTLY).write_text(get_plotlyjs(), encoding="utf-8")
    dt.widgets.TheoremExplorer().to_html(STAGE / EXPLORER)
    for name in ("_quarto.yml", "style.css", "offline.scss"):
        shutil.copy(HERE / name, STAGE)
    subprocess.run(["quarto", "render", STAGE, "--output-dir", SITE], check=True)
    make_offline(SITE, contents())


if __name__ == "__main__":
    main()

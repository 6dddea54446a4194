"""Clean the notebooks and export the library from nbs/library, or check that the package equals a fresh export.

The export goes into an empty folder first, because nbdev leaves the old module behind when a notebook is renamed.
"""

import argparse
import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

from nbdev.clean import nbdev_clean
from nbdev.export import nb_export

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "daat_toolkit"
NOT_FROM_NOTEBOOKS = {"__init__.py", "_modidx.py"}


def clean_notebooks() -> None:
    """Remove the outputs, and the metadata that differs between machines."""
    for path in ROOT.glob("nbs/**/*.ipynb"):
        notebook = json.loads(path.read_text(encoding="utf-8"))
        with_outputs = [cell for cell in notebook["cells"] if cell.get("outputs")]
        if with_outputs and ".ipynb_checkpoints" not in path.parts:
            for cell in with_outputs:
                cell["outputs"] = []
            path.write_text(json.dumps(notebook), encoding="utf-8")
    # Its own option to clear outputs would also drop the cells' tags.
    nbdev_clean(str(ROOT / "nbs"))


def modules(package: Path) -> dict[Path, str]:
    paths = (path for path in package.rglob("*.py") if path.name not in NOT_FROM_NOTEBOOKS)
    return {path.relative_to(package): path.read_text(encoding="utf-8") for path in paths}


def fresh_export() -> dict[Path, str]:
    # A copy of the project's layout, because a module's imports and comments depend on where it and its notebook are.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copy(ROOT / "pyproject.toml", folder)
        shutil.copytree(ROOT / "nbs" / "library", "nbs/library", ignore=shutil.ignore_patterns(".*"))
        for notebook in sorted(Path("nbs").rglob("*.ipynb")):
            nb_export(str(notebook), lib_path=PACKAGE.name)
        return modules(Path(PACKAGE.name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing; fail if the package is out of date")
    check = parser.parse_args().check
    if not check:
        clean_notebooks()
    fresh, current = fresh_export(), modules(PACKAGE)
    stale = sorted(name for name in fresh.keys() | current.keys() if fresh.get(name) != current.get(name))
    if check and stale:
        sys.exit(f"These modules differ from their notebooks; run `make export`: {', '.join(map(str, stale))}")
    for name in stale:
        if name in fresh:
            (PACKAGE / name).parent.mkdir(parents=True, exist_ok=True)
            (PACKAGE / name).write_text(fresh[name], encoding="utf-8")
        else:
            (PACKAGE / name).unlink()


if __name__ == "__main__":
    main()

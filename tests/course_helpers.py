"""Read the bundled notebooks, shrink them, fill in their printed solutions and run them."""

import ast
import os
import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

ROOT = Path(__file__).resolve().parent.parent
LESSONS = sorted(path.relative_to(ROOT / "nbs") for path in ROOT.glob("nbs/lessons/0*.ipynb"))
CIFAR = Path("lessons/cifar10_on_a_gpu.ipynb")
RUNNABLE = [Path("index.ipynb"), *LESSONS, CIFAR]
REDUCED = "TRAIN_IMAGES, TEST_IMAGES, EPOCHS, SEEDS = 160, 24, 2, 1"


def read(name, home=ROOT / "nbs"):
    return nbformat.read(home / name, as_version=4)


def reduce(notebook):
    """Override the settings cell, which is tagged as for papermill."""
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", []):
            cell.source += f"\n{REDUCED}"
    return notebook


def solutions(notebook):
    """The code folded under each exercise, by the name of its function."""
    folded = (cell.source for cell in notebook.cells if cell.source.startswith("<details>"))
    blocks = [block for text in folded for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL)]
    return {ast.parse(block).body[0].name: block for block in blocks}


def definitions(notebook):
    """The notebook's imports and functions, with none of its work."""
    statements = [each for cell in notebook.cells if cell.cell_type == "code" for each in ast.parse(cell.source).body]
    kinds = (ast.Import, ast.ImportFrom, ast.FunctionDef)
    return "\n".join(ast.unparse(each) for each in statements if isinstance(each, kinds))


def then_solve(notebook):
    """After the untouched lesson, add its solutions, and once more the cells that wait for them."""
    waiting = [cell.source for cell in notebook.cells if cell.source.startswith("if dt.course.check(")]
    solved = [f"{code}\nassert dt.course.check({name})" for name, code in solutions(notebook).items()]
    notebook.cells += [new_code_cell(source) for source in [*solved, *waiting]]
    return notebook


def run(notebook, folder):
    """Run every cell in a new kernel, which sees no GPU and so downloads nothing. Returns the outputs as text."""
    client = NotebookClient(notebook, timeout=1800, startup_timeout=300, resources={"metadata": {"path": str(folder)}})
    client.execute(env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "IPYTHONDIR": str(folder / ".ipython")})
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "\n".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)

"""The how-to notebook, at a tiny size."""

import ast

import pytest
from course_helpers import read, run
from screen import find_browser

HOW_TO = "lessons/from_idea_to_table.ipynb"
TINY = "TRAIN_IMAGES, TEST_IMAGES, EPOCHS, SEEDS, CONTROL = 64, 8, 1, 2, [0.05]\nCHANGES |= {'steps': 1, 'val_size': 4}"


def test_it_needs_no_private_name():
    code = ast.parse("\n".join(cell.source for cell in read(HOW_TO).cells if cell.cell_type == "code"))
    nodes = list(ast.walk(code))
    assert [node.attr for node in nodes if isinstance(node, ast.Attribute) and node.attr.startswith("_")] == []
    assert [node.module for node in nodes if isinstance(node, ast.ImportFrom) and "daat" in node.module] == []


@pytest.mark.integration
@pytest.mark.skipif(find_browser() is None, reason="Kaleido needs Chromium")
def test_it_ends_with_a_table_and_a_figure(tmp_path):
    notebook = read(HOW_TO)
    next(cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])).source += f"\n{TINY}"
    run(notebook, tmp_path)
    (out,) = (tmp_path / "runs").iterdir()
    rows = [line.split(" & ")[0] for line in (out / "table.tex").read_text().splitlines() if " & " in line]
    assert rows == ["method", "AT", "HAT", "MMA", "Confident (ours)", "at 0.05"]
    assert (out / "tradeoff.pdf").read_bytes().startswith(b"%PDF")

"""The book lists every page, links to nothing that is missing, and shows what its cells produce."""

import re
from urllib.parse import unquote

import nbformat
import pytest
from build_book import contents
from pages import ROOT, write_notebooks
from reference import as_markdown, reference

NOTEBOOKS = sorted(path for path in ROOT.glob("nbs/**/*.ipynb") if ".ipynb_checkpoints" not in path.parts)
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    return "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")


def links(markdown):
    without_code = re.sub(r"```.*?```|`[^`\n]*`|\$\$.*?\$\$|\$[^$\n]*\$", "", markdown, flags=re.DOTALL)
    return [unquote(link) for link in re.findall(r"\]\(([^)\s]+)\)", without_code) if "://" not in link]


def anchors(path):
    headings = re.findall(r"^#+ (.+)$", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_sidebar_lists_every_page_once():
    written = [path.relative_to(ROOT).as_posix() for path in [*NOTEBOOKS, *MANUAL[1:]]]
    assert sorted(contents()) == sorted([*written, "index.md", "data/README.md", "reference.md"])


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [*MANUAL, *NOTEBOOKS]:
        for link in links(prose(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.relative_to(ROOT).as_posix(), link))
    assert broken == []


def test_the_reference_links_each_name_to_its_chapter():
    page = reference()
    assert "nbs/library/attacks/standard.ipynb" in page.split("### dt.pgd\n")[1].split("###")[0]
    assert {link for link in links(page) if link.startswith("nbs/")} <= set(contents())


def test_the_reference_renders_a_docstrings_sections():
    docstring = """Attack a batch.

Args:
    x: The images,
        in [0, 1].
    **options: Passed on.

Returns:
    The attacked images.

Example:
    for x in batches:
        attack(x)

It changes no weight."""
    assert re.split(r"\n\n+", as_markdown(docstring)) == [
        "Attack a batch.",
        "**Args**",
        "- `x`: The images, in [0, 1].\n- `**options`: Passed on.",
        "**Returns**",
        "The attacked images.",
        "**Example**",
        "```python\nfor x in batches:\n    attack(x)\n```",
        "It changes no weight.",
    ]


@pytest.mark.full
@pytest.mark.integration
def test_a_page_is_executed_with_its_widgets_beside_it(tmp_path):
    write_notebooks([page := "nbs/lessons/02_theorem_1.ipynb"], tmp_path)
    frames = re.findall(r'<iframe class=\\"widget\\" src=\\"([^\\]+)', (tmp_path / page).read_text(encoding="utf-8"))
    assert frames
    assert all(((tmp_path / page).parent / name).is_file() for name in frames)

"""Every Python block of the README and the manual runs, in the order of its page, on a few images."""

import re
from functools import wraps
from pathlib import Path

import pytest
from PIL import Image

import daat_toolkit as dt

ROOT = Path(__file__).parent.parent
BLOCKS = {
    page.name: re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}

# So few images teach a model nothing, and the toolkit says so.
pytestmark = [pytest.mark.integration, pytest.mark.filterwarnings("ignore:.*(collapsed|near chance|one class)")]


def shortened(function, **limits):
    @wraps(function)
    def call(*arguments, **options):
        return function(*arguments, **limits | options)

    return call


@pytest.fixture
def small_world(fashion, tmp_path, monkeypatch):
    """A working folder with photos, and a toolkit whose own data is tiny and whose runs are short by default."""
    few, load_data = fashion.subset(train=60, val=20, test=20), dt.load_data
    for number, (image, label) in enumerate(zip(few.train.x, few.train.y, strict=True)):
        folder = tmp_path / "photos" / ("ant", "bee", "cat")[label % 3]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[0].numpy()).convert("RGB").save(folder / f"{number}.png")

    def load(source=None, **options):
        return few if source in (None, "cifar10", "svhn", "mnist") else load_data(source, **options)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(dt, "load_data", load, raising=False)
    monkeypatch.setattr(dt, "train", shortened(dt.train, epochs=2), raising=False)
    monkeypatch.setattr(dt, "compare", shortened(dt.compare, epochs=1), raising=False)


@pytest.mark.parametrize("page", [name for name, blocks in BLOCKS.items() if blocks])
def test_the_code_of_a_page_runs(page, small_world):
    namespace = {"dt": dt, "__name__": "__main__"}
    for number, block in enumerate(BLOCKS[page], 1):
        exec(compile(block, f"{page}, block {number}", "exec"), namespace)

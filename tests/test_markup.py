"""What the templates show of a user's text is text."""

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from plotly.offline import get_plotlyjs

import daat_toolkit as dt
from daat_toolkit.course.exercises import Verdict
from daat_toolkit.display.html import to_html
from daat_toolkit.experiments.reproduce import Heading, write_page

NAME = r"""<i>$5 & $6</i> \(x\) {{ 1 }} "é猫'"""


@pytest.mark.filterwarnings("ignore:Clean accuracy")
def test_a_name_stays_text_in_every_view():
    x, y = np.random.default_rng(0).random((40, 1, 8, 8), dtype=np.float32), np.arange(40) % 2
    data = dt.Data(*[(x, y)] * 3, classes=[NAME, "other"], name=NAME)
    run = dt.train(data, "at", model="mlp", epochs=1, steps=1, progress=False, device="cpu")
    views = [
        data._repr_html_(),
        run._repr_mimebundle_()["text/html"],
        dt.evaluate(run.model, data, 0.1, "fgsm", progress=False)._repr_html_(),
        Verdict("wrong", NAME)._repr_html_(),
        to_html(pd.DataFrame({NAME: [NAME]})),
    ]
    for view in views:
        page = BeautifulSoup(f"{view}<hr id=next>", "html.parser")
        assert NAME in page.text and page.find(id="next").parent is page  # It has left no element open.
        for element in page.select(".mathjax_ignore.tex2jax_ignore"):
            element.extract()
        assert not page.text.strip(), "MathJax would read this."


def test_a_page_of_results_escapes_its_text_and_holds_plotly_once(tmp_path):
    figure = dt.plots.radius_histogram([0.1], 0.1)
    parts = [Heading(NAME), NAME, pd.DataFrame({"gain": [1 / 3]}), figure, dt.plots.radius_histogram([0.2], 0.2)]
    page = write_page(tmp_path / "page.html", NAME, parts).read_text(encoding="utf-8")
    page = BeautifulSoup(page, "html.parser")
    assert page.text.count(NAME) == 4 and page.td.text == "0.33" and len(page.select(".plotly-graph-div")) == 2
    assert sum(get_plotlyjs() in script.text for script in page.find_all("script")) == 1

"""HTML, CSS and JavaScript are files, and what the templates show of a user's text is text."""

import ast
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import daat_toolkit as dt
from daat_toolkit.course.exercises import Verdict
from daat_toolkit.display.html import to_html
from daat_toolkit.experiments.reproduce import Heading, write_page

PACKAGE = Path(dt.__file__).parent
TAGS = "a|b|body|br|button|code|details|div|em|g|h[1-6]|html|i|img|input|label|li|p|path|pre|script|small|span|strong|style|sub|summary|sup|svg|table|td|text|th|tr|ul"  # noqa: E501
MARKUP = re.compile(
    rf"</?(?:{TAGS})(?:/?>|\s+[\w-]+=)"
    r"|\b(?:color|background|border|margin|padding|display|font|width|height)[\w-]*: ?[^;\n]+;"
    r"|\bexport default\b|\) => |\bfunction ?\w*\([^)]*\) ?\{|\b(?:document|window)\.\w+\("
)
# Plotly's labels have a small markup of their own.
PLOTLY_LABEL = re.compile(r"</?(?:b|i|br|sub|sup|span)\b>?")


def markup_in(source, charts=False):
    strings = [node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)]
    texts = [PLOTLY_LABEL.sub("", text) if charts else text for text in strings if isinstance(text, str)]
    return [found for text in texts for found in MARKUP.findall(text)]


@pytest.mark.parametrize(
    "source",
    ['f"<div>{x}</div>"', "f'<img src=\"{x}\">'", '".a { margin: 0; }"', '"export default { render }"', '"(x) => x"'],
)
def test_the_search_finds_each_language(source):
    assert markup_in(source) and not markup_in('"<Ranking of 3 samples>", "a < b > c", "Found: 3; give 4."')


def test_no_python_string_outside_display_holds_markup():
    modules = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    found = {
        name: markup_in(path.read_text(encoding="utf-8"), charts=name.startswith("plots/"))
        for name, path in modules.items()
        if not name.startswith("display/")
    }
    assert {name: markup for name, markup in found.items() if markup} == {}


class Reader(HTMLParser):
    """The text of some HTML, and the part of it that MathJax would search."""

    def __init__(self, html):
        super().__init__()
        self.ignored, self.text, self.typeset = [], "", ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        if tag not in ("img", "meta", "br"):
            self.ignored.append({"mathjax_ignore", "tex2jax_ignore"} <= set(dict(attributes).get("class", "").split()))

    def handle_endtag(self, tag):
        self.ignored.pop()

    def handle_data(self, data):
        self.text += data
        self.typeset += "" if any(self.ignored) else data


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
    for view in map(Reader, views):
        assert NAME in view.text and not view.typeset.strip() and view.ignored == []


def test_a_page_of_results_escapes_its_text_and_holds_plotly_once(tmp_path):
    figure = dt.plots.radius_histogram([0.1], 0.1)
    parts = [Heading(NAME), NAME, pd.DataFrame({"gain": [1 / 3]}), figure, dt.plots.radius_histogram([0.2], 0.2)]
    page = write_page(tmp_path / "page.html", NAME, parts).read_text(encoding="utf-8")
    assert Reader(page).text.count(NAME) == 4 and "<td>0.33</td>" in page
    assert page.count("* plotly.js v") == 1 and page.count('class="plotly-graph-div"') == 2

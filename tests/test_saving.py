"""Charts, images and tables as files, with names in any script."""

import base64
import csv
import io
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import torch
from bs4 import BeautifulSoup
from PIL import Image, ImageColor
from scipy.ndimage import find_objects, label
from screen import find_browser
from torch import nn

import daat_toolkit as dt
from daat_toolkit.display import fonts
from daat_toolkit.display.html import to_csv, to_svg
from daat_toolkit.plots.style import ATTACKABLE
from daat_toolkit.plots.training import by_class_spec

needs_chrome = pytest.mark.skipif(find_browser() is None, reason="Kaleido needs Chromium")


def by_class(*names):
    return dt.plots.radii_by_class([0.1] * len(names), range(len(names)), names, 0.1)


@needs_chrome
@pytest.mark.integration
def test_a_png_is_white_even_from_a_dark_chart(tmp_path):
    figure = by_class("a", "b").update_layout(paper_bgcolor="black", plot_bgcolor="black")
    image = Image.open(dt.plots.save(figure, tmp_path / "new" / "chart.PNG", width=400, height=300)).convert("RGBA")
    assert image.size == (1200, 900) and (np.asarray(image) == 255).all(2).mean() > 0.8
    assert figure.layout.paper_bgcolor == "black"


@needs_chrome
@pytest.mark.integration
@pytest.mark.full
def test_an_svg_keeps_names_as_text_and_a_pdf_is_one_page(tmp_path):
    names = ["Café", "猫", "<b>x</b>", "$5 and $6"]
    svg = ElementTree.parse(dt.plots.save(by_class(*names), tmp_path / "chart.svg"))
    assert set(names) <= set(svg.getroot().itertext())
    pdf = dt.plots.save(by_class("Café"), tmp_path / "chart.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and len(re.findall(rb"/Type /Page\b", pdf)) == 1


def test_what_saving_lacks_is_named_and_an_old_file_stays(tmp_path, monkeypatch):
    (path := tmp_path / "chart.pdf").write_text("old")
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no-chrome"))
    with pytest.raises(ValueError, match="needs Chrome or Chromium"):
        dt.plots.save(by_class("a"), path)
    monkeypatch.setitem(sys.modules, "kaleido", None)
    with pytest.raises(ValueError, match=r"pip install .kaleido"):
        dt.plots.save(by_class("a"), path)
    with pytest.raises(ValueError, match="found a list"):
        dt.plots.save([1], path)
    with pytest.raises(ValueError, match="width must be"):
        dt.plots.save(by_class("a"), path, width=10**6)
    assert path.read_text() == "old"


def ranked(names, brightness=(0.1, 0.4, 0.9, 0.6), labels=(0, 0, 1, 1)):
    """The model says class 1 where an image is brighter than a half."""
    model = nn.Sequential(nn.Flatten(), nn.Linear(64, 2)).requires_grad_(False)
    model[1].weight.copy_(torch.tensor([[0.0], [1]]).expand(2, 64))
    model[1].bias.copy_(torch.tensor([32.0, 0]))
    x = torch.tensor(brightness).view(-1, 1, 1, 1).expand(-1, 1, 8, 8)
    return dt.rank_samples(model=model, data=(x, torch.tensor(labels)), classes=names, eps=0.2, progress=False)


def decoded(data_uri):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(data_uri.partition(",")[2]))))


def png_of(ranking, tmp_path):
    ranking.to_png(tmp_path / "examples.png")
    return np.asarray(Image.open(tmp_path / "examples.png"))


@pytest.mark.filterwarnings("ignore:No font")
@pytest.mark.parametrize("installed", [fonts.FONT_FOLDERS, ()], ids=["with fonts", "without"])
@pytest.mark.parametrize(("one", "other"), [("Café", "Cafè"), ("猫", "狗")])
def test_names_that_differ_in_a_letter_beyond_ascii_look_different(one, other, installed, tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "FONT_FOLDERS", installed)
    assert not np.array_equal(png_of(ranked([one, "b"]), tmp_path), png_of(ranked([other, "b"]), tmp_path))


def test_letters_that_no_font_has_are_spelt_out_with_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "FONT_FOLDERS", ())
    with pytest.warns(UserWarning, match="No font on this machine has the letters 猫"):
        found = png_of(ranked(["猫", "b"]), tmp_path)
    assert np.array_equal(found, png_of(ranked(["[U+732B]", "b"]), tmp_path))


def test_an_accent_typed_apart_is_the_same_letter(tmp_path):
    assert np.array_equal(png_of(ranked(["Cafe\u0301", "b"]), tmp_path), png_of(ranked(["Caf\xe9", "b"]), tmp_path))


def test_a_name_of_a_thousand_letters_leaves_room_for_the_images(tmp_path):
    long, short = ranked(["x" * 1000, "b"]), ranked(["a", "b"])
    assert png_of(long, tmp_path).shape[1] < 2 * png_of(short, tmp_path).shape[1]
    for figure in (long.figure(), by_class("x" * 1000)):
        assert len(figure.layout.yaxis.ticktext[0]) == 40


def table_of(ranking):
    """Fig. 8 as parsed HTML, and the caption of each sample in it."""
    table = BeautifulSoup(ranking.sheet_by_class(ranking.lines()).to_html(42), "html.parser")
    return table, {image["alt"]: image.parent.get_text() for image in table.find_all("img")}


def test_misclassified_samples_are_crossed_in_a_selection_by_threshold(tmp_path):
    ranking = ranked(["a", "b"], brightness=(0.1, 0.7, 0.9, 0.2, 0.3), labels=(0, 0, 1, 1, 1)).with_thresholds()
    red = (png_of(ranking, tmp_path) == ImageColor.getrgb(ATTACKABLE)).all(2)
    patches = find_objects(label(red)[0])
    assert sum(red[patch].shape == (21, 21) for patch in patches) == 3
    table, captions = table_of(ranking)
    crossed = {name: caption for name, caption in captions.items() if "×" in caption}
    assert crossed == {"Sample 1: a": "× b", "Sample 3: b": "× a", "Sample 4: b": "× a"}
    assert "misclassified with no attack" in table.get_text()


def test_no_misclassified_sample_is_shown_as_attackable_and_none_as_robust_before_its_attack():
    ranking = ranked(["a", "b"], brightness=(0.1, 0.7, 0.9, 0.6))
    table, captions = table_of(ranking)
    assert list(captions) == ["Sample 0: a", "Sample 3: b", "Sample 2: b"]
    assert table.select("th[colspan]")[1].get_text() == "Estimated to be robust, and not all attacked yet"
    table, _ = table_of(ranking.measure())
    assert table.select("th[colspan]")[1].get_text() == "Robust: survives the strong attack"
    assert "≈" not in table.get_text() and not table.select("style, script")


def test_the_png_and_the_table_have_the_same_image_in_each_cell():
    ranking = ranked(["a", "b"], brightness=(0.1, 0.4, 0.45, 0.8, 0.6), labels=(0, 0, 0, 1, 1))
    sheet = ranking.measured_sheet()
    pixels = decoded(sheet.figure().data[0].source)[..., 0]
    rows = BeautifulSoup(sheet.to_html(42), "html.parser").find_all("tr")[1:]
    for row, middle, levels in zip(
        rows, sheet.figure().layout.yaxis.tickvals, [(115, 102, 26), (153, 204)], strict=True
    ):
        in_table = {n: decoded(cell.img["src"]).max() for n, cell in enumerate(row.find_all("td")) if cell.img}
        in_png = {n: level for n, level in enumerate(pixels[int(middle), 50::100]) if level < 255}
        assert in_table == in_png and tuple(in_png.values()) == levels and max(in_png) == 7


@pytest.mark.parametrize("brightness", [(0.1, 0.4, 0.9, 0.6), (0.1, 0.7, 0.9, 0.2)], ids=["all right", "two wrong"])
def test_the_saved_examples_are_those_of_the_figure(brightness, tmp_path):
    ranking = ranked(["a", "b"], brightness)
    shown = decoded(ranking.figure().data[0].source)
    assert np.array_equal(png_of(ranking, tmp_path)[:, -shown.shape[1] :], shown)


def test_a_static_chart_by_class_has_a_row_for_each():
    bars = ElementTree.fromstring(to_svg(by_class_spec([0.1, 0.1], [0, 1], ["a", "b"], 0.1))).findall("{*}rect")
    (top, height), (next_top, next_height) = ([float(bar.get(name)) for name in ("y", "height")] for bar in bars)
    assert height == pytest.approx(next_height, abs=0.2) and top + height < next_top


@pytest.mark.parametrize(("name", "marked"), [("Café", True), ("猫", True), ("cat", False)])
def test_a_csv_file_tells_excel_its_encoding(name, marked, tmp_path):
    path = tmp_path / "table.csv"
    assert to_csv(pd.DataFrame({"class": [name]}), path) == f"class\r\n{name}\r\n"
    assert path.read_bytes().startswith(b"\xef\xbb\xbf") == marked
    # Excel's rule: UTF-8 after the mark, and otherwise the machine's code page.
    assert list(csv.reader(path.read_text("utf-8-sig" if marked else "cp1252").splitlines())) == [["class"], [name]]
    assert pd.read_csv(path)["class"].tolist() == [name]

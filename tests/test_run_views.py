"""The charts of a run, its ranking of samples, and the report."""

import base64
import csv
import io
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import gaussian_filter
from torch import nn

import daat_toolkit as dt
from daat_toolkit.analysis.appearance import difference
from daat_toolkit.analysis.attack_trace import Adversary, trace_attack
from daat_toolkit.display.html import to_pil
from daat_toolkit.radius_stats import Bins
from daat_toolkit.runs.report import write_report

NAMES = ["<b>x</b>", "=1+1"]


def blobs(shape=(2,), classes=2, n=120):
    generator = torch.Generator().manual_seed(0)
    y = torch.arange(n) % classes
    x = 0.6 * torch.rand(n, *shape, generator=generator) + 0.4 * (y / (classes - 1)).view(-1, *[1] * len(shape))
    return x, y


def quick(data, method="daat", **options):
    return dt.train(
        data, method, **{"model": "mlp", "epochs": 3, "steps": 1, "progress": False, "device": "cpu"} | options
    )


@pytest.fixture(scope="module")
def named():
    return dt.Data(*[blobs((1, 8, 8))] * 3, classes=NAMES)


@pytest.mark.integration
def test_plots_do_not_load_torch():
    code = "import sys, daat_toolkit as dt; dt.plots.radius_histogram([0.1], 0.1); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@given(st.floats(1e-3, 1), st.floats(0.5, 40), st.booleans(), st.booleans())
def test_bars_count_each_kind_exactly(eps, reach, log, single):
    radii = np.r_[np.random.default_rng(0).random(300) ** 8 * reach * eps, 0, eps, eps].astype("f4" if single else "f8")
    bars = {bar.name: sum(bar.customdata) for bar in dt.plots.radius_histogram(radii, eps, log=log).data}
    attackable, robust = (radii < eps / 310).sum(), (radii >= eps * (1 - 1e-6)).sum()
    assert bars == {"at the floor": attackable, "between": len(radii) - attackable - robust, "full radius": robust}
    edges = Bins(eps, log, radii.max()).edges
    assert (np.diff(edges) > 0).all() and edges[-1] > radii.max() and len(edges) < 100


@pytest.mark.parametrize("radii", [np.zeros((2, 3)), [0.1, -1], [np.nan]])
def test_a_histogram_refuses_what_is_not_one_row_of_radii(radii):
    with pytest.raises(ValueError, match="radi"):
        dt.plots.radius_histogram(radii, 0.1)


@pytest.mark.parametrize("draw", [dt.plots.learning_curves, dt.plots.radius_shares])
def test_a_run_in_place_of_its_history_is_explained(draw):
    with pytest.raises(ValueError, match=r"Pass run\.history"):
        draw(dt.example_run())


def test_the_interval_covers_the_true_difference():
    random, sizes = np.random.default_rng(0), [(6, 60), (20, 40), (9, 200)]
    intervals = [
        difference([(random.normal(10 * k, 2, a), random.normal(10 * k, 1, r)) for k, (a, r) in enumerate(sizes)])
        for _ in range(1000)
    ]
    assert 0.925 < np.mean([low < 0 < high for _, low, high in intervals]) < 0.975


class Corner(nn.Module):
    """Two classes, by the first pixel alone."""

    def forward(self, x):
        lead = 20 * (x.flatten(1)[:, 0] - 0.5)
        return torch.stack([-lead, lead], 1)


@pytest.mark.parametrize(("planted_on", "verdict"), [("attackable", "agrees"), ("robust", "opposite")])
def test_planted_clutter_and_blur_are_found_whichever_way_they_fall(planted_on, verdict):
    random, y, near = np.random.default_rng(0), np.arange(40) % 2, np.arange(40) < 20
    x = np.zeros((40, 1, 32, 32), dtype=np.float32)
    x[:, :, 10:22, 10:22] = 0.8
    for image in (image for image, bad in zip(x, near, strict=True) if bad == (planted_on == "attackable")):
        image[0] = gaussian_filter(image[0], random.uniform(1, 2))
        image[0, -3:] = random.random((3, 32))
    x[:, 0, 0, 0] = np.where(near, 0.48 + 0.04 * y, y)
    table = dt.rank_samples(model=Corner(), data=(x, y), eps=0.1, progress=False).appearance().table
    assert list(table["verdict"]) == [verdict] * 6
    assert list(table["n_attackable"]) == [20, 10, 10] * 2


@pytest.mark.parametrize(("norm", "eps"), [("linf", 0.1), ("linf", 0.3 / 255), ("l2", 0.5)])
def test_the_label_shown_is_that_of_the_saved_pixels(norm, eps, tiny, tmp_path):
    model, (x, y) = dt.example_run().model, tiny.test[3]
    found = trace_attack({"f": model}, "f", x, int(y), Adversary("pgd", eps, norm), steps=False)
    to_pil(found.adversarial).save(tmp_path / "adversarial.png")
    with Image.open(tmp_path / "adversarial.png") as image:
        saved = torch.tensor(np.array(image))[None, None] / 255
    torch.testing.assert_close(found.probabilities["f"][1], model(saved).softmax(1)[0])
    assert (saved - x).flatten().norm(torch.inf if norm == "linf" else 2) <= eps + 1e-6


def test_the_table_matches_the_run_and_its_heads(named):
    run = quick(named, eps=0.3)
    table, x = dt.rank_samples(run).to_frame(), named.train[:][0]
    assert table["radius"].tolist() == run.radii[-1].tolist()
    for head, model in [("f", run.model), ("c", run.calibrated_model)]:
        assert table[f"{head}_prefers"].tolist() == [NAMES[label] for label in model(x).argmax(1)]
    rows = list(csv.DictReader(io.StringIO(dt.rank_samples(run).to_csv())))
    assert [row["class"] for row in rows[:2]] == ["<b>x</b>", "'=1+1"]


def test_a_limit_keeps_the_rows_own_numbers():
    x, y = blobs()
    ranking = dt.rank_samples(model=Corner(), data=(x, y), limit=12, progress=False)
    assert len(set(ranking.rows)) == 12 and "12 of the 120" in ranking.description
    np.testing.assert_allclose(ranking.distances, ((0.5 - x[:, 0]) * (1 - 2 * y)).clamp(min=0)[ranking.rows], atol=2e-3)
    assert np.bincount(ranking.labels).tolist() == [6, 6]


def report_of(run, tmp_path, **options):
    """The parsed page, and the title of each chart in it."""
    page = BeautifulSoup(write_report(run, tmp_path / "new" / "report.html", **options).read_bytes(), "html.parser")
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["report.html"]
    assert (
        "reconstruction" in page.find(role="note").text and not page.find("script") and not page.find("b", string="x")
    )
    sources = [element.get("src", element.get("href")).partition(",") for element in page.select("[src], [href]")]
    assert all(kind.startswith("data:") for kind, _, _ in sources)
    charts = [ElementTree.fromstring(base64.b64decode(content)) for kind, _, content in sources if "svg" in kind]
    return page, [chart[0].text for chart in charts]


def samples_in(page):
    """The rows of the samples on show, from texts such as "Sample 12: cat"."""
    return [int(image["alt"].split()[1].rstrip(":")) for image in page.select(".daat-samples img")]


def test_the_report_of_an_adaptive_run(named, tmp_path):
    run = quick(named, eps=0.3)
    evaluation = dt.evaluate(run.model, named, 0.3, "fgsm", progress=False)
    page, charts = report_of(run, tmp_path, evaluation=evaluation)
    assert charts[-2:] == ["Training radii after epoch 3", "Over time"]
    assert f"{evaluation.robust:.1%} robust" in page.text and page.find("th", string="<b>x</b>")
    x, y = run.data.train[samples_in(page)]
    assert len(y) and run.model(x).argmax(1).tolist() == y.tolist()


@pytest.mark.parametrize(("method", "reason"), [("at", "the same radius"), ("natural", "without an attack")])
def test_the_report_of_a_fixed_radius_explains_and_ranks_by_search(method, reason, named, tmp_path):
    page, charts = report_of(quick(named, method, epochs=1), tmp_path)
    assert len(charts) == 1 and reason in page.text and "distance to the nearest" in page.text and samples_in(page)


@pytest.mark.parametrize(("done", "words"), [(0, "No epoch has finished"), (1, "after the warm-up")])
def test_the_report_of_an_unfinished_run(done, words, named, tmp_path):
    class Stop(dt.Observer):
        def on_batch(self, trainer):
            if trainer.epoch == done:
                raise dt.StopTraining

    page, _ = report_of(quick(named, warmup=2, observers=[Stop()]), tmp_path)
    assert f"unfinished: {done} of 3 epochs" in page.h1.text and words in page.text


@pytest.mark.filterwarnings("ignore:.*Training has collapsed")  # too few steps to learn
def test_the_report_of_points_and_of_many_classes(tmp_path):
    assert report_of(quick(dt.Data(*[blobs()] * 3)), tmp_path)[1][-1] == "Where the samples lie"
    assert report_of(quick(dt.Data(*[blobs((7,), 40)] * 3)), tmp_path)[0].find("th", string="Misclassified")


@pytest.mark.filterwarnings("ignore:.*Training has collapsed")  # too few steps to learn
def test_the_report_says_what_the_folder_cannot_hold(named, tmp_path):
    quick(named, "at", model=nn.Sequential(nn.Flatten(), nn.Linear(64, 2)), epochs=1, out=tmp_path / "run")
    assert "Pass data=" in report_of(dt.load_run(tmp_path / "run"), tmp_path)[0].text
    assert "model= where" in report_of(dt.load_run(tmp_path / "run", data=named), tmp_path)[0].text


def test_a_report_that_cannot_be_written_says_so(named, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ValueError, match="Cannot write the report"):
        write_report(quick(named), tmp_path / "file" / "report.html")


def test_a_saved_notebook_keeps_one_small_frame_of_the_live_charts(tmp_path):
    import nbclient
    import nbformat

    code = "import daat_toolkit as dt; dt.train(dt.load_data().subset(64, 16, 16), epochs=6, steps=1);"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    nbclient.execute(notebook, cwd=tmp_path, timeout=600, startup_timeout=300)
    outputs = [output.get("data", {}) for output in notebook.cells[0].outputs]
    assert [data["text/plain"] for data in outputs if BeautifulSoup(data.get("text/html", ""), "html.parser").img] == [
        "<charts after epoch 6>"
    ]
    assert len(nbformat.writes(notebook)) < 50_000

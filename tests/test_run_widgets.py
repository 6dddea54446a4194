"""RadiusExplorer and SampleGallery, in Python and in JupyterLab."""

import base64
import copy
import csv
import io
import json

import pytest
import torch
from PIL import Image
from playwright.sync_api import expect
from torch import nn

import daat_toolkit as dt
from daat_toolkit.data import Split

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed")
QUICK = {"steps": 1, "device": "cpu"}


class Halving(dt.methods.RadiusPolicy):
    """Halves the radius of each odd row, every epoch."""

    def after_attack(self, context, batch, x_adv):
        self.radii[batch.index] = batch.radii / (1 + batch.index % 2)


@pytest.fixture(scope="module")
def example():
    return dt.example_run()


@pytest.fixture(scope="module")
def own(tiny):
    """Two oddly named classes of files, a model and a method of one's own, and their run."""
    x, y = tiny.train.x[:60], tiny.train.y[:60] % 2
    split = Split(x, y, [f"<i>{row}</i>.png" for row in range(60)])
    data = dt.Data(split, split, split, classes=["<b>x</b>", "=1+1"])
    model = nn.Sequential(nn.Flatten(), nn.Linear(784, 8), nn.BatchNorm1d(8), nn.Dropout(0.2), nn.Linear(8, 2))
    method = dt.methods.Method("<b>half</b>", policy=Halving())
    return data, model, method, dt.train(data, method, model, epochs=3, progress=False, **QUICK)


def markup(widget):
    """All the HTML that a widget sends to the browser."""
    own = widget.value if type(widget).__name__ == "HTML" else getattr(widget, "html", "")
    return (
        own
        + getattr(widget, "_figure", "").replace("\\u003c", "<").replace("\\u003e", ">")
        + "".join(map(markup, getattr(widget, "children", ())))
    )


@pytest.mark.parametrize(
    ("name", "scene"),
    [
        (
            "RadiusExplorer",
            {"epoch": 9, "log": False, "by_class": True, "label": 6, "selection": [0, 0.05], "page": 2, "sample": 5},
        ),
        ("SampleGallery", {"attackable_below": 0.01, "robust_from": 0.05, "page": 2, "sample": 5, "attack_eps": 0.03}),
    ],
)
def test_a_scene_is_saved_and_restored(name, scene, example):
    widget = getattr(dt.widgets, name)(example)
    widget.update(**scene)
    again = getattr(dt.widgets, name)(example, **json.loads(json.dumps(widget.state)))
    assert again.state == widget.state | scene and markup(again) == markup(widget)
    assert again.figure().to_json() == widget.figure().to_json()


@pytest.mark.parametrize(
    ("name", "bad"),
    [
        *(
            ("RadiusExplorer", bad)
            for bad in [{"epoch": 99}, {"sample": 8000}, {"selection": 3}, {"label": 10}, {"other": "at"}]
        ),
        *(("SampleGallery", bad) for bad in [{"sample": 8000}, {"attack_eps": 8}, {"page": 0}, {"classes": ["a"]}]),
    ],
)
def test_a_bad_scene_is_refused(name, bad, example):
    with pytest.raises(ValueError):
        getattr(dt.widgets, name)(example, **bad)


def test_own_methods_models_and_odd_names_in_the_explorer(own):
    data, *_, run = own
    other = dt.train(data, "at", "mlp", epochs=2, progress=False, **QUICK)
    explorer = dt.widgets.RadiusExplorer(run, other, selection=[0, 0.1 / 4], sample=1)
    assert explorer.figure("sample").data[0].y == pytest.approx([0.05, 0.025, 0.0125])
    assert explorer.figure("sample").data[1].y == pytest.approx([0.1, 0.1])
    assert explorer.figure().data[-1].name == "at (second run), epoch 2"
    assert "<b>30 samples</b>" in markup(explorer) and "&lt;i&gt;1&lt;/i&gt;.png" in markup(explorer)
    for scene in [{}, {"by_class": True}, {"by_class": False, "label": 0}]:
        explorer.update(**scene)
        assert not any(tag in markup(explorer) for tag in ("<b>x", "<i>", "<b>half"))
    assert "gave every sample the same radius" in markup(dt.widgets.RadiusExplorer(other))


def test_a_folder_without_its_data_or_model_says_what_to_pass(own, tmp_path):
    own[-1].save(tmp_path)
    assert "Pass data=" in markup(dt.widgets.RadiusExplorer(dt.load_run(tmp_path)))
    gallery = dt.widgets.SampleGallery(dt.load_run(tmp_path, data=own[0]))
    assert "Pass model=" in markup(gallery) and "data-sample" in markup(gallery)
    with pytest.warns(UserWarning, match="no predictions"):
        assert len(gallery.to_frame()) == 60


def test_the_gallery_leaves_the_model_and_the_generator_alone(own, tmp_path):
    data, model, _, _ = own
    weights, random = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    gallery = dt.widgets.SampleGallery(model=model, data=data)
    gallery.update(sample=3)
    gallery.to_png(tmp_path / "gallery.png")
    assert gallery.to_frame()["name"][3] == "<i>3</i>.png" and Image.open(tmp_path / "gallery.png").format == "PNG"
    assert "&lt;i&gt;3&lt;/i&gt;.png" in markup(gallery) and not any(tag in markup(gallery) for tag in ("<b>x", "<i>"))
    assert model.training and all(parameter.grad is None for parameter in model.parameters())
    torch.testing.assert_close(model.state_dict(), weights, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), random)


def test_widgets_used_in_the_middle_of_a_run_do_not_change_it(own):
    data, model, method, undisturbed = own

    class Browse(dt.Observer):
        def on_batch(self, trainer):
            if trainer.epoch == 1:
                dt.widgets.SampleGallery(model=trainer.model, data=data, limit=4)
                dt.widgets.RadiusExplorer(undisturbed)

    run = dt.train(data, method, model, epochs=3, progress=False, observers=[Browse()], **QUICK)
    torch.testing.assert_close(run.model.state_dict(), undisturbed.model.state_dict(), rtol=0, atol=0)


def test_the_gallery_pages_through_many_classes_and_draws_points():
    x, y = torch.rand(50, 2, generator=torch.Generator().manual_seed(0)), torch.arange(50) % 25
    gallery = dt.widgets.SampleGallery(model=dt.models.build("mlp", (2,), 25), data=(x, y), class_page=9)
    assert gallery.state["class_page"] == 3 and gallery.figure().layout.yaxis.ticktext == ("20", "21", "22", "23", "24")
    assert sum(len(trace.x) for trace in gallery.figure("plane").data) == 50


def shown_rows(lab):
    return lab.widget.locator(".daat-thumb").evaluate_all("thumbs => thumbs.map(thumb => +thumb.dataset.sample)")


def pixels_of(image):
    return torch.tensor(
        list(Image.open(io.BytesIO(base64.b64decode(image.get_attribute("src").partition(",")[2]))).tobytes())
    )


@pytest.mark.browser
def test_radius_explorer_in_jupyterlab(lab, example):
    lab.run("explorer = dt.widgets.RadiusExplorer(dt.example_run()); explorer")
    lab.slide("epoch", 12)
    radii = example.radii[11]
    expect(lab.tile("robust")).to_have_text(f"{int((radii >= 0.09999995).sum()) / 8000:.1%}")
    lab.wait_for_chart("plot.layout.title.text.endsWith('12')")

    lab.drag(lab.pixel(0.003, 0.1), lab.pixel(0.02, 0.1))
    lab.wait_for_kernel("explorer.state['selection'][0] > 0")
    low, high = json.loads(lab.execute("print(explorer.state['selection'])"))
    assert 0.0024 < low < 0.0031 and 0.019 < high < 0.025
    inside = ((radii >= low) & (radii < high)).nonzero()[:, 0].tolist()
    expect(lab.widget).to_contain_text(f"{len(inside):,} samples with")
    expect(lab.widget.locator(".daat-thumb").first).to_have_attribute("data-sample", str(inside[0]))
    assert shown_rows(lab) == inside[:48]

    lab.widget.locator(".daat-thumb").nth(13).click()
    lab.wait_for_chart(f"plot.layout.title.text.startsWith('Sample {inside[13]}:')", chart=2)
    assert lab.traces(2)[0]["y"] == pytest.approx(example.radii[:, inside[13]].tolist())

    lab.widget.locator(".widget-play button").first.click()
    lab.wait_for_chart("plot.layout.title.text.endsWith('15')")
    lab.reload()
    lab.wait_for_chart("plot.layout.title.text.endsWith('15')")
    lab.slide("epoch", 1)
    expect(lab.tile("robust")).to_have_text("100.0%")


@pytest.mark.browser
def test_sample_gallery_in_jupyterlab(lab, example):
    lab.run("dt.widgets.SampleGallery(dt.example_run(), classes=['<b>x</b>', '=1+1', '$a$', *'3456789'])")
    expect(lab.widget.locator(".daat-class").nth(2)).to_have_text("$a$")
    expect(lab.widget.locator(".daat-class").first).to_have_text("<b>x</b>")
    thumb = lab.widget.locator(".daat-strip").nth(3).locator(".daat-thumb").nth(2)
    row = int(thumb.get_attribute("data-sample"))
    assert example.labels[row] == 1 and example.radii[-1, row] == 0.1
    thumb.click()
    expect(lab.widget.locator(".daat-open")).to_contain_text(f"Sample {row}: =1+1")
    expect(lab.widget.locator("img[alt=clean]")).to_have_attribute("src", thumb.get_attribute("src"))
    assert pixels_of(thumb).tolist() == example.data.train.x[row].flatten().tolist()

    lab.slide("attack_eps", 0.2)
    expect(lab.widget).to_contain_text("ε = 0.2 (51/255)")
    adversarial = pixels_of(lab.widget.locator("img[alt=adversarial]"))
    assert (adversarial - pixels_of(thumb)).abs().max() == 51
    confidence, label = example.model(adversarial.view(1, 1, 28, 28) / 255).softmax(1)[0].max(0)
    expect(lab.tile("f, adversarial")).to_have_text(["<b>x</b>", "=1+1", "$a$", *"3456789"][label])
    expect(lab.tile("f, adversarial").locator("..")).to_contain_text(f"{confidence.item():.0%}")

    with lab.page.expect_download() as download:
        lab.press("Save CSV")
    table = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert len(table) == 8000 and table[row]["class"] == "'=1+1" and "c_prefers" in table[row]

    lab.reload()
    expect(lab.widget.locator(".daat-picked")).to_have_attribute("data-sample", str(row))
    lab.press("›")
    expect(lab.widget).to_contain_text("page 2 of")
    expect(lab.widget.locator(".daat-picked")).to_have_count(0)


# Each batch sleeps, so that the run outlasts the test on any machine and leaves the processor to the browser.
@pytest.mark.browser
def test_the_line_on_a_second_axis_stays_while_the_epoch_moves(lab):
    lab.run("dt.widgets.RadiusExplorer(dt.example_run())")
    lines = lab.chart(1).locator(".scatterlayer .js-line")
    expect(lines).to_have_count(4)
    drawn = lab.chart(1).get_attribute("data-drawn")
    lab.slide("epoch", 7)
    expect(lab.chart(1)).not_to_have_attribute("data-drawn", drawn)
    assert (lines.count(), lab.traces(1)[3]["x"]) == (4, [7, 7])

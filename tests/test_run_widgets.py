"""RadiusExplorer and SampleGallery, in Python and as exported pages. test_browser_widgets.py has them in JupyterLab."""

import copy
import gc
import json
import weakref

import pytest
import torch
from PIL import Image
from playwright.sync_api import expect
from torch import nn

import daat_toolkit as dt
from daat_toolkit.data import Split

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed", "ignore:The model predicts one class")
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


def parts(widget):
    """All that a widget sends to the browser."""
    return {name: json.loads(getattr(widget, f"_part_{name}")) for name in widget._frame["parts"]}


@pytest.mark.parametrize(
    ("name", "scene"),
    [
        (
            "RadiusExplorer",
            {"epoch": 6, "log": False, "by_class": True, "label": 6, "selection": [0, 0.05], "page": 2, "sample": 5},
        ),
        ("SampleGallery", {"attackable_below": 0.01, "robust_from": 0.05, "page": 2, "sample": 5, "attack_eps": 0.03}),
    ],
)
def test_a_scene_is_saved_and_restored(name, scene, example):
    size = {"limit": 20} if name == "SampleGallery" else {}
    widget = getattr(dt.widgets, name)(example, **size)
    widget.update(**scene)
    again = getattr(dt.widgets, name)(example, **size, **json.loads(json.dumps(widget.state)))
    assert again.state == widget.state | scene and parts(again) == parts(widget)
    chart = "probabilities" if name == "SampleGallery" else None
    assert again.figure(chart).to_json() == widget.figure(chart).to_json()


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
    wall = parts(explorer)["wall"]
    assert (wall["total"], wall["thumbnails"][0]["name"]) == (30, "<i>1</i>.png")
    assert not any(tag in explorer._snapshot() for tag in ("<b>x", "<i>", "<b>half"))
    assert "gave every sample the same radius" in parts(dt.widgets.RadiusExplorer(other))["overview"]["no_spread"]


def test_a_folder_without_its_data_or_model_says_what_to_pass(own, tmp_path):
    own[-1].save(tmp_path)
    assert "Pass data=" in parts(dt.widgets.RadiusExplorer(dt.load_run(tmp_path)))["wall"]["why_not"]
    with pytest.raises(ValueError, match="Pass model="):
        dt.widgets.SampleGallery(dt.load_run(tmp_path, data=own[0]))


def test_the_gallery_measures_what_is_on_show_before_the_rest(example):
    gallery = dt.widgets.SampleGallery(example, limit=60)
    assert parts(gallery)["progress"]["counts"]["robust"] == 0
    while parts(gallery)["progress"]["on_show"]:
        gallery._act("measure", {})
    sheet = parts(gallery)["sheet"]
    assert {
        sheet["thumbnails"][str(row)]["kind"] == part["kind"] for part in sheet["parts"] for row in part["rows"]
    } == {True}
    assert not any(thumbnail["distance"].startswith("≈") for thumbnail in sheet["thumbnails"].values())
    assert parts(gallery)["progress"]["counts"]["untested"] > 0
    gallery._act("measure", {})
    assert parts(gallery)["progress"]["counts"]["untested"] == 0


def test_the_gallery_leaves_the_model_and_the_generator_alone(own, tmp_path):
    data, model, _, _ = own
    weights, random = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    gallery = dt.widgets.SampleGallery(model=model, data=data)
    gallery.update(sample=3)
    gallery.to_png(tmp_path / "gallery.png")
    with Image.open(tmp_path / "gallery.png") as saved:
        assert gallery.to_frame()["name"][3] == "<i>3</i>.png" and saved.format == "PNG"
    assert parts(gallery)["close_up"]["thumbnail"]["name"] == "<i>3</i>.png"
    assert not any(tag in gallery._snapshot() for tag in ("<b>x", "<i>"))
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


@pytest.mark.parametrize("name", ["RadiusExplorer", "SampleGallery"])
def test_a_closed_widget_lets_go_of_its_run(name, own, tmp_path):
    own[-1].save(tmp_path)
    run = dt.load_run(tmp_path, data=own[0], model=own[1])
    widget, alive = getattr(dt.widgets, name)(run), weakref.ref(run)
    widget.close()
    del run
    gc.collect()
    assert alive() is None


def shown_rows(screen):
    screen.settle()
    return screen.widget.locator(".daat-thumbnail").evaluate_all("all => all.map(one => +one.dataset.sample)")


@pytest.mark.browser
def test_the_exported_explorer_counts_and_selects(exported, example):
    screen = exported(dt.widgets.RadiusExplorer(example, full=True))
    selection, radii = screen.widget.locator(".daat-selection"), example.radii[-1]
    expect(selection).to_contain_text(f"{int((radii < 0.1 / 310).sum())} samples")
    x, y = example.data.train[shown_rows(screen)]
    expect(screen.chart("images").locator(".daat-cross")).to_have_count(int((example.model(x).argmax(1) != y).sum()))

    screen.press("By class")
    bar = screen.chart("histogram").locator('[data-label="6"] [data-bin="0"]')
    screen.page.mouse.click(*screen.spot(bar))
    lowest = (radii < 0.1 / 310 * 310 ** (-6 / 30)) & (example.labels == 6)
    expect(selection).to_contain_text(f"{int(lowest.sum())} samples of Shirt")
    rows = shown_rows(screen)
    assert rows and lowest[rows].all()

    screen.widget.locator(".daat-thumbnail").first.press("ArrowRight")
    screen.page.keyboard.press("Enter")
    expect(screen.chart("sample")).to_contain_text(f"Sample {rows[1]}: Shirt")

    screen.page.evaluate("location.hash = 'epoch=3'")
    expect(selection).to_contain_text("None is at the floor; these have the smallest radii")
    expect(screen.tile("full radius")).to_have_text(f"{int((example.radii[2] >= 0.09999995).sum()) / 8000:.1%}")


@pytest.mark.browser
def test_long_and_odd_names_stay_whole_and_stay_text(exported, own):
    names = ["<b>x</b>", "a class with a name that is far too long for one line of a chart, 猫"]
    data = dt.Data(own[0].train, own[0].val, own[0].test, classes=names)
    run, other = (dt.train(data, own[2], "mlp", epochs=epochs, progress=False, **QUICK) for epochs in (3, 2))
    explorer = exported(dt.widgets.RadiusExplorer(run, other, by_class=True))
    expect(explorer.chart("histogram").locator(".daat-overlay")).to_have_count(2)
    gallery = exported(dt.widgets.SampleGallery(run, view="classes"))
    for chart, labels in [(explorer.chart("histogram"), "[data-label] > text"), (gallery.chart(0), ".daat-class-name")]:
        expect(chart.locator(labels)).to_have_text(names)
        assert min(chart.locator(labels).evaluate_all("all => all.map(text => text.getBBox().x)")) >= 0


@pytest.mark.browser
def test_the_exported_gallery_cuts_where_the_ranking_does(exported, example):
    gallery = dt.widgets.SampleGallery(example, limit=20, full=True)
    screen = exported(gallery)
    assert shown_rows(screen) == [row for group in gallery.ranking.groups() for row in group.rows]
    expect(screen.sentence).to_contain_text(f"{gallery.ranking.counts['robust']} robust")
    screen.press("By training radius")
    for below, start in [(0.01, 0.05), (0.0001, 0.1), (0.06, 0.02)]:
        screen.slide("attackable_below", below)
        screen.slide("robust_from", start)
        ranking = gallery.ranking.with_thresholds(attackable_below=below, robust_from=start)
        assert shown_rows(screen) == [row for side in (1, 2) for line in ranking.lines() for row in line[side]]
    screen.slide("attack_eps", 0.26)
    expect(screen.widget).to_contain_text("ε = 0.25 (63.8/255): the nearest in this file")
    screen.widget.locator(".daat-thumbnail").last.click()
    expect(screen.widget).to_contain_text("Attacking this one needs the model")
    expect(screen.widget.get_by_role("button", name="Save CSV")).to_be_disabled()

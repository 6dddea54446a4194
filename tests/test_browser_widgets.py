"""What every widget promises, in JupyterLab, in Notebook 7, on Colab's versions and as an exported page.

A new widget joins with a row in WIDGETS, which test_browser_firefox.py reads too.
"""

import base64
import csv
import io
import json
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import pandas as pd
import pytest
import torch
from PIL import Image
from planted_photos import plant
from playwright.sync_api import expect

import daat_toolkit as dt

pytestmark = pytest.mark.browser


@dataclass(frozen=True)
class Case:
    """An expression that makes the widget, and a slider that works in its export too, if it has one."""

    code: str
    slider: str
    in_export: bool = True
    most_kb: int = 2500
    tab: str = ""  # the tab that holds the slider


SMALL_RUN = "dt.train(dt.load_data().subset(256, 16, 16), model='mlp', epochs=3, steps=1, progress=False)"
WIDGETS = {
    "attack": Case("dt.widgets.AttackLab(data=dt.load_data().subset(10, 10, 2))", "eps", most_kb=1000),
    "playground": Case("dt.widgets.BoundaryPlayground()", "epoch"),
    "training": Case("dt.widgets.TrainingLab(dt.load_data().subset(64, 16, 16))", "eps", in_export=False),
    "radii": Case("dt.widgets.RadiusExplorer(dt.example_run())", "epoch", most_kb=1200),
    "theorem": Case("dt.widgets.TheoremExplorer(preset='fragile', full=True)", "eps", most_kb=200),
    "gallery": Case("dt.widgets.SampleGallery(dt.example_run(), limit=40, attack_eps=0.2)", "attack_eps", most_kb=1200),
    "map": Case(f"dt.widgets.SampleMap({SMALL_RUN}, edits=False, full=True)", "attack_eps", most_kb=3000, tab="Attack"),
}
PROGRAMS = [
    pytest.param("jupyterlab", id="lab"),
    pytest.param("notebook", id="notebook7", marks=pytest.mark.full),
    pytest.param("colab", marks=pytest.mark.colab),
]
each_widget = pytest.mark.parametrize("case", WIDGETS.values(), ids=WIDGETS)
# Elements that reach out of the widget's box, other than in a part that scrolls or clips.
SPILLS = """root => [root, ...root.querySelectorAll(".daat-body, .daat-page, .daat-sentence, .daat-group")]
    .filter(box => box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1)
    .map(box => box.className)"""
# Without the padding that Notebook 6 puts around each output, which is not ours to choose.
OUTPUT_HEIGHT = """root => {
    const output = root.closest(".jp-OutputArea, .output");
    const styles = [...output.querySelectorAll(".output_subarea")].map(area => getComputedStyle(area));
    const paddings = styles.map(style => parseFloat(style.paddingTop) + parseFloat(style.paddingBottom));
    return paddings.reduce((height, padding) => height - padding, output.offsetHeight);
}"""


def drag_slider(screen, name):
    """Drag the handle to a third of the track, and return the number field's text before and after."""
    track, field = screen.control(name).get_by_role("slider"), screen.control(name).get_by_role("textbox")
    before = field.input_value()
    screen.drag(screen.spot(track, 0.8), screen.spot(track, 0.3))
    screen.settle()
    return before, field.input_value()


@pytest.mark.parametrize("lab", PROGRAMS, indirect=True)
@each_widget
def test_in_a_notebook(lab, case):
    lab.run(f"widget = {case.code}; widget")
    lab.settle()
    assert lab.widget.evaluate(OUTPUT_HEIGHT) <= 600
    assert lab.widget.evaluate(SPILLS) == []
    expect(lab.sentence).not_to_be_empty()
    expect(lab.page.locator("[class^=daat-snapshot-]")).to_be_hidden()

    if case.tab:
        lab.press(case.tab)
    lab.execute(f"before = widget.state[{case.slider!r}]")
    drag_slider(lab, case.slider)
    lab.wait_for_kernel(f"widget.state[{case.slider!r}] != before")
    lab.execute(f"before = widget.state[{case.slider!r}]")
    lab.control(case.slider).get_by_role("slider").press("ArrowRight")
    lab.wait_for_kernel(f"widget.state[{case.slider!r}] > before")
    expect(lab.error).to_have_count(0)

    lab.execute("widget.close()")
    expect(lab.page.locator("[class^=daat-snapshot-] img").first).to_be_visible()


@each_widget
def test_as_a_page(exported, case, tmp_path):
    screen = exported(eval(case.code, {"dt": dt}))
    assert (tmp_path / "0.html").stat().st_size < 1000 * case.most_kb
    if case.tab:
        screen.press(case.tab)
    if case.in_export:
        before, after = drag_slider(screen, case.slider)
        assert before != after
    for tab in screen.widget.get_by_role("tab").all():
        tab.click()
        screen.settle()
        assert screen.widget.evaluate(SPILLS) == []
    screen.page.set_viewport_size({"width": 400, "height": 700})
    screen.settle()
    assert screen.widget.evaluate("root => root.scrollWidth") <= 400
    expect(screen.error).to_have_count(0)


@pytest.mark.parametrize("lab", PROGRAMS, indirect=True)
def test_a_drag_in_the_explorer_reaches_the_kernel_and_an_update_the_screen(lab):
    lab.run("widget = dt.widgets.TheoremExplorer(preset='round'); widget")
    plane = lab.chart("plane")
    lab.drag(lab.spot(plane.locator("[data-key=w]")), lab.spot(plane.locator("[data-key=mean]")))
    lab.wait_for_kernel("abs(widget.state['angle'] - 45) <= 1")
    lab.execute("widget.update(angle=180)")
    expect(lab.tile("your natural error")).to_have_text("84.1%")


@pytest.mark.parametrize("lab", PROGRAMS, indirect=True)
def test_drawing_in_the_playground(lab):
    lab.run("widget = dt.widgets.BoundaryPlayground(epoch=1, full=True); widget")
    lab.slide("noise", "15%")
    lab.slide("eps", "8/255")
    lab.wait_for_kernel("[widget.state[name] for name in ('noise', 'eps', 'epoch')] == [0.15, 8 / 255, 0]")

    # An untrained network shows no boundary and no accuracy, which would look like swapped labels.
    expect(lab.widget.locator(".daat-score tspan")).to_have_text(["–"] * 8)
    expect(lab.widget.locator(".daat-boundary")).to_have_count(0)

    lab.press("Clear")
    expect(lab.sentence).to_contain_text("both classes")
    square = lab.widget.locator('[data-run="daat"] .daat-square > rect')
    top, bottom, right = (lab.spot(square, *place) for place in [(0.2, 0.1), (0.2, 0.9), (0.8, 0.25)])
    lab.widget.get_by_role("button", name="Draw class 0").click()
    lab.drag(top, bottom)
    lab.widget.get_by_role("button", name="Draw class 1").click()
    lab.page.mouse.click(*right)
    lab.wait_for_kernel("widget.state['points'][1] == [0] * 6 + [1]")
    lab.execute("import math; assert math.dist(widget.state['points'][0][-1], (0.8, 0.75)) < 0.01")
    lab.press("Erase")
    lab.page.mouse.click(*top)
    lab.wait_for_kernel("len(widget.state['points'][1]) == 6")
    lab.press("Undo")
    lab.wait_for_kernel("len(widget.state['points'][1]) == 7")

    lab.press("Play")
    lab.wait_for_kernel("widget.state['epoch'] > 2")
    lab.press("Reset")
    lab.slide("epoch", 9)
    # Training puts the pen down, so a click inspects. A stroke starts again, and Undo brings the training back.
    lab.page.mouse.click(*right)
    expect(lab.widget.locator(".daat-close-up")).to_have_count(4)
    lab.wait_for_kernel("(widget.state['selected'], widget.state['epoch']) == (6, 9)")
    lab.widget.get_by_role("button", name="Draw class 1").click()
    lab.page.mouse.click(*top)
    lab.wait_for_kernel("(len(widget.state['points'][1]), widget.state['epoch']) == (8, 0)")
    lab.press("Undo")
    lab.wait_for_kernel("(len(widget.state['points'][1]), widget.state['epoch']) == (7, 9)")
    lab.execute(f"assert ({lab.copy_code()}).state == widget.state")
    expect(lab.error).to_have_count(0)


@pytest.mark.parametrize("lab", PROGRAMS, indirect=True)
def test_a_drag_across_the_histogram_shows_those_images(lab):
    radii = dt.example_run().radii[5]
    lab.run("run = dt.example_run(); widget = dt.widgets.RadiusExplorer(run); widget")
    lab.slide("epoch", 6)
    expect(lab.chart("histogram")).to_contain_text("after epoch 6")
    lab.drag(*(lab.spot(lab.chart("histogram").locator(f'[data-bin="{bin}"]')) for bin in (19, 28)))
    lab.settle()
    # Thirty bins lie between ε/310 and ε, and seven below.
    low, high = json.loads(lab.execute("print(widget.state['selection'])"))
    assert [low, high] == pytest.approx([0.1 * 310 ** (edge / 30) for edge in (19 - 37, 29 - 37)])
    inside, thumbnails = ((radii >= low) & (radii < high)).nonzero()[:, 0].tolist(), lab.widget.locator("[data-sample]")
    expect(lab.widget).to_contain_text(f"{len(inside):,} samples with")
    assert thumbnails.evaluate_all("all => all.map(one => +one.dataset.sample)") == inside[:48]
    thumbnails.nth(13).click()
    expect(lab.chart("sample")).to_contain_text(f"Sample {inside[13]}:")
    lab.execute(f"assert ({lab.copy_code()}).state == widget.state")


def pixels_of(image):
    content = base64.b64decode(image.get_attribute("href").partition(",")[2])
    return torch.tensor(list(Image.open(io.BytesIO(content)).tobytes()))


@pytest.mark.parametrize("lab", PROGRAMS[:1], indirect=True)
def test_the_gallery_attacks_the_image_that_is_clicked(lab):
    example, names = dt.example_run(), ["<b>x</b>", "=1+1", "$a$", *"3456789"]
    lab.run(f"dt.widgets.SampleGallery(dt.example_run(), classes={names}, limit=40, view='classes', full=True)")
    lab.settle()
    expect(lab.widget.locator(".daat-class-name")).to_have_text(names)
    thumbnail = lab.widget.locator('.daat-thumbnail:has(title:text(": =1+1"))').first
    row, clean = int(thumbnail.get_attribute("data-sample")), pixels_of(thumbnail.locator("image"))
    assert example.labels[row] == 1 and clean.tolist() == example.data.train.x[row].flatten().tolist()
    thumbnail.click()
    expect(lab.widget.locator(".daat-open")).to_contain_text(f"Sample {row}: =1+1")

    lab.slide("attack_eps", "51/255")
    expect(lab.widget).to_contain_text("ε = 0.2 (51/255)")
    adversarial = pixels_of(lab.widget.locator("[data-view=adversarial]"))
    assert (adversarial - clean).abs().max() == 51
    confidence, label = example.model(adversarial.view(1, 1, 28, 28) / 255).softmax(1)[0].max(0)
    expect(lab.tile("answer after")).to_have_text(names[label])
    expect(lab.tile("answer after").locator("..")).to_contain_text(f"{confidence.item():.0%}")

    with lab.page.expect_download() as download:
        lab.press("Save CSV")
    table = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert len(table) == 40 and next(line for line in table if line["index"] == str(row))["class"] == "'=1+1"


@pytest.mark.parametrize("lab", PROGRAMS, indirect=True)
def test_the_attack_lab_attacks_what_is_picked_uploaded_or_drawn(lab, fashion, tmp_path):
    lab.run("widget = dt.widgets.AttackLab(); widget")
    lab.widget.locator('[data-sample="4"]').click()
    lab.control("target").locator("select").select_option("Dress")
    lab.slide("eps", "51/255")
    expect(lab.sentence).to_contain_text("each pixel of this Trouser by up to ε = 0.2: the natural model")
    expect(lab.sentence).to_contain_text("Dress, the target")
    shown = pixels_of(lab.widget.locator("[data-model=DAAT] [data-view=adversarial]"))
    assert (shown - fashion.test.x[4].flatten()).abs().max() == 51
    confidence, label = dt.example_run().model(shown.view(1, 1, 28, 28) / 255).softmax(1)[0].max(0)
    verdict = f"{fashion.classes[label]}, {confidence.item():.0%}"
    expect(lab.widget.locator("[data-model=DAAT] .daat-verdict")).to_contain_text(verdict)

    def upload(name):
        with lab.page.expect_file_chooser() as chooser:
            lab.press("Upload")
        chooser.value.set_files(tmp_path / name)

    (tmp_path / "notes.png").write_text("not an image")
    upload("notes.png")
    expect(lab.error).to_contain_text("Cannot read the image notes.png")
    Image.new("RGB", (300, 200), (55, 55, 55)).save(tmp_path / "grey.png")
    lab.show_all()
    assert lab.control("label").locator("select").bounding_box()["width"] > 60
    lab.slide("step", 0)
    upload("grey.png")
    expect(lab.widget).to_contain_text("as 28×28 grey pixels. It has no label, so an answer is only a guess")
    clean = "(255 * widget.examples['AT'][0]).round()"
    lab.wait_for_kernel(f"({clean} == 55).all()")
    lab.settle()
    lab.press("Invert")
    lab.wait_for_kernel(f"({clean} == 200).all()")

    lab.press("Clear")
    pad = lab.widget.locator("canvas")
    lab.drag(lab.spot(pad, 0.25, 0.1), lab.spot(pad, 0.25, 0.9))
    lab.wait_for_kernel(f"{clean}[4:24, 6:8].min() == 255 and {clean}[:, 10:].max() == 0")
    lab.press("Regions")
    expect(lab.widget.locator(".daat-ball")).to_have_count(3)
    lab.execute(f"assert ({lab.copy_code()}).state == widget.state")
    expect(lab.error).to_have_count(0)


@pytest.mark.parametrize("lab", PROGRAMS[:1], indirect=True)
def test_a_fault_shows_and_the_saved_snapshot_follows_the_scene(lab, request):
    lab.execute(f"import sys; sys.path.append({str(request.path.parent)!r})")
    lab.run("from demo_widget import Demo; Demo()")
    lab.slide("x", 0)
    expect(lab.error).to_have_text("<b>x</b> is zero")
    expect(lab.tile("square")).to_have_text("4")
    lab.slide("x", 7)
    expect(lab.error).to_have_count(0)
    expect(lab.page.get_by_alt_text("x is 7")).to_be_attached()
    assert 'alt="x is 7"' in lab.as_html()
    lab.set_theme("dark")
    expect(lab.chart("bars").locator(".xtick text").first).to_have_css("fill", "rgb(255, 255, 255)")
    lab.set_theme("light")


@pytest.mark.parametrize("lab", PROGRAMS[:1], indirect=True)
def test_after_a_restart_a_widget_asks_to_be_run_again(lab):
    lab.run("dt.widgets.TheoremExplorer()")
    lab.settle()
    expect(lab.widget).not_to_contain_text("Run this cell again")
    lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.restartKernel() }")
    expect(lab.widget.get_by_text("Run this cell again")).to_have_css("opacity", "1")
    lab.run("import daat_toolkit as dt; dt.widgets.TheoremExplorer()")
    lab.settle()
    expect(lab.widget).not_to_contain_text("Run this cell again")


@pytest.mark.full
@pytest.mark.parametrize("lab", PROGRAMS[:1], indirect=True)
def test_a_chart_saves_as_pdf(lab):
    lab.run("dt.widgets.RadiusExplorer(dt.example_run(), images=False)")
    assert "images=False" in lab.copy_code()
    pdf, svg = lab.save("histogram", "PDF"), ElementTree.fromstring(lab.save("histogram", "SVG"))
    # One page in the shape of the chart on screen, with text and shapes that are not turned into pixels.
    ((width, height),) = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
    assert float(width) / float(height) == pytest.approx(float(svg.get("width")) / float(svg.get("height")), rel=0.02)
    assert pdf.startswith(b"%PDF") and b"/Font" in pdf and b"/Subtype /Image" not in pdf


SLOW = """
import threading, time

class Slow(dt.Observer):
    def on_batch(self, trainer):
        time.sleep(0.5)

data = dt.load_data().subset(128, 32, 32)
"""
THREADS = "print(sum(thread.name == 'daat-training' for thread in threading.enumerate()))"


@pytest.mark.parametrize("lab", PROGRAMS[:1], indirect=True)
def test_training_lab_in_jupyterlab(lab):
    lab.run(
        SLOW, "widget = dt.widgets.TrainingLab(data, model='mlp', epochs=2000, steps=1, observers=[Slow()]); widget"
    )
    lab.show_all()
    expect(lab.chart(1)).to_contain_text("The radii appear")
    lab.slide("eps", 0.2)
    expect(lab.widget.locator("code")).to_contain_text('dt.train(data, method="daat", model="mlp", eps=0.2,')
    lab.widget.get_by_role("button", name="Start").dblclick()
    lab.wait_for_chart("plot.data[0].x.length >= 2")
    assert lab.widget.evaluate("root => root.closest('.jp-OutputArea').offsetHeight") <= 600
    assert lab.execute(THREADS) == "1"
    busy_cell = "start = len(widget.figure().data[0].x)\nwhile len(widget.figure().data[0].x) == start: time.sleep(0.2)"
    assert lab.execute(f"{busy_cell}\nprint(widget.status)") == "training"
    expect(lab.tile("time left")).to_contain_text(":")

    lab.press("Pause")
    expect(lab.tile("status")).to_have_text("paused")
    lab.reload()
    held = len(lab.traces()[0]["x"])
    expect(lab.tile("epochs done")).to_have_text(f"{held} of 2000")
    lab.press("Resume")
    lab.wait_for_chart(f"plot.data[0].x.length > {held}")
    lab.press("Stop")
    expect(lab.tile("status")).to_have_text("stopped")
    lab.wait_for_kernel(f"len(widget.run.history) > {held} and widget.run.eps == 0.2")

    lab.show_all()
    lab.execute("my_data, data = data, None")
    expect(lab.widget.locator("code")).to_contain_text("dt.train(my_data, ")
    assert lab.copy_code().startswith('dt.widgets.TrainingLab(my_data, method="daat", model="mlp", eps=0.2,')
    lab.press("Start")
    lab.wait_for_chart("plot.data.length === 4")
    lab.execute("old = widget")
    lab.page.evaluate("async () => { await jupyterapp.commands.execute('notebook:run-all-cells') }")
    expect(lab.tile("status")).to_have_text("ready")
    assert (lab.execute(THREADS), lab.execute("print(old.status)")) == ("0", "stopped")


@pytest.mark.parametrize("lab", PROGRAMS[:1], indirect=True)
def test_inline_training_draws_as_it_goes_and_survives_an_interrupt(lab):
    train = "mine = dt.train(data, model='mlp', epochs=4, steps=1, observers=[Stall()])"
    lab.run(SLOW, f"dt.course.predict('Will it end?')\nif 'go' in dir(): {train}")
    lab.execute(
        "class Stall(dt.Observer):\n"
        "    def on_batch(self, trainer):\n"
        "        time.sleep(0.6)\n"
        "        while trainer.epoch == 2: time.sleep(0.1)\n"
        "go = True"
    )
    lab.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
    expect(lab.page.locator(".daat-charts img")).to_have_count(2)
    lab.page.get_by_text("Show the result").click()
    expect(lab.page.get_by_alt_text("Radii after epoch 2")).to_be_visible()
    expect(lab.page.locator(".jp-OutputArea progress")).to_be_visible()
    lab.page.get_by_text("Show the result").click()
    lab.page.evaluate("async () => { await jupyterapp.commands.execute('notebook:interrupt-kernel') }")
    advice = lab.page.locator(".jp-OutputArea-output", has_text="Training was interrupted")
    expect(advice).to_be_visible()  # although the prediction is folded again
    call = advice.inner_text().strip().splitlines()[-1]
    lab.run(f"run = 'untouched'\nmine = {call}\nassert run == 'untouched'\nmine")
    expect(lab.page.locator(".daat-output")).to_contain_text("daat with mlp, 4 epochs")
    whole = "dt.train(data, model='mlp', epochs=4, steps=1, progress=False)"
    assert lab.execute(f"print(mine.radii.equal({whole}.radii))") == "True"


def relabel_two_pages(lab, truth):
    """Look at forty images, and correct those that are in `truth`, {row: class}."""
    found, images = {}, lab.chart("list")
    for _ in range(2):
        lab.settle()
        for row in images.locator("[data-sample]").evaluate_all("all => all.map(one => +one.dataset.sample)"):
            if row in truth:
                images.locator(f'[data-sample="{row}"]').click()
                lab.settle()
                lab.widget.get_by_label("New class").select_option(found.setdefault(row, truth[row]))
                lab.press("Relabel")
                lab.settle()
        lab.widget.get_by_label("Next page").click()
    lab.settle()
    return found


@pytest.mark.full
@pytest.mark.parametrize("lab", PROGRAMS[:1], indirect=True)
def test_planted_faults_are_found_fixed_and_trained_on_again(lab, real_data, tmp_path):
    misfiled, copies = plant(real_data / "cifar10_subset.npz", lab.folder / "photos")
    lab.run("run = dt.train('photos', eps='4/255', epochs=12, steps=3, out='first', progress=False)")
    lab.run("samples = dt.widgets.SampleMap(run, full=True); samples")
    lab.settle()
    sort = lab.control("sort").locator("select")
    lab.page.mouse.move(*lab.spot(lab.widget.locator(".daat-map-ring")))
    expect(lab.widget.locator(".daat-map-tip img")).to_be_visible()

    names = json.loads(lab.execute("import json; print(json.dumps(run.data.train.names))"))
    pairs = [pair for pair in copies.items() if set(pair) & set(names)]
    sort.select_option("duplicates")
    lab.settle()
    lab.execute(f"last = samples.to_frame()['index'][{len(pairs) - 1}]; samples.update(sample=last)")
    scope = lab.widget.get_by_label("Edit", exact=True)
    scope.select_option(f"{len(pairs)} up to it")
    lab.press("Drop")
    expect(lab.sentence).to_contain_text(f"{len(pairs)} dropped. To train again: samples.train()")
    lab.screenshot(tmp_path / "duplicates.png")

    lab.press("Suspicion")
    found = {}
    for order in ("smallest margin", "most suspect"):
        sort.select_option(order)
        found |= relabel_two_pages(lab, {row: misfiled[name] for row, name in enumerate(names) if name in misfiled})
        lab.screenshot(tmp_path / f"{order}.png")
    found = {names[row]: label for row, label in found.items()}
    print(f"{len(found)} of {len(set(misfiled) & set(names))} misfiled photos, and {len(pairs)} copies")
    # Eighty images taken at random would hold a twelfth of them.
    assert len(found) >= len(set(misfiled) & set(names)) / 2
    lab.press("Drop")
    lab.settle()

    lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.restartKernel() }")
    lab.run("import daat_toolkit as dt", "samples = dt.widgets.SampleMap(dt.load_run('first'), sort='edits'); samples")
    lab.press("Undo")
    expect(lab.sentence).to_contain_text(f"{len(pairs)} dropped, {len(found)} relabelled")
    lab.settle()
    lab.screenshot(tmp_path / "restarted.png")
    with lab.page.expect_download() as download:
        lab.press("Save CSV")
    table = pd.read_csv(download.value.path(), index_col="name")
    assert table["new_class"].dropna().to_dict() == found
    assert all(len(set(pair) & set(table.index[table["dropped"]])) == 1 for pair in pairs)

    lab.execute("dt.train(samples.edited(), eps='4/255', epochs=1, steps=1, out='second', progress=False)")
    assert lab.execute("print(len(dt.load_run('second').data.train))") == str(len(names) - len(pairs))

"""AttackLab: its attacks are the library's, and what it says of them is what the models say."""

import base64
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image
from torch import nn
from torch.testing import assert_close

import daat_toolkit as dt
from daat_toolkit.analysis.attack_trace import Adversary
from daat_toolkit.analysis.decision_regions import regions
from daat_toolkit.widgets import AttackLab

NAMES = ["<b>dark</b>", "light"]


def threshold(level):
    """Says "light" once the mean of four pixels passes this level."""
    model = nn.Sequential(nn.Flatten(), nn.Linear(4, 2))
    model[1].weight.data, model[1].bias.data = torch.tensor([[0.0] * 4, [10.0] * 4]), torch.tensor([40.0 * level, 0])
    return model


def greys(**state):
    """Two models, whose boundaries lie 0.05 and 0.3 from the second image. They disagree about the first."""
    data = torch.tensor([0.6, 0.4]).view(2, 1, 1, 1).repeat(1, 1, 2, 2), [0, 0]
    return AttackLab({"near": threshold(0.45), "far": threshold(0.7)}, data, classes=NAMES, **state)


@pytest.mark.parametrize("attack", ["fgsm", "pgd", "cw"])
@pytest.mark.parametrize(("norm", "eps", "target"), [("linf", 0.1, None), ("l2", 1.0, 2)])
def test_the_steps_are_those_of_the_public_attacks(attack, norm, eps, target):
    model, x = dt.models.build("mlp", (1, 4, 4), 3), torch.rand(1, 1, 4, 4, generator=torch.Generator().manual_seed(0))
    steps = Adversary(attack, eps, norm, target).iterates(model, x[0], 1)
    options = {"norm": norm, "target": target, "random_start": False, "fast_path": False}
    assert_close(steps[[0, 20]], torch.cat([x, getattr(dt, attack)(model, x, [1], eps, **options)]))
    if attack != "fgsm":
        assert_close(steps[[5]], getattr(dt, attack)(model, x, [1], eps, steps=5, step_size=eps / 8, **options))


@pytest.mark.parametrize("norm", ["linf", "l2"])
def test_a_linear_models_boundary_crosses_the_attacks_axis_at_the_dual_norm_distance(norm):
    model, x, dual = nn.Linear(30, 2), torch.full((30,), 0.5), 1 if norm == "linf" else 2
    weights = torch.randn(30, generator=torch.Generator().manual_seed(1))
    model.weight.data = torch.stack([0 * weights, weights])
    model.bias.data = torch.stack([weights @ x + 0.06 * weights.norm(dual), torch.tensor(0)])
    plane = regions(model, x, dt.fgsm(model, x, 0, 0.1, norm=norm), 0.1, norm)
    assert plane.distance == pytest.approx(0.1, rel=1e-5) and plane.ball[0].tolist() == pytest.approx([0.1, 0])
    assert torch.linspace(-0.2, 0.2, 193)[plane.labels[96].argmax()] == pytest.approx(0.06, abs=0.003)
    if norm == "l2":
        assert (plane.labels == plane.labels[0]).all()


def test_it_opens_on_a_flip_and_says_what_the_model_says(fashion):
    lab, state = AttackLab(), torch.get_rng_state()
    label, verdicts = fashion.test.y[lab.state["sample"]], lab.figure("transfer").data[0]
    assert verdicts.z[0] == [0, 0, 0] and verdicts.z[1] == [1, 0, 0] and verdicts.z[3][2] == 0
    sure, answer = dt.example_run().model(lab.examples["natural"][None]).softmax(1)[0].max(0)
    assert answer == label and verdicts.text[1][2] == f"{fashion.classes[label]}<br>{sure:.0%}"
    assert [image.xref for image in lab.figure("regions").layout.images] == ["x", "x2", "x3"]
    assert torch.equal(state, torch.get_rng_state())


def test_an_example_transfers_once_it_has_passed_the_other_boundary():
    lab = greys(eps=0.4, attack="fgsm")
    assert lab.state["sample"] == 1
    for step, wrong in [(2, [0, 0]), (3, [1, 0]), (14, [1, 0]), (16, [1, 1])]:
        lab.update(step=step)
        assert list(lab.figure("transfer").data[0].z) == [[0, 0], wrong, wrong]
    assert lab.figure().layout.yaxis5.ticktext == ("&lt;b&gt;dark&lt;/b&gt;", "light")


def test_each_norm_has_its_own_radius_and_a_refusal_changes_nothing():
    lab = greys(eps="8/255")
    lab.update(norm="l2")
    assert lab.state["eps"] == 1
    lab.update(eps=3, target="light")
    before = lab.state
    bad = [{"norm": "linf", "eps": 3}, {"target": "grey"}, {"target": 2}, {"sample": 2}, {"sample": None}, {"step": 21}]
    for changes in [*bad, {"image": "no such file.png"}, {"image": torch.rand(2, 1, 2, 2)}]:
        with pytest.raises(ValueError):
            lab.update(**changes)
    assert lab.state == before
    lab.update(eps=3.5)


def test_a_picture_gives_the_same_pixels_however_it_comes(tmp_path):
    levels = np.array([[0, 51], [102, 255]], dtype=np.uint8)
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(levels)).save(turned := tmp_path / "turned.png", exif=exif)
    Image.fromarray(levels.astype(np.uint16) * 257).save(deep := tmp_path / "deep.tif")
    upload = f"data:image/png;base64,{base64.b64encode(turned.read_bytes()).decode()}"
    lab = greys(step=0)
    for image in (
        turned,
        str(deep),
        upload,
        Image.fromarray(levels).convert("RGBA"),
        levels,
        torch.tensor(levels)[None] / 255,
    ):
        lab.update(sample=0)
        lab.update(image=image)
        assert (255 * lab.examples["far"][0]).round().tolist() == levels.tolist()
    lab.update(label="light", step=20)
    again = greys(**json.loads(json.dumps(lab.state)))
    assert again.state == lab.state and again.examples["near"].mean() < levels.mean() / 255


def test_runs_bring_their_data_and_radius_and_models_are_left_as_they_were():
    points = torch.rand(32, 2, generator=torch.Generator().manual_seed(0)), torch.arange(32) % 2
    with pytest.warns(UserWarning, match="collapsed or not begun"):
        run = dt.train(dt.Data(points, points, points), "at", eps=0.07, epochs=1, progress=False)
    model = dt.models.build("mlp", (2,), 2).train()
    lab = AttackLab({"trained": run, "raw": model}, chart="regions")
    assert lab.state["eps"] == 0.07 and lab.examples["raw"].shape == (2,)
    assert model.training and all(weight.grad is None for weight in model.parameters())
    with pytest.raises(ValueError, match="an image cannot stand"):
        lab.update(image=np.zeros((2, 2)))


def test_models_that_do_not_belong_together_are_refused_and_doubtful_ones_named():
    model, data = threshold(0.5), (torch.rand(2, 1, 2, 2), [0, 1])
    for models, given, message in [
        (model, None, "Give data"),
        ([model], data, "Found a list"),
        (dict.fromkeys("abcdef", model), data, "up to 5"),
        ({"a": model, "b": nn.Linear(9, 2)}, data, "b: The model cannot take"),
        (model, (data[0] * 4 - 2, data[1]), r"\[0, 1\]"),
    ]:
        with pytest.raises(ValueError, match=message):
            AttackLab(models, given)
    rounding = nn.Identity()
    rounding.register_forward_hook(lambda layer, inputs, x: x.round())
    with pytest.warns(UserWarning, match="rounded: .*gradients are zero"):
        AttackLab({"plain": model, "rounded": nn.Sequential(rounding, model)}, data)


@pytest.mark.browser
def test_a_page_replays_steps_radii_and_images_and_saves_its_charts(exported):
    from playwright.sync_api import expect

    screen = exported(greys(eps=0.1), dark=True)
    expect(screen.sentence).to_contain_text("near says light; far is still right")
    screen.slide("step", 3)
    expect(screen.sentence).to_contain_text(
        "<b>dark</b>, after 3 steps of PGD within L∞ ε = 0.1: near and far are still"
    )
    screen.slide("eps", 0.39)
    screen.slide("step", 20)
    expect(screen.sentence).to_contain_text("near and far say light. ε = 0.4 is the nearest in this file")
    assert Image.open(io.BytesIO(screen.save("attack", "PNG"))).convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    screen.widget.locator('[data-sample="0"]').press("Enter")
    expect(screen.sentence).to_contain_text("near says light, but erred with no attack too; far is still right.")
    screen.press("Regions")
    expect(screen.widget.locator(".daat-ball")).to_have_count(2)
    assert NAMES[0] in "".join(ElementTree.fromstring(screen.save("regions", "SVG")).itertext())
    expect(screen.widget.get_by_role("button", name="Upload")).to_be_disabled()

"""AttackLab: its attacks are the library's, and what it says of them is what the models say."""

import base64
import html
import io
import json
import re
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
from daat_toolkit.models.adapter import remember_training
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


def test_an_image_gives_the_same_pixels_however_it_comes(tmp_path):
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


def test_models_that_do_not_belong_together_are_refused():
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


def test_a_model_that_rounds_its_input_is_attacked_through_the_rounding():
    rounding = nn.Identity()
    rounding.register_forward_hook(lambda layer, inputs, x: (15 * x).round() / 15)
    defended, data = nn.Sequential(rounding, threshold(0.45)), (torch.full((2, 1, 2, 2), 0.4), [0, 0])
    with pytest.warns(UserWarning, match="rounded: .*gradients are zero, so the attack uses BPDA"):
        lab = AttackLab({"plain": threshold(0.45), "rounded": defended}, data, eps=0.2)
    assert_close(lab.examples["rounded"], torch.full((1, 2, 2), 0.6))
    assert list(lab.figure("transfer").data[0].z) == [[0, 0], [1, 1], [1, 1]]
    assert pixels(lab.figure("features").data[4].source).max() < 128


def pixels(source):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))).astype(int)


def test_an_image_with_no_label_is_pushed_away_from_each_models_own_answer():
    lab = greys(image=np.full((2, 2), 0.6), eps=0.2)
    assert [round(255 * float(image.mean())) for image in lab.examples.values()] == [153 - 51, 153 + 51]
    assert list(lab.figure("transfer").data[0].z) == [[0, 0], [1, 0], [0, 1]]
    lab.update(label="LIGHT")
    assert list(lab.figure("transfer").data[0].z) == [[0, 1], [1, 1], [1, 1]]


def test_a_model_that_knows_its_size_needs_only_a_photo(tmp_path):
    model = remember_training(threshold(0.45), ["night heron", "day gecko"], (1, 2, 2))
    Image.new("RGB", (90, 60), (102, 102, 102)).save(tmp_path / "dusk.png")
    lab = AttackLab(model, image=tmp_path / "dusk.png", target="Day gecko", eps=0.2)
    figure = lab.figure("images")
    assert [pixels(panel.source).mean() for panel in figure.data] == [102, 255, 153]
    # The logits differ by 40 × 0.05 before the attack, and by 40 × 0.15 after it.
    captions = ["night heron, 88%", "+ change, magnified × 2.5", "= day gecko, 100%"]
    assert [html.unescape(each.text) for each in figure.layout.annotations] == captions
    assert AttackLab(model, **lab.state).state == lab.state
    with pytest.raises(ValueError, match=r"such as 'night heron', or"):
        lab.update(target="heron")
    with pytest.raises(ValueError, match="does not know its image size"):
        AttackLab(threshold(0.5), image=tmp_path / "dusk.png")


def test_a_linear_model_sees_its_weights():
    model, pattern = nn.Sequential(nn.Flatten(), nn.Linear(4, 2)), np.array([[1, -1], [-1, 1]])
    model[1].weight.data = torch.tensor([[0.0] * 4, pattern.flatten().tolist()])
    model[1].bias.data = torch.tensor([0.1, 0])
    figure = AttackLab(model, (torch.full((1, 1, 2, 2), 128 / 255), [0])).figure("features")
    _, gradient, repainted = (pixels(panel.source) for panel in figure.data)
    assert gradient == pytest.approx(255 * (0.5 - pattern / 6), abs=0.51)
    assert repainted == pytest.approx(128 + 255 * 0.375 * pattern, abs=1)  # Four pixels share a length of 0.75.


def test_the_cifar10_pair_works_offline_and_only_the_natural_model_is_fragile():
    models = dt.example_models("cifar10")
    ramp = torch.linspace(0.3, 0.7, 32).expand(3, 32, 32)
    changes = {}
    for name, model in models.items():
        before, after = model(torch.cat([ramp[None], dt.pgd(model, ramp[None], [0], "8/255", target=7, seed=0)]))
        changes[name] = after.log_softmax(0)[7] - before.log_softmax(0)[7]
    assert changes["natural"] > 2 * changes["DAAT"] > 0
    assert AttackLab(models, image=ramp, target="horse", attack="fgsm").state["target"] == 7


def test_a_page_of_a_photo_attacks_nothing_again_and_keeps_its_pixels(tmp_path):
    layers = nn.AdaptiveAvgPool2d(24), nn.Flatten(), nn.Linear(1728, 300)
    model = remember_training(nn.Sequential(*layers), [f"class {k}" for k in range(300)], (3, 224, 224))
    lab, passes = AttackLab(model, image=torch.full((3, 224, 224), 0.5)), []
    model.register_forward_hook(lambda *_: passes.append(1))
    (trial,) = lab._backend.recording()["trials"]
    assert not passes
    assert np.array_equal(pixels(trial["frames"][20][0][1]), (255 * lab.examples["model"]).round().permute(1, 2, 0))


def named(text):
    return set(re.findall(r"m\d", text))


@pytest.mark.browser
@pytest.mark.parametrize(("seed", "target", "label"), [(0, None, 0), (1, 2, 0), (2, 1, None)])
def test_the_sentences_say_what_the_models_answer(exported, seed, target, label):
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        models = {f"m{n}": nn.Sequential(nn.Flatten(), nn.Linear(9, 3)) for n in range(3)}
        x = torch.rand(1, 1, 3, 3)
    classes = ["ash", "elm", "oak"]
    lab = AttackLab(models, (x, [0]), classes=classes, image=x[0], label=label, target=target, eps=0.4, full=True)
    screen = exported(lab)
    assert ("only a guess among 3 classes" in screen.widget.inner_text()) == (label is None)
    assert ("✓" in screen.widget.inner_text()) == (label is not None)

    def answers(step):
        """Each judge's answer to each model's example."""
        lab.update(step=step)
        return {(a, b): int(models[b](image[None]).argmax()) for a, image in lab.examples.items() for b in models}

    first = answers(0)
    for step in (0, 3, 8, 20):
        now = answers(step)
        screen.slide("step", step)
        screen.press("Attack")
        screen.settle()
        for name in models:
            (clause,) = (each for each in screen.sentence.inner_text().split(";") if name in each)
            assert ("right" if now[name, name] == label else classes[now[name, name]]) in clause.split(": ")[-1]
            assert ("still" in clause) == (now[name, name] == first[name, name] and label in (None, now[name, name]))
        screen.press("Transfer")
        screen.settle()
        text = screen.sentence.inner_text()
        for name in models:
            moved = {other for other in models if other != name and now[name, other] != first[name, other]}
            steered = {other for other in moved if now[name, other] == target}
            clause = "".join(re.findall(f"{name}'s example([^;]*)", text))
            assert named(clause) == moved and named("".join(re.findall("steers(.*)the target", clause))) == steered


@pytest.mark.browser
def test_a_page_replays_steps_radii_and_images_and_saves_its_charts(exported):
    from playwright.sync_api import expect

    screen = exported(greys(eps=0.1, full=True), dark=True)
    expect(screen.sentence).to_contain_text("near says light; far is still right")
    screen.slide("step", 3)
    expect(screen.sentence).to_contain_text(
        "(PGD, after 3 steps) changes each pixel of this <b>dark</b> by up to ε = 0.1: near and far are still right"
    )
    screen.slide("eps", 0.39)
    screen.slide("step", 20)
    expect(screen.sentence).to_contain_text("near and far say light. ε = 0.4 is the nearest in this file")
    assert Image.open(io.BytesIO(screen.save("images", "PNG"))).convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    screen.widget.locator('[data-sample="0"]').press("Enter")
    expect(screen.sentence).to_contain_text("near says light, but erred with no attack too; far is still right.")
    screen.press("Regions")
    expect(screen.widget.locator(".daat-ball")).to_have_count(2)
    assert NAMES[0] in "".join(ElementTree.fromstring(screen.save("regions", "SVG")).itertext())
    expect(screen.widget.get_by_role("button", name="Upload")).to_be_disabled()

"""Robust accuracy and minimal radii, against closed forms, proven bounds and AutoAttack."""

import sys

import numpy as np
import pytest
import torch
from outside_networks import EPS, PROVEN, outside_network, verified_images
from scipy.optimize import brentq
from scipy.stats import spearmanr
from torch import nn
from torch.testing import assert_close

import daat_toolkit as dt
from daat_toolkit.models.fused import Frozen

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
NORMS = ["linf", "l2"]


def linear_problem(classes=10, n=60, shape=(1, 6, 6), seed=0):
    """A linear classifier and images with many pixels at 0 or 1. Every tenth label is wrong."""
    generator = torch.Generator().manual_seed(seed)
    model = nn.Sequential(nn.Flatten(), nn.Linear(int(np.prod(shape)), classes)).requires_grad_(False)
    model[1].weight.normal_(generator=generator).mul_(torch.rand(classes, 1, generator=generator) + 0.5)
    model[1].bias.copy_(-model[1].weight.sum(1) / 2)
    x = (torch.rand(n, *shape, generator=generator) * 1.6 - 0.3).clamp(0, 1)
    y = model(x).argmax(1)
    y[::10] = (y[::10] + 1) % classes
    return model, x, y


def exact_radius(weights, bias, x, y, norm):
    """The best way to a rival's boundary moves pixel j by min(t·speed_j, room_j), for the t that closes the gap."""

    def towards(w, gap):
        room, speed = np.where(w > 0, 1 - x, x), np.ones_like(w) if norm == "linf" else np.abs(w)
        if np.abs(w) @ room <= gap:
            return np.inf
        t = brentq(lambda t: np.abs(w) @ np.minimum(t * speed, room) - gap, 0, 1e9, maxiter=500)
        return t if norm == "linf" else np.linalg.norm(np.minimum(t * speed, room))

    logits = weights @ x + bias
    if logits.argmax() != y:
        return 0.0
    return min(towards(weights[k] - weights[y], logits[y] - logits[k]) for k in range(len(bias)) if k != y)


def exact_radii(model, x, y, norm):
    weights, bias = model[1].weight.double().numpy(), model[1].bias.double().numpy()
    rows = zip(x.flatten(1).double().numpy(), y.tolist(), strict=True)
    return torch.tensor([exact_radius(weights, bias, *row, norm) for row in rows], dtype=torch.float32)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("classes", [2, 3, 10, 100])
def test_a_linear_model_matches_the_closed_form(norm, classes):
    model, x, y = linear_problem(classes, n=40)
    exact = exact_radii(model, x, y, norm)
    assert_close(dt.min_radius(model, x, y, norm=norm), exact, rtol=1e-3, atol=1e-6)
    eps = float(exact.quantile(0.6))
    assert dt.evaluate(model, (x, y), eps, norm=norm).samples["robust"].tolist() == (exact > eps).tolist()
    assert dt.evaluate(model, (x, y), exact * 1.002, norm=norm).robust == 0
    assert dt.evaluate(model, (x, y), exact * 0.998, norm=norm).robust == 0.9


@pytest.mark.parametrize("norm", NORMS)
def test_a_linear_model_matches_the_closed_form_on_mostly_black_images(fashion, norm):
    x, y = fashion.train[:1000]
    model = nn.Sequential(nn.Flatten(), nn.Linear(784, 10)).requires_grad_(False)
    means = torch.stack([x[y == k].mean(0).flatten() for k in range(10)])
    model[1].weight.copy_(means)
    model[1].bias.copy_(-means.square().sum(1) / 2)
    x, y = fashion.test[:30]
    exact = exact_radii(model, x, y, norm)
    assert_close(dt.min_radius(model, x, y, norm=norm), exact, rtol=2e-3, atol=1e-6)
    assert dt.evaluate(model, (x, y), exact * 1.005, norm=norm).robust == 0


@pytest.mark.parametrize(
    ("name", "clean", "autoattack"), [("cifar_cnn_a_adv", 0.70, 0.505), ("cifar_cnn_a_mix", 0.79, 0.53)]
)
def test_strong_lies_between_the_proven_bound_and_autoattack(real_data, name, clean, autoattack):
    model, (x, y) = outside_network(real_data, name), verified_images(real_data)
    report = dt.evaluate(model, (x, y), EPS, keep_examples=True)
    assert report.clean == clean and report.warnings == []
    assert PROVEN[name] <= report.robust <= autoattack + 0.005
    assert (report.examples - x).abs().max() <= EPS + 1e-7
    assert (model(report.examples).argmax(1) == y).tolist() == report.samples["robust"].tolist()


def test_minimal_radii_lie_between_the_proven_bound_and_autoattack(real_data):
    radii = dt.min_radius(outside_network(real_data, "cifar_cnn_a_mix"), *verified_images(real_data))
    clean, robust = dt.accuracy_curve(radii, [0, EPS])["accuracy"]
    assert clean == 0.79 and PROVEN["cifar_cnn_a_mix"] <= robust <= 0.535


@pytest.mark.full
@pytest.mark.parametrize("method", ["natural", "at", "daat"])
@pytest.mark.integration
def test_strong_is_within_a_point_of_autoattack_on_our_own_models(real_data, method):
    pytest.importorskip("pyautoattack")
    data = dt.load_data(real_data / "cifar10_subset.npz")
    run = dt.train(data, method=method, eps="8/255")
    accuracy = dt.evaluate(run.model, data.test[:250], "8/255", ["strong", "autoattack"]).accuracy
    assert accuracy["strong"] <= accuracy["autoattack"] + 0.01


class Counted(nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model, self.passes = model, 0

    def forward(self, x):
        self.passes += len(x)
        return self.model(x)


def test_the_cost_does_not_grow_from_100_to_1000_classes():
    passes = {}
    for classes in (100, 1000):
        model, x, y = linear_problem(classes, n=20)
        dt.evaluate(counted := Counted(model), (x, y), 1e-4)
        passes[classes] = counted.passes / 20
    assert passes[1000] < 1.25 * passes[100] < 200


def test_broken_samples_cost_nothing_more():
    model, x, y = linear_problem(n=200)
    assert dt.evaluate(counted := Counted(model), (x, y), 1, "pgd-1000").robust == 0
    assert counted.passes < 200 * 20


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_the_scale_of_the_logits_does_not_matter_to_strong(factor):
    model, x, y = linear_problem()
    exact = exact_radii(model, x, y, "linf")
    for weight in model.parameters():
        weight.mul_(factor)
    assert dt.evaluate(model, (x, y), 0.03).samples["robust"].tolist() == (exact > 0.03).tolist()


def test_the_headline_is_the_per_sample_worst_case():
    """Cross-entropy heads for the likely class 1, which is out of reach, and misses the unlikely class 2."""
    model = nn.Linear(2, 3).requires_grad_(False)
    model.weight.copy_(torch.tensor([[0.0, 0.0], [1.0, 0.1], [0.0, -600.0]]))
    model.bias.copy_(torch.tensor([0.0, -1.0, 245.0]))
    report = dt.evaluate(model, (torch.full((5, 2), 0.5), [0] * 5), 0.1, ["fgsm", "strong"])
    assert report.accuracy == {"clean": 1, "fgsm": 1, "strong": 0, "robust": 0}

    model, x, y = linear_problem(n=300)
    samples = dt.evaluate(model, (x, y), 0.03, ["fgsm", "cw-20"]).samples
    assert samples["robust"].equals(samples["fgsm"] & samples["cw-20"])
    assert samples["robust"].sum() < min(samples["fgsm"].sum(), samples["cw-20"].sum())


class Notch(nn.Module):
    """Wrong only where the pixel is between 0.53 and 0.56, although its gradient always points up."""

    def forward(self, x):
        return torch.cat([torch.ones_like(x), x + ((x > 0.53) & (x < 0.56))], 1)


def test_l2_restarts_mostly_see_past_a_threshold_on_each_pixel():
    """The model ignores anything under 0.3, so it has no gradient near black. But one bright pixel flips it."""
    model = nn.Sequential(nn.Softshrink(0.3), nn.Flatten(), nn.Linear(784, 2)).requires_grad_(False)
    model[2].weight.copy_(torch.tensor([[0.0], [1.0]]))
    model[2].bias.copy_(torch.tensor([0.5, 0.0]))
    assert dt.evaluate(model, (torch.zeros(40, 1, 28, 28), [0] * 40), 1.5, norm="l2").robust < 0.5


def test_any_iterate_counts():
    x, y = torch.full((400, 1), 0.5), torch.zeros(400).long()
    assert (Notch()(dt.pgd(Notch(), x, y, 0.1, seed=0)).argmax(1) == 0).all()
    # Only the fifth of the random starts that lie above the notch never pass through it.
    assert dt.evaluate(Notch(), (x, y), 0.1, "pgd-20").robust == pytest.approx(0.2, abs=0.06)


@pytest.mark.parametrize(
    ("name", "step", "steps"),
    [("pgd-3@eps/10", 0.01, 3), ("pgd-5", 0.05, 5), ("cw-2@eps/4", 0.025, 2), ("fgsm-random", 0.1, 1)],
)
def test_named_attacks_take_the_steps_that_they_say(name, step, steps):
    model, seen = nn.Linear(1, 2).requires_grad_(False), []
    model.weight.copy_(torch.tensor([[0.0], [1.0]]))
    model.bias.copy_(torch.tensor([0.9, 0.0]))
    model.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].detach().clone()))
    dt.evaluate(model, (torch.full((50, 1), 0.5), [0] * 50), 0.1, name)
    start, *path = [x for x in seen if len(x) == 50 and (x != 0.5).any()]
    assert len(path) == steps and start.min() < 0.45 < 0.55 < start.max()
    assert_close(path[-1], (start + steps * step).clamp(max=0.6))


@pytest.mark.parametrize("steps", [1, 2, 3, 20])
@pytest.mark.parametrize("attack", ["pgd", "cw"])
def test_pgd_of_any_length_reaches_the_edge_of_its_ball_from_any_start(attack, steps):
    model, x, y = nn.Linear(1, 2).requires_grad_(False), torch.full((300, 1), 0.5), [0] * 300
    model.weight.copy_(torch.tensor([[0.0], [1.0]]))
    model.bias.copy_(torch.tensor([0.599, 0.0]))
    assert dt.evaluate(model, (x, y), 0.1, f"{attack}-{steps}").robust == 0
    assert_close(getattr(dt, attack)(model, x, y, 0.1, steps=steps), x + 0.1)


@pytest.mark.parametrize("norm", NORMS)
def test_an_attack_does_not_depend_on_the_rest_of_the_list(norm):
    model, x, y = linear_problem(n=200)
    options = {"eps": 0.05 if norm == "linf" else 0.2, "norm": norm, "batch_size": 16}
    together = dt.evaluate(model, (x, y), attacks=["strong", "pgd-2@eps/10", "paper", "cw-3"], source=model, **options)
    assert list(together.accuracy)[3:8] == ["fgsm", "pgd-20@eps/10", "pgd-40@eps/10", "cw-20@eps/10", "cw-40@eps/10"]
    for name in ("cw-3", "pgd-2@eps/10", "black-box"):
        alone = dt.evaluate(model, (x, y), attacks=name, source=model if name == "black-box" else None, **options)
        assert alone.samples[name].equals(together.samples[name])
    assert (
        not dt.evaluate(model, (x, y), attacks="pgd-2@eps/10", seed=1, **options)
        .samples["pgd-2@eps/10"]
        .equals(together.samples["pgd-2@eps/10"])
    )


def test_an_unseeded_evaluation_records_a_seed_that_repeats_it():
    model, x, y = linear_problem(n=200)
    first = dt.evaluate(model, (x, y), 0.05, "pgd-2@eps/10", seed=None)
    assert dt.evaluate(model, (x, y), 0.05, "pgd-2@eps/10", seed=first.settings["seed"]).samples.equals(first.samples)


def test_black_box_attacks_follow_their_own_source():
    model, x, y = linear_problem(2)
    opposite = linear_problem(2)[0].train()
    opposite[1].weight.neg_()
    report = dt.evaluate(model, (x, y), 0.05, "black-box", source={"same": model, "opposite": opposite})
    assert report.samples["black-box:same"].tolist() == (exact_radii(model, x, y, "linf") > 0.05).tolist()
    assert report.accuracy["black-box:opposite"] == report.clean > report.robust and opposite.training


def test_a_success_that_the_real_model_disputes_is_attacked_again(monkeypatch):
    convolution = nn.Conv2d(1, 2, 1).requires_grad_(False)
    convolution.weight.copy_(torch.tensor([0.0, 1.0]).view(2, 1, 1, 1))
    convolution.bias.copy_(torch.tensor([0.6, 0.0]))
    honest = Frozen.__call__
    monkeypatch.setattr(Frozen, "__call__", lambda self, x: honest(self, x) + torch.tensor([0, 0.1]) * self.is_fast)
    x = torch.tensor([0.45, 0.55]).repeat(10).view(-1, 1, 1, 1)
    report = dt.evaluate(nn.Sequential(convolution, nn.Flatten()), (x, [0] * 20), 0.1, ["pgd-20", "strong"])
    assert report.samples["pgd-20"].tolist() == report.samples["strong"].tolist() == [True, False] * 10


@pytest.fixture(scope="module")
def mlp(fashion):
    return dt.train(fashion.subset(train=2000, val=16), method="natural", model="mlp", epochs=3, progress=False).model


def test_accuracy_never_rises_with_the_radius(tiny, mlp):
    model, (x, y), radii = mlp, tiny.test[:], [0, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
    reports = [dt.evaluate(model, (x, y), eps) for eps in radii]
    for curve in (
        [report.robust for report in reports],
        dt.accuracy_curve(dt.min_radius(model, x, y), radii)["accuracy"].tolist(),
    ):
        assert curve == sorted(curve, reverse=True) and curve[0] == reports[0].clean and curve[-1] == 0


def test_rows_keep_their_order_across_batches_and_pools():
    model, x, y = linear_problem(3, n=129, shape=(3, 2, 5))
    exact = exact_radii(model, x, y, "linf")
    for batch_size in (128, 8):
        report = dt.evaluate(model, (x, y), 0.05, batch_size=batch_size)
        assert report.samples["robust"].tolist() == (exact > 0.05).tolist()
        assert_close(dt.min_radius(model, x, y, batch_size=batch_size), exact, rtol=1e-3, atol=1e-6)
    for row in (0, 1):
        assert dt.evaluate(model, (x[[row]], y[[row]]), 0.05).robust == (exact[row] > 0.05)
        assert_close(dt.min_radius(model, x[[row]], y[[row]]), exact[[row]], rtol=1e-3, atol=1e-6)


def test_every_form_of_data_gives_the_same_report(tiny, mlp):
    x, y = tiny.test[:]
    forms = [tiny, tiny.test, (x, y.tolist()), (tiny.test.x.numpy(), y.numpy()), torch.utils.data.TensorDataset(x, y)]
    first, *others = (dt.evaluate(mlp, data, "1/255", "pgd-5") for data in forms)
    assert all(report.samples.equals(first.samples) for report in others)
    assert first.per_class["class"].tolist() == list(tiny.classes)


def test_a_radius_beyond_the_limit_is_infinite():
    model, x, y = linear_problem()
    exact = exact_radii(model, x, y, "linf")
    assert_close(
        dt.min_radius(model, x, y, max_radius="8/255"), exact.where(exact < 8 / 255, torch.inf), rtol=1e-3, atol=1e-6
    )
    model[1].bias[0] = 1e4
    assert dt.min_radius(model, x[:2], [0, 1]).tolist() == [torch.inf, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attacks": "pgd"}, "such as 'pgd-20'"),
        ({"attacks": "pgd-20@eps/0"}, "Unknown attack"),
        ({"attacks": None}, "Unknown attack"),
        ({"attacks": []}, "empty"),
        ({"attacks": "black-box"}, "source="),
        ({"source": "runs/natural"}, "nn.Module"),
        ({"source": linear_problem(3)[0]}, "3 classes, but the model has 10"),
        ({"classes": ["one", "two"]}, "2 class names"),
        ({"eps": [0.1, 0.2]}, "2 radii for 60 samples"),
        ({"eps": torch.linspace(0, 0.1, 60), "attacks": "autoattack"}, "one ε for all"),
    ],
)
def test_bad_settings_are_refused_before_any_attack(options, message):
    model, x, y = linear_problem()
    with pytest.raises(ValueError, match=message):
        dt.evaluate(counted := Counted(model), (x, y), **{"eps": 0.1} | options)
    assert counted.passes < len(x)


@pytest.mark.parametrize(("classes", "norm", "shape"), [(2, "linf", (1, 4, 6)), (3, "l2", (1, 6, 6)), (4, "l2", (5,))])
@pytest.mark.integration
def test_the_real_autoattack_matches_the_closed_form_with_few_classes(classes, norm, shape):
    pytest.importorskip("pyautoattack")
    model, x, y = linear_problem(classes, n=8, shape=shape)
    exact = exact_radii(model, x, y, norm)
    eps, random_state = float(exact.topk(2).values.mean()), torch.get_rng_state()
    report = dt.evaluate(model.requires_grad_(True), (x, y), eps, "autoattack", norm=norm)
    assert report.samples["autoattack"].tolist() == (exact > eps).tolist()
    stated = report.settings["attacks"]["autoattack"]
    assert ("logit margin" in stated) == (classes < 4) and ("no Square" in stated) == (len(shape) == 1)
    assert all(weight.requires_grad and weight.grad is None for weight in model.parameters())
    assert torch.equal(torch.get_rng_state(), random_state)


def test_a_missing_autoattack_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyautoattack", None)
    model, x, y = linear_problem()
    with pytest.raises(ValueError, match="pip install pyautoattack"):
        dt.evaluate(model, (x, y), 0.1, "autoattack")


def test_rank_agreement_equals_scipy_with_ties():
    rng = np.random.default_rng(0)
    minimal = rng.normal(0.1, 0.1, 300).clip(0)
    learned = (minimal + rng.normal(0, 0.05, 300)).clip(1e-4, 0.1)
    agreement = dt.radius_agreement(torch.tensor(learned), minimal)
    assert agreement.spearman == pytest.approx(spearmanr(learned, minimal).statistic)
    assert agreement.among_correct == pytest.approx(spearmanr(learned[minimal > 0], minimal[minimal > 0]).statistic)
    resampled = [spearmanr(learned[rows], minimal[rows]).statistic for rows in rng.integers(300, size=(300, 300))]
    assert agreement.interval == pytest.approx(np.quantile(resampled, [0.025, 0.975]), abs=0.02)
    assert agreement.spearman < agreement.ceiling < 1
    for bad, message in [
        (learned[:5], "5 learned and 300"),
        (learned[None], "shape"),
        (learned * np.nan, "not a radius"),
    ]:
        with pytest.raises(ValueError, match=message):
            dt.radius_agreement(bad, minimal)

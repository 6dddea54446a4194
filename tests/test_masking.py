"""Every entry point sees through masked gradients and noise, and leaves honest networks alone."""

import numpy as np
import pytest
import torch
from outside_networks import PROVEN, outside_network, verified_images
from scipy.stats import norm as gaussian
from test_evaluation import Counted, exact_radii, linear_problem
from torch import nn
from torch.nn import functional as F

import daat_toolkit as dt
from daat_toolkit.evaluation import attacked_model, ensembles

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
BALLS = [("linf", 0.03), ("l2", 0.5)]


class Behind(nn.Module):
    def __init__(self, before, network):
        super().__init__()
        self.before, self.network = before, network

    def forward(self, x):
        return self.network(self.before(x))


def leak(x):
    """Hardly changes the image, but gives it a gradient, which belongs to other pixels."""
    return 1e-3 * x.flip(2).roll(9, 3)


def in_numpy(x):
    return torch.from_numpy(x.numpy().copy())


def thermometer(x):
    return (x > torch.linspace(0, 1, 500).view(1, -1, 1, 1)).float().mean(1, keepdim=True)


class Wrapped(nn.Module):
    def __init__(self, call, network):
        super().__init__()
        self.call, self.network = call, network

    def forward(self, x):
        return self.call(self.network, x)


# None of these moves the linear model's boundary by more than a hair, so its closed form still holds.
MASKS = {
    "detached": lambda net, x: net(x.detach() + 1e-2 * leak(x)),
    "reversed": lambda net, x: net(2 * x.detach() - x),
    "shattered": lambda net, x: net(x + 1e-4 * (1e6 * x).sin()),
    "one column in four": lambda net, x: net(x.where(torch.arange(6) % 4 == 0, x.detach())),
    "NumPy": lambda net, x: net(in_numpy(x)),
    "integers": lambda net, x: net((1e4 * x).long() / 1e4),
    "thermometer": lambda net, x: net(thermometer(x)),
    "no_grad": lambda net, x: torch.no_grad()(net)(x),
    "saturated": lambda net, x: (1e4 * net(x)).softmax(1),
    "one-hot": lambda net, x: F.one_hot(net(x).argmax(1), 3).float(),
    "NumPy and one-hot": lambda net, x: F.one_hot(net(in_numpy(x)).argmax(1), 3).float(),
}


@pytest.fixture(scope="module")
def network():
    return dt.example_run().model


@pytest.mark.parametrize(("mask", "norm"), [*((mask, "linf") for mask in MASKS), ("NumPy", "l2"), ("one-hot", "l2")])
def test_a_mask_hides_no_adversarial_example(mask, norm):
    model, x, y = linear_problem(3, n=20)
    exact, masked = exact_radii(model, x, y, norm), Wrapped(MASKS[mask], model)
    eps = torch.where(torch.arange(20) % 2 == 0, (0.9 * exact - 2e-3).clamp(min=0), 1.05 * exact + 3e-3)
    report = dt.evaluate(masked, (x, y), eps, norm=norm, keep_examples=True)
    assert report.samples["robust"].tolist() == (exact > eps).tolist()
    assert (dt.models.predict(masked, report.examples).argmax(1) == y).tolist() == (exact > eps).tolist()
    assert report.established and report.findings[1] in " ".join(repr(report).split())


@pytest.mark.parametrize("mask", ["reversed", "NumPy and one-hot"])
def test_the_other_attacks_adapt_and_say_so(mask):
    model, x, y = linear_problem(3, n=8)
    masked = Wrapped(MASKS[mask], model)
    with pytest.warns(UserWarning, match="so the attack uses BPDA"):
        torch.testing.assert_close(dt.min_radius(masked, x, y), exact_radii(model, x, y, "linf"), rtol=2e-3, atol=1e-6)
    for attack in (dt.pgd, dt.cw, dt.fgsm):
        with pytest.warns(UserWarning, match="so the attack uses BPDA"):
            torch.testing.assert_close(attack(masked, x, y, 0.05, seed=0), attack(model, x, y, 0.05, seed=0))


def test_a_step_made_of_ordinary_layers_is_found_too():
    model, x, y = linear_problem(2, n=16)
    binary = Wrapped(lambda net, x: net(F.hardtanh(1e5 * (x - 0.5)) / 2 + 0.5), model)
    with pytest.warns(UserWarning, match="so the attack uses BPDA"):
        found = dt.fgsm(binary, x, y, 0.2)
    torch.testing.assert_close(found, dt.fgsm(model, x, y, 0.2))


def test_a_saturated_softmax_needs_no_warning():
    model, x, y = linear_problem(3, n=8)
    found = dt.pgd(Wrapped(MASKS["saturated"], model), x, y, 0.05, seed=0)
    torch.testing.assert_close(found, dt.pgd(model, x, y, 0.05, seed=0))


@pytest.mark.parametrize("noise", [torch.randn_like, lambda x: torch.tensor(np.random.normal(size=x.shape)).float()])
def test_a_random_model_gets_its_expected_accuracy(noise):
    """With Gaussian noise on its input, a linear model is right with a probability that has a closed form."""
    model, x, _ = linear_problem(2, n=100)
    x, w = 0.2 + 0.6 * x, model[1].weight.diff(dim=0)
    y, gap = model(x).argmax(1), model(x).diff()[:, 0].abs()
    noisy, state = Wrapped(lambda net, x: net(x + 0.1 * noise(x)), model), torch.get_rng_state()
    report = dt.evaluate(noisy, (x, y), 0.03, ["fgsm", "strong"])
    for name, eps in (("clean", 0), ("fgsm", 0.03), ("robust", 0.03)):
        expected = gaussian.cdf((gap - eps * w.abs().sum()) / (0.1 * w.norm())).mean()
        assert report.accuracy[name] == pytest.approx(expected, abs=0.015)
    assert report.established and "random" in report.findings[0] and "random" in report._repr_html_()
    assert torch.equal(state, torch.get_rng_state())
    first, again = (dt.evaluate(noisy, (x[:8], y[:8]), 0.03, "fgsm", eot=3) for _ in range(2))
    assert first.samples.equals(again.samples) and first.settings["eot"] == 3


def sealed(model, labels_only):
    """The linear model in NumPy, where no remedy can reach it."""
    weight, bias = model[1].weight.numpy(), model[1].bias.numpy()

    def call(_, x):
        logits = torch.from_numpy(x.detach().flatten(1).numpy() @ weight.T + bias)
        return F.one_hot(logits.argmax(1), len(bias)).float() if labels_only else logits

    return Wrapped(call, None)


def test_square_settles_a_model_that_gives_only_scores():
    model, x, y = linear_problem(2, n=20)
    report = dt.evaluate(sealed(model, labels_only=False), (x, y), 0.05)
    assert report.samples["robust"].tolist() == (exact_radii(model, x, y, "linf") > 0.05).tolist()
    assert report.established and "with Square" in report.findings[1]


def test_a_model_that_gives_nothing_away_is_not_established(monkeypatch):
    monkeypatch.setattr(ensembles, "QUERIES", (100,))
    model, x, y = linear_problem(2, n=20)
    hidden, exact = sealed(model, labels_only=True), exact_radii(model, x, y, "linf")
    with pytest.warns(UserWarning, match="not established.*surrogate="):
        report = dt.evaluate(hidden, (x, y), 0.05)
    assert not report.to_dict()["established"] and "% robust" not in report._repr_html_()
    assert all("not established" in text for text in (repr(report), report.to_latex(), report.to_csv()))
    for call in (lambda: dt.pgd(hidden, x, y, 0.05), lambda: dt.min_radius(hidden, x, y)):
        with pytest.raises(ValueError, match="surrogate="):
            call()
    assert (model(dt.pgd(hidden, x, y, 0.05, surrogate=model)).argmax(1) == y).tolist() == (exact > 0.05).tolist()
    assert dt.evaluate(model, (x, y), 0.05, "square").samples["robust"].tolist() != (exact > 0).tolist()


def test_an_attack_of_ones_own_is_run_and_held_to_the_ball():
    def one_step(model, x, y, eps):
        F.cross_entropy(model(x.requires_grad_()), y).backward()
        return (x + eps * x.grad.sign()).clamp(0, 1)

    model, x, y = linear_problem(2)
    exact = exact_radii(model, x, y, "linf")
    report = dt.evaluate(model.requires_grad_(), (x, y), 0.05, [one_step])
    assert report.samples["one_step"].tolist() == (exact > 0.05).tolist() and model[1].weight.grad is None
    with pytest.raises(ValueError, match="further than eps"):
        dt.evaluate(model, (x, y), 0.05, lambda model, x, y, eps: 1 - x)


def test_a_ball_that_holds_every_image_leaves_no_survivor(network, tiny):
    assert dt.evaluate(network, tiny.test[:16], 1).robust == 0
    assert dt.evaluate(network, tiny.test[:16], 28, norm="l2").robust == 0
    with pytest.warns(UserWarning, match="not established.*the ball holds another sample"):
        dt.evaluate(network, tiny.test[:16], 1, lambda model, x, y, eps: x)


def test_an_honest_network_pays_few_passes_for_the_checks(network, tiny):
    dt.pgd(counted := Counted(network), *tiny.test[:32], 0.1, fast_path=False)
    assert counted.passes < 1.25 * 20 * 32


def test_batches_shrink_to_fit_the_free_memory(monkeypatch):
    model, x, y = linear_problem(3, n=40)
    monkeypatch.setattr(attacked_model, "free_memory", lambda: 100_000)
    report = dt.evaluate(model, (x, y), 0.05)
    assert report.settings["batch_size"] == 4
    assert report.samples["robust"].tolist() == (exact_radii(model, x, y, "linf") > 0.05).tolist()


HONEST = {
    "as it is": lambda x: x,
    "8 bits, straight through": lambda x: x + ((255 * x).round() / 255 - x).detach(),
    "bfloat16": lambda x: x.bfloat16().float(),
    "a soft threshold, as training at a large radius gives": lambda x: (5 * x - 1).clamp(0, 1),
}


@pytest.mark.parametrize(("norm", "eps"), [*BALLS, ("linf", 1e-6), ("linf", 0.15)])
@pytest.mark.parametrize("front", HONEST)
def test_a_true_gradient_gets_no_warning(network, tiny, front, norm, eps):
    report = dt.evaluate(Behind(HONEST[front], network), tiny.test[:9], eps, "pgd-2", norm=norm)
    assert report.robust > 0 and report.warnings == []


def test_a_model_with_autocast_inside_gets_no_warning(network, tiny):
    mixed = Behind(lambda x: x, torch.autocast("cpu", torch.bfloat16)(network.forward))
    assert dt.evaluate(mixed, tiny.test[:16], "1/255", "fgsm").warnings == []


@pytest.mark.parametrize("name", PROVEN)
def test_the_outside_networks_get_no_warning_in_l2(real_data, name):
    report = dt.evaluate(outside_network(real_data, name), verified_images(real_data), 0.5, "pgd-2", norm="l2")
    assert report.robust > 0 and report.warnings == []

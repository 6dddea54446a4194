"""Each objective's gradient and each policy's radii, against the formula written out plainly."""

import math

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

import daat_toolkit as dt
from daat_toolkit.methods.worked_example import identity_context
from daat_toolkit.training.setup import prepare

X, Y = [[0.7, 0.4, 0.1], [0.2, 0.3, 0.6]], [0, 1]
X_ADV = torch.tensor([[0.1, 0.2, 0.9], [0.8, 0.3, 0.5]])


def kl(p, q):
    return (p * (p / q).log()).sum(1)


def true_class(p):
    return p[[0, 1], Y]


def mart(p, q):
    rival = torch.stack([q[0, 2], q[1, 0]])
    return -true_class(q).log() - (1 - rival).log() + 5 * (1 - true_class(p)) * kl(p, q)


FORMULAS = {
    "natural": lambda p, q: -true_class(q).log(),
    "at": lambda p, q: -true_class(q).log(),
    "trades": lambda p, q: -true_class(p).log() + 6 * kl(p, q),
    "mart": mart,
    "dnr": lambda p, q: -(true_class(p).log() + true_class(q).log()) / 2,
}


def assert_same_loss(loss, expected, weight):
    assert_close(loss, expected)
    assert_close(*(torch.autograd.grad(value, weight)[0] for value in (loss, expected)))


@pytest.mark.parametrize("name", FORMULAS)
def test_an_objective_has_its_formulas_value_and_gradient(name):
    context, batch = identity_context(X, Y)
    weight = context.model.weight
    expected = FORMULAS[name](*((x @ weight.T).softmax(1) for x in (batch.x, X_ADV))).mean()
    assert_same_loss(dt.methods.get(name).objective.loss(context, batch, X_ADV), expected, weight)


@pytest.mark.parametrize(("epoch", "ramp"), [(2, 0), (3, 0.2), (5, 0.6), (11, 1)])
@pytest.mark.parametrize(("norm", "h"), [("linf", 0.035 * math.sqrt(3)), ("l2", 0.035)])
def test_cure_has_its_formulas_value_and_gradient(epoch, ramp, norm, h):
    context, batch = identity_context(X, Y, norm=norm)
    weight, cure = context.model.weight, dt.methods.CURE(strength=0.8)
    cure.start(context)
    context.enter_epoch(epoch)

    def input_gradient(x):
        return ((x @ weight.T).softmax(1) - F.one_hot(batch.y, 3)) @ weight

    step = ramp * h * input_gradient(batch.x).detach().sign() / math.sqrt(3)
    penalty = (input_gradient(batch.x + step) - input_gradient(batch.x)).norm(dim=1).mean()
    expected = F.cross_entropy(batch.x @ weight.T, batch.y) + 0.8 * penalty
    assert_same_loss(cure.loss(context, batch, batch.x), expected, weight)


def test_cures_recipe_is_its_authors_in_pixel_units():
    arguments, std = dt.recipes.get("cifar10", "cure").arguments, 0.2
    assert (arguments["strength"], arguments["h"]) == pytest.approx((4 * std, 3 * std))


def test_trades_attacks_without_the_label_from_near_the_clean_image():
    context, batch = identity_context([[0.7, 0.4]] * 200, [0] * 200)
    helped = (dt.methods.Trades().perturb(context, batch) - batch.x)[:, 0] > 0
    assert 0.3 < helped.float().mean() < 0.7
    context, batch = identity_context([[0.7, 0.4]] * 200, [0] * 200, steps=1, step_size=0)
    assert 0 < (dt.methods.Trades().perturb(context, batch) - batch.x).abs().max() < 0.01


def test_fat_follows_its_schedule():
    context, batch = identity_context([[0.54, 0.46]], [0], steps=10)
    batch.offset, fat = torch.zeros(1, 2), dt.methods.FAT(tau={0: 0, 3: 1})
    fat.start(context)
    for epoch, steps in [(2, 2), (3, 3)]:
        context.enter_epoch(epoch)
        assert fat.perturb(context, batch)[0, 0].item() == pytest.approx(0.54 - 0.025 * steps, abs=0.006)


@pytest.mark.parametrize(("epoch", "rho"), [(2, 0.1), (3, 0.2)])
@pytest.mark.parametrize(("options", "factor"), [({}, math.exp(-0.4)), ({"rule": "overstep"}, 1 - math.tanh(0.2))])
def test_daat_rescales_a_radius_by_what_c_says_of_the_attacked_image(epoch, rho, options, factor):
    context, batch = identity_context([[0.9, 0.1]], [0])
    daat = dt.methods.DAAT(rho={0: 0.1, 3: 0.2}, warmup=2, temperature=2, **options)
    daat.start(context)
    context.enter_epoch(epoch)
    context.model.weight.data.zero_()  # f forgets everything, and c keeps its copy
    batch.radii = torch.tensor([0.05])
    daat.after_attack(context, batch, torch.tensor([[0.1, 0.9]]))
    assert daat.radii.item() == pytest.approx(0.05 * (factor + rho))


def test_the_default_rule_depends_only_on_the_odds_and_at_most_doubles_a_radius():
    p_true, p_runner_up = torch.tensor([0.6, 0.06, 0.3, 1.0, 0.0]), torch.tensor([0.4, 0.04, 0.6, 0.0, 1.0])
    assert dt.rules.odds(p_true, p_runner_up, 0.1).tolist() == pytest.approx([1.6, 1.6, 0.6, 2.1, 0.1])


def test_iaat_leaves_the_warm_up_at_zero_where_the_clean_image_was_wrong():
    context, batch = identity_context([[0.9, 0.1], [0.4, 0.6], [0.9, 0.1]], [0, 0, 0])
    iaat = dt.methods.IAAT(warmup=1, gamma=0.02)
    iaat.start(context)
    batch.radii = torch.tensor([0.1, 0.1, 0.0])
    iaat.before_attack(context, batch)
    assert_close(iaat.radii, torch.tensor([0.1, 0.0, 0.1]))
    context.enter_epoch(1)
    batch.x[1] = torch.tensor([0.9, 0.1])
    iaat.before_attack(context, batch)
    assert_close(iaat.radii, torch.tensor([0.102, 0.002, 0.102]))


def test_iaat_steps_by_a_fifth_of_a_large_radius_and_by_a_quarter_of_eps_otherwise():
    context, batch = identity_context([[0.4, 0.6]] * 2, [0, 0], steps=10)
    iaat, batch.radii = dt.methods.IAAT(warmup=0), torch.tensor([0.3, 0.05])
    iaat.start(context)
    iaat.before_attack(context, batch)
    assert_close(batch.step_unit * context.settings.relative_step, torch.tensor([0.27 / 5, 0.1 / 4]))


def test_hat_has_its_formulas_value_and_gradient_and_asks_the_natural_network():
    context, batch = identity_context(X, Y)
    weight, hat = context.model.weight, dt.methods.HAT()
    hat.start(context)
    weight.data = weight.data.flip(0)  # The natural network stays the identity, and says 2 and 0.
    p, q, far = ((x @ weight.T).softmax(1) for x in (batch.x, X_ADV, 2 * X_ADV - batch.x))
    expected = (-true_class(p).log() + 2.5 * kl(p, q) - 0.5 * far[[0, 1], [2, 0]].log()).mean()
    assert_same_loss(hat.loss(context, batch, X_ADV), expected, weight)


def test_hats_natural_network_learns_first_and_then_stands_still():
    context, _ = identity_context([[0.9, 0.1], [0.1, 0.9]], [1, 0], lr=1.0)
    hat, learnt = dt.methods.HAT(helper_epochs=5), []
    hat.start(context)
    for epoch in range(2):
        context.enter_epoch(epoch)
        hat.start_epoch(context)
        learnt.append(hat.state_dict()["_helper.weight"].clone())
    assert torch.equal(*learnt) and (context.x @ learnt[0].T).argmax(1).tolist() == [1, 0]
    assert torch.equal(context.model.weight, torch.eye(2))


@pytest.mark.parametrize(("norm", "per_gap"), [("linf", 1 / 2), ("l2", 1 / math.sqrt(2))])
def test_mma_finds_a_linear_models_margins_and_has_its_formulas_gradient(norm, per_gap):
    x = [[0.6, 0.4], [0.52, 0.48], [0.9, 0.1], [0.3, 0.7]]
    context, batch = identity_context(x, [0] * 4, norm=norm, steps=40, step_size=0.05)
    weight, mma = context.model.weight, dt.methods.MMA(d_max=0.2)
    mma.start(context)
    x_adv = mma.perturb(context, batch)
    assert_close(batch.radii, torch.tensor([0.2 * per_gap, 0.04 * per_gap, 0.21, 0]), atol=3e-4, rtol=0)
    assert_close(x_adv[:2], torch.full((2, 2), 0.5), atol=3e-4, rtol=0)
    clean, attacked = (-(each @ weight.T).softmax(1)[:, 0].log() for each in (batch.x, x_adv))
    expected = clean.mean() / 3 + 2 / 3 * (attacked[0] + attacked[1] + clean[3]) / 4
    assert_same_loss(mma.loss(context, batch, x_adv), expected, weight)


def test_mart_starts_a_thousandth_from_the_clean_image():
    context, batch = identity_context([[0.7, 0.4]] * 2000, [0] * 2000, steps=1, step_size=0)
    offset = dt.methods.MART().perturb(context, batch) - batch.x
    assert offset.std().item() == pytest.approx(0.001, rel=0.05)


def test_fat_adds_noise_at_each_step_until_a_sample_stops():
    """Nine independent draws of 0.001 have a standard deviation of 0.003. The last sample is wrong from the start."""
    context, batch = identity_context([[0.7, 0.4]] * 2000 + [[0.4, 0.7]], [0] * 2001, steps=9, step_size=0)
    batch.offset, fat = torch.zeros_like(batch.x), dt.methods.FAT(tau=0)
    fat.start(context)
    offset = fat.perturb(context, batch) - batch.x
    assert offset[:-1].std().item() == pytest.approx(0.003, rel=0.05) and not offset[-1].any()


def test_mma_stops_where_the_true_class_has_half_the_probability():
    """With two equal rivals that is at a gap of log 2, long before the prediction changes."""
    context, batch = identity_context([[0.95, 0.1, 0.1]], [0], steps=10)
    mma = dt.methods.MMA(d_max=0.5)
    mma.start(context)
    assert mma.perturb(context, batch).softmax(1)[0, 0].item() == pytest.approx(0.5, abs=1e-3)
    assert batch.radii.item() == pytest.approx((0.85 - math.log(2)) / 2, abs=1e-3)


@pytest.mark.parametrize(
    ("channels", "norm", "eps", "floor"), [(3, "linf", 8 / 255, 0.005), (1, "linf", 0.3, 0.1), (3, "l2", 1.0, 0.5)]
)
def test_mmas_radii_start_at_its_authors_floors(channels, norm, eps, floor):
    images = torch.linspace(0, 1, 4 * channels * 16).view(4, channels, 4, 4), torch.tensor([0, 1, 0, 1])
    trainer = prepare(dt.Data(images, images, images), "mma", model="mlp", norm=norm, eps=eps, device="cpu")
    assert trainer.method.policy.radii.tolist() == pytest.approx([floor] * 4)


@pytest.mark.parametrize("optimizer", [torch.optim.SGD, torch.optim.RMSprop, torch.optim.Adagrad])
def test_dnr_regrows_where_the_gradient_was_largest_under_any_optimiser(optimizer):
    context, _ = identity_context([[0.5] * 10], [0], optimizer=lambda weights: optimizer(weights, lr=0.1))
    weight, dnr = context.model.weight, dt.methods.DNR(density=0.2)
    weight.data.fill_(1)
    dnr.start(context)
    before = dnr.state_dict()["masks.0"].clone()
    wanted = (~before).flatten().nonzero()[40:45, 0]  # 27.5% of the 20 weights are rewired.
    weight.grad = torch.full((100,), 0.01).index_fill(0, wanted, -3).view(10, 10)
    dnr.after_step(context)
    weight.grad = None
    dnr.end_epoch(context)
    after = dnr.state_dict()["masks.0"]
    assert after.sum() == 20 and (after & ~before).flatten().nonzero()[:, 0].tolist() == wanted.tolist()

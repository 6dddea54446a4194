"""FGSM, PGD and C&W: against Foolbox, against mathematics, and on awkward input."""

import copy
import warnings

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from outside_networks import outside_network, verified_images
from scipy.optimize import brentq
from torch import nn
from torch.testing import assert_close

import daat_toolkit as dt
from daat_toolkit.attacks.balls import BALLS, take
from daat_toolkit.attacks.engine import Attack, ascend
from daat_toolkit.attacks.losses import margin_loss

NORMS = ["linf", "l2"]


def evaluated(model, x, y, eps, attacks="strong", **options):
    with warnings.catch_warnings(action="ignore"):
        return dt.evaluate(model, (x, y), eps, attacks, keep_examples=True, **options).examples


def minimal(model, x, y, eps, **options):
    return dt.min_radius(model, x, y, max_radius=eps, **options)


ATTACKS = [dt.fgsm, dt.pgd, dt.cw]
EVERY_ENTRY = [*ATTACKS, evaluated, minimal]


def distance(a, b, norm):
    return (a.double() - b.double()).flatten(1).norm(torch.inf if norm == "linf" else 2, dim=1)


def problem(n=6, shape=(3, 8, 12), classes=4, seed=0):
    """A small network, images with many pixels at 0 or 1, and the network's own answers."""
    model = dt.models.build("small_cnn" if len(shape) == 3 else "mlp", shape, classes, seed=seed).eval()
    x = (torch.rand(n, *shape, generator=torch.Generator().manual_seed(seed)) * 2 - 0.5).clamp(0, 1)
    return model, x, model(x).argmax(1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("norm", "eps"), [("linf", 8 / 255), ("l2", 0.5)])
@pytest.mark.integration
def test_fgsm_and_pgd_agree_with_foolbox_on_real_images(real_data, norm, eps):
    foolbox = pytest.importorskip("foolbox")
    model, (x, y) = outside_network(real_data, "cifar_cnn_a_adv"), verified_images(real_data)
    model, x, y = model.double(), x[:24].double(), y[:24]
    family = "Linf" if norm == "linf" else "L2"
    one_step = getattr(foolbox.attacks, f"{family}FastGradientAttack")()
    iterated = getattr(foolbox.attacks, f"{family}PGD")(rel_stepsize=0.25, steps=10, random_start=False)
    for theirs, ours in [
        (one_step, dt.fgsm(model, x, y, eps, norm=norm)),
        (iterated, dt.pgd(model, x, y, eps, norm=norm, steps=10, step_size=eps / 4, random_start=False)),
    ]:
        expected = theirs.run(foolbox.PyTorchModel(model, (0, 1), device="cpu"), x, y, epsilon=eps)
        assert_close(ours, expected, atol=1e-9, rtol=0)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.integration
def test_the_fast_path_agrees_with_foolbox_up_to_rounding(real_data):
    foolbox = pytest.importorskip("foolbox")
    model, (x, y) = outside_network(real_data, "cifar_cnn_a_mix"), verified_images(real_data)
    attack = foolbox.attacks.LinfPGD(rel_stepsize=0.25, steps=10, random_start=False)
    expected = attack.run(foolbox.PyTorchModel(model, (0, 1), device="cpu"), x[:48], y[:48], epsilon=2 / 255)
    ours = dt.pgd(model, x[:48], y[:48], "2/255", steps=10, step_size=0.5 / 255, random_start=False)
    assert ((ours - expected).abs() < 1e-6).float().mean() > 0.995


@given(
    attack=st.sampled_from([*ATTACKS, evaluated]),
    norm=st.sampled_from(NORMS),
    shape=st.sampled_from([(1, 4, 4), (3, 5, 9), (7,)]),
    radii=st.lists(st.sampled_from([0.0, 1e-7, 1.0]) | st.floats(0, 1), min_size=1, max_size=7),
    batch_size=st.integers(2, 8),
    seed=st.integers(0, 99),
)
def test_each_row_stays_in_its_own_ball_and_the_pixel_range(attack, norm, shape, radii, batch_size, seed):
    model, x, y = problem(len(radii), shape, seed=seed)
    before, radii = x.clone(), torch.tensor(radii)
    found = attack(model, x, y, radii, norm=norm, seed=seed, batch_size=batch_size)
    assert found.shape == x.shape and found.min() >= 0 and found.max() <= 1
    assert (distance(found, x, norm) <= radii + 1e-6).all()
    assert torch.equal(found[radii == 0], x[radii == 0]) and torch.equal(x, before)


@given(norm=st.sampled_from(NORMS), order=st.permutations(range(7)), batch_size=st.integers(1, 8))
def test_shuffling_the_rows_shuffles_the_result(norm, order, batch_size):
    model, x, y = problem(7, (5,))
    model, x, radii = model.double(), x.double(), torch.linspace(0.01, 0.3, 7)
    options = {"norm": norm, "steps": 3, "random_start": False}
    shuffled = dt.pgd(model, x[order], y[order], radii[order], batch_size=batch_size, **options)
    assert_close(shuffled, dt.pgd(model, x, y, radii, **options)[order])


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("n", [1, 129])
def test_one_sample_and_one_more_than_a_batch(attack, n):
    model, x, y = problem(n)
    assert_close(
        distance(attack(model, x, y, 0.01), x, "linf"), torch.full((n,), 0.01), atol=1e-6, rtol=0, check_dtype=False
    )


@pytest.mark.parametrize("entry", EVERY_ENTRY)
@pytest.mark.parametrize(("low", "high"), [(-2, 2), (0, 255)])
def test_images_outside_the_pixel_range_are_refused(entry, low, high):
    model, x, y = problem()
    with pytest.raises(ValueError, match=rf"from {low} to {high}.*models\.normalized"):
        entry(model, x * (high - low) + low, y, 0.1)


@pytest.mark.parametrize("entry", EVERY_ENTRY)
def test_other_bad_input_says_what_to_do(entry):
    model, x, y = problem()
    for arguments, options, message in [
        ((model, x, y, 8), {}, "8/255"),
        ((model, x, y, -0.1), {}, "at least 0"),
        ((model, x, y[:3], 0.1), {}, "6 class indices|6 samples but 3 labels"),
        ((model, x, y + 4, 0.1), {}, "classes 0 to 3"),
        ((model, x, ["cat"] * 6, 0.1), {}, "class indices|class numbers"),
        ((model, x[:0], y[:0], 0.1), {}, "no samples|no labels"),
        ((model, x[:, :2], y, 0.1), {}, r"shape \(2, 8, 12\)"),
        ((model.forward, x, y, 0.1), {}, "nn.Module"),
        ((model, x, y, 0.1), {"norm": "l1"}, "'linf' or 'l2'"),
        ((model, x, y, 0.1), {"batch_size": 0}, "batch_size"),
        ((model, x, y, 0.1), {"seed": 0.5}, "seed"),
    ]:
        with pytest.raises(ValueError, match=message):
            entry(*arguments, **options)


@pytest.mark.parametrize("entry", EVERY_ENTRY)
def test_labels_may_be_a_column(entry):
    model, x, y = problem(3, (5,))
    assert torch.equal(entry(model, x, y[:, None], 0.5, seed=0), entry(model, x, y, 0.5, seed=0))


@pytest.mark.parametrize("attack", [*ATTACKS, evaluated])
def test_a_radius_for_each_channel_is_not_taken_for_one_a_sample(attack):
    (model, x, y), radii = problem(3), torch.tensor([0.1, 0.0, 0.05])
    for shape in [(1, 3, 1, 1), (3, 1, 1)]:
        with pytest.raises(ValueError, match="each channel or feature"):
            attack(model, x, y, radii.view(shape))
    assert torch.equal(attack(model, x, y, radii.view(3, 1, 1, 1), seed=0), attack(model, x, y, radii, seed=0))


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("shape", [(3, 8, 12), (1, 4, 4), (5,)])
def test_one_sample_needs_no_batch(attack, shape):
    model, x, y = problem(1, shape)
    for label in (y[0], int(y[0])):
        assert torch.equal(attack(model, x[0], label, 0.1, seed=0), attack(model, x, y, 0.1, seed=0)[0])
    with pytest.raises(ValueError, match="batch"):
        dt.min_radius(model, x[0], y[0])


def test_sizes_that_no_one_means_are_refused():
    with pytest.raises(ValueError, match="limit of 1,000,000"):
        dt.pgd(*problem(), 0.1, steps=10**12)
    for name in ("wrn-1000-100", "wrn-1000000-1", "wrn-16-100000"):
        with pytest.raises(ValueError, match="past the limit"):
            dt.models.build(name, (3, 32, 32), 10)


def condition(model):
    return (
        [(module.training, len(module._forward_hooks)) for module in model.modules()],
        [
            (weight.requires_grad, None if weight.grad is None else weight.grad.tolist())
            for weight in model.parameters()
        ],
        [(tensor.tolist(), tensor.stride()) for tensor in model.state_dict().values()],
    )


class Fuse(nn.Module):
    """Fails once an attack is under way."""

    def forward(self, x):
        if len(x) > 2 and x.requires_grad:
            raise KeyboardInterrupt
        return x


@pytest.mark.parametrize("entry", EVERY_ENTRY)
def test_the_model_and_the_global_random_state_are_left_alone(entry):
    network, x, y = problem()
    model = nn.Sequential(network, nn.Dropout(0.1)).train()
    network.features[1].eval().requires_grad_(False)
    network.head.weight.grad = torch.ones_like(network.head.weight)
    before, random_state = condition(model), torch.get_rng_state()
    entry(model, x, y, 0.1, seed=1)
    assert condition(model) == before
    before = condition(model.append(Fuse()))
    with pytest.raises(KeyboardInterrupt):
        entry(model, x, y, 0.1, seed=1)
    assert condition(model) == before and torch.equal(torch.get_rng_state(), random_state)


class Noise(nn.Module):
    def forward(self, x):
        return x + 0.1 * torch.randn_like(x)


@pytest.mark.parametrize("entry", EVERY_ENTRY)
@pytest.mark.filterwarnings("ignore:The model's outputs are random")
def test_the_seed_also_governs_a_model_that_draws_random_numbers(entry):
    model, x, y = problem(shape=(5,))
    results = []
    for _ in range(2):
        torch.rand(1)
        random_state = torch.get_rng_state()
        results.append(entry(nn.Sequential(Noise(), model), x, y, 0.5, seed=0))
        assert torch.equal(torch.get_rng_state(), random_state)
    assert torch.equal(*results)


@pytest.mark.parametrize("entry", EVERY_ENTRY)
@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode])
def test_the_result_is_the_same_with_gradients_turned_off(entry, context):
    model, x, y = problem()
    expected = entry(model, x, y, 0.5, seed=0)
    with context():
        assert torch.equal(entry(model, x.clone(), y.clone(), 0.5, seed=0), expected)


@pytest.mark.parametrize("attack", [*ATTACKS, evaluated])
@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_other_precisions_stay_inside_the_ball(attack, norm, dtype):
    model, x, y = problem(3, (40,))
    for network in (model, copy.deepcopy(model).to(dtype)):
        found = attack(network, x.to(dtype), y, 0.3, norm=norm, seed=0)
        assert (distance(found, x.to(dtype), norm) <= 0.3 + 1e-6).all() and found.min() >= 0 and found.max() <= 1


@pytest.mark.parametrize("norm", ["l2", "l2-exact", "linf"])
@pytest.mark.parametrize("size", [0.0, 1e-12, 1e-30, 1e30, torch.nan, torch.inf])
def test_a_degenerate_gradient_gives_a_finite_point_in_the_ball(norm, size):
    x = torch.full((2, 4), 0.5)

    def network(points):
        return torch.stack([0 * points.sum(1), size * points.sum(1)], 1)

    attack = Attack([1.0] * 3, lambda logits, _: logits[:, 1], norm, "clean", momentum=0.5)
    found = ascend(network, x, torch.zeros(2).long(), torch.full((2,), 0.1), attack)
    step = (0.1 if norm == "linf" else 0.05) if size > 0 else 0
    assert_close(found, x + step)


@given(seed=st.integers(0, 999), radius=st.floats(0.01, 3))
def test_the_exact_l2_projection_is_feasible_and_all_but_reaches_the_true_one(seed, radius):
    generator = torch.Generator().manual_seed(seed)
    x = (torch.rand(1, 200, generator=generator, dtype=torch.float64) * 2 - 0.5).clamp(0, 1)
    offset = torch.randn(1, 200, generator=generator, dtype=torch.float64)
    scale = brentq(lambda t: float(((x + t * offset).clamp(0, 1) - x).norm()) - radius, 0, 1)
    found = BALLS["l2-exact"](x, torch.tensor([radius], dtype=torch.float64)).project(x + offset)
    assert (found - x).norm() <= radius + 1e-12
    assert (found - (x + scale * offset).clamp(0, 1)).norm() <= 0.01 * radius


@pytest.mark.parametrize("batch_size", [1, 8, 39, 64])
@pytest.mark.parametrize(("patience", "momentum"), [(None, 0.5), (0, 0), (0, 0.5), (2, 0.5)])
def test_a_sample_walks_the_same_path_in_any_batch(batch_size, patience, momentum):
    model, x, y = problem(40, (6,))
    model, x, radii, sizes = model.double(), x.double(), torch.linspace(0, 1, 40).double(), []
    attack = Attack([0.4, 0.3, 0.2, 0.1, 0.05], margin_loss, "l2", "clean", patience, momentum)
    model.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    alone = torch.cat([ascend(model, x[[i]], y[[i]], radii[[i]], attack) for i in range(40)])
    work = len(sizes)
    sizes.clear()
    assert_close(ascend(model, x, y, radii, attack, batch_size=batch_size), alone)
    assert sum(sizes) == work and (work < 40 * 5) == (patience is not None)
    assert sum(size != batch_size for size in sizes) <= 5, "each of the five steps may have only one short batch"


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_taking_rows_keeps_the_memory_layout(layout):
    x, rows = torch.rand(5, 3, 4, 6).contiguous(memory_format=layout), torch.tensor([4, 0, 0])
    assert torch.equal(take(x, rows), x[rows]) and take(x, rows).stride() == x.stride()

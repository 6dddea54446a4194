import pytest
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close
from training_helpers import train

import daat_toolkit as dt
from daat_toolkit.distributed import World
from daat_toolkit.methods.context import Context
from daat_toolkit.models.adapter import features_of
from daat_toolkit.models.fused import frozen
from daat_toolkit.training.setup import prepare
from daat_toolkit.training.trainer import Learner


def worn(model, x):
    """The model with BatchNorm layers far from the identity."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            for tensor in [*layer.parameters(), layer.running_var]:
                nn.init.uniform_(tensor, 0.5, 1.5)
            nn.init.uniform_(layer.running_mean, -0.3, 0.3)
    return model.eval()


def logits_and_gradient(network, x):
    x = x.clone().requires_grad_()
    logits = network(x)
    return logits, torch.autograd.grad(logits.sin().sum(), x)[0]


def assert_same_function(model, x, fast):
    with frozen(worn(model, x), x) as network:
        assert network.is_fast == fast
        for ours, usual in zip(logits_and_gradient(network, x), logits_and_gradient(model, x), strict=True):
            assert (ours - usual).norm() <= 2e-3 * usual.norm()


@pytest.mark.parametrize("count", [3, 18])
@pytest.mark.parametrize("name", ["small_cnn", "resnet18", "wrn-10-1", "torchvision"])
def test_the_fast_path_is_the_same_function(name, count):
    torch.manual_seed(0)
    model = torchvision.models.resnet18() if name == "torchvision" else dt.models.build(name, (3, 16, 20), 10)
    assert_same_function(model, torch.rand(count, 3, 16, 20), fast=True)


def test_wide_layers_with_enough_tiles():
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(3, 128, 1), nn.Conv2d(128, 128, 3, padding=1), nn.BatchNorm2d(128), nn.ELU(inplace=True), nn.Flatten()
    )
    assert_same_function(model, x := torch.rand(23, 3, 8, 12), fast=True)
    with frozen(model, x) as network:
        assert_close(network(x)[:1], network(x[:1]), atol=1e-3, rtol=0)


@given(*(st.integers(low, high) for low, high in [(1, 4), (1, 6), (1, 3), (0, 3), (6, 13), (6, 13)]), st.booleans())
def test_any_first_layer(channels, kernel, stride, padding, height, width, bias):
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(channels, 5, kernel, stride, padding, bias=bias), nn.BatchNorm2d(5, affine=bias), nn.Flatten()
    )
    for count in (2, 16):
        assert_same_function(model, torch.rand(count, channels, height, width), fast=kernel > 1 or stride == 1)


LAYERS = {
    "strided": lambda: nn.Conv2d(8, 8, 4, 2, 2),
    "oblong": lambda: nn.Conv2d(8, 8, (3, 1), 1, (2, 0), dilation=(2, 1)),
    "pointwise": lambda: nn.Sequential(nn.Conv2d(8, 16, 1), nn.Conv2d(16, 8, 1, 2, bias=False)),
    "grouped": lambda: nn.Conv2d(8, 8, 3, 2, 1, groups=4),
    "same": lambda: nn.Conv2d(8, 8, 3, padding="same"),
    "nested": lambda: nn.Sequential(nn.Conv2d(8, 8, 3, 1, 1), nn.ReLU()),
    "norm": lambda: nn.BatchNorm2d(8),
    "relu": nn.ReLU,
    "tanh": nn.Tanh,
    "dropout": nn.Dropout,
}


@given(st.lists(st.sampled_from(list(LAYERS)), max_size=5), st.sampled_from([1, 3]), st.sampled_from([1, 16, 17]))
def test_any_sequence_of_layers(names, channels, count):
    torch.manual_seed(0)
    x = torch.rand(count, channels, 12, 10)
    layers = [nn.Conv2d(channels, 8, 4, 2, 1), *(LAYERS[name]() for name in names), nn.Flatten()]
    width = nn.Sequential(*layers).eval()(x).shape[1]
    assert_same_function(nn.Sequential(*layers, nn.Linear(width, 7), nn.ReLU(), nn.Linear(7, 3)), x, fast=True)


class Sequenced(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.layers, self.body = nn.Sequential(nn.Conv2d(3, 3, 3, 2, 1), nn.ReLU(), nn.Conv2d(3, 3, 1), nn.ReLU()), body

    def forward(self, x):
        return self.body(self.layers, x).flatten(1)


@pytest.mark.parametrize(
    "body",
    [
        lambda layers, x: layers[1:](first := layers[0](x)) + first,
        lambda layers, x: layers(x) + layers[0](x),
        lambda layers, x: layers(x) + layers(1 - x),
        lambda layers, x: layers(x).sum((2, 3)),
    ],
    ids=["sliced", "whole and indexed", "twice, sharing a gradient", "a broadcast gradient"],
)
def test_a_sequence_used_in_other_ways(body):
    torch.manual_seed(0)
    assert_same_function(Sequenced(body), torch.rand(16, 3, 6, 6), fast=True)


def test_second_derivatives_and_empty_batches():
    def curvature(network):
        (gradient,) = torch.autograd.grad(network(x).sin().sum(), x, create_graph=True)
        return torch.autograd.grad(gradient.square().sum(), x)[0]

    torch.manual_seed(0)
    model, x = dt.models.build("small_cnn", (1, 8, 8), 3), torch.rand(16, 1, 8, 8, requires_grad=True)
    with frozen(model, x) as network:
        assert (curvature(network) - curvature(model)).norm() < 1e-3 * curvature(model).norm()
        assert network.is_fast and network(x[:0]).shape == (0, 3)


def test_a_head_straight_after_flatten_gets_its_features_in_order():
    torch.manual_seed(0)
    model, x = nn.Sequential(nn.Conv2d(1, 4, 4, 2), nn.ReLU(), nn.Flatten(), nn.Linear(36, 5)), torch.rand(16, 1, 8, 8)
    with frozen(model, x) as network:
        assert network.is_fast
        assert_close(features_of(network.module, "3", network.arrange(x)), model[:3](x))


class Awkward(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.conv, self.norm, self.body = nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3), body

    def forward(self, x):
        return self.body(self, x).flatten(1)


@pytest.mark.parametrize(
    ("body", "fast"),
    [
        (lambda m, x: m.norm(m.conv(x)).view(len(x), -1), False),
        (lambda m, x: m.norm(m.conv(x)) if x.mean() > 0.2 else m.conv(x), False),
        (lambda m, x: m.conv(x) * m.conv.weight.mean(), False),
        (lambda m, x: m.norm(out := m.conv(x)) + out, True),
        (lambda m, x: m.norm(out := m.conv(x)) * (out > 0), True),
        (lambda m, x: m.norm(out := m.conv(x)) + torch.cat([out.detach()]), True),
        (lambda m, x: m.norm(m.conv(x).relu_()), True),
        (lambda m, x: m.conv(m.norm(m.conv(x))), True),
        (lambda m, x: m.norm(m.norm(m.conv(x))), True),
    ],
    ids=["view", "branch", "reads weights", "skip", "gate", "detached", "in place", "conv twice", "norm twice"],
)
def test_awkward_models_are_still_right(body, fast):
    torch.manual_seed(0)
    assert_same_function(Awkward(body), torch.rand(4, 3, 5, 5), fast)


def test_hooks_see_the_real_layers(tiny):
    model, seen = dt.models.build("small_cnn", tiny.shape, 10), []
    model.features[1].register_forward_hook(lambda layer, x, out: seen.append(len(out)))
    dt.pgd(model, *tiny.test[:11], 0.1, steps=3)
    assert seen.count(11) == 3


@pytest.mark.filterwarnings("ignore:.*Training has collapsed")
def test_a_model_that_calls_view_trains(tiny):
    class Viewing(nn.Module):
        def __init__(self):
            super().__init__()
            self.head, self.conv = nn.Linear(196, 10), nn.Conv2d(1, 4, 4, 4)

        def forward(self, x):
            return self.head(self.conv(x).view(len(x), -1))

    assert train(tiny, model=Viewing(), augment=True).options["head"] == "head"


def test_attacks_never_see_stale_weights(tiny):
    class Compare(dt.methods.RadiusPolicy):
        def before_attack(self, context, batch):
            assert context.network.is_fast
            assert_close(context.network(batch.x), context.model(batch.x), atol=1e-4, rtol=1e-4)

    train(tiny, dt.methods.Method("checked", dt.methods.DNR(), Compare()))


@pytest.mark.parametrize("method", ["daat", "daat-trades"])
def test_training_on_the_fast_path_follows_the_plain_one(tiny, method):
    # L2 steps are continuous in the gradient, so rounding cannot flip one.
    fast, plain = (
        train(tiny, method, norm="l2", epochs=2, warmup=0, lr=0.01, fast_path=flag) for flag in (True, False)
    )
    assert_close(fast.model.state_dict(), plain.model.state_dict(), atol=2e-3, rtol=0)
    assert_close(fast.radii, plain.radii, atol=1e-2, rtol=0)


def test_bf16_keeps_perturbations_in_float32(tiny):
    context = prepare(tiny, "at", precision="bf16", eps=0.001, device="cpu").context
    batch = context.batch(torch.arange(8), torch.full((8,), 0.001))
    x_adv = context.attack(batch)
    assert x_adv.dtype == torch.float32
    assert (x_adv - batch.x)[batch.x > 0.5].abs().max() == pytest.approx(0.001, abs=1e-6)


@pytest.mark.parametrize(
    "method", ["natural", "at", "trades", "mart", "daat", "daat-trades", "cure", "dnr", "hat", "mma"]
)
def test_a_fixed_step_batch_stays_on_its_device_and_never_waits(tiny, method, monkeypatch):
    """Meta tensors have no values: reading one back fails, and so does mixing one with a CPU tensor."""
    cpu_generator, on_cpu = (
        torch.Generator,
        prepare(tiny, "at", augment=True, average=0.9, steps=2, fast_path=False, device="cpu"),
    )
    monkeypatch.setattr(torch, "Generator", lambda device=None: cpu_generator())
    context = Context(tiny, on_cpu.context.model, on_cpu.settings, torch.device("meta"), World())
    learner = Learner(context, dt.methods.get(method))
    context.enter_epoch(10)
    assert learner.step(context.shuffled_batches()[0]).is_meta and learner.policy.radii.is_meta


@pytest.mark.full
def test_compiled_training_follows_the_plain_path(tiny):
    compiled, plain = (train(tiny, norm="l2", epochs=2, warmup=0, lr=0.01, compile=flag) for flag in (True, False))
    assert_close(compiled.model.state_dict(), plain.model.state_dict(), atol=2e-3, rtol=0)

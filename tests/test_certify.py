"""Proofs of robustness, against the closed form, attacks, and bounds that others have proven."""

import pytest
import torch
import torchvision
from outside_networks import EPS, PROVEN, outside_network, verified_images
from test_evaluation import exact_radii, linear_problem
from torch import nn
from torch.nn import functional as F

import daat_toolkit as dt


@pytest.mark.parametrize("method", ["ibp", "crown"])
@pytest.mark.parametrize("classes", [2, 10])
def test_a_linear_model_is_certified_up_to_its_exact_distance(classes, method):
    model, x, y = linear_problem(classes, n=20)
    exact = exact_radii(model, x, y, "linf")
    assert dt.certify(model, x, y, 0.99 * exact, method=method).tolist() == (exact > 0).tolist()
    assert not dt.certify(model, x, y, 1.001 * exact, method=method).any()


class HandWritten(nn.Module):
    def __init__(self, outputs):
        super().__init__()
        self.first, self.norm = nn.Conv2d(2, 4, 3, padding="same"), nn.BatchNorm2d(4)
        self.second, self.pool = nn.Conv2d(4, 4, 2, stride=2, groups=2, bias=False), nn.AvgPool2d(2, 1)
        self.hidden, self.head = nn.Linear(16, 8), nn.Linear(8, outputs)
        nn.init.normal_(self.norm.weight)  # Some of these are negative.
        nn.init.normal_(self.norm.running_mean, std=0.2)

    def forward(self, x):
        x = self.pool(self.second(F.relu(self.norm(self.first(x)), inplace=True)).relu())
        return self.head(torch.relu(self.hidden(x.view(x.size(0), -1))))


@pytest.mark.parametrize(("seed", "outputs"), [(0, 3), (1, 1), (2, 4)])
def test_no_attack_breaks_a_certified_sample(seed, outputs):
    torch.manual_seed(seed)
    model, x = HandWritten(outputs), torch.rand(12, 2, 6, 6)
    model.head.bias.data -= dt.models.predict(model, x).mean(0)[-outputs:]
    y = dt.models.predict(model, x).argmax(1)
    distances = dt.min_radius(model, x, y, max_radius=0.5)
    broken = distances.isfinite()
    assert broken.sum() >= 6 and not dt.certify(model, x[broken], y[broken], distances[broken]).any()
    assert dt.certify(model, x[broken], y[broken], distances[broken] / 4).float().mean() > 0.8
    assert model.training and model.head.weight.requires_grad


@pytest.mark.parametrize("name", PROVEN)
@pytest.mark.full
def test_no_more_is_certified_than_a_complete_verifier_proves(real_data, name):
    model, (x, y) = outside_network(real_data, name), verified_images(real_data)
    proven = dt.certify(model, x, y, EPS)
    assert 0 < proven.float().mean() <= PROVEN[name]
    assert dt.evaluate(model, (x[proven], y[proven]), EPS).robust == 1


class Reshaped(nn.Sequential):
    def forward(self, x):
        return self[0](x.view(-1, 2, 2)).flatten(1)


@pytest.mark.parametrize(
    ("make", "shape", "reason"),
    [
        (lambda: nn.Sequential(nn.Linear(4, 3), nn.Tanh()), (4,), "has Tanh"),
        (lambda: nn.Sequential(nn.Softmax(1), nn.Linear(4, 3)), (4,), "has Softmax"),
        (lambda: torchvision.models.resnet.BasicBlock(3, 3), (3, 1, 1), "not one chain"),
        (lambda: Reshaped(nn.Linear(2, 2)), (4,), "not a flattening"),
        (lambda: nn.Conv2d(1, 2, 4, 9, 1, padding_mode="reflect"), (1, 2, 2), "padding_mode=reflect"),
    ],
)
def test_any_other_model_is_refused(make, shape, reason):
    with pytest.raises(ValueError, match=f"plain stack.*{reason}"):
        dt.certify(make(), torch.rand(2, *shape), [0, 1], 0.1)

"""A small problem with a known answer, and the forms in which people's models come."""

from collections import namedtuple
from types import SimpleNamespace

import torch
from torch import nn

import daat_toolkit as dt


def stripes(n=32, classes=3):
    """Images of grey 0.4 whose column `label` is 0.6. So an L∞ radius of 0.1 just levels it with a rival column."""
    y = torch.arange(n) % classes
    x = torch.full((n, 1, 4, 4), 0.4)
    x[torch.arange(n), :, :, y] = 0.6
    return x, y


def column_sums(classes=3):
    """A convolutional network whose logit k is the sum of column k, which is right on all `stripes`."""
    model = nn.Sequential(nn.Conv2d(1, 1, 1, bias=False), nn.BatchNorm2d(1), nn.Flatten(), nn.Linear(16, classes))
    nn.init.ones_(model[0].weight)
    nn.init.zeros_(model[3].bias)
    model[3].weight.data = torch.eye(4)[:classes].repeat(1, 4)
    return model


class Around(nn.Module):
    def __init__(self, call, net=None):
        super().__init__()
        self.call, self.net = call, column_sums() if net is None else net

    def forward(self, x):
        return self.call(self.net, x)


def train_on_stripes(model, method="daat", classes=3, **options):
    data = dt.Data(stripes(33, classes), stripes(6, classes), stripes(6, classes))
    defaults = {"eps": 0.05, "epochs": 2, "steps": 2, "batch_size": 16, "progress": False, "device": "cpu"}
    return dt.train(data, method, model, **defaults | options)


Outputs = namedtuple("Outputs", "aux logits")

# Each computes just what `column_sums` does, up to a shift of all the logits.
DISGUISES = {
    "tuple": lambda net, x: (net(x), x.flatten(1)),
    "loss first": lambda net, x: [x.mean(), net(x)],
    "dictionary": lambda net, x: {"features": x.flatten(1), "logits": net(x)},
    "only scores in a dictionary": lambda net, x: {"out": net(x), "map": x},
    "attribute": lambda net, x: SimpleNamespace(logits=net(x)),
    "auxiliary in train mode": lambda net, x: Outputs(x.flatten(1), net(x)) if net.training else net(x),
    "squeezed": lambda net, x: net(x).squeeze(),
    "unflattened": lambda net, x: net(x)[:, :, None, None],
    "in place": lambda net, x: net(x.mul_(2) / 2),
}

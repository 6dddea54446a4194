"""Other libraries' PGD behind one signature, and plain adversarial training around it."""

import importlib.util
import math
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import torch
from torch import Tensor, nn

import daat_toolkit as dt
from daat_toolkit.optim import Muon

Attack = Callable[[Tensor, Tensor], Tensor]
Peer = Callable[[nn.Module, tuple[int, ...], float, int], Attack]


def torchattacks_pgd(model: nn.Module, shape: tuple[int, ...], eps: float, steps: int) -> Attack:
    import torchattacks

    attack: Attack = torchattacks.PGD(model, eps, 2.5 * eps / steps, steps)
    return attack


def foolbox_pgd(model: nn.Module, shape: tuple[int, ...], eps: float, steps: int) -> Attack:
    from foolbox.attacks.projected_gradient_descent import LinfProjectedGradientDescentAttack
    from foolbox.models.pytorch import PyTorchModel

    wrapped = PyTorchModel(model, bounds=(0, 1), device=next(model.parameters()).device)
    attack = LinfProjectedGradientDescentAttack(rel_stepsize=2.5 / steps, steps=steps)
    return lambda x, y: attack.run(wrapped, x, y, epsilon=eps)


def art_pgd(model: nn.Module, shape: tuple[int, ...], eps: float, steps: int) -> Attack:
    from art.attacks.evasion import ProjectedGradientDescent
    from art.estimators.classification import PyTorchClassifier

    kind = "gpu" if next(model.parameters()).is_cuda else "cpu"
    wrapped = PyTorchClassifier(model, nn.CrossEntropyLoss(), shape, 10, clip_values=(0, 1), device_type=kind)
    attack = ProjectedGradientDescent(
        wrapped, eps=eps, eps_step=2.5 * eps / steps, max_iter=steps, num_random_init=1, batch_size=128, verbose=False
    )
    return lambda x, y: torch.from_numpy(attack.generate(x.cpu().numpy(), y.cpu().numpy())).to(x.device)


_KNOWN: dict[str, tuple[str, Peer]] = {
    "torchattacks": ("torchattacks", torchattacks_pgd),
    "foolbox": ("foolbox", foolbox_pgd),
    "art": ("adversarial-robustness-toolbox", art_pgd),
}
PEERS = {name: peer for name, (_, peer) in _KNOWN.items() if importlib.util.find_spec(name)}


def versions() -> str:
    return ", ".join(
        f"{name} {version(package) if name in PEERS else 'not installed'}" for name, (package, _) in _KNOWN.items()
    )


def _train(
    model: nn.Module, data: dt.Data, attack: Attack, optimizer: torch.optim.Optimizer, rates: list[float]
) -> None:
    """Adversarial training as a user of that library would write it, with a learning rate for each batch of 128."""
    device = next(model.parameters()).device
    x, y = (tensor.to(device) for tensor in data.train[:])
    batches: list[Tensor] = []
    for rate in rates:
        batches = batches or list(torch.randperm(len(y), device=device).split(128))
        rows = batches.pop(0)
        for group in optimizer.param_groups:
            group["lr"] = rate
        model.eval()
        x_adv = attack(x[rows], y[rows])
        model.train()
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x_adv), y[rows]).backward()
        optimizer.step()
    model.eval()


def train_with_peer(
    peer: Peer, model: nn.Module, data: dt.Data, eps: float, rates: list[float], steps: int = 10
) -> None:
    """With SGD, for one epoch at each learning rate."""
    optimizer = torch.optim.SGD(model.parameters(), 0, momentum=0.9, weight_decay=2e-4)
    by_batch = [rate for rate in rates for _ in range(math.ceil(len(data.train) / 128))]
    _train(model, data, peer(model.eval(), data.shape, eps, steps), optimizer, by_batch)


def train_with_muon(peer: Peer, model: nn.Module, data: dt.Data, recipe: dict[str, Any]) -> None:
    """With the optimiser, the schedule and the length of one of our recipes, and the peer's PGD-10."""
    optimizer = Muon(list(model.parameters()), 0, recipe["momentum"], recipe["weight_decay"])
    steps = recipe["epochs"] * math.ceil(len(data.train) / 128)
    rates = [recipe["lr"] * (1 - step / steps) for step in range(steps)]
    _train(model, data, peer(model.eval(), data.shape, recipe["eps"], 10), optimizer, rates)

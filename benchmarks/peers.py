"""Other libraries' PGD behind one signature, and plain adversarial training around it."""

import importlib.util
from collections.abc import Callable
from importlib.metadata import version

import torch
from torch import Tensor, nn

import daat_toolkit as dt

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


def train_with_peer(
    peer: Peer, model: nn.Module, data: dt.Data, eps: float, rates: list[float], batch_size: int = 128, steps: int = 10
) -> None:
    """Adversarial training as a user of that library would write it: one epoch for each learning rate."""
    device = next(model.parameters()).device
    x, y = (tensor.to(device) for tensor in data.train[:])
    optimizer = torch.optim.SGD(model.parameters(), 0, momentum=0.9, weight_decay=2e-4)
    attack = peer(model.eval(), data.shape, eps, steps)
    for rate in rates:
        optimizer.param_groups[0]["lr"] = rate
        for rows in torch.randperm(len(y), device=device).split(batch_size):
            model.eval()
            x_adv = attack(x[rows], y[rows])
            model.train()
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(x_adv), y[rows]).backward()
            optimizer.step()
    model.eval()

"""Train a network with interval bounds, which flatten its gradients, and compare the strong attack with Square."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import daat_toolkit as dt
from daat_toolkit.evaluation.certify import next_box

EPS, STEPS = 0.1, 600


def worst_logits(model: nn.Sequential, x: Tensor, y: Tensor, eps: float) -> Tensor:
    box = (x - eps).clamp(min=0), (x + eps).clamp(max=1)
    for layer in model:
        box = next_box(layer, *box)
    return torch.where(F.one_hot(y, 10).bool(), *box)


def main() -> None:
    torch.manual_seed(0)
    data = dt.load_data()
    model = nn.Sequential(
        nn.Conv2d(1, 8, 4, 2), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 13 * 13, 64), nn.ReLU(), nn.Linear(64, 10)
    )
    optimizer = torch.optim.Adam(model.parameters(), 2e-3)
    for step in range(STEPS):
        x, y = data.train[torch.randint(len(data.train), (64,))]
        worst = worst_logits(model, x, y, EPS * min(2 * step / STEPS, 1))
        optimizer.zero_grad()
        (F.cross_entropy(model(x), y) + F.cross_entropy(worst, y)).backward()
        optimizer.step()
    x, y = data.test[:100]
    print(dt.evaluate(model, (x, y), EPS, ["strong", "square"], progress=False))
    print(f"Proven by interval bounds: {dt.certify(model, x, y, EPS, method='ibp').double().mean():.1%}")


if __name__ == "__main__":
    main()

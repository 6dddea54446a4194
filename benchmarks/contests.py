"""The same work done by us and by other libraries, in turns: same network, images, batch size and threads."""

import copy
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import torch
from measuring import side_by_side, with_spread
from peers import Attack, Peer, train_with_peer
from torch import Tensor, nn

import daat_toolkit as dt

Times = dict[str, list[float]]
EPS = 8 / 255
# The radius at which PGD-20 leaves half of the example run's test images standing.
HALF_ROBUST = 0.145
TARGETS = {"small_cnn": 1.5, "resnet18": 1.35, "epoch": 1.3, "evaluation": 2.5, "speedrun": 16, "same optimiser": 2}
HEADING = "| Work | Ours | Fastest peer | Ratio | Target |\n|---|---|---|---|---|"


def fastest_peer(times: Times) -> str:
    return min((name for name in times if name != "ours"), key=lambda name: statistics.median(times[name]))


def ratios(times: Times) -> list[float]:
    return [theirs / ours for theirs, ours in zip(times[fastest_peer(times)], times["ours"], strict=True)]


def print_row(work: str, times: Times, target: float | None) -> None:
    peer, is_met = fastest_peer(times), statistics.median(ratios(times)) >= (target or 0)
    cells = [with_spread(times["ours"], " s"), f"{peer}: {with_spread(times[peer], ' s')}"]
    cells += [with_spread(ratios(times), "×"), f"≥ {target}×{'' if is_met else ', **missed**'}" if target else ""]
    print(f"| {work} | {' | '.join(cells)} |", flush=True)


@dataclass(frozen=True)
class Contest:
    device: torch.device
    peers: Mapping[str, Peer]

    def network(self, name: str, data: dt.Data) -> nn.Module:
        return dt.models.build(name, data.shape, 10).to(self.device).eval()

    def attack(self, name: str, data: dt.Data, batch_size: int, rounds: int) -> Times:
        """PGD-10 on one batch."""
        model, (x, y) = self.network(name, data), (tensor.to(self.device) for tensor in data.test[:batch_size])
        peers = {
            peer: partial(make(copy.deepcopy(model), data.shape, EPS, 10), x, y) for peer, make in self.peers.items()
        }
        return side_by_side({"ours": partial(dt.pgd, model, x, y, EPS, steps=10), **peers}, rounds)

    def epoch(self, data: dt.Data, rounds: int) -> tuple[Times, list[float]]:
        """Our DAAT epoch against their AT epoch, and the percentage of ours that calibration takes."""
        model, shares = self.network("small_cnn", data), []

        def ours() -> None:
            run = dt.train(
                data, "daat", model, epochs=1, steps=10, warmup=0, val_size=1, device=self.device, progress=False
            )
            shares.append(100 * run.history["calibration_seconds"].iloc[-1] / run.history["seconds"].iloc[-1])

        peers = {
            name: partial(train_with_peer, peer, copy.deepcopy(model), data, EPS, [0.05])
            for name, peer in self.peers.items()
        }
        return side_by_side({"ours": ours, **peers}, rounds), shares[1:]

    def evaluation(self, images: int, rounds: int) -> tuple[Times, dict[str, float]]:
        """PGD-20 on the example run's model, and the robust accuracy that each contender finds."""
        run, accuracy = dt.example_run(), {}
        model, (x, y) = run.model.to(self.device), (tensor.to(self.device) for tensor in run.data.test[:images])

        def ours() -> None:
            accuracy["ours"] = dt.evaluate(model, (x, y), HALF_ROBUST, "pgd-20@eps/8", progress=False).robust

        def theirs(name: str, attack: Attack) -> None:
            x_adv: Tensor = torch.cat([attack(*batch) for batch in zip(x.split(128), y.split(128), strict=True)])
            accuracy[name] = float((dt.models.predict(model, x_adv).argmax(1) == y).float().mean())

        peers: dict[str, Callable[[], object]] = {
            name: partial(theirs, name, make(copy.deepcopy(model), run.data.shape, HALF_ROBUST, 20))
            for name, make in self.peers.items()
        }
        return side_by_side({"ours": ours, **peers}, rounds), accuracy

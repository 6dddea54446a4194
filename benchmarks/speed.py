"""daat-toolkit against the fastest other library that is installed: same network, images, batch size and threads."""

import argparse
import statistics
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from contests import EPS, HALF_ROBUST, HEADING, TARGETS, Contest, fastest_peer, print_row
from measuring import cifar, in_new_process, machine, peak_bytes, seconds_for, side_by_side, with_spread
from peers import PEERS, train_with_muon, train_with_peer, versions
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

import daat_toolkit as dt

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
RESNET_BATCH = 128 if DEVICE == "cuda" else 32
CONTEST = Contest(torch.device(DEVICE), PEERS)
# A run of a few batches is timed here, not trained.
warnings.filterwarnings("ignore", ".*(collapsed|near chance)")
remarks: list[str] = []


def resnet_attack() -> None:
    times = CONTEST.attack("resnet18", cifar(), RESNET_BATCH, 5)
    print_row(f"PGD-10, ResNet-18, {RESNET_BATCH} images", times, TARGETS["resnet18"])
    with FlopCounterMode(display=False) as counter:
        dt.models.predict(CONTEST.network("resnet18", cifar()), cifar().test[:1][0])
    # A step is a forward pass and the input's gradient, which costs the same again.
    ours = 10 * 2 * RESNET_BATCH * counter.get_total_flops() / statistics.median(times["ours"]) / 1e9
    side = 8192 if DEVICE == "cuda" else 2048
    square = torch.rand(side, side, device=DEVICE)
    peak = 2 * side**3 / min(side_by_side({"product": lambda: square @ square}, 10)["product"]) / 1e9
    remarks.append(
        f"ResNet-18's attack runs at {ours:.0f} GFLOP/s: {ours / peak:.0%} of the matrix-multiply rate, {peak:.0f}."
    )


def epoch(peer: str) -> None:
    times, shares = Contest(CONTEST.device, {peer: PEERS[peer]}).epoch(cifar().subset(train=2560), 7)
    print_row("A DAAT epoch against the peer's AT epoch, 2,560 images", times, TARGETS["epoch"])
    remarks.append(f"Calibration takes {with_spread(shares, '%')} of a PGD-10 epoch; the target is 12% at most.")


def evaluation() -> None:
    times, accuracy = CONTEST.evaluation(2000, 5)
    print_row("PGD-20 evaluation, 2,000 images", times, TARGETS["evaluation"])
    peer, eps = fastest_peer(times), HALF_ROBUST
    remarks.append(
        f"The evaluated model, at ε = {eps}, scores {accuracy['ours']:.1%}, and {accuracy[peer]:.1%} by {peer}."
    )


def speedrun(peer: str) -> None:
    """Whole runs on the bundled sample, from nothing to a trained model, with the accuracy that each reaches."""
    data = dt.load_data()
    models: dict[str, nn.Module] = {}
    step_decay, muon = [0.05] * 9 + [0.005] * 4 + [0.0005] * 2, dt.recipes.get("speedrun").arguments

    def ours(name: str, **options: Any) -> float:
        def work() -> None:
            models[name] = dt.train(data, "at", progress=False, **options).model

        return seconds_for(work)

    def theirs(name: str, work: Callable[[nn.Module], None]) -> float:
        torch.manual_seed(0)
        models[name] = CONTEST.network("small_cnn", data)
        return seconds_for(lambda: work(models[name]))

    dt.train(data.subset(256, 20), "at", epochs=1, progress=False)  # Imports and first calls are timed for nobody.
    times = {
        "`speedrun`": ours("`speedrun`", recipe="speedrun"),
        "Our default": ours("Our default"),
        "Our SGD": ours("Our SGD", optimizer="sgd"),
        "The peer": theirs("The peer", lambda model: train_with_peer(PEERS[peer], model, data, 0.1, step_decay)),
        "The peer with Muon": theirs(
            "The peer with Muon", lambda model: train_with_muon(PEERS[peer], model, data, muon)
        ),
    }
    for name, target in (("The peer", TARGETS["speedrun"]), ("The peer with Muon", TARGETS["same optimiser"])):
        row = {"ours": [times["`speedrun`"]], peer: [times[name]]}
        print_row(f"`speedrun` against {name[0].lower()}{name[1:]}, a whole run of AT", row, target)
    for name, model in models.items():
        scores = dt.evaluate(model, data.test, 0.1, progress=False)
        remarks.append(f"{name} takes {times[name]:.1f} s to {scores.clean:.1%} clean and {scores.robust:.1%} robust.")


def memory_to_train(peer: str | None, batch_size: int) -> float:
    """Two epochs of one batch. An attack's peak does not depend on its length, so two steps stand for ten."""
    data = cifar().subset(train=batch_size, val=2, test=2)
    if peer:
        train_with_peer(PEERS[peer], CONTEST.network("resnet18", data), data, EPS, [0.01] * 2, steps=2)
    else:
        dt.train(data, "daat", "resnet18", epochs=2, steps=2, warmup=0, lr=0.01, progress=False)
    return (torch.cuda.max_memory_allocated() if DEVICE == "cuda" else peak_bytes()) / 2**20


def memory(peer: str) -> None:
    for size in (128, 32):
        ours, theirs = (in_new_process(memory_to_train, who, size) for who in (None, peer))
        cells = [f"Peak memory, training ResNet-18 at batch {size}", f"{ours:.0f} MiB", f"{peer}: {theirs:.0f} MiB"]
        print(f"| {' | '.join(cells)} | {ours / theirs:.2f}× | ≤ 1.1× |", flush=True)


def main() -> None:
    names = ["resnet", "epoch", "evaluation", "speedrun", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=names, default=names, help="the rows after the first")
    chosen = parser.parse_args().only
    print(f"{machine()}\nPeers: {versions()}\n\n{HEADING}")
    times = CONTEST.attack("small_cnn", cifar(), 128, 31)
    print_row("PGD-10, small CNN, 128 images", times, TARGETS["small_cnn"])
    peer = fastest_peer(times)
    rows: list[Callable[[], None]] = [
        resnet_attack,
        partial(epoch, peer),
        evaluation,
        partial(speedrun, peer),
        partial(memory, peer),
    ]
    for name, row in zip(names, rows, strict=True):
        if name in chosen:
            row()
    print("", *(f"- {remark}" for remark in remarks), sep="\n")


if __name__ == "__main__":
    main()

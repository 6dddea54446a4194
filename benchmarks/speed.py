"""daat-toolkit against the fastest other library that is installed: same network, images, batch size and threads."""

import argparse
import copy
import statistics
import warnings
from collections.abc import Callable
from functools import partial

import torch
from contests import EPS, HALF_ROBUST, HEADING, TARGETS, Contest, fastest_peer, print_row
from measuring import cifar, in_new_process, machine, peak_bytes, seconds_for, side_by_side, with_spread
from peers import PEERS, train_with_peer, versions
from torch.utils.flop_counter import FlopCounterMode

import daat_toolkit as dt

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
RESNET_BATCH = 128 if DEVICE == "cuda" else 32
CONTEST = Contest(torch.device(DEVICE), PEERS)
# A run of a few batches is timed here, not trained.
warnings.filterwarnings("ignore", ".*collapsed")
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


def fast_recipe(peer: str) -> None:
    data = dt.load_data()
    theirs, runs = CONTEST.network("small_cnn", data), []
    start = copy.deepcopy(theirs)
    torch.manual_seed(0)
    times = {
        "ours": [seconds_for(lambda: runs.append(dt.train(data, "at", start, recipe="fast", progress=False)))],
        peer: [
            seconds_for(
                lambda: train_with_peer(PEERS[peer], theirs, data, 0.1, [0.05] * 9 + [0.005] * 4 + [0.0005] * 2)
            )
        ],
    }
    print_row("The `fast` recipe against the peer's PGD-10 AT, a whole run", times, TARGETS["fast"])
    for name, model in (("The `fast` recipe", runs[0].model), ("The peer's AT", theirs)):
        scores = dt.evaluate(model, data.test, 0.1, progress=False)
        remarks.append(f"{name} reaches {scores.clean:.1%} clean and {scores.robust:.1%} under the strong attack.")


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
    names = ["resnet", "epoch", "evaluation", "fast", "memory"]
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
        partial(fast_recipe, peer),
        partial(memory, peer),
    ]
    for name, row in zip(names, rows, strict=True):
        if name in chosen:
            row()
    print("", *(f"- {remark}" for remark in remarks), sep="\n")


if __name__ == "__main__":
    main()

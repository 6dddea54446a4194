"""daat-toolkit against the fastest other library that is installed: same network, images, batch size and threads."""

import argparse
import copy
import statistics
import warnings
from collections.abc import Callable
from functools import partial

import torch
from measuring import cifar, in_new_process, machine, peak_bytes, seconds_for, side_by_side, with_spread
from peers import PEERS, Attack, train_with_peer, versions
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

import daat_toolkit as dt

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
RESNET_BATCH = 128 if DEVICE == "cuda" else 32
EPS = 8 / 255
# The radius at which PGD-20 leaves half of the example run's test images standing.
HALF_ROBUST = 0.145
# A run of a few batches is timed here, not trained.
warnings.filterwarnings("ignore", ".*collapsed")
remarks: list[str] = []


def network(name: str, data: dt.Data) -> nn.Module:
    return dt.models.build(name, data.shape, 10).to(DEVICE).eval()


def report(work: str, times: dict[str, list[float]], target: float) -> str:
    """Print a row, and return the fastest peer."""
    peer = min((name for name in times if name != "ours"), key=lambda name: statistics.median(times[name]))
    ratios = [theirs / ours for theirs, ours in zip(times[peer], times["ours"], strict=True)]
    cells = [
        work,
        with_spread(times["ours"], " s"),
        f"{peer}: {with_spread(times[peer], ' s')}",
        with_spread(ratios, "×"),
    ]
    print(f"| {' | '.join(cells)} | ≥ {target}× |", flush=True)
    return peer


def attack_times(name: str, batch_size: int, repeats: int) -> dict[str, list[float]]:
    model, (x, y) = network(name, cifar()), (tensor.to(DEVICE) for tensor in cifar().test[:batch_size])
    peers = {peer: partial(make(copy.deepcopy(model), cifar().shape, EPS, 10), x, y) for peer, make in PEERS.items()}
    return side_by_side({"ours": partial(dt.pgd, model, x, y, EPS, steps=10), **peers}, repeats)


def resnet_attack() -> None:
    times = attack_times("resnet18", RESNET_BATCH, 5)
    report(f"PGD-10, ResNet-18, {RESNET_BATCH} images", times, 1.35)
    with FlopCounterMode(display=False) as counter:
        dt.models.predict(network("resnet18", cifar()), cifar().test[:1][0])
    # A step is a forward pass and the input's gradient, which costs the same again.
    ours = 10 * 2 * RESNET_BATCH * counter.get_total_flops() / statistics.median(times["ours"]) / 1e9
    side = 8192 if DEVICE == "cuda" else 2048
    square = torch.rand(side, side, device=DEVICE)
    peak = 2 * side**3 / min(side_by_side({"product": lambda: square @ square}, 10)["product"]) / 1e9
    remarks.append(
        f"ResNet-18's attack runs at {ours:.0f} GFLOP/s: {ours / peak:.0%} of the matrix-multiply rate, {peak:.0f}."
    )


def epoch(peer: str) -> None:
    data, shares = cifar().subset(train=2560), []
    model = network("small_cnn", data)

    def ours() -> None:
        last = dt.train(data, "daat", model, epochs=1, steps=10, warmup=0, val_size=1, progress=False).history.iloc[-1]
        shares.append(100 * last["calibration_seconds"] / last["seconds"])

    theirs = partial(train_with_peer, PEERS[peer], copy.deepcopy(model), data, EPS, [0.05])
    report("A DAAT epoch against the peer's AT epoch, 2,560 images", side_by_side({"ours": ours, peer: theirs}, 7), 1.3)
    remarks.append(f"Calibration takes {with_spread(shares[1:], '%')} of a PGD-10 epoch; the target is 12% at most.")


def evaluation() -> None:
    run, eps = dt.example_run(), HALF_ROBUST
    model, (x, y) = run.model.to(DEVICE), (tensor.to(DEVICE) for tensor in run.data.test[:])
    accuracy: dict[str, float] = {}

    def ours() -> None:
        accuracy["ours"] = dt.evaluate(model, (x, y), eps, "pgd-20@eps/8", progress=False).robust

    def theirs(name: str, attack: Attack) -> None:
        x_adv: Tensor = torch.cat([attack(*batch) for batch in zip(x.split(128), y.split(128), strict=True)])
        accuracy[name] = float((dt.models.predict(model, x_adv).argmax(1) == y).float().mean())

    peers: dict[str, Callable[[], object]] = {
        name: partial(theirs, name, make(copy.deepcopy(model), run.data.shape, eps, 20)) for name, make in PEERS.items()
    }
    peer = report("PGD-20 evaluation, 2,000 images", side_by_side({"ours": ours, **peers}, 5), 2.5)
    remarks.append(
        f"The evaluated model, at ε = {eps}, scores {accuracy['ours']:.1%}, and {accuracy[peer]:.1%} by {peer}."
    )


def fast_recipe(peer: str) -> None:
    data = dt.load_data()
    theirs, runs = network("small_cnn", data), []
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
    report("The `fast` recipe against the peer's PGD-10 AT, a whole run", times, 3)
    for name, model in (("The `fast` recipe", runs[0].model), ("The peer's AT", theirs)):
        scores = dt.evaluate(model, data.test, 0.1, progress=False)
        remarks.append(f"{name} reaches {scores.clean:.1%} clean and {scores.robust:.1%} under the strong attack.")


def memory_to_train(peer: str | None, batch_size: int) -> float:
    """Two epochs of one batch. An attack's peak does not depend on its length, so two steps stand for ten."""
    data = cifar().subset(train=batch_size, val=2, test=2)
    if peer:
        train_with_peer(PEERS[peer], network("resnet18", data), data, EPS, [0.01] * 2, steps=2)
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
    print(f"{machine()}\nPeers: {versions()}\n\n| Work | Ours | Fastest peer | Ratio | Target |\n|---|---|---|---|---|")
    peer = report("PGD-10, small CNN, 128 images", attack_times("small_cnn", 128, 31), 1.5)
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

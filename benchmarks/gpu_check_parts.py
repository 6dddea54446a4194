"""The parts of `make gpu-check`. Each prints Markdown as it goes, and ends with one line that sums it up."""

import math
import os
import platform
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import torch
from contests import HEADING, TARGETS, Contest, print_row, ratios
from gpu_check import ROOT, SKIPPED
from measuring import machine, seconds_for, with_spread
from peers import PEERS, versions
from torch import Tensor, nn

import daat_toolkit as dt
from daat_toolkit.runtime.abilities import precision_on, suits_channels_last
from daat_toolkit.runtime.devices import choose_device, synchronize
from daat_toolkit.training.prepare import prepare
from daat_toolkit.training.trainer import Trainer

CPU = torch.device("cpu")
CIFAR_IMAGES, AIM_MINUTES = 50_000, 30


@dataclass(frozen=True)
class Size:
    batch: int
    #: For the paper's recipe.
    epoch_images: int
    #: For evaluations, and for the epoch against torchattacks.
    test_images: int
    train_images: int
    rounds: int
    #: The network whose step is timed at each precision.
    timed_model: str


FULL = Size(batch=128, epoch_images=CIFAR_IMAGES, test_images=2000, train_images=2560, rounds=5, timed_model="resnet18")
REDUCED = Size(batch=4, epoch_images=12, test_images=64, train_images=128, rounds=1, timed_model="small_cnn")


@dataclass(frozen=True)
class Check:
    """`deadline` is when the part will be ended, by `time.time`."""

    device: torch.device
    size: Size
    deadline: float = math.inf


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def heading(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def conclude(sentence: str, faults: list[str] | None = None) -> None:
    """With faults, the part fails."""
    if faults:
        sys.exit(f"Failed: {'; '.join(faults)}.")
    print(f"\n{sentence}")


def skip_without(packages: list[str], command: str) -> None:
    if missing := [name for name in packages if find_spec(name) is None]:
        print(f"Not installed: {', '.join(missing)}. With a network, run `{sys.executable} -m pip install {command}`.")
        sys.exit(SKIPPED)


def random_images(train: int, held_out: int) -> dt.Data:
    """Of CIFAR-10's shape and classes."""
    generator = torch.Generator().manual_seed(0)

    def split(count: int) -> tuple[Tensor, Tensor]:
        return torch.randint(256, (count, 3, 32, 32), generator=generator, dtype=torch.uint8), torch.arange(count) % 10

    # Every class must be among the images that are loaded.
    return dt.Data(*(split(max(count, 10)) for count in (train, held_out, held_out))).subset(train, held_out, held_out)


def relative_error(found: Tensor, expected: Tensor) -> float:
    return float((found - expected).norm() / expected.norm())


def flat_weights(model: nn.Module) -> Tensor:
    return torch.cat([weight.detach().cpu().flatten() for weight in model.parameters()])


def describe_machine(check: Check) -> None:
    device = check.device
    heading("Of", "Found")
    row("Hardware", machine())
    row("System", platform.platform())
    row("Python", f"{platform.python_version()}, `{sys.executable}`")
    row("daat-toolkit", dt.__version__)
    name = "Apple's GPU"
    if device.type == "cuda":
        card = torch.cuda.get_device_properties(device)
        name = card.name
        row("Card", f"{name}, compute capability {card.major}.{card.minor}, {card.total_memory / 2**30:.0f} GiB")
        row("Free memory", f"{torch.cuda.mem_get_info(device)[0] / 2**30:.1f} GiB")
        row("CUDA", torch.version.cuda or f"ROCm {torch.version.hip}")
    row('`precision="auto"`', precision_on(device, "auto"))
    row("Channels-last in float32", "yes" if suits_channels_last(device) else "no")
    if device.type == "cpu":
        conclude("**No GPU is used.** Every part runs on the CPU, much reduced, and its times say nothing of a GPU.")
    else:
        conclude(f"{name}, with torch {torch.__version__}.")


def agreement(check: Check) -> None:
    """The limits leave room for TF32's rounding, and for random starts, which differ between devices."""
    example, images, faults = dt.example_run(), check.size.test_images // 4, []
    (x, y), eps = example.data.test[:images], example.eps

    def compare(work: str, measure: str, difference: float, limit: float) -> None:
        row(work, measure, f"{difference:.2g}", f"{limit:.2g}")
        faults.extend([] if difference <= limit else [f"{work} differs by {difference:.2g}"])

    def both(work: Callable[[nn.Module, dict[str, Any]], Tensor]) -> tuple[Tensor, Tensor]:
        found = work(dt.example_run().model.to(check.device), {})
        return found.cpu(), work(dt.example_run().model.cpu(), {"fast_path": False})

    def step(model: nn.Module, path: dict[str, Any]) -> Tensor:
        trainer = prepare(example.data, "natural", model=model, device=next(model.parameters()).device, **path)
        trainer.learner.step(torch.arange(images).to(trainer.device))
        return flat_weights(trainer.model) - flat_weights(model)

    def perturbation(model: nn.Module, path: dict[str, Any]) -> Tensor:
        return dt.pgd(model, x, y, 1.0, norm="l2", steps=3, random_start=False, **path) - x

    def verdicts(model: nn.Module, path: dict[str, Any]) -> Tensor:
        return torch.tensor(dt.evaluate(model, (x, y), eps, progress=False, **path).samples["robust"].tolist())

    def radii(model: nn.Module, path: dict[str, Any]) -> Tensor:
        return dt.min_radius(model, x[: images // 8], y[: images // 8], progress=False, **path)

    print("The example run's model on this device, against the CPU without the fast path.\n")
    heading("Work", "Measure", "Difference", "Limit")
    compare("Logits", "relative error", relative_error(*both(lambda model, _: dt.models.predict(model, x))), 0.01)
    compare("A training step", "relative error of the weights' change", relative_error(*both(step)), 0.1)
    compare("Three steps of L2 PGD", "relative error of the perturbations", relative_error(*both(perturbation)), 0.1)
    differing = int(torch.ne(*both(verdicts)).sum())
    compare(f'`"strong"` on {images} images', "samples with another verdict", differing, images // 100)
    compare(f"Minimal radii of {images // 8} images", "relative error", relative_error(*both(radii)), 0.03)

    # A CPU has already made the default run: it is the example.
    data = example.data if check.size == FULL else example.data.subset(train=check.size.train_images, val=100)
    options: dict[str, Any] = {"epochs": example.settings.epochs if check.size == FULL else 1, "progress": False}
    run = dt.train(data, device=check.device, **options)
    on_cpu = example if check.size == FULL else dt.train(data, device=CPU, fast_path=False, **options)
    for kind in ("clean", "robust"):
        found, expected = (100 * float(each.history[f"val_{kind}"].iloc[-1]) for each in (run, on_cpu))
        compare(f"A DAAT run's {kind} accuracy", f"points: {found:.1f} and {expected:.1f}", abs(found - expected), 4)
    print(f"\nThat run of {options['epochs']} × {len(data.train):,} images took {run.history['seconds'].sum():.1f} s.")
    conclude("Logits, gradients, attacks, verdicts and training agree with the CPU's.", faults)


class EpochClock(dt.Observer):
    """Stops a run after one epoch, or sooner if that cannot end before `deadline`."""

    def __init__(self, deadline: float) -> None:
        self.deadline, self.batches, self.whole = deadline, 0, math.nan

    def on_start(self, trainer: Trainer) -> None:
        synchronize(trainer.device)
        self.started = time.time()

    def on_batch(self, trainer: Trainer) -> None:
        self.batches += 1
        # Validating, calibrating and saving are still to come.
        is_late = time.time() > self.started + 0.85 * (self.deadline - self.started) and self.batches > 1
        if self.batches in (1, trainer.batches_per_epoch) or is_late:
            synchronize(trainer.device)
            self.latest = time.time()
        if self.batches == 1:
            self.first = self.latest
        if is_late:
            raise dt.StopTraining

    def on_epoch(self, trainer: Trainer) -> None:
        self.whole = time.time() - self.started
        raise dt.StopTraining

    @property
    def step_seconds(self) -> float:
        """Leaving out the first, which checks the fast path."""
        return (self.latest - self.first) / (self.batches - 1)


def duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.1f} hours"


def paper_epoch(check: Check) -> None:
    size, epochs = check.size, dt.recipes.get("cifar10").arguments["epochs"]
    data, findings = random_images(size.epoch_images, max(2, size.epoch_images // 50)), []
    choices = list(dict.fromkeys(["float32", precision_on(check.device, "auto")]))

    def timed(data: dt.Data, precision: str, deadline: float) -> tuple[EpochClock, str]:
        options: dict[str, Any] = {"batch_size": size.batch, "precision": precision, "device": check.device}
        with tempfile.TemporaryDirectory() as out:
            clock = EpochClock(deadline)
            run = dt.train(data, recipe="cifar10", warmup=0, out=out, progress=False, observers=[clock], **options)
            return clock, run.record["started_on"]["path"]

    print(
        f'DAAT with `recipe="cifar10"`, past its warm-up: ResNet-18 and PGD-10, at batch {size.batch}, on '
        f"{size.epoch_images:,} random images. A whole epoch includes calibration, validation and saving.\n"
    )
    heading("Precision", "Path", "Timed", "A step", f"An epoch of {CIFAR_IMAGES:,}", f"{epochs} epochs")
    for left, precision in zip(range(len(choices), 0, -1), choices, strict=True):
        if check.device != CPU:  # Kernels are loaded and planned once in a run, for the short last batch too.
            few = data.subset(train=size.batch + size.epoch_images % size.batch, val=size.batch)
            timed(few, precision, math.inf)
        clock, path = timed(data, precision, time.time() + (check.deadline - 5 - time.time()) / left)
        is_whole = size.epoch_images == CIFAR_IMAGES and not math.isnan(clock.whole)
        seconds = clock.whole if is_whole else clock.step_seconds * math.ceil(CIFAR_IMAGES / size.batch)
        basis = "a whole epoch" if is_whole else f"{clock.batches - 1} steps alone"
        row(
            precision,
            path,
            basis,
            f"{1000 * clock.step_seconds:,.0f} ms",
            f"{seconds:,.1f} s",
            duration(epochs * seconds),
        )
        findings.append(f"{duration(epochs * seconds)} in {precision}")
    conclude(f"{epochs} epochs would take {' or '.join(findings)}. The aim is {AIM_MINUTES} minutes on an H100.")


def weights_change(check: Check, **options: Any) -> Tensor:
    """In one DAAT step from the example run's model. The random starts are the same every time."""
    example = dt.example_run()
    trainer = prepare(example.data, model=example.model, warmup=0, device=check.device, **options)
    trainer.learner.step(torch.arange(check.size.batch).to(check.device))
    return flat_weights(trainer.model) - flat_weights(example.model)


def step_times(check: Check, **options: Any) -> list[str]:
    """Of the paper's recipe: the first step, later ones, and the peak memory on a card."""
    size, on_cuda = check.size, check.device.type == "cuda"
    options |= {"model": size.timed_model, "batch_size": size.batch, "device": check.device}
    trainer = prepare(random_images(size.batch, 2), recipe="cifar10", warmup=0, **options)
    rows = trainer.context.epoch_batches()[0]

    def seconds_a_step(steps: int) -> float:
        return seconds_for(lambda: [trainer.learner.step(rows) for _ in range(steps)]) / steps

    first = seconds_a_step(1)
    if on_cuda:
        torch.cuda.reset_peak_memory_stats(check.device)
    # Steps in a row let the host run ahead of the device, as it does in training. A slow device has no need.
    steps = 4 if seconds_a_step(1) < 0.2 else 1
    times = [1000 * seconds_a_step(steps) for _ in range(size.rounds)]
    memory = f"{torch.cuda.max_memory_allocated(check.device) / 2**20:,.0f} MiB" if on_cuda else ""
    return [f"{first:.1f} s", with_spread(times, " ms"), memory]


def compare_steps(check: Check, variants: dict[str, dict[str, Any]]) -> list[str]:
    """Print a table, and return the faults. One variant's error does not stop the next."""
    expected, faults, limit = weights_change(check), [], 0.3
    print(
        f"The error is that of the weights' change in one DAAT step of the example run's model, relative to plain "
        f"float32's; the limit is {limit}. Times are of `{check.size.timed_model}` with PGD-10, at batch "
        f"{check.size.batch}.\n"
    )
    heading("Setting", "Error", "First step", "Later steps", "Peak memory")
    for name, options in variants.items():
        print(f"| {name} ", end="")
        try:
            error = relative_error(weights_change(check, **options), expected)
            faults += [] if error <= limit else [f"{name} is off by {error:.2g}"]
            print(f"| {error:.2g} ", end="")
            row(*step_times(check, **options))
        except Exception as failure:
            row("**failed**")
            sys.excepthook(type(failure), failure, failure.__traceback__)
            faults.append(f"{name} raised {type(failure).__name__}")
    return faults


def precisions(check: Check) -> None:
    usable, refusals = [], []
    for precision in ("float32", "bf16", "fp16"):
        try:
            usable.append(precision_on(check.device, precision))
        except ValueError as refusal:
            refusals.append(str(refusal))
    faults = compare_steps(check, {precision: {"precision": precision} for precision in usable})
    conclude(" ".join([f"A step in {' or '.join(usable[1:])} is float32's to within rounding.", *refusals]), faults)


def compiled(check: Check) -> None:
    precision = precision_on(check.device, "auto")
    faults = compare_steps(check, {f"{precision}, compiled": {"precision": precision, "compile": True}})
    conclude(f"A compiled step in {precision} is the plain one to within rounding.", faults)


def against_torchattacks(check: Check) -> None:
    skip_without(["torchattacks"], "--no-deps torchattacks")
    size, contest = check.size, Contest(check.device, {"torchattacks": PEERS["torchattacks"]})
    data, medians = random_images(size.train_images, size.batch), []

    def show(kind: str, work: str, times: dict[str, list[float]]) -> None:
        print_row(work, times, TARGETS[kind])
        medians.append(statistics.median(ratios(times)))

    print(f"`make bench`'s first rows against {versions().split(', ')[0]}, with random images in CIFAR-10's place.")
    print(f"A missed target does not fail the check.\n\n{HEADING}")
    for name, title, rounds in (
        ("small_cnn", "small CNN", 6 * size.rounds + 1),
        ("resnet18", "ResNet-18", size.rounds),
    ):
        show(name, f"PGD-10, {title}, {size.batch} images", contest.attack(name, data, size.batch, rounds))
    work = f"A DAAT epoch against the peer's AT epoch, {size.train_images:,} images"
    show("epoch", work, contest.epoch(data, size.rounds)[0])
    times, accuracy = contest.evaluation(size.test_images, size.rounds)
    show("evaluation", f"PGD-20 evaluation, {size.test_images:,} images", times)
    scores = f"robust accuracy is {accuracy['ours']:.1%} by our attack and {accuracy['torchattacks']:.1%} by theirs"
    print(f"\nIn that evaluation, {scores}.")
    is_weaker = accuracy["ours"] - accuracy["torchattacks"] > max(0.02, 2 / size.test_images)
    conclude(f"We run at {min(medians):.2f} to {max(medians):.2f} times its speed.", [scores] if is_weaker else [])


class Tally:
    """A pytest plugin. It prints a failure at once, so that running out of time later does not lose it."""

    def __init__(self) -> None:
        self.out, self.passed, self.skipped = sys.stdout, 0, 0
        self.failed: list[str] = []

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.passed += report.passed and report.when == "call"
        self.skipped += report.skipped
        if report.failed:
            self.failed.append(report.nodeid.split("::")[-1])
            print(f"`{report.nodeid}` failed:\n\n````text\n{report.longreprtext}\n````\n", file=self.out)

    def pytest_collectreport(self, report: Any) -> None:
        self.pytest_runtest_logreport(report)


def gpu_tests(check: Check) -> None:
    skip_without(["pytest", "hypothesis"], "pytest hypothesis")
    import pytest

    chosen, where = ("not gpu and not full", "the stand-in") if check.device == CPU else ("gpu", "this device")
    print(f'`pytest tests/test_gpu.py -m "{chosen}"`\n')
    # Other projects' plugins have nothing to add, and can be slow or broken.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    arguments = [str(ROOT / "tests" / "test_gpu.py"), "-m", chosen, "-q", "--tb=short", "-p", "no:cacheprovider"]
    tally = Tally()
    with redirect_stdout(sys.stderr):
        status = pytest.main([*arguments, "--no-summary"], [tally])
    faults = tally.failed or ([f"pytest ended with {status!r}"] if status or not tally.passed else [])
    conclude(f"{tally.passed} tests passed on {where}, and {tally.skipped} do not apply to it.", faults)


WORK: dict[str, Callable[[Check], None]] = {
    "machine": describe_machine,
    "agreement": agreement,
    "epoch": paper_epoch,
    "precisions": precisions,
    "torchattacks": against_torchattacks,
    "tests": gpu_tests,
    "compile": compiled,
}


def main(name: str, deadline: str, wanted: str) -> None:
    # Runs of a few batches are timed here, not trained.
    warnings.filterwarnings("ignore", ".*(collapsed|one class|near chance)")
    if name != "machine":
        warnings.filterwarnings("ignore", ".*the CPU is used")
    device = choose_device(wanted or None)
    WORK[name](Check(device, REDUCED if device == CPU else FULL, float(deadline)))


if __name__ == "__main__":
    main(*sys.argv[1:])

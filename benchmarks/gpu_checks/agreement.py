"""The same work on the device and on the CPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

import daat_toolkit as dt
from daat_toolkit.training.setup import prepare

from .printing import conclude, heading, row
from .sizes import CPU, FULL, Check
from .tensors import flat_weights, relative_error


def agreement(check: Check) -> None:
    """The limits leave room for TF32, and for other random starts, which change about 3 verdicts in 500."""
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
    compare(f'`"strong"` on {images} images', "samples with another verdict", differing, images // 50)
    compare(f"Minimal radii of {images // 8} images", "relative error", relative_error(*both(radii)), 0.1)

    # A CPU has already made the default run: it is the example.
    data = example.data if check.size == FULL else example.data.subset(train=check.size.train_images, val=100)
    options: dict[str, Any] = {"epochs": example.settings.epochs if check.size == FULL else 1, "progress": False}
    options["optimizer"] = example.settings.optimizer
    run = dt.train(data, device=check.device, **options)
    on_cpu = example if check.size == FULL else dt.train(data, device=CPU, fast_path=False, **options)
    for kind in ("clean", "robust"):
        found, expected = (100 * float(each.history[f"val_{kind}"].iloc[-1]) for each in (run, on_cpu))
        compare(f"A DAAT run's {kind} accuracy", f"points: {found:.1f} and {expected:.1f}", abs(found - expected), 4)
    print(f"\nThat run of {options['epochs']} × {len(data.train):,} images took {run.history['seconds'].sum():.1f} s.")
    conclude("Logits, gradients, attacks, verdicts and training agree with the CPU's.", faults)

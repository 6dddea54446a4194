"""How often work waits for an accelerator, and how many batch sizes it uses, counted on the tests' stand-in device."""

import argparse
import sys
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import daat_toolkit as dt
from daat_toolkit.training.setup import prepare
from daat_toolkit.training.validation import Validation

sys.path.append(str(Path(__file__).parent.parent / "tests"))
stand_in_device = import_module("stand_in_device")

STEPS: dict[str, dict[str, Any]] = {
    "DAAT": {"method": "daat", "warmup": 0},
    "DAAT, fast": {"method": "daat", "warmup": 0, "recipe": "fast"},
    "DAAT, fp16": {"method": "daat", "warmup": 0, "precision": "fp16", "steps": 1},
    "FAT": {"method": "fat"},
    "IAAT": {"method": "iaat", "warmup": 0},
    "MMA": {"method": "mma"},
}


def count(gpu: Any, name: str, work: Callable[[], object], show_lines: bool) -> None:
    gpu.reset()
    result = work()
    print(f"| {name} | {gpu.waits.total()} | {len(gpu.batch_sizes)} | {result if isinstance(result, float) else ''} |")
    if show_lines:
        print(gpu.waits.most_common(), sorted(gpu.batch_sizes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", action="store_true", help="also show which lines waited, and the sizes")
    show_lines = parser.parse_args().lines
    warnings.simplefilter("ignore")
    run = dt.example_run()
    data, model, eps = run.data, run.model, run.settings.eps
    images = data.test[:1000]
    print("| Work | Waits | Batch sizes | Robust accuracy |\n|---|---|---|---|")
    with stand_in_device.Accelerator(stand_in_device.T4) as gpu:
        measure = partial(count, gpu, show_lines=show_lines)
        for name, options in STEPS.items():
            trainer = prepare(data, model=model, eps=eps, **options)
            measure(f"A step of {name}", partial(trainer.learner.step, trainer.context.shuffled_batches()[0]))
        validate = Validation(trainer.context, model.to(gpu.device), data.test, 1000)
        measure("Validating 1,000 images", lambda: validate()["val_robust"])
        measure('"strong" on 1,000 images', lambda: dt.evaluate(model, images, eps, progress=False).robust)


if __name__ == "__main__":
    main()

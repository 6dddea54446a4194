"""Data-Adaptive Adversarial Training (Yang and Xu, ECCV 2022), with a reconstructed update rule.

Names resolve on first use, so that importing the package does not load torch.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from .runtime.moved_names import MovedNames as _MovedNames

__version__ = "0.3.0"

sys.meta_path.insert(0, _MovedNames())

__all__ = [
    "AdaptiveRadii",
    "Comparison",
    "Data",
    "Observer",
    "Report",
    "Run",
    "StopTraining",
    "TensorBoard",
    "TrainingError",
    "accuracy_curve",
    "compare",
    "course",
    "cw",
    "doctor",
    "evaluate",
    "example_run",
    "fgsm",
    "interrupted_run",
    "label_issues",
    "load_data",
    "load_run",
    "methods",
    "min_radius",
    "models",
    "pgd",
    "plots",
    "radius_agreement",
    "rank_samples",
    "recipes",
    "resume",
    "rules",
    "theory",
    "train",
    "widgets",
]

if TYPE_CHECKING:
    from . import course, methods, models, plots, recipes, rules, theory, widgets
    from .training import interrupted_run, resume, train
    from .attacks import cw, fgsm, pgd
    from .values.curves import accuracy_curve, radius_agreement
    from .checkup.doctor import doctor
    from .data import Data, load_data
    from .evaluation import Report, evaluate, min_radius
    from .experiments.compare import compare
    from .experiments.comparison import Comparison
    from .training.tensorboard import TensorBoard
    from .training.own_loop import AdaptiveRadii
    from .training.trainer import Observer, StopTraining
    from .runs import Run, example_run, load_run
    from .runs.checkpoint import TrainingError
    from .samples import label_issues, rank_samples
else:
    _HOMES = {
        "training": ["interrupted_run", "resume", "train"],
        "attacks": ["cw", "fgsm", "pgd"],
        "values.curves": ["accuracy_curve", "radius_agreement"],
        "checkup.doctor": ["doctor"],
        "data": ["Data", "load_data"],
        "evaluation": ["Report", "evaluate", "min_radius"],
        "experiments.compare": ["compare"],
        "experiments.comparison": ["Comparison"],
        "training.tensorboard": ["TensorBoard"],
        "training.own_loop": ["AdaptiveRadii"],
        "training.trainer": ["Observer", "StopTraining"],
        "runs": ["Run", "example_run", "load_run"],
        "runs.checkpoint": ["TrainingError"],
        "samples": ["label_issues", "rank_samples"],
    }

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = next((home for home, names in _HOMES.items() if name in names), None)
        return getattr(import_module(f".{home}", __name__), name) if home else import_module(f".{name}", __name__)

    def __dir__():
        return __all__

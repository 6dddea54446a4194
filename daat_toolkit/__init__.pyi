from . import course, methods, models, plots, recipes, rules, theory, widgets
from .analysis.label_issues import label_issues
from .analysis.ranking import rank_samples
from .attacks.standard import cw, fgsm, pgd
from .data.dataset import Data
from .data.load import load_data
from .diagnostics import doctor
from .evaluation.certify import certify
from .evaluation.evaluate import evaluate
from .evaluation.min_radius import min_radius
from .evaluation.report import Report
from .experiments.compare import Comparison, compare
from .radius_stats import accuracy_curve, radius_agreement
from .errors import TrainingError
from .runs.run import Run, example_models, example_run, load_run
from .training.custom_loop import AdaptiveRadii
from .training.observers import TensorBoard
from .training.resume import resume
from .training.train import interrupted_run, train
from .training.trainer import Observer, StopTraining

__version__: str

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
    "certify",
    "compare",
    "course",
    "cw",
    "doctor",
    "evaluate",
    "example_models",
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

"""Train a warm-up once, and carry on from it in several ways.

DAAT's warm-up is plain AT at ε, and every epoch seeds its own generators. So a fork of DAAT equals a run of its own.
"""

from dataclasses import replace
from pathlib import Path

import torch

from daat_toolkit.runs.record import Checkpoint, snapshot
from daat_toolkit.training.trainer import Trainer


def shared_warm_up(trainer: Trainer, epochs: int, path: Path) -> Checkpoint:
    """The first epochs of a run, kept in `path` after each."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        trainer.restore(Checkpoint(**torch.load(path)))
    while trainer.epoch < epochs:
        trainer.fit(epochs=1)
        torch.save(vars(trainer.checkpoint), partial := path.with_suffix(".partial"))
        partial.replace(path)
    return trainer.checkpoint


def fork(warm_up: Checkpoint, trainer: Trainer) -> None:
    """Bring a fresh trainer to the end of the warm-up. It keeps its own radii and calibrator."""
    shared = {name: value for name, value in warm_up.state.items() if not name.startswith("policy.")}
    trainer.restore(replace(warm_up, state=trainer.checkpoint.state | shared))
    # c is fitted at an epoch's end, with the generator as that epoch's shuffle left it.
    trainer.context.enter_epoch(warm_up.epoch - 1)
    trainer.context.shuffled_batches()
    trainer.learner.policy.end_epoch(trainer.context)
    trainer.checkpoint = replace(warm_up, state=snapshot(trainer.learner.state_dict()))

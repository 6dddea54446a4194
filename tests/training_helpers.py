"""What the tests of training share."""

import pandas as pd
import torch

import daat_toolkit as dt


def train(data, method="daat", **options):
    return dt.train(
        data, method, **{"epochs": 3, "steps": 2, "batch_size": 64, "progress": False, "device": "cpu"} | options
    )


def assert_same_weights(first, second):
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


def assert_same_run(first, second):
    assert_same_weights(first.model, second.model)
    assert_same_weights(first.best_model, second.best_model)
    assert torch.equal(first.radii, second.radii)
    untimed = [run.history.filter(regex="^(?!.*seconds)") for run in (first, second)]
    pd.testing.assert_frame_equal(*untimed, check_exact=True)


class At(dt.Observer):
    """Does something once, at the first batch that passes a fraction of the run."""

    def __init__(self, fraction, action):
        self.fraction, self.action = fraction, action

    def on_batch(self, trainer):
        if self.action and trainer.fraction_done > self.fraction:
            action, self.action = self.action, None
            action(trainer)


def raising(error):
    def action(trainer):
        raise error

    return action


def stop_at(fraction):
    return [At(fraction, raising(dt.StopTraining))]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

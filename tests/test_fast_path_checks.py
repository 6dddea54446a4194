"""The fast path gives way when it differs from the model, says why, and never crashes the process."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn
from training_helpers import train

import daat_toolkit as dt
from daat_toolkit.models.fused import frozen


class Shifted(nn.Module):
    """`shift` is a plain attribute, so a stand-in keeps the value that it was made with."""

    def __init__(self, shift=0.0, from_size=0):
        super().__init__()
        self.conv, self.head, self.shift, self.from_size = nn.Conv2d(1, 4, 4, 4), nn.Linear(196, 10), shift, from_size

    def forward(self, x):
        differs = len(x) >= self.from_size and (not self.from_size or type(self.conv) is nn.Conv2d)
        return self.head((self.conv(x) + self.shift * differs).relu().flatten(1))


def test_a_drift_in_training_ends_the_fast_path_and_is_recorded(tiny, tmp_path):
    class Anneal(dt.Observer):
        def on_epoch(self, trainer):
            trainer.context.model.shift += 0.3

        def on_end(self, trainer):
            x = tiny.test[:8][0]
            assert torch.equal(trainer.context.network(x), trainer.context.model(x))

    with pytest.warns(UserWarning, match="From epoch 2 .* plain: the fast logits were"):
        train(tiny, "at", model=Shifted(), epochs=3, observers=[Anneal()], out=tmp_path)
    run = dt.load_run(tmp_path)
    assert run.record["started_on"]["path"] == "fast" and run.history["fast_path"].tolist() == [1, 0, 0]


@pytest.mark.filterwarnings("ignore:The model predicts one class", "ignore:.*near chance")
def test_a_difference_that_needs_a_real_batch_is_found(tiny):
    model, (x, y) = Shifted(1.0, from_size=3), tiny.test[:]
    with frozen(model, x) as network:
        assert network.is_fast
    assert dt.evaluate(model, (x, y), 0.1, "fgsm").settings["path"].startswith("plain: the fast logits were")
    assert torch.equal(*(dt.pgd(model, x, y, 0.1, seed=0, batch_size=16, fast_path=flag) for flag in (True, False)))


def test_a_check_draws_no_random_number_and_leaves_no_gradient(tiny):
    model, x = dt.models.build("small_cnn", tiny.shape, 10), tiny.test[:][0]
    with frozen(model, x) as network:
        state = torch.get_rng_state()
        network.check(x)
        assert network.path == "fast" and torch.equal(state, torch.get_rng_state())
    assert all(weight.grad is None for weight in model.parameters())


ENTRIES = {
    "fgsm": lambda model, x, y, **options: dt.fgsm(model, x, y, 0.1, **options),
    "pgd": lambda model, x, y, **options: dt.pgd(model, x, y, 0.1, steps=2, **options),
    "cw": lambda model, x, y, **options: dt.cw(model, x, y, 0.1, steps=2, **options),
    "min_radius": dt.min_radius,
    "evaluate": lambda model, x, y, **options: dt.evaluate(model, (x, y), 0.1, "fgsm", source=model, **options),
}


@pytest.mark.parametrize("entry", ENTRIES)
def test_fast_path_false_runs_the_model_itself(tiny, entry):
    class Telling(Shifted):
        def forward(self, x):
            layers.add(type(self.conv))
            return super().forward(x)

    model, x, layers = Telling(), tiny.test[:2][0], set()
    y = model(x).argmax(1)
    ENTRIES[entry](model, x, y, fast_path=False)
    assert layers == {nn.Conv2d}
    ENTRIES[entry](model, x, y)
    assert len(layers) == 2
    with pytest.raises(ValueError, match="True or False"):
        ENTRIES[entry](model, x, y, fast_path="no")


def test_the_report_says_which_path_ran_and_why(tiny):
    def path(model, **options):
        return dt.evaluate(model, tiny.test[:4], 0.1, "fgsm", **options).settings["path"]

    model = Shifted()
    assert (path(model), path(model, fast_path=False)) == ("fast", "plain: fast_path=False")
    with model.head.register_forward_hook(lambda *_: None):
        assert path(model) == "plain: the model has hooks"
    assert "in place" in path(nn.Sequential(nn.Hardtanh(0, 1, inplace=True), model))
    assert "float64" in path(model.double())


@pytest.mark.parametrize("count", [60, pytest.param(3000, marks=pytest.mark.full)])
@pytest.mark.integration
def test_no_convolution_crashes_the_process(count):
    script = Path(__file__).with_name("odd_convolutions.py")
    child = subprocess.run([sys.executable, script, str(count)], capture_output=True, text=True)
    assert child.returncode == 0, (child.stdout.splitlines()[-1:], child.stderr[-2000:])

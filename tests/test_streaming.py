"""Images that are on disk, or too many for the device, train as if they were on it, and no step waits for them."""

import numpy as np
import pytest
import torch
from stand_in_device import MAC, Accelerator
from torch import nn
from training_helpers import stop_at

import daat_toolkit as dt
from daat_toolkit.data.memmap import Streamed

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed")  # The images are noise.
X = np.random.default_rng(0).integers(0, 256, (48, 3, 16, 16), dtype=np.uint8)
Y = np.arange(48) % 3
METHODS = {"daat": {}, "fast": {"recipe": "fast", "augment": True}, "separate": {"calibrator": "separate"}}


class Steps(dt.Observer):
    """The waits in each epoch's steps after the first, which checks the fast path."""

    def __init__(self, gpu):
        self.gpu, self.waits, self.before = gpu, 0, None

    def on_batch(self, trainer):
        self.waits += 0 if self.before is None else self.gpu.waits.total() - self.before
        self.before, self.is_streamed = self.gpu.waits.total(), isinstance(trainer.context.x, Streamed)

    def on_epoch(self, trainer):
        self.before = None


def train(data, gpu, observers=(), **options):
    torch.manual_seed(0)
    model = nn.Sequential(nn.AvgPool2d(4), nn.Flatten(), nn.Linear(48, 3))
    given = {"epochs": 2, "steps": 1, "warmup": 1, "batch_size": 8, "progress": False} | options
    return dt.train(data, model=model, observers=[steps := Steps(gpu), *observers], **given), steps


def outcome(run):
    return run.radii.tolist(), run.history.loss.tolist(), [weight.tolist() for weight in run.model.parameters()]


@pytest.mark.parametrize("method", METHODS)
def test_streaming_changes_no_weight_and_adds_no_wait(method, monkeypatch):
    with Accelerator() as gpu:
        resident, resident_steps = train((X, Y), gpu, **METHODS[method])
        on_disk = train(dt.load_data((X, Y), on_disk=True), gpu, **METHODS[method])
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (X.nbytes, gpu.memory))
        for run, steps in (on_disk, train((X, Y), gpu, **METHODS[method])):
            assert steps.is_streamed and not resident_steps.is_streamed
            assert outcome(run) == outcome(resident) and steps.waits == resident_steps.waits
        monkeypatch.undo()


@pytest.mark.parametrize("card", [{}, pytest.param({"card": MAC}, marks=pytest.mark.full)], ids=["cuda", "mps"])
def test_more_images_than_the_device_can_hold(card):
    many = np.tile(X, (30, 1, 1, 1)), np.tile(Y, 30)
    with Accelerator(**card, memory=many[0].nbytes * 9 // 10) as gpu:
        data = dt.Data(many, (X[:4], Y[:4]), (X[:4], Y[:4]))
        run, steps = train(data, gpu, recipe="fast", epochs=1, batch_size=32)
        assert run.finished and steps.is_streamed


def test_a_streamed_warm_start_resumes_from_the_middle_of_an_epoch(tmp_path):
    with Accelerator() as gpu:
        data = dt.load_data((X, Y), on_disk=True)
        stopped, _ = train(data, gpu, stop_at(0.7), recipe="fast", out=tmp_path)
        assert outcome(dt.resume(stopped, progress=False)) == outcome(train((X, Y), gpu, recipe="fast")[0])


def test_written_rows_land_when_they_have_arrived():
    with Accelerator() as gpu:
        table = Streamed(torch.zeros(4), gpu.device)
        for row in range(4):
            table[torch.tensor([row])] = torch.full([1], row + 1.0, device=gpu.device)
        assert table.host[0] == 1 and table.host[3] == 0 and not gpu.waits
        table.flush()
        assert table.host.tolist() == [1, 2, 3, 4]

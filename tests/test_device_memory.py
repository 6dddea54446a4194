"""An error for want of memory holds nothing on the device, so the advice to try again can be followed."""

import pytest
import torch
from stand_in_device import MAC, T4, Accelerator

import daat_toolkit as dt

QUICK = {"epochs": 1, "steps": 1, "val_size": 8, "progress": False}


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(train=96, val=8, test=96)


@pytest.mark.filterwarnings("ignore:.*(collapse|path is plain)")
@pytest.mark.parametrize("card", [T4, pytest.param(MAC, marks=pytest.mark.full)])
def test_a_batch_that_is_too_large_can_be_halved(few, card):
    with Accelerator(card) as gpu:
        dt.train(few, "at", batch_size=48, **QUICK)
    with Accelerator(card, memory=int(1.05 * gpu.peak)) as gpu:
        with pytest.raises(dt.TrainingError, match="batch_size=48") as failure:
            dt.train(few, "at", batch_size=96, **QUICK)
        assert gpu.allocated == 0 and "It happened at" in failure.value.__cause__.__notes__[0]
        assert dt.resume(failure.value.run, batch_size=48, progress=False).finished


@pytest.mark.parametrize("memory", [50_000, pytest.param(200_000, marks=pytest.mark.full)])
def test_no_room_for_the_model_and_the_data(few, memory):
    with Accelerator(memory=memory) as gpu:
        with pytest.raises(dt.TrainingError, match="out of memory before the first batch") as failure:
            dt.train(few, **QUICK)
        assert gpu.allocated == 0 < gpu.peak and failure.value.__cause__


@pytest.mark.parametrize(
    "work",
    [
        lambda model, x, y: dt.evaluate(model, (x, y), 0.1),
        pytest.param(lambda model, x, y: dt.pgd(model, x, y, 0.1), marks=pytest.mark.full),
        pytest.param(dt.min_radius, marks=pytest.mark.full),
    ],
)
def test_an_attack_leaves_only_the_model(few, work, monkeypatch):
    # Batches are sized to the free memory, so this takes a device that promises more than it has.
    monkeypatch.setattr("daat_toolkit.evaluation.attacked_model.free_device_memory", lambda device: 2**40)
    with Accelerator() as gpu:
        model = dt.example_run().model.cuda()
        gpu.memory = (before := gpu.allocated) + 2**20
        with pytest.raises(torch.OutOfMemoryError) as failure:
            work(model, *few.test[:])
        assert gpu.allocated == before < gpu.peak and failure.value.__traceback__

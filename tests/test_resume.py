"""Each thing that a resumed run must take from the one before, and each that must be the same."""

import shutil

import pytest
import torch
from torch import nn
from training_helpers import assert_same_run, contents, stop_at, train

import daat_toolkit as dt
from daat_toolkit.training.setup import prepare

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed")  # The runs are tiny.


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(32, 8, 8)


def with_dropout(seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Flatten(), nn.Dropout(), nn.Linear(784, 10))


def resume(run, **options):
    return dt.resume(run, progress=False, device="cpu", **options)


def test_dropout_does_not_depend_on_what_was_drawn_before_the_resume(few):
    whole, stopped = train(few, model=with_dropout()), train(few, model=with_dropout(), observers=stop_at(0.5))
    torch.rand(7)
    assert_same_run(resume(stopped), whole)


def test_a_smaller_batch_size_holds_for_later_resumes(few):
    stopped = resume(train(few, model="mlp", observers=stop_at(0.5)), batch_size=16, observers=stop_at(0.7))
    assert resume(stopped).history.batch_size.tolist() == [64, 16, 16]


def test_an_old_run_object_carries_on_from_where_its_folder_has_got(few, tmp_path):
    early = train(few, model="mlp", out=tmp_path, observers=stop_at(0.5))
    later = resume(tmp_path, observers=stop_at(0.7))
    assert resume(early).history.seconds[:2].tolist() == later.history.seconds.tolist()
    assert len(early.history) == 1


def test_a_loop_that_was_stopped_within_an_epoch_goes_back_to_its_start(few):
    whole, stopped = (prepare(few, "at", model="mlp", epochs=2, batch_size=8, device="cpu") for _ in range(2))
    whole.fit()
    stopped.fit(stop_at(0.7))
    stopped.fit()
    torch.testing.assert_close(stopped.checkpoint.weights, whole.checkpoint.weights, rtol=0, atol=0)


def test_repeating_a_call_needs_the_same_first_weights_and_data(few, tmp_path):
    train(few, model=with_dropout(), out=tmp_path, observers=stop_at(0.5))
    with pytest.raises(ValueError, match="the first weights"):
        train(few, model=with_dropout(seed=1), out=tmp_path, resume=True)
    other = dt.Data((255 - few.train.x, few.train.y), few.val, few.test)
    with pytest.raises(ValueError, match="the data's fingerprint"):
        train(other, model=with_dropout(), out=tmp_path, resume=True)


def test_what_a_kill_left_after_the_commit_is_tidied(few, tmp_path):
    folder = train(few, model="mlp", out=tmp_path / "run", observers=stop_at(0.7)).path
    earlier = shutil.copytree(folder, tmp_path / "earlier")
    resume(folder)
    expected = set(contents(folder))
    for kind in ("weights", "state"):
        shutil.copytree(earlier / kind, folder / kind, dirs_exist_ok=True)
    resume(folder)
    assert set(contents(folder)) == expected


def test_a_repeated_call_keeps_the_defaults_that_its_run_had(few, tmp_path, monkeypatch):
    quiet = {"model": "mlp", "progress": False, "device": "cpu"}
    with monkeypatch.context() as earlier:
        earlier.setattr(dt.recipes, "default_arguments", lambda *_: {"epochs": 3, "steps": 3, "eps_ramp": 0})
        dt.train(few, out=tmp_path, observers=stop_at(0.5), **quiet)
        whole = dt.train(few, **quiet)
    for other in ({"optimizer": "muon"}, {"lr": 0.01}, {"epochs": 4}, {"recipe": "fast"}):
        with pytest.raises(ValueError, match="different run"):
            dt.train(few, out=tmp_path, resume=True, **other, **quiet)
    for given in ({}, {"epochs": 3, "lr": 0.05}):
        assert_same_run(dt.train(few, out=tmp_path, resume=True, **given, **quiet), whole)


@pytest.mark.parametrize(
    "setting", [{"epochs": 2}, {"awp": 0.01}, {"optimizer": "sgd"}, {"recipe": "fast"}, {"rule": "ratio"}]
)
def test_deleting_a_setting_from_the_call_asks_for_another_run(few, tmp_path, setting):
    call = {"model": "mlp", "eps": 0.1, "out": tmp_path, "resume": True, "progress": False, "device": "cpu"}
    dt.train(few, observers=stop_at(0), **setting, **call)
    with pytest.raises(ValueError, match="different run"):
        dt.train(few, **call)
    del call["eps"]  # It was the default.
    assert dt.train(few, observers=stop_at(0), **setting, **call).eps == 0.1

"""Real processes, really killed. Each is forked from a server that has torch loaded, so it starts at once."""

import multiprocessing
import os
import random
import signal
import sys
import warnings

import pytest
import torch
from training_helpers import assert_same_run

import daat_toolkit as dt
from daat_toolkit.cli import main

pytestmark = [pytest.mark.integration, pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")]
SMALL = ["--train-size", "128", "--val-size", "32", "--epochs", "4", "--steps", "2", "--batch-size", "64"]


def command_line(arguments, owner, name, calls_left, counts_from=None):
    """Runs `daat`, and dies at a call of os.fsync, os.replace, os.unlink or Tensor.backward, once a file exists."""
    torch.set_num_threads(1)
    owner = {"os": os, "tensor": torch.Tensor}[owner]
    real = getattr(owner, name)

    def fatal(*args, **kwargs):
        nonlocal calls_left
        calls_left -= counts_from is None or counts_from.exists()
        if calls_left == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*args, **kwargs)

    setattr(owner, name, fatal)
    main([*map(str, arguments), "--no-report", "--device", "cpu"])
    if counts_from:
        counts_from.with_name("calls_left").write_text(str(calls_left))


def daat(*arguments, dies_at=("os", "fsync", -1)):
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(["daat_toolkit.cli.commands", "torch._dynamo", "fastprogress", "pytest"])
    process = forks.Process(target=command_line, args=(arguments, *dies_at))
    process.start()
    process.join()
    return process.exitcode


# Each epoch takes 9 fsyncs, 4 renames and 2 steps. The unlinks vary, so they are counted in the run that is not killed.
MOMENTS = [("os", "fsync", 1, 33), ("os", "replace", 1, 16), ("os", "unlink", 1, None), ("tensor", "backward", 1, 8)]


@pytest.mark.parametrize(("seed", "method"), list(enumerate([*dt.methods.NAMES, "daat", "daat", "daat"])))
def test_a_killed_run_resumes_bit_for_bit(tmp_path, seed, method):
    owner, name, first, last = MOMENTS[seed % len(MOMENTS)]
    train = ["train", "--method", method, *SMALL, "--out"]
    whole = tmp_path / "whole"
    assert daat(*train, whole, dies_at=(owner, name, 10**6, whole / "progress.json")) == 0
    call = random.Random(seed).randint(first, last or 10**6 - int((whole / "calls_left").read_text()))
    created = tmp_path / "killed" / "progress.json"
    assert daat(*train, tmp_path / "killed", dies_at=(owner, name, call, created)) == -signal.SIGKILL

    steps = call - 8 if method == "hat" else call  # HAT's natural network takes eight steps before the first epoch
    begun = {"fsync": (call + 8) // 9, "replace": (call + 3) // 4, "backward": (steps + 1) // 2}.get(name, 0)
    assert len(dt.load_run(tmp_path / "killed").history) >= begun - 1
    daat("resume", tmp_path / "killed", dies_at=("os", "fsync", 1 + seed))
    assert daat("resume", tmp_path / "killed") == 0
    assert_same_run(dt.load_run(tmp_path / "killed"), dt.load_run(tmp_path / "whole"))


@pytest.mark.parametrize("call", [1, 6, 10])
def test_a_run_killed_as_it_began_can_be_started_again(tmp_path, call):
    assert daat("train", *SMALL, "--out", tmp_path, dies_at=("os", "fsync", call)) == -signal.SIGKILL
    assert daat("train", *SMALL, "--out", tmp_path) == 0
    assert dt.load_run(tmp_path).finished


@pytest.mark.parametrize(
    ("moment", "holds"),
    [(("os", "fsync", 5), "at"), (("tensor", "backward", 5), "at"), (("os", "replace", 2, ".incoming"), "daat")],
    ids=["as it begins", "in its third epoch", "as its files move in"],
)
def test_a_killed_overwrite_leaves_one_whole_run(tmp_path, moment, holds):
    moment = (*moment[:3], *(tmp_path / name for name in moment[3:]))
    assert daat("train", "--method", "at", *SMALL, "--epochs", 1, "--out", tmp_path) == 0
    assert daat("train", *SMALL, "--out", tmp_path, "--overwrite", dies_at=moment) == -signal.SIGKILL
    with warnings.catch_warnings(action="ignore"):
        assert (run := dt.load_run(tmp_path)).finished and run.method == holds
    assert daat("resume", tmp_path) == 0
    assert dt.load_run(tmp_path).method == ("at" if "fsync" in moment else "daat")

"""An interrupt stops everything, keeps the finished epochs, and gives advice that works as printed."""

import re
import shlex
import tempfile
import time

import nbformat
import pytest
import torch
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from torch import nn
from training_helpers import At, assert_same_run, raising, train

import daat_toolkit as dt
from daat_toolkit.cli import main
from daat_toolkit.experiments import reproduce
from daat_toolkit.runs.storage import RunWriter
from daat_toolkit.training.trainer import Learner

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed")
FLAGS = ["--train-size", "32", "--val-size", "8", "--epochs", "3", "--model", "mlp", "--device", "cpu"]


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(32, 8, 8)


@pytest.fixture
def fail_at(monkeypatch):
    """Raises once, at a given call of a method, and returns the list of calls."""

    def arrange(call, error=KeyboardInterrupt, owner=Learner, name="step"):
        real, calls = getattr(owner, name), []

        def counted(*arguments):
            calls.append(name)
            if len(calls) == call:
                raise error
            return real(*arguments)

        monkeypatch.setattr(owner, name, counted)
        return calls

    return arrange


def follow(advice):
    names = {"dt": dt}
    exec(f"run = {str(advice).splitlines()[-1]}", names)
    return names["run"]


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("model", ["mlp", nn.Sequential(nn.Flatten(), nn.Linear(784, 10))], ids=["built in", "own"])
def test_the_advice_works_as_printed(few, tmp_path, model, saved):
    options = {"model": model, "out": tmp_path / "it's" if saved else None}
    with pytest.raises(KeyboardInterrupt, match="1 of 3 epochs") as stop:
        train(few, observers=[At(0.5, raising(KeyboardInterrupt))], **options)
    assert dt.interrupted_run() is stop.value.run
    assert_same_run(follow(stop.value), train(few, model=model))
    with pytest.raises(ValueError, match="No unfinished run"):
        dt.interrupted_run()
    with pytest.raises(dt.TrainingError) as failure:
        train(few, observers=[At(0.5, raising(torch.OutOfMemoryError()))], overwrite=True, **options)
    assert follow(failure.value).history.batch_size.tolist() == [64, 32, 32]


def test_an_epoch_whose_save_is_interrupted_is_saved_all_the_same(few, tmp_path, fail_at):
    fail_at(3, owner=RunWriter, name="save")
    with pytest.raises(KeyboardInterrupt, match="2 of 3"):
        train(few, model="mlp", out=tmp_path)
    assert len(dt.load_run(tmp_path).history) == 2


def test_a_comparison_without_a_folder_trains_no_epoch_twice(few, tmp_path, fail_at, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    options, steps = {"attacks": "fgsm", "control": False, "epochs": 3, "model": "mlp", "progress": False}, fail_at(5)
    with pytest.raises(KeyboardInterrupt) as stop:
        dt.compare(few, seeds=1, **options)
    assert len(dt.compare(few, seeds=1, out=eval(str(stop.value).partition("out=")[2]), **options).results) == 2
    assert len(steps) == 2 * 3 + 1


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_the_command_lines_advice_works_as_printed(tmp_path, fail_at, capsys, error):
    out, steps = tmp_path / "my run", fail_at(2, error)
    with pytest.raises(SystemExit):
        main(["train", *FLAGS, "--out", str(out)])
    main([*shlex.split(re.findall(r"daat (resume .*)", capsys.readouterr().err)[-1]), "--no-report"])
    assert dt.load_run(out).finished and len(steps) == 3 + 1


@pytest.mark.parametrize(
    ("command", "epochs"),
    [(["compare", *FLAGS, "--seeds", "1", "--no-control", "--attacks", "fgsm"], 6), (["reproduce", "fig4"], 10)],
)
def test_repeating_an_experiment_trains_no_epoch_twice(tmp_path, fail_at, capsys, monkeypatch, command, epochs):
    monkeypatch.setattr(reproduce, "_QUICK_SIZES", {"train": 12, "val": 2, "test": 2})
    steps = fail_at(5)
    with pytest.raises(SystemExit) as stop:
        main([*command, "--out", str(tmp_path)])
    assert stop.value.code == 130 and "repeat the command" in capsys.readouterr().err
    main([*command, "--out", str(tmp_path)])
    assert len(steps) == epochs + 1


SETUP = """
import os, signal, daat_toolkit as dt
data, calls = dt.load_data().subset(32, 8, 8), iter(range(1000))
quick = dict(model="mlp", epochs=3, progress=False)

def rule(*_):
    if next(calls) in (1, 5):
        os.kill(os.getpid(), signal.SIGINT)
    return 0.5
"""


@pytest.mark.integration
def test_an_interrupt_stops_run_all_in_a_real_kernel(tmp_path):
    client = NotebookClient(nbformat.v4.new_notebook(), resources={"metadata": {"path": str(tmp_path)}})

    def run_all(*cells):
        async def send():
            sent, replies = [client.kc.execute(cell) for cell in cells], {}
            while not replies.keys() >= set(sent):
                reply = await client.kc.get_shell_msg(timeout=120)
                replies[reply["parent_header"]["msg_id"]] = reply["content"]
            return [replies[message] for message in sent]

        return run_sync(send)()

    with client.setup_kernel():
        replies = run_all(SETUP, "run = dt.train(data, rule=rule, warmup=0, **quick)", "print('too early')")
        assert [reply["status"] for reply in replies] == ["ok", "error", "aborted"]
        advice = replies[1]["traceback"][0].splitlines()[-1]
        time.sleep(0.3)  # the kernel drops what arrives just after an error
        comparing = f"dt.compare(data, ['daat'], 1, rule=rule, warmup=0, out={str(tmp_path)!r}, **quick)"
        replies = run_all(f"run = {advice}", "assert run.finished", comparing, "print('too early')")
        assert [reply["status"] for reply in replies] == ["ok", "ok", "error", "aborted"]
    assert len(dt.load_run(tmp_path / "daat-seed0").history) == 1

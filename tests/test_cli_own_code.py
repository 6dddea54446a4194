"""The command line runs the files that its user names, and no others."""

import json
import runpy
import sys

import pytest
import torch

import daat_toolkit as dt
from daat_toolkit.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:.*near chance")
NETS = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(784, 10)

    def forward(self, x):
        return self.head(x.flatten(1))

def adam(parameters):
    return torch.optim.Adam(parameters, 0.002)
"""
OWN = "--model nets.py:Net"
RECIPE = "--optimizer nets.py:adam --awp 0.01 --label-smoothing 0.1 --grad-clip 1 --keep-weights all"
TRAIN = f"train --train-size 32 --val-size 8 --epochs 2 --steps 1 --out run --no-report {RECIPE}"


def daat(line):
    main(line.split())


@pytest.fixture
def trained(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "nets.py").write_text(NETS)
    daat(f"{TRAIN} {OWN}")
    return tmp_path / "run"


def test_a_model_of_ones_own_is_trained_on_evaluated_and_exported(trained, capsys):
    daat(f"resume run --epochs 3 --no-report --optimizer nets.py:adam {OWN}")
    daat(f"export run first.pt2 --epoch 1 {OWN}")
    assert "cannot be known" not in capsys.readouterr().err
    daat(f"evaluate run --json --attacks fgsm --samples 20 --epoch 1 --source run {OWN}")
    run = dt.load_run(trained, model=runpy.run_path("nets.py")["Net"](), device="cpu")
    (x, y), first = run.data.test[::100], run.model_at(1)
    assert json.loads(capsys.readouterr().out)["clean"] == int((first(x).argmax(1) == y).sum()) / 20
    assert (run.history.lr[0], len(run.history), run.settings.awp) == (0.002, 3, 0.01)
    torch.testing.assert_close(torch.export.load("first.pt2").module()(x), first(x))


def test_code_in_the_folder_is_never_run(trained, capsys):
    (trained / "nets.py").write_text("open('ran', 'w').close()" + NETS)
    for flags, message in [
        ("", "--model FILE.py:NAME"),
        ("--model run/nets.py:Net", "never run"),
        ("--model nets.py", "FILE.py:NAME"),
        ("--model nets.py:Other", "has no attribute 'Other'"),
        ("--model nets.py:adam", "takes no arguments"),
    ]:
        with pytest.raises(SystemExit):
            daat(f"evaluate run {flags}")
        assert message in capsys.readouterr().err
    assert not (trained.parent / "ran").exists()


def test_changed_code_is_refused_until_the_flag_allows_it(trained, capsys):
    (trained.parent / "changed.py").write_text(NETS.replace("x.flatten(1)", "2 * x.flatten(1)"))
    again = f"{TRAIN} --resume --model changed.py:Net"
    source = f"evaluate run --attacks fgsm --samples 8 {OWN} --source run --source-model changed.py:Net"
    for command in (again, source):
        with pytest.raises(SystemExit):
            daat(command)
        assert "--allow-changed-code" in capsys.readouterr().err
        daat(f"{command} --allow-changed-code")
    daat(f"resume run --epochs 3 --precision bf16 --no-report --optimizer nets.py:adam {OWN}")
    assert dt.load_run(trained).settings.precision == "bf16"

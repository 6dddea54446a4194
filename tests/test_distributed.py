import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from two_processes import deterministic_run

import daat_toolkit as dt

pytestmark = pytest.mark.integration


def torchrun(*arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    done = subprocess.run([*launcher, *map(str, arguments)], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module", autouse=True)
def on_loopback():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
        yield


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    torchrun(Path(__file__).with_name("two_processes.py"), folder)
    return folder


@pytest.mark.parametrize("method", ["daat", "daat-trades", "iaat", "cure", "dnr", "hat", "mma", "awp"])
def test_two_processes_agree(results, method):
    first, second = (load_file(results / f"{method}-{rank}.safetensors") for rank in (0, 1))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert first["radii"].shape == (3, 131)


def test_two_processes_learn_what_one_does(results):
    two, one = load_file(results / "deterministic-0.safetensors"), deterministic_run()
    expected = {"radii": one.radii, "c": one.calibrated_model.weight, **one.model.state_dict()}
    torch.testing.assert_close({name: two[name] for name in expected}, expected, rtol=0, atol=2e-3)


def test_one_process_writes_the_folder(results):
    assert torch.equal(dt.load_run(results / "run").radii, load_file(results / "daat-1.safetensors")["radii"])
    assert not (results / "elsewhere").exists()


@pytest.mark.full
def test_an_own_loop_merges_what_each_process_saw(tmp_path):
    torchrun(Path(__file__).with_name("own_loop_helpers.py"), tmp_path)
    first, second = both = [torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1)]
    (padding,) = set(first["rows"]) & set(second["rows"])
    expected = first["own"].clone()
    expected[second["rows"]] = second["own"][second["rows"]]
    expected[padding] = (first["own"][padding] + second["own"][padding]) / 2
    assert torch.equal(first["run"][-1], expected) and first["own"][padding] != second["own"][padding]
    states = [{name: value for name, value in each["state"].items() if torch.is_tensor(value)} for each in both]
    torch.testing.assert_close(*states, rtol=0, atol=0)
    assert all("two different labels" in each["refusal"] for each in both)


@pytest.mark.full
def test_a_default_run_under_torchrun(tmp_path, fashion):
    assert torchrun("-m", "daat_toolkit", "train", "--device", "cpu", "--out", tmp_path).count("Report:") == 1
    model, (x, y) = dt.load_run(tmp_path).model, fashion.test[:]
    clean, robust = (
        (dt.models.predict(model, images).argmax(1) == y).float().mean()
        for images in (x, dt.pgd(model, x, y, 0.1, seed=0))
    )
    print(f"{clean:.1%} clean, {robust:.1%} under PGD-20")
    assert clean >= 0.82 and robust >= 0.6

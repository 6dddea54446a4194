"""`make gpu-check` keeps to its time, survives its parts, and tells a wrong answer from a right one."""

import re
import subprocess
import sys
import time
from dataclasses import replace
from pkgutil import resolve_name
from types import SimpleNamespace

import psutil
import pytest
import torch
from gpu_check import PARTS, ROOT, SKIPPED, Part, check
from gpu_checks import epoch, steps
from gpu_checks.sizes import CPU, REDUCED, Check
from stand_in_device import MAC, T4, Accelerator

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapse|one class|near chance|bfloat16)")
SCRIPT = ROOT / "benchmarks" / "gpu_check.py"
WORK = {part.name: resolve_name(f"gpu_checks.{part.work}") for part in PARTS}


def run(programs, folder, seconds=30):
    chosen = [Part(name, name, seconds) for name in programs]
    outcomes = check(chosen, lambda part, _: [sys.executable, "-c", programs[part.name]], folder / "report.md")
    return outcomes, (folder / "report.md").read_text(encoding="utf-8")


def test_the_parts_fit_into_eight_minutes():
    assert sum(part.seconds for part in PARTS) + len(PARTS) < 8 * 60
    assert all(callable(work) for work in WORK.values())


@pytest.mark.integration
def test_no_part_stops_the_rest(tmp_path):
    programs = {
        "raises": "print('So far'); raise ValueError('a | b')",
        "dies": "import os; os._exit(9)",
        "lacks": f"print('Install it.'); raise SystemExit({SKIPPED})",
        "works": f"print('ε'); print(open({str(tmp_path / 'report.md')!r}).read().count('not run'), 'to go')",
    }
    outcomes, report = run(programs, tmp_path)
    assert [(each.result, each.is_bad, each.finding) for each in outcomes] == [
        ("failed", True, "ValueError: a | b"),
        ("crashed with status 9", True, ""),
        ("skipped", False, "Install it."),
        ("passed", False, "1 to go"),
    ]
    assert all(text in report for text in ["1 of 4 parts passed, 1 skipped", "So far", "Traceback", r"a \| b", "ε"])


@pytest.mark.integration
def test_a_part_that_hangs_is_ended_with_its_children(tmp_path):
    child = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"
    programs = {"hangs": f"import subprocess, sys; child = {child}; print(child.pid); child.wait()", "next": "pass"}
    (hung, following), _ = run(programs, tmp_path, seconds=2)
    assert (hung.result, following.result) == ("out of time", "passed")
    with pytest.raises(psutil.NoSuchProcess):
        if psutil.Process(int(hung.text)).status() == psutil.STATUS_ZOMBIE:
            raise psutil.NoSuchProcess(int(hung.text))


@pytest.mark.integration
def test_there_is_a_report_where_torch_is_broken(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise ImportError('no libcudnn')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    done = subprocess.run([sys.executable, SCRIPT, "--only", "epoch"], cwd=tmp_path, capture_output=True)
    report = (tmp_path / "runs" / "gpu-check" / "report.md").read_text(encoding="utf-8")
    assert done.returncode == 1 and "0 of 2 parts passed" in report and "| ImportError: no libcudnn |" in report


@pytest.mark.full
@pytest.mark.integration
def test_a_missing_package_fails_only_the_parts_that_need_it(tmp_path, monkeypatch):
    (tmp_path / "pandas.py").write_text("raise ImportError('no pandas\\nGeneral advice')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    subprocess.run([sys.executable, SCRIPT, "--only", "epoch", "--out", tmp_path], capture_output=True)
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "| The machine | passed |" in report and "| ImportError: no pandas |" in report


@pytest.mark.parametrize(("deadline", "batches", "whole"), [(1000, 10, 29), (20, 7, torch.nan)])
def test_an_epoch_is_timed_whole_or_by_the_steps_that_fit(monkeypatch, deadline, batches, whole):
    """The first step takes 6 seconds, the others 2, and the epoch's end 5."""
    clock, trainer, now = epoch.EpochClock(deadline), SimpleNamespace(device=CPU, batches_per_epoch=10), 0
    monkeypatch.setattr(epoch, "time", SimpleNamespace(time=lambda: now))
    clock.on_start(trainer)
    with pytest.raises(dt.StopTraining):
        for seconds in [6, *[2] * 9]:
            now += seconds
            clock.on_batch(trainer)
        now += 5
        clock.on_epoch(trainer)
    assert (clock.batches, clock.step_seconds, clock.whole) == pytest.approx((batches, 2, whole), nan_ok=True)


@pytest.mark.full
def test_a_wrong_precision_fails_and_the_next_is_still_tried(monkeypatch, capsys):
    def change(check, precision="float32"):
        if precision == "bf16":
            raise RuntimeError("no such kernel")
        return torch.full((3,), float(precision == "float32"))

    monkeypatch.setattr(steps, "weights_change", change)
    monkeypatch.setattr(steps, "step_times", lambda check, precision: [])
    with pytest.raises(SystemExit, match="bf16 raised RuntimeError; fp16 is off by 1"):
        steps.precisions(Check(CPU, REDUCED))
    assert "no such kernel" in capsys.readouterr().err


@pytest.mark.full
@pytest.mark.parametrize("name", ["machine", "agreement", "precisions", "torchattacks"])
@pytest.mark.parametrize("platform", [{"card": T4}, {"card": MAC, "torch_version": "2.5.0"}], ids=["T4", "Mac"])
def test_the_parts_work_on_a_device(name, platform, capsys):
    if name == "torchattacks":
        pytest.importorskip("torchattacks")
    with Accelerator(**platform) as gpu:
        WORK[name](Check(gpu.device, REDUCED))
    assert gpu.convolutions or name == "machine"
    assert "No GPU" not in capsys.readouterr().out


@pytest.mark.full
def test_the_speedruns_are_timed_on_a_device(monkeypatch, capsys):
    few = dt.load_data().subset(64, 20, 500)
    monkeypatch.setattr(dt, "load_data", lambda: few)
    with Accelerator(T4) as gpu, pytest.raises(SystemExit, match="the speedrun ended at"):
        WORK["speedrun"](Check(gpu.device, REDUCED, time.time() + 10))
    assert gpu.convolutions and '"speedrun"` took' in capsys.readouterr().out


@pytest.mark.full
def test_a_whole_epoch_is_projected_in_both_precisions(monkeypatch, capsys):
    recipe = dt.recipes.get("cifar10")
    small = replace(recipe, arguments=recipe.arguments | {"model": "small_cnn"})
    monkeypatch.setattr(dt.recipes, "get", lambda *names: small)
    monkeypatch.setattr(epoch, "CIFAR_IMAGES", 10)
    with Accelerator(T4) as gpu:
        epoch.paper_epoch(Check(gpu.device, replace(REDUCED, epoch_images=10), time.time() + 600))
    rows = re.findall(r"\| (\w+) \| fast \| a whole epoch \|.*\| ([\d.]+) s \| (\d+) minutes", capsys.readouterr().out)
    assert [precision for precision, _, _ in rows] == ["float32", "fp16"]
    assert all(int(minutes) == pytest.approx(120 * float(seconds) / 60, abs=0.6) for _, seconds, minutes in rows)


@pytest.mark.full
@pytest.mark.integration
def test_it_runs_reduced_on_a_cpu(tmp_path):
    flags = ["--device", "cpu", "--out", tmp_path, "--slack", "900"]  # Other tests share the processor.
    done = subprocess.run([sys.executable, SCRIPT, *flags], capture_output=True)
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert done.returncode == 0, report
    assert "No GPU is used" in report and "120 epochs would take" in report
    assert "times its speed" in report or "pip install --no-deps torchattacks" in report

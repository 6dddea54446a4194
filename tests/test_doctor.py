"""`daat doctor` on machines that are broken in the usual ways."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest
import torch
from packaging.requirements import Requirement
from stand_in_device import GTX_1080, MAC, T4, Accelerator

import daat_toolkit as dt
from daat_toolkit import diagnostics
from daat_toolkit.cli import main
from daat_toolkit.diagnostics import Finding, as_text
from daat_toolkit.display.progress import FrontEnd, front_end

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="nvidia-smi's replacement is a shell script")
needs_ipywidgets_8 = pytest.mark.skipif(
    version("ipywidgets").startswith("7."), reason="outside Colab, the doctor calls ipywidgets 7 a problem"
)
CPU_BUILD = {"version": "2.11.0+cpu", "cuda": None, "gpus": [], "failure": "", "architectures": []}
CUDA_13 = CPU_BUILD | {"cuda": "13.0", "failure": "RuntimeError: no", "architectures": ["sm_75", "sm_86", "sm_120"]}
CUDA_12 = CUDA_13 | {"cuda": "12.6", "architectures": ["sm_50", "sm_60", "sm_75", "sm_86", "sm_90a"]}


@pytest.fixture(autouse=True)
def nvidia_smi(tmp_path, monkeypatch):
    """`nvidia_smi(script)` installs the driver's tool. Until then there is none."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DAAT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def install(script):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)

    return install


@pytest.fixture
def outcomes(monkeypatch):
    """What the trials answer: by default, that all is well on a CPU."""
    facts = {"torch": CPU_BUILD, "step": {"device": "cpu"}, "torchvision": {"version": "0.26.0"}, "widget": {}}
    answers = {name: diagnostics.Outcome(each) for name, each in facts.items()}
    monkeypatch.setattr(diagnostics, "run_trials", lambda *_: answers)
    monkeypatch.setattr(diagnostics, "front_end_finding", lambda: Finding("Front end", "terminal"))
    return answers


def words(*findings):
    return " ".join(as_text(findings).split())


def break_package(folder, name, code):
    (folder / name).mkdir()
    (folder / name / "__init__.py").write_text(code)


@pytest.mark.parametrize(
    ("gpu", "build", "cause", "index", "new_driver"),
    [
        ("NVIDIA GeForce RTX 3060, 591.44, 8.6", CPU_BUILD, "CPU only", "cu130", None),
        ("NVIDIA GeForce RTX 3060, 560.94, 8.6", CPU_BUILD, "CPU only", "cu126", None),
        ("NVIDIA GeForce GTX 1080, 580.95.05, 6.1", CUDA_13, "too old for this torch (compute", "cu126", None),
        ("Tesla T4, 535.104.05, 7.5", CUDA_13, "driver, 535, is too old", "cu126", None),
        ("Tesla T4, 470.82.01, [N/A]", CUDA_12, "driver, 470, is too old", "cu126", 525),
        ("NVIDIA GeForce RTX 5070, 572.16, 12.0", CUDA_12, "too new", "cu130", 580),
    ],
)
def test_a_gpu_that_is_not_used_gets_its_cause_and_a_build(nvidia_smi, gpu, build, cause, index, new_driver):
    nvidia_smi(f"echo '{gpu}'")
    text = words(diagnostics.gpu_finding(build))
    assert text.startswith("PROBLEM") and cause in text
    assert (
        f"{sys.executable} -m pip install torch torchvision --index-url https://download.pytorch.org/whl/{index}"
        in text
    )
    assert f"Update the driver to {new_driver}" in text if new_driver else "Update the driver" not in text


@pytest.mark.parametrize(
    ("script", "verdict", "said"),
    [
        ("echo 'Tesla K80, 470.57.02, 3.7'", "PROBLEM", "No build of torch supports"),
        ("case $1 in *compute_cap*) exit 2;; esac; echo 'Tesla T4, 470.57.02'", "PROBLEM", "driver, 470"),
        ("echo 'Tesla T4, 580.82.07, 7.5'", "PROBLEM", "does not start: RuntimeError: no"),
        ("echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18", "PROBLEM", "Restart"),
        ("echo 'No devices were found'; exit 6", "note", "No devices were found"),
    ],
)
def test_what_no_other_build_would_mend(nvidia_smi, script, verdict, said):
    nvidia_smi(script)
    finding = diagnostics.gpu_finding(CUDA_13)
    assert finding.verdict == verdict and said in words(finding)


def test_a_gpu_is_not_called_old_where_torch_lists_no_capabilities(nvidia_smi):
    nvidia_smi("echo 'Tesla T4, 580.82.07, 7.5'")
    assert "does not start" in diagnostics.gpu_finding(CUDA_13 | {"architectures": []}).found


def test_no_gpu_or_a_hidden_one_is_no_problem(nvidia_smi, monkeypatch):
    assert diagnostics.gpu_finding(CUDA_13).verdict == "note"
    monkeypatch.setenv("COLAB_RELEASE_TAG", "any")
    assert "Change runtime type" in diagnostics.gpu_finding(CUDA_13).found
    nvidia_smi("echo 'Tesla T4, 580.82.07, 7.5'")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert words(diagnostics.gpu_finding(CUDA_13)).startswith("note GPU Tesla T4 is hidden")


@pytest.mark.parametrize(("gpu", "said"), [(T4, "ok GPU Tesla T4"), (MAC, "ok GPU Apple"), (GTX_1080, "too old")])
def test_a_gpu_is_judged_by_running_something_on_it(nvidia_smi, monkeypatch, gpu, said):
    nvidia_smi("echo 'NVIDIA GeForce GTX 1080, 580.95.05, 6.1'")
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    with Accelerator(gpu):
        assert said in words(diagnostics.gpu_finding(diagnostics.look_at_torch(None)))


@pytest.mark.parametrize(("gpu", "device"), [(T4, "cuda"), pytest.param(GTX_1080, "cpu", marks=pytest.mark.full)])
@pytest.mark.filterwarnings("ignore:.*Training has collapsed", "ignore:.*GTX 1080 has compute capability")
def test_the_step_runs_where_training_would(gpu, device):
    with Accelerator(gpu):
        assert torch.device(diagnostics.take_a_step(None)["device"]).type == device


def test_a_torchvision_that_does_not_match(outcomes):
    outcomes["torchvision"] = diagnostics.Outcome(error="RuntimeError: operator torchvision::nms does not exist")
    assert '"torchvision==0.26.*" --index-url https://download.pytorch.org/whl/cpu' in repr(dt.doctor())


@pytest.mark.parametrize(
    ("torch_version", "published"), [("2.5.1", "0.20.1"), ("2.14.1", "0.29.1"), ("2.16.0", "0.29.2")]
)
def test_the_torchvision_that_is_advised_exists(torch_version, published):
    advice = words(diagnostics.torchvision_finding(diagnostics.Outcome(error="RuntimeError"), torch_version))
    assert published in Requirement(advice.split('"')[-2]).specifier


def test_packages_that_are_missing_old_or_replaced(monkeypatch):
    real = diagnostics.installed
    for versions, said in [
        ({"scipy": None, "pandas": "1.5.3"}, "scipy is missing, pandas 1.5.3 is too old. What to do: 1. Packages"),
        ({"numpy": "99.0"}, "numpy changed after this kernel loaded it"),
    ]:
        monkeypatch.setattr(diagnostics, "installed", lambda name, versions=versions: versions.get(name, real(name)))
        assert said in words(diagnostics.packages_finding())


def test_the_cache_is_tried_and_not_made(outcomes, tmp_path, capsys):
    main(["doctor", "--device", "cpu"])
    assert "No problems" in capsys.readouterr().out and list(tmp_path.iterdir()) == []
    (tmp_path / "cache").write_text("a file in its place")
    with pytest.raises(SystemExit, match="1"):
        main(["doctor"])
    assert "1. Cache: " in capsys.readouterr().out


@pytest.mark.parametrize(("program", "verdict"), [("Jupyter", "PROBLEM"), ("Colab", "ok")])
def test_ipywidgets_7_is_no_problem_on_colab(monkeypatch, program, verdict):
    found = FrontEnd(program, {**front_end().versions, "ipywidgets": "7.7.1"})
    monkeypatch.setattr(diagnostics, "front_end", lambda: found)
    assert diagnostics.front_end_finding().verdict == verdict


def test_a_failed_step_is_a_problem(outcomes):
    outcomes["step"] = diagnostics.Outcome(error="RuntimeError: cuDNN error")
    assert not (checkup := dt.doctor()).ok and "cuDNN error" in repr(checkup)


@pytest.mark.parametrize(
    ("code", "said"),
    [("import os; os._exit(139)", "crashed with status 139"), ("import time; time.sleep(60)", "no answer in 1 s")],
)
@pytest.mark.integration
def test_a_torch_that_crashes_or_hangs(tmp_path, monkeypatch, code, said):
    break_package(tmp_path, "torch", code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(diagnostics, "SECONDS_ALLOWED", 1 if "sleep" in code else 60)
    ((name, outcome),) = diagnostics.run_trials(["torch", "step"]).items()
    assert name == "torch" and said in outcome.error


@pytest.mark.integration
def test_it_runs_where_neither_torch_nor_numpy_loads(tmp_path):
    for name in ("torch", "numpy"):
        break_package(tmp_path, name, f"raise OSError('lib{name}.so: cannot open shared object file')")
    code = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from daat_toolkit.cli import main; main(['doctor'])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert "libtorch.so" in done.stdout and "pip install torch torchvision" in done.stdout


@needs_ipywidgets_8
@pytest.mark.parametrize("has_anywidget", [False, True])
@pytest.mark.integration
def test_a_kernel_under_another_environments_jupyter(tmp_path, has_anywidget):
    extensions = ["@jupyter-widgets/jupyterlab-manager", *["anywidget"] * has_anywidget]
    for folder in ["bin", "share/jupyter/lab", *(f"share/jupyter/labextensions/{name}" for name in extensions)]:
        (tmp_path / folder).mkdir(parents=True)
    kernel = "from daat_toolkit.diagnostics import front_end_finding; print(front_end_finding())"
    (server := tmp_path / "bin" / "jupyter-lab").write_text(
        f"import subprocess; subprocess.run({[sys.executable, '-c', kernel]})"
    )
    (python := tmp_path / "bin" / "python").symlink_to(os.path.realpath(sys.executable))
    said = subprocess.run([python, server], capture_output=True, text=True).stdout
    assert "verdict='ok'" in said if has_anywidget else f"runs from {tmp_path}, which lacks anywidget," in said


@needs_ipywidgets_8
@pytest.mark.full
@pytest.mark.integration
def test_this_machine_is_well():
    checkup = dt.doctor(device="cpu")
    assert checkup.ok and "A step of DAAT ran on cpu" in repr(checkup), checkup

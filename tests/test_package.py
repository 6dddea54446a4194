"""The wheel: what it holds, and that it works far from the checkout."""

import ast
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from configparser import ConfigParser
from pathlib import Path

import nbformat
import pytest
from course_helpers import ROOT, RUNNABLE, definitions, read, reduce, then_solve

BORROWED = re.compile(r"torch|torchvision|triton|nvidia.*|cuda.*")


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the checkout, since building leaves files behind."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("daat_toolkit", "data", "docs", "nbs"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    for name in ("pyproject.toml", "setup.py", "settings.ini", "MANIFEST.in", "README.md", "LICENSE", "CITATION.cff"):
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Built from the source archive, so that a gap in MANIFEST.in shows too."""
    folder = tmp_path_factory.mktemp("dist")
    build = "import sys, setuptools.build_meta as backend; backend.build_{}(sys.argv[1])"
    call(sys.executable, "-c", build.format("sdist"), folder, cwd=shutil.copytree(source, folder / "source"))
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        archive.extractall(folder / "unpacked", filter="data")
    call(sys.executable, "-c", build.format("wheel"), folder, cwd=next((folder / "unpacked").iterdir()))
    return next(folder.glob("*.whl"))


@pytest.mark.integration
def test_the_wheel_holds_the_library_the_course_and_the_data(source, wheel):
    def files(*patterns):
        found = (path for pattern in patterns for path in source.glob(pattern) if path.is_file())
        return {path.relative_to(source).as_posix() for path in found}

    bundled = files("data/**/*", "nbs/index.ipynb", "nbs/lessons/*.ipynb")
    assert {"data/fashion_mnist_sample.npz", "data/example_run/run.json", "nbs/lessons/guide.ipynb"} < bundled
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == files("daat_toolkit/**/*") | {f"daat_toolkit/_bundled/{name}" for name in bundled}


def test_nothing_imports_a_development_dependency():
    texts = [path.read_text(encoding="utf-8") for path in ROOT.glob("daat_toolkit/**/*.py")]
    texts += [definitions(read(name)) for name in RUNNABLE]
    nodes = [node for text in texts for node in ast.walk(ast.parse(text))]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    settings = ConfigParser()
    settings.read(ROOT / "settings.ini")
    declared = [
        line for key, lines in settings["DEFAULT"].items() if key != "dev_requirements" for line in lines.split()
    ]
    # IPython and traitlets are part of what ipywidgets requires.
    allowed = {re.match(r"[\w-]+", line)[0] for line in declared} | {"daat_toolkit", "PIL", "IPython", "traitlets"}
    assert {module.split(".")[0] for module in modules} - sys.stdlib_module_names - allowed == set()


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A new environment's bin folder. It links to this one's PyTorch, which is gigabytes, and has nothing else."""
    home = tmp_path_factory.mktemp("environment")
    call(sys.executable, "-m", "venv", home)
    packages = next(home.glob("lib/*/site-packages"))
    for package in importlib.metadata.distributions():
        if BORROWED.fullmatch(package.name.lower()):
            for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(package.locate_file(top))
    return home / "bin"


def git_url(source, folder):
    shutil.copytree(source, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        call(*git, *command)
    return f"git+{folder.as_uri()}"


@pytest.mark.full
@pytest.mark.integration
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_new_environment_trains_and_runs_every_notebook(origin, source, wheel, environment, tmp_path):
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    variables |= {"PATH": f"{environment}{os.pathsep}{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": ""}
    variables |= {name: str(tmp_path / name) for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR")}

    def inside(program, *arguments):
        return call(environment / program, *arguments, cwd=tmp_path, env=variables)

    inside("pip", "uninstall", "--yes", "daat-toolkit")
    inside("pip", "install", "--no-compile", wheel if origin == "wheel" else git_url(source, tmp_path / "repository"))
    assert not {"nbdev", "matplotlib", "pytest"} & set(inside("pip", "list").split())
    home = inside("python", "-c", "import daat_toolkit; print(daat_toolkit.__file__)")
    assert Path(home.strip()).is_relative_to(environment.parent)

    inside("daat", "train", "--epochs", "1", "--out", "run")
    assert (tmp_path / "run" / "report.html").is_file()

    inside("daat", "lab", "lab", "--copy-only")
    for name in RUNNABLE:
        nbformat.write(then_solve(reduce(read(name, tmp_path / "lab"))), tmp_path / "lab" / name)
        inside("jupyter-execute", "--kernel_name=python3", "--startup_timeout=300", Path("lab", name))

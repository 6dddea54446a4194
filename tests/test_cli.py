import io
import json
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout

import numpy as np
import pandas as pd
import pytest

import daat_toolkit as dt
from daat_toolkit.cli import main
from daat_toolkit.sampling import stratified_sample

SMALL = ["--train-size", "256", "--val-size", "32", "--epochs", "3", "--steps", "2", "--batch-size", "64"]


def daat(*arguments):
    main([str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    with chdir(folder), redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as log:
        daat("train", *SMALL, "--test-size", 40, "--rho", "0:0.1,2:0.2", "--set", "temperature=2")
    return folder / "runs" / "daat", out.getvalue(), log.getvalue()


@pytest.mark.integration
def test_the_package_runs_as_a_program():
    done = subprocess.run([sys.executable, "-m", "daat_toolkit", "--version"], capture_output=True, check=True)
    assert done.stdout.decode().strip() == dt.__version__


def test_train_writes_a_run_and_a_report_with_readable_progress(trained):
    folder, out, log = trained
    run = dt.load_run(folder)
    assert (run.history.rho.tolist(), run.options["temperature"], run.radii.shape) == ([0.1, 0.1, 0.2], 2, (3, 256))
    assert "reconstruction" in (folder / "report.html").read_text(encoding="utf-8")
    strong = dt.evaluate(run, run.data.test.select(stratified_sample(run.data.test.y, 40)))
    assert f"{strong.clean:.1%} clean, {strong.robust:.1%} robust under the strong attack" in out
    assert "cascade of targeted attacks" in (folder / "report.html").read_text(encoding="utf-8")
    assert "Test, 40 samples" in out and "Best epoch" in out
    # No sample was attacked to find these, so they must not be called robust or attackable.
    assert f"{(run.radii[-1] == run.eps).float().mean():.1%} at the full radius" in out and "attackable" not in out
    assert "\r" not in log and all(f"epoch {epoch}/3" in log for epoch in (1, 2, 3))


def test_evaluate_prints_json_and_nothing_else(trained, fashion, capsys):
    daat(
        "evaluate", trained[0], "--json", "--samples", 50, "--attacks", "fgsm", "--eps", "8/255", "--source", trained[0]
    )
    result, model = json.loads(capsys.readouterr().out), dt.load_run(trained[0]).model
    x, y = fashion.test[stratified_sample(fashion.test.y, 50)]
    assert [row["samples"] for row in result["per_class"]] == [5] * 10
    assert result["clean"] == pytest.approx((dt.models.predict(model, x).argmax(1) == y).float().mean())
    assert set(result["accuracy"]) == {"clean", "fgsm", "black-box", "robust"} and result["settings"]["eps"] == 8 / 255


def test_report_replaces_only_its_own_unedited_page(trained, tmp_path, capsys):
    folder = shutil.copytree(trained[0], tmp_path / "run")
    page = folder / "report.html"
    daat("report", folder, "--test-size", 10)
    assert b"10 samples" in page.read_bytes()
    for own in (page.read_bytes().replace(b"Test accuracy", b"My results"), b"(ECCV 2022) released no code"):
        page.write_bytes(own)
        with pytest.raises(SystemExit):
            daat("report", folder, "--test-size", 10)
        assert page.read_bytes() == own and "--out" in capsys.readouterr().err


def test_another_norm_needs_its_own_radius(trained, capsys):
    quick = ["evaluate", trained[0], "--json", "--samples", 8, "--attacks", "fgsm", "--norm"]
    with pytest.raises(SystemExit):
        daat(*quick, "l2")
    assert "--eps to daat; 1 is customary" in capsys.readouterr().err
    for flags, eps in ((["l2", "--eps", "0.5"], 0.5), (["Linf"], 0.1)):
        daat(*quick, *flags)
        assert json.loads(capsys.readouterr().out)["settings"]["eps"] == eps


def test_report_goes_where_it_is_asked(trained, tmp_path):
    daat("report", trained[0], "--out", tmp_path / "page.html", "--test-size", 20)
    assert "20 samples" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_second_default_run_gets_a_folder_of_its_own(trained, monkeypatch):
    monkeypatch.chdir(trained[0].parent.parent)
    daat("train", *SMALL, "--epochs", 1, "--no-report")
    assert [len(dt.load_run(f"runs/{name}").history) for name in ("daat", "daat-2")] == [3, 1]


def test_compare_writes_its_table_and_charts(tmp_path, capsys):
    flags = "--epochs 1 --model mlp --methods natural --seeds 1 --attacks fgsm --control 4/255 --trades 1.5"
    daat("compare", *SMALL, *flags.split(), "--out", tmp_path)
    methods = pd.read_csv(tmp_path / "comparison.csv").method
    assert methods.tolist() == ["natural", "at", "at 0.01569", "trades beta 1.5"]
    assert "AT at fixed radii" in (tmp_path / "comparison.html").read_text(encoding="utf-8")
    assert "One seed" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:.*(collapsed|near chance|one class)")  # The images are noise.
def test_moved_data_is_read_with_the_runs_own_options(tmp_path, capsys):
    np.savez(tmp_path / "a.npz", x=np.random.default_rng(0).integers(0, 4096, (40, 4, 4)), y=np.arange(40) % 2)
    daat("train", tmp_path / "a.npz", "--scale", 4095, "--epochs", 1, "--no-report", "--out", tmp_path / "run")
    moved = (tmp_path / "a.npz").rename(tmp_path / "b.npz")
    capsys.readouterr()
    daat("evaluate", tmp_path / "run", "--data", moved, "--attacks", "fgsm", "--json")
    assert [row["samples"] for row in json.loads(capsys.readouterr().out)["per_class"]] == [2, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --eps 8", "8/255"),
        ("train absent.npz", "absent.npz"),
        ("train --method magic", "Unknown method"),
        ("train --epochs few", "--epochs"),
        ("train --set seed=1", "--seed"),
        ("train --epochs 999999", "limit of 500,000 for this data"),
        ("compare --seeds 1000000000", "limit of 1,000"),
        ("compare --steps 1000000000", "limit of 10,000"),
        ("train --resume", "--out"),
        ("resume absent", "no run in absent"),
        ("evaluate absent", "no run in absent"),
        ("compare --trades --no-control", "second control"),
        ("compare --methods at,at", "name of its own"),
        ("compare --attacks pgd-many", "pgd-many"),
        ("reproduce table9", "Unknown experiment"),
        ("", "COMMAND"),
    ],
)
def test_bad_input_is_one_message(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        daat(*arguments.split())
    assert stop.value.code == 1 and message in capsys.readouterr().err.partition("daat: ")[2]
    assert not list(tmp_path.iterdir())


@pytest.mark.integration
@pytest.mark.parametrize(
    "code", ["dt.theory.bayes_error([1], [[1]]); dt.plots, dt.rules, dt.recipes", "cli.main(['--help'])"]
)
def test_light_entry_points_do_not_load_torch(code):
    script = "import sys, daat_toolkit as dt\nfrom daat_toolkit import cli\n"
    script += f"try: {code}\nfinally: print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.endswith(
        "False\n"
    )


@pytest.mark.parametrize("bug", [ValueError, OSError])
def test_a_bug_keeps_its_traceback(bug, monkeypatch):
    def fail(*_, **__):
        raise bug("not one of the toolkit's errors")

    monkeypatch.setattr("daat_toolkit.cli.commands.load_run", fail)
    with pytest.raises(bug):
        daat("evaluate", "run")


def test_a_place_that_cannot_be_written_to_is_one_message(tmp_path, capsys):
    (tmp_path / "file").touch()
    with pytest.raises(SystemExit):
        daat("lab", tmp_path / "file" / "lessons", "--copy-only")
    assert "Choose another folder" in capsys.readouterr().err

"""Only a run's own files are deleted, and an overwrite that fails keeps the old run."""

import errno
import itertools
import json
import math
import os
import shutil
from pathlib import Path

import pytest
from training_helpers import At, assert_same_run, contents, raising, stop_at, train

import daat_toolkit as dt
from daat_toolkit.cli import main
from daat_toolkit.runs.report import write_report

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|one class)")
QUICK = {"model": "mlp", "steps": 1, "progress": False, "device": "cpu"}
FLAGS = ["--train-size", "32", "--val-size", "8", "--epochs", "1", "--model", "mlp", "--test-size", "4"]
RELEASED = Path(__file__).parent / "fixtures" / "run_format_1"


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(32, 8, 8)


@pytest.fixture(scope="module")
def whole(few):
    return train(few, **QUICK)


@pytest.fixture
def folder(few, tmp_path):
    """A run that was stopped after two of its three epochs."""
    return train(few, out=tmp_path / "at-seed0", observers=stop_at(0.7), **QUICK).path


@pytest.fixture(params=["train", "save", "command line"])
def overwrite(request, few, whole):
    def command_line(folder):
        try:
            main(["train", *FLAGS, "--no-report", "--overwrite", "--out", str(folder)])
        except SystemExit as stop:
            raise stop.__context__ from None

    return {
        "train": lambda folder: train(few, out=folder, overwrite=True, **QUICK),
        "save": lambda folder: whole.save(folder, overwrite=True),
        "command line": command_line,
    }[request.param]


def compare(data, out):
    return dt.compare(data, {"at": "daat"}, 1, attacks="fgsm", control=False, out=out, epochs=3, batch_size=64, **QUICK)


def test_the_users_files_outlive_a_resume_and_an_overwrite(folder, overwrite):
    names = ["weights/0002.safetensors.orig", "weights/0050.safetensors", "radii/0001 old.safetensors", "report.html"]
    for name in names:
        (folder / name).write_text("mine")
    shutil.copy(folder / "weights/0002.safetensors", folder / "weights/0200.safetensors")
    main(["resume", str(folder), "--test-size", "4"])
    overwrite(folder)
    assert [(folder / name).read_text() for name in names] == ["mine"] * 4
    assert (folder / "weights/0200.safetensors").exists() and dt.load_run(folder).finished


def test_an_overwrite_leaves_nothing_of_the_old_run(folder, few, tmp_path):
    write_report(dt.load_run(folder), folder)
    for out in (folder, tmp_path / "new"):
        train(few, epochs=1, out=out, overwrite=True, **QUICK)
    assert set(contents(folder)) == set(contents(tmp_path / "new"))


def test_a_file_in_the_way_is_not_written_over(folder, whole):
    (mine := folder / "weights/0003.safetensors").write_text("mine")
    for attempt in (lambda: dt.resume(folder, progress=False), lambda: whole.save(folder, overwrite=True)):
        with pytest.raises(ValueError, match=r"0003.safetensors is in the way"):
            attempt()
    assert mine.read_text() == "mine" and len(dt.load_run(folder).history) == 2


@pytest.mark.parametrize("record", [None, "", '{"format": 1, "loss": 0.3}', '["a list"]'])
def test_a_folder_without_our_record_is_left_alone(folder, few, overwrite, record):
    (folder / "run.json").unlink() if record is None else (folder / "run.json").write_text(record)
    before = contents(folder)
    for attempt in (overwrite, dt.resume, lambda out: train(few, out=out), lambda out: compare(few, out.parent)):
        with pytest.raises(ValueError, match=r"run\.json"):
            attempt(folder)
    assert contents(folder) == before


def test_a_released_or_damaged_run_can_be_overwritten(tmp_path, overwrite):
    for name, damaged in (("released", None), ("no progress", "progress.json"), ("cut", "radii/0001.safetensors")):
        folder = Path(shutil.copytree(RELEASED, tmp_path / name))
        if damaged:
            (folder / damaged).write_text("{")
        overwrite(folder)
        assert dt.load_run(folder).radii.shape[1] == 32


@pytest.mark.filterwarnings("ignore:This is the old run")  # The new one was whole when the save failed.
@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_save_that_fails_at_any_step_leaves_the_old_run_or_the_new(folder, whole, monkeypatch, call):
    old, real = dt.load_run(folder, device="cpu"), getattr(os, call)
    for successes in itertools.count():
        calls = itertools.count()

        def failing(*arguments, calls=calls, successes=successes):
            if next(calls) >= successes:
                raise PermissionError(errno.EIO, "Input/output error")
            return real(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(os, call, failing)
            try:
                whole.save(folder, overwrite=True)
                break
            except ValueError:
                pass
        found = dt.load_run(folder, device="cpu")
        assert_same_run(found, whole if found.finished else old)
        if found.finished:
            old.save(folder, overwrite=True)
    assert successes > 0


@pytest.mark.parametrize("error", [RuntimeError("a bug"), KeyboardInterrupt(), dt.StopTraining()])
def test_an_overwrite_that_finishes_no_epoch_leaves_no_trace(folder, few, error):
    before = contents(folder)
    try:
        train(few, "at", out=folder, overwrite=True, observers=[At(0, raising(error))], **QUICK)
    except type(error):
        pass
    assert contents(folder) == before


@pytest.mark.parametrize("again", ["path", "run", "train"])
def test_an_overwrite_that_fails_later_keeps_both_runs(folder, few, again):
    old, poison = dt.load_run(folder), At(0.5, lambda trainer: trainer.model.head.bias.data.fill_(math.nan))

    class Poison(dt.Observer):
        on_epoch = staticmethod(poison.on_batch)

    with pytest.raises(dt.TrainingError) as failure:
        train(few, "at", out=folder, overwrite=True, observers=[Poison()], **QUICK)
    with pytest.warns(UserWarning, match="old run.*epoch 2"):
        assert_same_run(dt.load_run(folder), old)
    if again == "train":
        train(few, "at", out=folder, resume=True, **QUICK)
    else:
        dt.resume(folder if again == "path" else failure.value.run, progress=False, device="cpu")
    assert_same_run(dt.load_run(folder, device="cpu"), train(few, "at", **QUICK))
    with pytest.raises(ValueError, match="another run by now"):
        dt.resume(old)


@pytest.mark.parametrize("name", ["weights/0002", "state/0002", "radii/0001"])
def test_a_file_of_another_run_is_refused(folder, few, tmp_path, name):
    twin = train(few, out=tmp_path / "twin", observers=stop_at(0.7), **QUICK).path
    for source in (twin, RELEASED):
        shutil.copy(source / f"{name}.safetensors", folder / f"{name}.safetensors")
        for attempt in (dt.load_run, dt.resume, lambda out: compare(few, out.parent)):
            with pytest.raises(ValueError, match=f"{name[-4:]}.safetensors.*another run"):
                attempt(folder)


def test_a_file_of_another_epoch_is_refused(folder):
    shutil.copy(folder / "radii/0001.safetensors", folder / "radii/0002.safetensors")
    with pytest.raises(ValueError, match="another run or epoch"):
        dt.load_run(folder)


def test_a_damaged_score_is_made_again(few, tmp_path):
    expected, (score,) = compare(few, tmp_path).results, (tmp_path / "scores").iterdir()
    edited = json.loads(score.read_text())
    edited["accuracy"]["fgsm"] = 0.99
    for content in ("", "[]", "{}", json.dumps(edited)):
        score.write_text(content)
        with pytest.warns(UserWarning, match=score.name):
            assert compare(few, tmp_path).results.equals(expected)
    written = score.stat().st_ino
    assert compare(few, tmp_path).results.equals(expected) and score.stat().st_ino == written

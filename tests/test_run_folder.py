import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from torch import nn
from training_helpers import At, assert_same_run, contents, stop_at, train

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("ignore:.*collapsed")
FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(scope="module")
def whole(tiny):
    return train(tiny)


@pytest.fixture(scope="module")
def stopped_once(tiny, tmp_path_factory):
    return train(tiny, out=tmp_path_factory.mktemp("stopped"), observers=stop_at(0.7)).path


@pytest.fixture
def stopped(stopped_once, tmp_path):
    return Path(shutil.copytree(stopped_once, tmp_path / "moved é"))


def resume(folder, **options):
    return dt.resume(folder, progress=False, device="cpu", **options)


def test_a_moved_folder_resumes_and_holds_only_json_and_safetensors(stopped, whole):
    assert_same_run(resume(stopped), whole)
    assert {path.suffix for path in contents(stopped)} == {".json", ".jsonl", ".safetensors", ".lock"}
    assert torch.equal(load_file(stopped / "radii/0003.safetensors")["radii"], whole.radii[2])
    before = contents(stopped)
    assert resume(stopped).finished and contents(stopped) == before


def test_a_run_is_never_overwritten_unasked(tiny, stopped, whole):
    (stopped / "notes.txt").write_text("mine")
    before = contents(stopped)
    for attempt in (lambda: train(tiny, out=stopped), lambda: whole.save(stopped)):
        with pytest.raises(ValueError, match="already holds a run"):
            attempt()
    with pytest.raises(ValueError, match=r"different run: eps is 0\.1 there and 0\.05 here"):
        train(tiny, eps=0.05, out=stopped, resume=True)
    assert contents(stopped) == before
    train(tiny, "at", epochs=1, out=stopped, overwrite=True)
    assert dt.load_run(stopped).radii.shape == (1, 192) and (stopped / "notes.txt").read_text() == "mine"


def test_a_folder_of_other_things_is_refused(tiny, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(ValueError, match="not empty, and is not a run"):
        train(tiny, out=tmp_path, overwrite=True)
    with pytest.raises(ValueError, match="Cannot write"):
        train(tiny, out=tmp_path / "report.html")
    with pytest.raises(ValueError, match="no run in"):
        resume(tmp_path / "absent")
    assert contents(tmp_path) == {Path("report.html"): b"mine"}


def test_a_run_in_memory_can_be_saved(whole, tmp_path):
    whole.save(tmp_path)
    assert_same_run(dt.load_run(tmp_path, device="cpu"), whole)


@pytest.mark.integration
def test_a_run_opens_while_it_trains_and_admits_no_second_writer(tiny, tmp_path, whole):
    def meddle(trainer):
        assert torch.equal(dt.load_run(tmp_path).radii, whole.radii[:2])
        other = subprocess.run(
            [sys.executable, "-m", "daat_toolkit", "resume", tmp_path], capture_output=True, text=True
        )
        assert other.returncode == 1 and "Another training is writing" in other.stderr
        with pytest.raises(ValueError, match="Another training is writing"):
            train(tiny, out=tmp_path, overwrite=True)

    assert_same_run(train(tiny, out=tmp_path, observers=[At(0.7, meddle)]), whole)


def test_reading_follows_a_run_that_moves_on(stopped, whole, monkeypatch):
    open_file = Path.open

    def finish_first(path, *args, **kwargs):
        if path.parent.name == "state":
            monkeypatch.undo()
            resume(stopped)
        return open_file(path, *args, **kwargs)

    monkeypatch.setattr(Path, "open", finish_first)
    assert_same_run(dt.load_run(stopped, device="cpu"), whole)


@pytest.mark.parametrize("successes", range(9))
def test_a_full_disk_leaves_a_whole_checkpoint(stopped, whole, monkeypatch, successes):
    calls = iter(range(successes))

    def fsync(descriptor):
        if next(calls, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(ValueError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        resume(stopped)
    assert len(dt.load_run(stopped).history) >= 2
    assert_same_run(resume(stopped), whole)


def flip_a_late_byte(content):
    last_digit = max(content.rfind(bytes([digit])) for digit in b"0123456789")
    return content[:last_digit] + bytes([content[last_digit] ^ 1]) + content[last_digit + 1 :]


@pytest.mark.parametrize(
    "harm", [lambda content: content[: len(content) // 2], lambda _: b"", lambda _: b"[]", flip_a_late_byte, None]
)
@pytest.mark.parametrize(
    "name",
    ["run.json", "progress.json", "history.jsonl", "labels.safetensors"]
    + [f"{kind}/0002.safetensors" for kind in ("radii", "weights", "state")],
)
def test_a_damaged_file_is_named(stopped, name, harm):
    path = stopped / name
    path.write_bytes(harm(path.read_bytes())) if harm else path.unlink()
    for attempt in (dt.load_run, resume):
        with pytest.raises(ValueError, match=path.name):
            attempt(stopped)


def test_other_line_endings_are_no_damage(stopped, whole):
    for path in stopped.glob("*.json*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert_same_run(resume(stopped), whole)


def test_a_newer_format_is_refused(stopped):
    (stopped / "run.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(ValueError, match=r"format 3.*Upgrade"):
        resume(stopped)


def test_different_data_is_refused(tiny, stopped):
    x, y = tiny.train.x.clone(), tiny.train.y
    x[100, 0, 5, 5] ^= 1
    with pytest.raises(ValueError, match="different data"):
        resume(stopped, data=dt.Data((x, y), tiny.val, tiny.test))


class Shrinking(dt.methods.RadiusPolicy):
    factor = 1.0

    def after_attack(self, context, batch, x_adv):
        self.factor *= 0.99
        self.radii[batch.index] *= self.factor * torch.rand(len(batch.y))


def test_what_the_folder_cannot_hold_is_asked_for(tiny, tmp_path):
    own = {
        "model": nn.Sequential(nn.Flatten(), nn.Linear(784, 10)),
        "data": dt.Data(tiny.train[:], tiny.val[:], tiny.test[:]),
        "method": dt.methods.Method("shrinking", policy=Shrinking()),
    }
    train(**own, out=tmp_path, observers=stop_at(0.7))
    opened = dt.load_run(tmp_path)
    assert opened.radii.shape == (2, 192) and torch.equal(opened.labels, tiny.train.y)
    for missing in own:
        with pytest.raises(ValueError, match=f"Pass {missing}="):
            resume(tmp_path, **own | {missing: None})
    with pytest.raises(ValueError, match="different run: method"):
        resume(tmp_path, **own | {"method": "at"})
    with pytest.raises(ValueError, match="do not fit this model"):
        dt.load_run(tmp_path, model=nn.Linear(3, 3))
    assert_same_run(resume(tmp_path, **own), train(**own))


def test_saving_an_epoch_writes_no_more_late_than_early(tiny, tmp_path):
    class Count(dt.Observer):
        def __init__(self):
            self.seen, self.written = set(), []

        def on_epoch(self, trainer):
            now = {(path, path.stat().st_ino, path.stat().st_size) for path in tmp_path.rglob("*.safetensors")}
            self.written.append(sum(size for *_, size in now - self.seen))
            self.seen = now

    count = Count()
    train(tiny.subset(16, 4, 4), epochs=12, optimizer="sgd", out=tmp_path, observers=[count])
    assert max(count.written[1:]) <= count.written[1] + 64
    assert len(list(tmp_path.glob("weights/*"))) <= 2 and len(list(tmp_path.glob("state/*"))) == 1


def test_a_format_1_folder_opens_whole_and_resumes(tmp_path):
    folder = Path(shutil.copytree(FIXTURES / "run_format_1", tmp_path / "run"))
    run = dt.load_run(folder, device="cpu")
    lines = [json.loads(line) for line in (folder / "history.jsonl").read_text().splitlines()]
    assert (run.method, run.eps, run.finished) == ("daat", 0.05, False)
    assert run.history.to_dict("records") == lines and len(lines) == 2
    assert torch.equal(run.radii[1], load_file(folder / "radii/0002.safetensors")["radii"])
    torch.testing.assert_close(dict(run.model.state_dict()), load_file(folder / "weights/0002.safetensors"))

    saved = load_file(FIXTURES / "run_format_1_data.safetensors")
    points = saved["x"], saved["y"]
    assert (run.model(saved["x"]).argmax(1) == saved["y"]).float().mean() == pytest.approx(lines[-1]["val_clean"])
    assert run.calibrated_model(saved["x"]).shape == (64, 2)
    assert resume(folder, data=dt.Data(points, points, points)).radii.shape == (3, 64)

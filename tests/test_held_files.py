"""A file that another program holds for a moment ends nothing, and a drive without locks can hold a run."""

import ast
import errno
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from other_file_systems import Scanner, mount_drive
from training_helpers import At, assert_same_run, contents, stop_at, train

import daat_toolkit as dt
from daat_toolkit import io
from daat_toolkit.analysis.edits import EditLog
from daat_toolkit.cli import main
from daat_toolkit.runs.report import write_report

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapsed|one class)")
QUICK = {"model": "mlp", "steps": 1, "progress": False, "device": "cpu"}


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(32, 8, 8)


@pytest.fixture(scope="module")
def whole(few):
    return train(few, **QUICK)


@pytest.fixture
def pauses(monkeypatch):
    """The clock moves only by the pauses, which take no time."""
    taken = []
    monkeypatch.setattr(io, "time", SimpleNamespace(sleep=taken.append, monotonic=lambda: sum(taken)))
    return taken


@pytest.fixture
def scanner(monkeypatch, tmp_path, pauses):
    return Scanner(monkeypatch, tmp_path)


@pytest.mark.filterwarnings("error:.*could not be deleted")
def test_a_runs_whole_life_is_the_same_beside_a_scanner(few, whole, tmp_path, tmp_path_factory, scanner):
    def life(folder):
        train(few, "at", out=folder, observers=stop_at(0.7), **QUICK)
        write_report(dt.resume(folder, progress=False, device="cpu"), folder)
        write_report(dt.load_run(folder), folder)
        train(few, out=folder, overwrite=True, observers=stop_at(0), **QUICK)
        train(few, "trades", out=folder, overwrite=True, **QUICK)
        whole.save(folder, overwrite=True)
        dt.resume(folder, epochs=4, progress=False, device="cpu")
        return dt.load_run(folder, device="cpu")

    plain = tmp_path_factory.mktemp("plain")
    assert_same_run(life(tmp_path), life(plain))
    assert set(+scanner.refused) == {"open", "replace", "unlink", "rmdir"}
    scanner.refusals = 0
    assert set(contents(tmp_path)) == set(contents(plain))


def test_tables_pages_edits_and_lessons_are_written_beside_a_scanner(few, whole, tmp_path, scanner):
    report = dt.evaluate(whole.model, few.test, 0.1, "fgsm", progress=False)
    log = EditLog(few, tmp_path / "edits.json")
    for row in range(2):
        report.to_csv(tmp_path / "table.csv")
        report.to_latex(tmp_path / "table.tex")
        dt.widgets.TheoremExplorer().to_html(tmp_path / "page.html")
        log.add("drop", [row])
    main(["lab", str(tmp_path / "lab"), "--copy-only"])
    assert set(EditLog(few, tmp_path / "edits.json").outcome.dropped) == {0, 1}
    assert (tmp_path / "lab" / "index.ipynb").exists() and scanner.refused["open"] >= 6


def test_an_old_checkpoint_that_stays_held_costs_only_a_warning(few, whole, tmp_path, scanner):
    hold = At(0.4, lambda _: setattr(scanner, "never_lets_go", ["state/0001.safetensors"]))
    with pytest.warns(UserWarning, match=r"0001.safetensors is no longer needed"):
        train(few, out=tmp_path, observers=[hold], **QUICK)
    assert_same_run(dt.load_run(tmp_path, device="cpu"), whole)


def test_a_file_that_stays_held_is_named_and_the_run_can_be_resumed(few, whole, tmp_path, scanner):
    hold = At(0.4, lambda _: setattr(scanner, "never_lets_go", ["progress.json"]))
    with pytest.raises(dt.TrainingError, match=r"progress.json is open in another program"):
        train(few, out=tmp_path, observers=[hold], **QUICK)
    scanner.never_lets_go = ()
    assert_same_run(dt.resume(tmp_path, progress=False, device="cpu"), whole)


def test_a_lack_of_permission_is_not_waited_for(tmp_path, scanner, pauses, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != tmp_path)
    with pytest.raises(PermissionError):
        io.delete(tmp_path / "file")
    assert pauses == []


def test_the_library_renames_and_deletes_nothing_by_itself():
    def is_bare(call):
        name, owner = call.func.attr, ast.unparse(call.func.value)
        renames = name in ("replace", "rename") and (owner == "os" or (len(call.args), call.keywords) == (1, []))
        return renames or name in ("unlink", "rmdir", "rmtree") or f"{owner}.{name}" in ("os.remove", "shutil.move")

    bare = [
        f"{path.name}: {ast.unparse(node)}"
        for path in Path(dt.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and is_bare(node)
    ]
    assert bare == []


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in takes flock away")
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_drive_without_locks_holds_a_run_and_still_has_one_writer(few, whole, tmp_path, monkeypatch, number):
    def second_writer(_):
        with pytest.raises(ValueError, match="Another training"):
            dt.resume(tmp_path)

    mount_drive(monkeypatch, tmp_path, number)
    (tmp_path / ".run.lock").write_text("4321\na-machine-that-is-gone\n")
    train(few, out=tmp_path, observers=[At(0.5, second_writer)], **QUICK)
    assert_same_run(dt.load_run(tmp_path, device="cpu"), whole)

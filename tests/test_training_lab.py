"""TrainingLab, driven from Python."""

import gc
import json
import threading
import weakref

import pytest
import torch
from torch import nn

import daat_toolkit as dt
from daat_toolkit.training.setup import prepare

pytestmark = pytest.mark.filterwarnings("ignore:.*Training has collapsed")
QUICK = {"steps": 1, "device": "cpu"}


class Hold(dt.Observer):
    """Keeps a run from finishing: it signals from its second epoch, and waits there."""

    def __init__(self):
        self.reached, self.released = threading.Event(), threading.Event()

    def on_batch(self, trainer):
        if trainer.epoch == 1:
            self.reached.set()
            assert self.released.wait(120)


def training_threads():
    return [thread for thread in threading.enumerate() if thread.name == "daat-training"]


def trained(lab, **changes):
    lab.update(**changes)
    lab.start()
    return lab.wait()


def assert_same(run, other):
    torch.testing.assert_close(run.model.state_dict(), other.model.state_dict(), rtol=0, atol=0)


def network():
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 8), nn.BatchNorm1d(8), nn.Dropout(0.2), nn.Linear(8, 10))


def test_the_lab_repeats_a_direct_call_with_own_objects(tiny):
    net, mine = network(), dt.methods.Method("<b>mine</b>")
    lab = dt.widgets.TrainingLab(tiny, method=mine, model=net, epochs=2, **QUICK)
    direct = dt.train(tiny, mine, net, epochs=2, progress=False, **QUICK)
    assert lab.code.startswith("dt.train(tiny, method=mine, model=net, ")
    assert_same(trained(lab), direct)
    assert_same(eval(lab.code), direct)
    assert "<b>mine" not in lab._snapshot()
    offers = {"methods": [mine], "models": {"Sequential": net}}
    assert dt.widgets.TrainingLab(tiny, **offers, **json.loads(json.dumps(lab.state))).state == lab.state
    assert eval(json.loads(lab._part_code)["lab"]).state == lab.state
    assert trained(lab, method="at", model="mlp").method == "at"
    assert len(lab.runs) == 2 and len(lab.figure("curves").data) == 4


@pytest.mark.parametrize("given", ["expression", "rebound", "pair", "dictionary"])
def test_the_call_never_names_other_data(given, tiny):
    sources = {"pair": lambda: tiny.train[:90], "dictionary": lambda: {"train": tiny.train[:90], "test": tiny.test[:]}}
    data = sources.get(given, lambda: tiny.subset(64, 16, 16))()
    lab = dt.widgets.TrainingLab(data.subset(32, 16, 16) if given == "expression" else data, model=network(), **QUICK)
    data = data if given == "expression" else tiny
    assert_same(trained(lab, epochs=1), eval(lab.code))


def test_the_lab_names_its_data_and_promises_a_minute_only_for_a_small_run(tiny):
    lab = dt.widgets.TrainingLab(tiny, device="cpu")
    facts = json.loads(lab._part_lab)
    assert (facts["data"], facts["samples"], facts["is_quick"]) == (tiny.name, len(tiny.train), True)
    lab.update(model="resnet18")
    assert not json.loads(lab._part_lab)["is_quick"]


def test_a_schedule_for_rho_survives_json_and_the_call(tiny):
    lab = dt.widgets.TrainingLab(tiny, model="mlp", rho={0: 0.1, 1: 0.4}, epochs=2, warmup=0, **QUICK)
    lab.update(**json.loads(json.dumps(lab.state)))
    assert trained(lab).history["rho"].tolist() == eval(lab.code).history["rho"].tolist() == [0.1, 0.4]


def test_each_start_gets_a_folder_and_the_call_still_runs(tiny, tmp_path):
    options = {"model": "mlp", "epochs": 1, "out": tmp_path / "lab", **QUICK}
    lab = dt.widgets.TrainingLab(tiny, **options)
    runs = [trained(lab), trained(lab, method="at"), eval(lab.code), trained(dt.widgets.TrainingLab(tiny, **options))]
    assert [run.path.name for run in runs] == ["lab", "lab-2", "lab-3", "lab-4"]
    assert [dt.load_run(run.path).method for run in runs] == ["daat", "at", "at", "daat"]


@pytest.mark.parametrize(("option", "folders"), [("overwrite", ["lab"] * 3), ("resume", ["lab", "lab-2", "lab"])])
def test_overwrite_and_resume_go_back_to_a_folder(option, folders, tiny, tmp_path):
    lab = dt.widgets.TrainingLab(tiny, model="mlp", epochs=1, out=tmp_path / "lab", **{option: True}, **QUICK)
    assert [trained(lab, method=method).path.name for method in ("at", "natural", "at")] == folders


@pytest.mark.parametrize("ending", ["stop", "close", "new lab"])
def test_no_thread_is_left_and_the_finished_epoch_is_kept(ending, tiny):
    hold = Hold()
    lab = dt.widgets.TrainingLab(tiny, model="mlp", epochs=3, observers=[hold], **QUICK)
    lab.start()
    assert hold.reached.wait(120)
    lab.start()
    assert len(training_threads()) == 1
    lab.pause()
    hold.released.set()
    with pytest.raises(ValueError, match="paused"):
        lab.wait()
    {"stop": lambda: (lab.stop(), lab.wait()), "close": lab.close, "new lab": lambda: dt.widgets.TrainingLab(tiny)}[
        ending
    ]()
    assert not training_threads() and lab.status == "stopped" and len(lab.run.history) == 1
    whole = dt.train(tiny, model="mlp", epochs=3, progress=False, **QUICK)
    assert torch.equal(dt.resume(lab.run, progress=False, device="cpu").radii, whole.radii)


def test_a_closed_lab_is_freed_with_its_run(tiny):
    lab = dt.widgets.TrainingLab(tiny.subset(32, 16, 16), model="mlp", epochs=1, **QUICK)
    alive = weakref.ref(trained(lab))
    lab.close()
    del lab
    gc.collect()
    assert alive() is None


def test_a_fault_in_training_shows_in_the_lab_and_it_stays_usable(tiny):
    lab = dt.widgets.TrainingLab(tiny, model="mlp", epochs=1, calibrator="nobody", **QUICK)
    with pytest.raises(ValueError, match="Unknown calibrator"):
        trained(lab)
    assert lab.status == "failed" and "Unknown calibrator" in lab._frame["error"]
    assert trained(lab, method="at").finished and not lab._frame["error"]
    with pytest.raises(ValueError, match="no option 'stepz'"):
        dt.widgets.TrainingLab(tiny, stepz=1)


@pytest.mark.parametrize("options", [{}, {"optimizer": "sgd"}, {"norm": "l2"}, {"recipe": "cifar10"}], ids=str)
def test_the_controls_start_at_the_defaults_of_train(options):
    # So many images that the default run is shorter than that on a small data set.
    images = torch.rand(8000, 3, 8, 8, generator=torch.Generator().manual_seed(0))
    data = dt.load_data((images, torch.arange(8000) % 2))
    trainer = prepare(data, device="cpu", **options)
    state = dt.widgets.TrainingLab(data, device="cpu", **options).state
    for name in ("eps", "epochs", "seed"):
        assert state[name] == getattr(trainer.settings, name)
    assert state["method"] == trainer.method.name
    assert (state["model"] == "resnet18") == ("recipe" in options)

"""Every method, attack and widget on the stand-in device: a T4, and a Mac with the oldest torch that we support."""

import pytest
import torch
from stand_in_device import MAC, T4, Accelerator
from torch import nn
from torch.testing import assert_close

import daat_toolkit as dt
from daat_toolkit.runs.report import write_report

pytestmark = [pytest.mark.full, pytest.mark.filterwarnings("ignore:.*(collapse|one class|near chance)")]
PLATFORMS = {"T4": lambda: Accelerator(T4), "Mac": lambda: Accelerator(MAC, torch_version="2.5.0")}
QUICK = {"epochs": 2, "steps": 1, "batch_size": 16, "progress": False}


@pytest.fixture(params=PLATFORMS)
def platform(request):
    return PLATFORMS[request.param]


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(train=32, val=8, test=8)


def small_network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(1, 4, 4, 4), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(196, 10))


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *((name, {}) for name in dt.methods.NAMES),
        ("daat", {"recipe": "fast", "average": 0.9, "awp": 0.01, "optimizer": "adamw", "grad_clip": 1.0}),
        ("daat", {"calibrator": "separate", "norm": "l2", "augment": lambda x: x.flip(3)}),
    ],
)
def test_every_method_trains_and_opens_on_a_cpu(platform, few, tmp_path, method, options):
    x = few.test[:][0]
    with platform() as gpu:
        run = dt.train(few, method, small_network(), out=tmp_path, **QUICK | {"augment": True} | options)
        logits = run.model(x.to(gpu.device)).cpu()
    assert run.finished and run.history["fast_path"].all()
    assert_close(dt.load_run(tmp_path, model=small_network(), device="cpu").model(x), logits, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("method", dt.methods.NAMES)
def test_every_method_in_fp16(few, method):
    with Accelerator(T4) as gpu:
        run = dt.train(few, method, small_network(), precision="fp16", **QUICK)
    assert run.finished and gpu.convolutions[torch.float16, False] + gpu.convolutions[torch.float16, True]


@pytest.mark.parametrize("attack", [dt.pgd, dt.cw, dt.fgsm])
@pytest.mark.parametrize("target", [None, 3])
def test_every_attack_agrees_with_the_cpu(platform, few, attack, target):
    model, (x, y) = small_network(), few.test[:]
    options = {"norm": "l2", "target": target, "seed": 0} | ({} if attack is dt.fgsm else {"steps": 3})
    expected = attack(model, x, y, 0.5, **options)
    with platform() as gpu:
        model.to(gpu.device)
        for place in (torch.device("cpu"), gpu.device):
            found = attack(model, x.to(place), y.to(place), 0.5, **options)
            assert found.device == place
            assert_close(found.cpu(), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("norm", "eps"), [("linf", 0.15), ("l2", 2.0)])
def test_every_evaluation_agrees_with_the_cpu(platform, few, norm, eps):
    def results(device):
        model, (x, y) = dt.example_run().model.to(device), few.test[:]
        attacks = ["strong", "fgsm", "fgsm-random", "pgd-20", "cw-5"]
        report = dt.evaluate(model, (x.to(device), y.to(device)), eps, attacks, norm=norm, source=small_network())
        return report.accuracy, dt.min_radius(model, x[:2].to(device), y[:2], norm=norm).cpu()

    accuracy, radii = results("cpu")
    with platform() as gpu:
        found = results(gpu.device)
    assert found[0] == accuracy and accuracy["robust"] < accuracy["clean"]
    assert_close(found[1], radii, rtol=0.02, atol=0)


@pytest.mark.filterwarnings("ignore:.*returns probabilities")
def test_autoattack_finds_a_linear_models_exact_answer():
    model, x = nn.Linear(2, 2), torch.tensor([[0.9, 0.1], [0.55, 0.45]])
    model.weight.data, model.bias.data = torch.eye(2), torch.zeros(2)
    with Accelerator(T4):
        assert dt.evaluate(model.cuda(), (x, [0, 0]), 0.1, "autoattack").samples["robust"].tolist() == [True, False]


def test_radii_in_the_users_own_loop(platform, few):
    x, y = few.train[:]
    with platform() as gpu:
        radii = dt.AdaptiveRadii(small_network().to(gpu.device), len(x), eps=0.1, epochs=2, steps=1, warmup=0, rho=-0.3)
        assert radii.attack(x.to(gpu.device), y.to(gpu.device), torch.arange(len(x))).device == gpu.device
        radii.end_epoch([(x, y)])
        assert (radii.values < 0.1).any() and len(radii.to_run(few).history) == 1


def test_every_view_of_a_run(platform, few, tmp_path):
    with platform() as gpu:
        run = dt.train(few, "daat", warmup=0, **QUICK)
        assert next(run.model.parameters()).device == gpu.device
        assert len(dt.rank_samples(run).to_frame()) == len(dt.label_issues(run)) == 32
        widgets = [
            (dt.widgets.AttackLab({"run": run, "cpu": small_network()}, few), {"chart": "regions", "target": 1}),
            (dt.widgets.RadiusExplorer(run), {"sample": 3, "epoch": 1}),
            (dt.widgets.SampleGallery(run), {"sample": 3, "attack_eps": 0.2}),
            (dt.widgets.SampleGallery(model=run.model, data=few, eps=0.1, limit=4), {"attack_eps": 0.2}),
            (dt.widgets.SampleMap(run), {"sample": 3, "sort": "suspicion"}),
            (dt.widgets.BoundaryPlayground(), {"epoch": 1, "selected": 0}),
            (dt.widgets.TheoremExplorer(), {"eps": 0.2}),
        ]
        for widget, changes in widgets:
            widget.update(**changes)
            assert changes.items() <= widget.state.items()
            widget.close()
        assert run.export(tmp_path / "model.pt2") and write_report(run, tmp_path / "report.html")


def test_the_training_lab(platform, few):
    with platform() as gpu:
        lab = dt.widgets.TrainingLab(few, epochs=2, steps=1)
        lab.start()
        assert lab.wait().finished and gpu.convolutions
        lab.close()

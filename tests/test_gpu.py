"""What must hold on a real CUDA or MPS device. `make gpu-check` runs these there.

Each test also runs on the stand-in, so that it is known to work before it meets a card.
"""

import gc
import warnings
from contextlib import contextmanager

import pytest
import torch
from stand_in_device import A100, MAC, T4, Accelerator
from test_device_platforms import RowReader
from test_device_waits import EXTRAS, NO_WARMUP
from test_evaluation import exact_radii, linear_problem
from test_fp16 import flat_weights
from torch import nn
from torch.testing import assert_close
from training_helpers import stop_at

import daat_toolkit as dt
from daat_toolkit.data.memmap import Streamed
from daat_toolkit.devices import choose_device
from daat_toolkit.models.fused import frozen
from daat_toolkit.rng import global_generators
from daat_toolkit.training.setup import prepare

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapse|one class|near chance|saturated|no warm start)")
QUICK = {"epochs": 2, "steps": 1, "batch_size": 16, "progress": False}
STAND_INS = {"T4": {"card": T4}, "A100": {"card": A100}, "Mac": {"card": MAC, "torch_version": "2.5.0"}}
REAL = pytest.param("real", marks=pytest.mark.gpu)


def on(*stand_ins, quick=None):
    """Run on the real device, and on these stand-ins with `--full`. The `quick` one is part of `make test`."""
    slow = [pytest.param(name, marks=pytest.mark.full) for name in stand_ins]
    return pytest.mark.parametrize("device", [REAL, *slow, *([quick] if quick else [])], indirect=True)


@pytest.fixture
def device(request):
    if request.param == "real":
        yield choose_device()
    else:
        with Accelerator(**STAND_INS[request.param]) as gpu:
            yield gpu.device


@pytest.fixture
def cuda(device):
    if device.type != "cuda":
        pytest.skip("only for CUDA")
    return device


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(train=32, val=8, test=8)


@contextmanager
def on_each_wait(mode):
    torch.cuda.set_sync_debug_mode(mode)
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


def assert_near(found, expected, share):
    assert (found.cpu() - expected).norm() <= share * expected.norm()


@on("A100")
@pytest.mark.parametrize("method", dt.methods.NAMES)
def test_every_method_trains_and_opens_on_a_cpu(device, few, tmp_path, method):
    run, x = dt.train(few, method, precision="auto", augment=True, out=tmp_path, **QUICK), few.test[:][0]
    assert run.finished and run.history["fast_path"].all()
    assert_near(run.model(x.to(device)), dt.load_run(tmp_path, device="cpu").model(x), 0.02)


@on("Mac")
def test_a_run_resumes_on_the_device_and_then_on_a_cpu(device, few, tmp_path):
    options = {"recipe": "fast", "precision": "auto", "optimizer": "adamw", "average": 0.9}
    dt.train(few, out=tmp_path, observers=stop_at(0.7), **QUICK | options)
    run = dt.resume(tmp_path, data=few, progress=False)
    assert run.finished and next(run.model.parameters()).device == device
    assert len(dt.resume(tmp_path, data=few, epochs=3, device="cpu", progress=False).history) == 3


@on("A100", quick="Mac")
def test_batch_norm_learns_as_on_a_cpu(device):
    """The images are channels-last, in which an old MPS gets BatchNorm's gradient wrong."""

    def change(place):
        trainer = prepare(dt.Data(*[(x, y)] * 3), "natural", device=place)
        before = flat_weights(trainer.model)
        trainer.learner.step(trainer.context.epoch_batches()[0])
        return flat_weights(trainer.model) - before

    x = torch.rand(32, 8, 8, 3, generator=torch.Generator().manual_seed(0)).permute(0, 3, 1, 2)
    y = torch.arange(32) % 2
    assert_near(change(device), change("cpu"), 0.1)


@on("A100")
def test_resnet_takes_the_fast_path_in_spite_of_tf32(device):
    torch.manual_seed(0)
    model, x = dt.models.build("resnet18", (3, 16, 16), 10, seed=0).to(device), torch.rand(8, 3, 16, 16).to(device)
    torch.optim.swa_utils.update_bn([x], model)
    with frozen(model, x) as network:
        network.check(x)
    assert network.path == "fast"


@on("T4", "Mac")
@pytest.mark.parametrize(("norm", "eps"), [("linf", 0.03), ("l2", 0.15)])
def test_a_linear_model_matches_the_closed_form(device, norm, eps):
    model, x, y = linear_problem()
    exact, source = exact_radii(model, x, y, norm), linear_problem()[0]
    model.to(device)
    states = [generator.get_state() for generator in global_generators(device)]
    quietly = {"batch_size": 32, "progress": False}
    report = dt.evaluate(model, (x, y), eps, ["strong", "pgd-20"], norm=norm, source=source, **quietly)
    assert report.samples["robust"].tolist() == (exact > eps).tolist() and 0 < report.robust < report.clean
    radii = dt.min_radius(model, x.to(device), y.to(device), norm=norm, **quietly)
    assert_close(radii.cpu(), exact, rtol=1e-3, atol=1e-6)
    assert_close([generator.get_state() for generator in global_generators(device)], states)


@on(quick="T4")
@pytest.mark.parametrize("layer", [nn.LSTM, nn.GRU])
def test_a_recurrent_model_is_attacked(device, few, layer):
    def perturbation():
        return dt.pgd(model, x, y, 1.0, norm="l2", steps=2, random_start=False) - x

    torch.manual_seed(0)
    model, (x, y) = RowReader(layer), few.test[:]
    expected = perturbation()
    model.to(device)
    assert_near(perturbation(), expected, 0.02)


@on("T4")
def test_a_recurrent_model_is_trained(device, few):
    assert dt.train(few, "daat", RowReader(nn.LSTM), warmup=0, **QUICK).finished


@on("T4")
@pytest.mark.parametrize(
    ("method", "options"),
    [
        *NO_WARMUP.items(),
        ("daat", {"warmup": 0, "recipe": "fast"}),
        ("daat", {"warmup": 0, "precision": "bf16"}),
        ("at", {"precision": "fp16", **EXTRAS}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*bfloat16")
def test_a_training_step_waits_for_nothing(cuda, few, method, options):
    trainer = prepare(few, method, steps=1, batch_size=16, augment=True, **options)
    first, second = trainer.context.epoch_batches()
    trainer.learner.step(first)
    with on_each_wait("error"):
        assert trainer.learner.step(second).is_cuda


@on("T4")
def test_strong_waits_at_most_400_times(cuda, request):
    run = dt.example_run()
    model, samples = run.model.to(cuda), run.data.test[: 1000 if request.node.get_closest_marker("gpu") else 16]
    with warnings.catch_warnings(record=True, action="always") as seen, on_each_wait("warn"):
        dt.evaluate(model, samples, run.eps, progress=False)
    assert 0 < sum("called a synchronizing" in str(warning.message) for warning in seen) <= 400


@on("T4")
def test_a_seed_repeats_a_report(cuda, fashion):
    model, samples = dt.example_run().model.to(cuda), fashion.test[:32]
    first, second = (dt.evaluate(model, samples, 0.2, "pgd-10", keep_examples=True, progress=False) for _ in range(2))
    assert first.robust < first.clean and torch.equal(first.examples, second.examples)


@on("T4")
def test_fp16_attacks_confident_samples(device):
    """The samples lead by 1, 30 and 60 logits. Each one's worst point lies along (-1, 1)."""
    if device.type == "mps" and torch.__version__ < "2.8":
        pytest.skip("fp16 on MPS needs torch 2.8")
    model, x = nn.Linear(2, 2, bias=False), torch.tensor([[0.505, 0.495], [0.65, 0.35], [0.8, 0.2]])
    model.weight.data = 100 * torch.eye(2)
    points = torch.cat([x, x.flip(1)]), torch.tensor([0, 0, 0, 1, 1, 1])
    context = prepare(dt.Data(*[points] * 3), "at", model=model, eps=0.01, steps=1, precision="fp16").context
    batch = context.batch(torch.arange(3), torch.full((3,), 0.01, device=device))
    assert_close((context.attack(batch, start="clean") - batch.x)[:, 1].cpu(), torch.full((3,), 0.01))


@on("T4")
def test_fp16_skips_a_batch_that_overflows(cuda, few):
    trainer = prepare(few, "at", model="mlp", steps=1, precision="fp16")
    rows, before = trainer.context.epoch_batches()[0], flat_weights(trainer.model)
    with next(trainer.model.parameters()).register_hook(lambda gradient: gradient * torch.inf):
        trainer.learner.step(rows)
    assert torch.equal(flat_weights(trainer.model), before)
    trainer.learner.step(rows)
    assert 0 < (flat_weights(trainer.model) - before).norm() < 1


@on("T4", "Mac")
def test_streamed_images_train_as_those_on_the_device(device, few):
    def trained(on_disk):
        data = dt.load_data((few.train.x.numpy(), torch.arange(32).numpy() % 2), on_disk=on_disk)
        trainer = prepare(data, model="mlp", recipe="fast", warmup=0, epochs=3, batch_size=8, augment=True)
        trainer.fit()
        assert isinstance(trainer.context.x, Streamed) == on_disk
        return flat_weights(trainer.model), trainer.radii

    assert_close(trained(True), trained(False), atol=1e-4, rtol=0)


class Greedy(nn.Sequential):
    """Asks for 256 TiB when it trains on more than 16 images."""

    def forward(self, x):
        logits = super().forward(x)
        if self.training and len(x) > 16:
            torch.empty(2**46, device=x.device)
        return logits


@on("T4", "Mac")
def test_running_out_of_memory_frees_what_it_held(device, few):
    def allocated():
        gc.collect()
        return torch.cuda.memory_allocated() if device.type == "cuda" else torch.mps.current_allocated_memory()

    model = Greedy(nn.Flatten(), nn.Linear(784, 1024), nn.ReLU(), nn.Linear(1024, 10))
    dt.train(few, "at", model, **QUICK)  # cuBLAS keeps the workspace that it makes on first use.
    before = allocated()
    with pytest.raises(dt.TrainingError, match="batch_size=16") as failure:
        dt.train(few, "at", model, **QUICK | {"batch_size": 32})
    assert allocated() - before < model[1].weight.nbytes / 4
    assert dt.resume(failure.value.run, batch_size=16, progress=False).finished


@on("Mac")
def test_the_lab_trains_beside_other_work_and_the_widgets_show_its_run(device, few):
    pytest.importorskip("anywidget")
    lab, model = dt.widgets.TrainingLab(few, epochs=2, steps=1), dt.example_run().model.to(device)
    lab.start()
    while lab.status == "training":
        assert dt.fgsm(model, *few.test[:], 0.1).isfinite().all()
    run = lab.wait()
    lab.close()
    assert run.finished and next(run.model.parameters()).device == device
    for widget, changes in [
        (dt.widgets.AttackLab(run.model, few), {"target": 1}),
        (dt.widgets.RadiusExplorer(run), {"sample": 3}),
        (dt.widgets.SampleGallery(run), {"sample": 3, "attack_eps": 0.2}),
        (dt.widgets.SampleMap(run), {"sample": 3, "sort": "suspicion"}),
    ]:
        widget.update(**changes)
        assert changes.items() <= widget.state.items()
        widget.close()

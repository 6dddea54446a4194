"""What MPS, CUDA and cuDNN are known to do, on the stand-in that imitates them."""

import shutil
import warnings
from contextlib import nullcontext
from importlib import import_module

import pytest
import torch
from stand_in_device import A100, GTX_1080, MAC, T4, Accelerator
from torch import nn
from torch.testing import assert_close

import daat_toolkit as dt
from daat_toolkit.devices import choose_device
from daat_toolkit.models.fused import frozen
from daat_toolkit.training.setup import prepare

pytestmark = pytest.mark.filterwarnings("ignore:.*(collapse|one class|near chance)")
QUICK = {"epochs": 1, "steps": 1, "progress": False}


@pytest.fixture(scope="module")
def few(fashion):
    return fashion.subset(train=16, val=8, test=8)


@pytest.mark.parametrize(
    ("card", "version", "precision", "dtype", "channels_last"),
    [
        (A100, None, "float32", torch.float32, True),
        (A100, None, "auto", torch.bfloat16, True),
        (T4, None, "float32", torch.float32, False),
        (T4, None, "auto", torch.float16, True),
        (MAC, "2.13.0", "auto", torch.float32, False),
        (MAC, "2.14.0", "auto", torch.float32, True),
    ],
)
def test_layout_and_precision_suit_the_device(few, card, version, precision, dtype, channels_last):
    with Accelerator(card, torch_version=version) as gpu:
        trainer = prepare(few, "at", steps=1, precision=precision)
        gpu.reset()
        trainer.learner.step(trainer.context.shuffled_batches()[0])
        assert trainer.context.fast_path == "fast" and not trainer.context.warnings
        # The first layer has one channel, which is in both layouts at once.
        assert gpu.convolutions.keys() == {(dtype, False), (dtype, channels_last)}


def test_bf16_on_a_card_without_it_names_the_alternative(few):
    with Accelerator(T4), pytest.warns(UserWarning, match="Tesla T4 has no bfloat16.*precision='fp16'"):
        prepare(few, model="mlp", precision="bf16")


def test_fp16_on_an_old_mps_is_refused_before_training(few):
    with Accelerator(MAC, torch_version="2.7.1"), pytest.raises(ValueError, match=r"from torch 2\.8"):
        prepare(few, model="mlp", precision="fp16")


def test_the_users_channels_last_does_not_reach_an_old_mps():
    model = dt.models.build("small_cnn", (3, 8, 8), 2).eval()
    x, y = torch.rand(4, 8, 8, 3).permute(0, 3, 1, 2), torch.tensor([0, 1, 0, 1])
    with Accelerator(MAC, torch_version="2.5.0"):
        assert (dt.fgsm(model.to("mps"), x, y, 0.1) != x).any()
        model.to(memory_format=torch.channels_last)
        with pytest.raises(ValueError, match="contiguous_format"):
            dt.fgsm(model, x, y, 0.1)
        assert dt.train(dt.Data((x, y), (x, y), (x, y)), "at", model.cpu(), **QUICK).finished


@pytest.mark.full
def test_tf32_does_not_turn_the_fast_path_away(monkeypatch):
    def path():
        with frozen(model, x) as network:
            network.check(x)
        return network.path

    torch.manual_seed(0)
    with Accelerator(A100) as gpu:
        model, x = dt.models.build("resnet18", (3, 8, 8), 10, seed=0).cuda(), torch.rand(2, 3, 8, 8).cuda()
        torch.optim.swa_utils.update_bn([torch.rand(8, 3, 8, 8).cuda()], model)
        assert path() == "fast" and gpu.uses_tf32
        monkeypatch.setattr(import_module(frozen.__module__), "without_cudnn", nullcontext)
        assert "off the model's" in path()


class RowReader(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.smooth, self.rows, self.head = nn.Conv2d(1, 1, 3, 4), layer(7, 8, batch_first=True), nn.Linear(8, 10)

    def forward(self, x):
        return self.head(self.rows(self.smooth(x)[:, 0])[0][:, -1])


@pytest.mark.parametrize("layer", [nn.LSTM, nn.GRU])
def test_a_recurrent_model_is_attacked(few, layer):
    torch.manual_seed(0)
    model, (x, y) = RowReader(layer), few.test[:]
    expected = dt.pgd(model, x, y, 1.0, norm="l2", steps=2, seed=0)
    with Accelerator(T4):
        assert_close(dt.pgd(model.cuda(), x, y, 1.0, norm="l2", steps=2, seed=0), expected, atol=1e-4, rtol=0)
    assert torch.backends.cudnn.enabled


@pytest.mark.parametrize("method", ["cure", pytest.param("at", marks=pytest.mark.full)])
def test_a_recurrent_model_is_trained_and_ranked(few, method):
    with Accelerator():
        run = dt.train(few, method, RowReader(nn.LSTM), **QUICK)
        assert run.finished and run.record["started_on"]["path"] == "fast"
        assert len(dt.widgets.SampleMap(run).state)


def test_a_seed_repeats_an_attack_although_cudnn_does_not(few):
    model, (x, y) = dt.example_run().model, few.test[:]
    with Accelerator(jitter=True):
        model.cuda()
        unseeded, seeded = (
            [dt.pgd(model, x, y, 0.1, steps=2, random_start=False, seed=seed) for _ in range(2)] for seed in (None, 0)
        )
        reports = [dt.evaluate(model, (x, y), 0.3, "pgd-8", keep_examples=True) for _ in range(2)]
    assert not torch.equal(*unseeded) and torch.equal(*seeded)
    assert reports[0].robust < reports[0].clean and torch.equal(reports[0].examples, reports[1].examples)
    assert not torch.backends.cudnn.deterministic


@pytest.mark.parametrize("deterministic", [False, True])
def test_training_lets_cudnn_time_its_kernels_unless_it_must_repeat(few, monkeypatch, deterministic):
    seen = []

    class Watch(dt.Observer):
        def on_batch(self, trainer):
            seen.append(torch.backends.cudnn.benchmark)

    monkeypatch.setattr(torch.backends.cudnn, "deterministic", deterministic)
    with Accelerator():
        dt.train(few, "at", observers=[Watch()], **QUICK)
    assert seen == [not deterministic] and not torch.backends.cudnn.benchmark


def test_the_second_gpu_alone_is_used_and_waited_for(few):
    with Accelerator(cards=2) as gpu:
        dt.train(few, "daat", "mlp", device="cuda:1", **QUICK)
    assert set(gpu.synchronized) == {torch.device("cuda:1")}


def test_an_old_card_is_found_out_at_once():
    explanation = "GTX 1080 has compute capability 6.1, but torch .* has kernels only for sm_75"
    with Accelerator(GTX_1080):
        with pytest.raises(ValueError, match=f"{explanation}.*device='cpu'"):
            choose_device("cuda")
        with pytest.warns(UserWarning, match=f"{explanation}.*the CPU is used"):
            assert choose_device().type == "cpu"


def test_a_torch_without_cuda_beside_a_card_is_named(monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(shutil, "which", lambda program: None)
    with warnings.catch_warnings(action="error"):
        assert choose_device().type == "cpu"
        monkeypatch.setattr(shutil, "which", lambda program: program)
        assert choose_device("cpu").type == "cpu"
    with pytest.warns(UserWarning, match="NVIDIA's driver, but torch .* was built without CUDA"):
        assert choose_device().type == "cpu"
    with pytest.raises(ValueError, match="built without CUDA"):
        choose_device("cuda:99")

"""The stand-in device refuses and counts what a real one would, so that tests which pass on it mean something."""

import threading

import pytest
import torch
from stand_in_device import GTX_1080, MAC, T4, Accelerator
from torch import nn
from torch.nn import functional as F


def test_it_computes_real_values_and_leaves_no_trace():
    layer, x, was_available = nn.Linear(3, 2), torch.rand(4, 3), torch.cuda.is_available()
    expected = layer(x)
    with Accelerator() as gpu:
        found = layer.cuda()(x.cuda())
        found.sum().backward()
        assert found.device == layer.weight.grad.device == gpu.device and found.is_cuda
        assert torch.equal(found.cpu(), expected) and gpu.batch_sizes == {4: 1}
    assert torch.cuda.is_available() == was_available and found.is_cpu


@pytest.mark.parametrize(
    "mix_up",
    [
        lambda x: x + torch.ones(3),
        lambda x: x + x.to("cuda:1"),
        lambda x: torch.ones(3)[x.long()],
        lambda x: torch.zeros(()).add_(x.sum()),
        lambda x: x.__setitem__(x.long(), torch.ones(3)),
        lambda x: x.uniform_(generator=torch.Generator()),
        lambda x: torch.rand(3, generator=torch.Generator("cuda")),
        lambda x: x.numpy(),
    ],
)
def test_mix_ups_are_refused(mix_up):
    with Accelerator(cards=2), pytest.raises((RuntimeError, TypeError), match="device"):
        mix_up(torch.ones(3, device="cuda"))


@pytest.mark.parametrize(
    ("work", "waits"),
    [
        (lambda x: torch.where(x > 0, x, 0)[x.long()].sum() * torch.tensor(2.0), 0),
        (lambda x: torch.ones(3).to("cuda", non_blocking=True), 0),
        (lambda x: bool(x.any()), 1),
        (lambda x: x.tolist(), 1),
        (lambda x: x[x > 0], 1),
        (lambda x: x[[0, 1]], 1),
        (lambda x: x[: x.long().sum()], 1),
        (lambda x: x.nonzero(), 1),
        (lambda x: x.long().bincount(), 1),
        (lambda x: x.new_tensor([1.0]), 1),
        (lambda x: x.cpu().cuda(), 2),
        (lambda x: torch.cuda.synchronize(), 1),
    ],
)
def test_waits_are_counted(work, waits):
    with Accelerator() as gpu:
        work(torch.ones(3, device="cuda"))
        assert gpu.waits.total() == waits


def test_memory_is_held_by_a_graph_and_runs_out():
    with Accelerator(memory=10_000) as gpu:
        total = torch.ones(1000, device="cuda", requires_grad=True).exp().sum()
        assert gpu.allocated == 8004
        with pytest.raises(torch.OutOfMemoryError):
            torch.ones(1000, device="cuda")
        del total
        assert gpu.allocated == 0


def test_a_thread_sees_the_device():
    with Accelerator() as gpu:
        thread = threading.Thread(target=lambda: torch.ones(1, device="cuda"), name="other")
        thread.start()
        thread.join()
        assert gpu.threads == {"other"}


def test_an_old_mps_has_its_faults():
    with Accelerator(MAC, torch_version="2.5.0"):
        x = torch.rand(2, 3, 4, 4, device="mps", requires_grad=True)
        norm = nn.BatchNorm2d(3).to("mps")
        norm(x).square().sum().backward()
        with pytest.raises(RuntimeError, match="channels-last"):
            norm(x.contiguous(memory_format=torch.channels_last)).square().sum().backward()
        with pytest.raises(NotImplementedError, match="index_copy"):
            x.detach().index_copy_(0, torch.arange(2, device="mps"), x.detach().clone())
        with pytest.raises(TypeError, match="float64"):
            x.double()


def test_cuda_has_its_faults():
    def convolved():
        return F.conv2d(torch.full((1, 1, 1, 1), 1 + 2**-12, device="cuda"), torch.ones(1, 1, 1, 1).cuda()).item()

    with Accelerator():
        assert convolved() == 1
    with Accelerator(T4):
        assert convolved() == 1 + 2**-12
        with pytest.raises(RuntimeError, match="training mode"):
            nn.GRU(2, 2).cuda().eval()(torch.rand(3, 1, 2).cuda())[0].sum().backward()
    with Accelerator(GTX_1080):
        unset = torch.empty(1, device="cuda")
        with pytest.raises(RuntimeError, match="no kernel image"):
            unset.zero_()

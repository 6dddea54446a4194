"""What the tests of an own loop share. Run as a script, it is what each of two processes does under torchrun."""

import os
import re
import sys
from pathlib import Path

import torch
from torch import distributed
from torch.nn import functional as F
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

import daat_toolkit as dt
from daat_toolkit.attacks.losses import kl_divergence


def small_model(data):
    return dt.models.build("small_cnn", data.shape, len(data.classes))


def indexed(data):
    return TensorDataset(*data.train[:], torch.arange(len(data.train)))


def learn(model, optimizer, x_adv, y, clean=None):
    """A step of AT or, given the clean images, of TRADES."""
    if clean is None:
        loss = F.cross_entropy(model(x_adv), y)
    else:
        logits = model(clean)
        loss = F.cross_entropy(logits, y) + 6 * kl_divergence(model(x_adv), logits).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def documented(*containing):
    """The names that these examples of the manual define."""
    page = (Path(__file__).parent.parent / "docs" / "own-loop.md").read_text(encoding="utf-8")
    names = {"__name__": __name__}
    for block in re.findall(r"```python\n(.*?)```", page, re.S):
        if any(words in block for words in containing):
            exec(block, names)
    return names


def one_of_two_processes(data):
    model, dataset = DistributedDataParallel(small_model(data)), indexed(data)
    loader = DataLoader(dataset, batch_size=16, sampler=DistributedSampler(dataset))
    optimizer = torch.optim.SGD(model.parameters(), 0.05)
    radii = dt.AdaptiveRadii(model, len(dataset), eps=0.1, epochs=2, steps=2, warmup=1, rho=-0.5)
    for epoch in range(2):
        loader.sampler.set_epoch(epoch)
        for x, y, index in loader:
            learn(model, optimizer, radii.attack(x, y, index), y)
        own = radii.values
        radii.end_epoch(loader)
    result = {"own": own, "rows": list(loader.sampler), "state": radii.state_dict()}
    if distributed.get_rank() == 0:
        result["run"] = radii.to_run(data).radii

    counted = dt.AdaptiveRadii(model, len(dataset), eps=0.1, epochs=2, steps=1)
    counted.attack(*next(iter(loader))[:2], torch.arange(16))
    try:
        counted.end_epoch(loader)
    except ValueError as refusal:
        result["refusal"] = str(refusal)
    return result


if __name__ == "__main__":
    distributed.init_process_group("gloo")
    torch.save(one_of_two_processes(dt.load_data().subset(63, 8, 8)), Path(sys.argv[1], f"{os.environ['RANK']}.pt"))
    distributed.destroy_process_group()

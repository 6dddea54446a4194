"""What each process of test_distributed.py runs under torchrun."""

import os
import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from training_helpers import assert_same_run, stop_at, train

import daat_toolkit as dt


def uneven_data():
    return dt.load_data().subset(131, 33, 8)


class Deterministic(dt.methods.Objective):
    def perturb(self, context, batch):
        return context.attack(batch, start="clean")


def deterministic_run():
    method = dt.methods.Method("deterministic", Deterministic(), dt.methods.DAAT(warmup=0))
    return train(uneven_data(), method, model="mlp", norm="l2", batch_size=33, epochs=2)


def save(run, path):
    calibrator = {} if run.calibrated_model is None else {"c": run.calibrated_model.weight.detach()}
    figures = torch.tensor(run.history[["loss", "val_clean", "val_robust"]].to_numpy()).contiguous()
    save_file({"radii": run.radii, "figures": figures, **calibrator, **run.model.state_dict()}, path)


if __name__ == "__main__":
    folder, rank, data = Path(sys.argv[1]), os.environ["RANK"], uneven_data()
    for method in ["daat-trades", "iaat", "cure", "dnr", "hat", "mma"]:
        save(train(data, method), folder / f"{method}-{rank}.safetensors")
    save(deterministic_run(), folder / f"deterministic-{rank}.safetensors")

    modern = {"model": "mlp", "optimizer": "adamw", "awp": 0.01, "lr": {0: 0.001}, "keep_weights": "all"}
    train(data, "trades", epochs=2, out=folder / "short", **modern)
    longer = dt.resume(folder / "short", epochs=3, progress=False, device="cpu")
    assert_same_run(longer, train(data, "trades", **modern))
    save(longer, folder / f"awp-{rank}.safetensors")

    whole = train(data, recipe="fast", average=0.9)
    train(data, recipe="fast", average=0.9, out=folder / "run", observers=stop_at(0.7))
    # Only the first process may touch the folder, as on machines that share no disk.
    assert_same_run(dt.resume(folder / ("run" if rank == "0" else "elsewhere"), progress=False, device="cpu"), whole)
    save(whole, folder / f"daat-{rank}.safetensors")

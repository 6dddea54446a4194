"""Write the tiny, unfinished run folder that later versions must be able to open. Run it once for each new format."""

from pathlib import Path

import torch
from safetensors.torch import save_file

import daat_toolkit as dt
from daat_toolkit.runs.record import FORMAT
from daat_toolkit.training.trainer import Trainer

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "fixtures"


class StopAfterTwo(dt.Observer):
    def on_epoch(self, trainer: Trainer) -> None:
        if trainer.epoch == 2:
            raise dt.StopTraining


def main() -> None:
    x = torch.rand(64, 2, generator=torch.Generator().manual_seed(0))
    points = x, (x[:, 0] > x[:, 1]).long()
    data, folder = dt.Data(points, points, points), FIXTURES / f"run_format_{FORMAT}"
    dt.train(data, epochs=3, batch_size=16, out=folder, device="cpu", observers=[StopAfterTwo()])
    save_file({"x": x, "y": points[1]}, folder.with_name(f"{folder.name}_data.safetensors"))


if __name__ == "__main__":
    main()

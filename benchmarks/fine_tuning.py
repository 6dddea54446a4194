"""The result in docs/pretrained.md: fine-tune on FOLDER/train with the defaults, and score on FOLDER/val.

The folder is PyTorch's ants and bees, https://download.pytorch.org/tutorial/hymenoptera_data.zip.
"""

import argparse
from pathlib import Path

import daat_toolkit as dt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="timm/resnet18.a1_in1k")
    parser.add_argument("--attack", default="strong")
    parser.add_argument("--out", default="runs/fine-tuning")
    arguments = parser.parse_args()

    run = dt.train(arguments.folder / "train", model=arguments.model, out=arguments.out, resume=True)
    result = dt.evaluate(run, arguments.folder / "val", "1/255", attacks=arguments.attack)
    print(f"{len(run.labels)} training photos of size {run.model.size}, {run.settings.epochs} epochs")
    print(
        f"{len(result.samples)} photos: {result.clean:.1%} clean, {result.robust:.1%} under {arguments.attack} at 1/255"
    )


if __name__ == "__main__":
    main()

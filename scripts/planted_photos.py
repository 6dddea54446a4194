"""Write a folder of real CIFAR-10 photos with known faults, on which to try SampleMap."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

CLASSES = {1: "automobile", 6: "frog", 7: "horse", 8: "ship"}
COPIES: list[Callable[[Image.Image], Image.Image]] = [
    lambda photo: photo,
    lambda photo: ImageEnhance.Brightness(photo).enhance(1.15),
    lambda photo: photo.resize((64, 64)),
]


def plant(archive: Path, folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    """300 photos a class, of which 6 are misfiled and 3 are saved again as JPEG.

    Returns the true class of each misfiled photo, and the original of each copy.
    """
    with np.load(archive) as arrays:
        x, y = arrays["x_train"], arrays["y_train"]
    random, misfiled, copies = np.random.default_rng(0), {}, {}
    for name in CLASSES.values():
        (folder / name).mkdir(parents=True, exist_ok=True)
    for label, name in CLASSES.items():
        for place, row in enumerate(np.flatnonzero(y == label)[:300]):
            photo, file = Image.fromarray(x[row]), f"{name}/img{row}.png"
            if place % 50 == 7:
                file = f"{random.choice([other for other in CLASSES.values() if other != name])}/img{row}.png"
                misfiled[file] = name
            photo.save(folder / file)
            if place % 100 == 20:
                copies[copy := f"{name}/pic{row}.jpg"] = file
                COPIES[place // 100](photo).save(folder / copy, quality=85)
    return misfiled, copies


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="cifar10_subset.npz, from fetch_test_data.py")
    parser.add_argument("folder", type=Path, help="where to write the photos")
    print(*plant(**vars(parser.parse_args())), sep="\n")

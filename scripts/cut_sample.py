"""Cut the bundled sample from Fashion-MNIST's four IDX files, as Debian's dataset-fashion-mnist installs them."""

import argparse
import gzip
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

CLASSES = ["T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]


def read_idx(path: Path, header_bytes: int) -> NDArray[np.uint8]:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)


def draw(folder: Path, prefix: str, per_class: int, rng: np.random.RandomState) -> tuple[NDArray[Any], NDArray[Any]]:
    """Random images, in rounds of ten that each hold every class once, so that any prefix is balanced."""
    x = read_idx(folder / f"{prefix}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
    y = read_idx(folder / f"{prefix}-labels-idx1-ubyte.gz", 8)
    rounds = np.stack([rng.permutation(np.flatnonzero(y == label))[:per_class] for label in range(10)], axis=1)
    rows = np.concatenate([rng.permutation(one_of_each) for one_of_each in rounds])
    return x[rows], y[rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "data/fashion_mnist_sample.npz")
    args = parser.parse_args()
    rng = np.random.RandomState(0)
    x, y = draw(args.source, "train", 900, rng)
    x_test, y_test = draw(args.source, "t10k", 200, rng)
    np.savez_compressed(
        args.out,
        x_train=x[:8000],
        y_train=y[:8000],
        x_val=x[8000:],
        y_val=y[8000:],
        x_test=x_test,
        y_test=y_test,
        classes=CLASSES,
    )


if __name__ == "__main__":
    main()

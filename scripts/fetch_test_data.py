"""Fetch the real data that some tests and benchmarks need, into the folder that DAAT_TEST_DATA will name.

The two networks and their 200 images are the α,β-CROWN Team's (BSD-3-Clause), and CIFAR-10 is Krizhevsky's (2009).
CIFAR-10N's labels were given by crowd workers for Wei et al., "Learning with Noisy Labels Revisited" (ICLR 2022), and
are licensed CC BY-NC 4.0: for non-commercial use, with credit.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torchvision.datasets import CIFAR10

from daat_toolkit.io import cache_folder

COMMIT = "8250d5fbd530c76e5e3243db28b3cad5fbaef740"
CROWN = f"https://raw.githubusercontent.com/Verified-Intelligence/alpha-beta-CROWN/{COMMIT}/complete_verifier"
SHA256 = {
    "datasets/sdp/cifar/X_sdp.npy": "bc487064171fc74ce09b8c29db029da3a9be1f0275a23aa2f3aca6ccacb6958e",
    "datasets/sdp/cifar/y_sdp.npy": "b02c682406c3ae3aeba6b0fa0f6598ddb1d0331ce87c9b869136263946296dbd",
    "models/sdp/cifar_cnn_a_adv.model": "e45d79e68342395f4ada6f89852ae41feba14b430a3b2462a04d7f5e02c65657",
    "models/sdp/cifar_cnn_a_mix.model": "5a1370f41961766db169ad9f945e9cc3157c9afd7986eac73bf2786c35dc3773",
}
CIFAR10N_COMMIT = "49df7d8a69e355470c77c1c2f2424916325a394b"
CIFAR10N = f"https://raw.githubusercontent.com/UCSC-REAL/cifar-10-100n/{CIFAR10N_COMMIT}/data/CIFAR-10_human.pt"
CIFAR10N_SHA256 = "873e69c39cb9b5e97fb6bae2d60bb59b38a5cbc31d2b868f7903dcb2b9dd2310"


def fetch_outside_networks(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch)
        for name, digest in SHA256.items():
            torch.hub.download_url_to_file(f"{CROWN}/{name}", str(files / Path(name).name), digest)
        pixels = (np.load(files / "X_sdp.npy") * 255).round().astype(np.uint8)
        np.savez_compressed(folder / "cifar10_verified_200.npz", x=pixels, y=np.load(files / "y_sdp.npy"))
        for path in files.glob("*.model"):
            save_file(torch.load(path, "cpu", weights_only=True), folder / f"{path.stem}.safetensors")


def fetch_cifar_subset(folder: Path) -> None:
    """The first 10,000 training and 2,000 test images."""
    arrays: dict[str, Any] = {}
    for split, count in (("train", 10_000), ("test", 2_000)):
        images = CIFAR10(cache_folder(), train=split == "train", download=True)
        arrays |= {f"x_{split}": images.data[:count], f"y_{split}": np.array(images.targets[:count])}
    np.savez_compressed(folder / "cifar10_subset.npz", **arrays)


def fetch_human_labels(folder: Path) -> None:
    """One person's label for each of the first 10,000 training images: CIFAR-10N's `random_label1`."""
    # The file is a pickle of NumPy 1 arrays. Only what rebuilds those is allowed, under the name it had then.
    rebuild: Any = np.empty(0).__reduce__()[0]
    allowed: list[Any] = [(rebuild, "numpy.core.multiarray._reconstruct"), np.ndarray, np.dtype, np.dtypes.Int64DType]
    with tempfile.TemporaryDirectory() as scratch, torch.serialization.safe_globals(allowed):
        torch.hub.download_url_to_file(CIFAR10N, path := str(Path(scratch) / "labels.pt"), CIFAR10N_SHA256)
        labels = torch.load(path, weights_only=True)
    np.savez_compressed(folder / "cifar10n_labels.npz", y_noisy=labels["random_label1"][:10_000])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    fetch_outside_networks(folder)
    fetch_cifar_subset(folder)
    fetch_human_labels(folder)
    print(f"Now set DAAT_TEST_DATA={folder.resolve()}")


if __name__ == "__main__":
    main()

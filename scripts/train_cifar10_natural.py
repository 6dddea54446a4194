"""Train the natural model of `dt.example_models("cifar10")`, in a few minutes on one core."""

import argparse
from pathlib import Path

from safetensors.torch import save_file

import daat_toolkit as dt

TARGET = Path(__file__).resolve().parent.parent / "data" / "example_models" / "cifar10-natural.safetensors"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="cifar10", help="a copy of CIFAR-10; the default is the download")
    data = dt.load_data(parser.parse_args().data, holdout=0.02)
    run = dt.train(data, "natural", "medium_cnn", epochs=3, batch_size=250, augment=False, val_size=100, device="cpu")
    # Half precision halves the file. The accuracy is that of the weights as they are shipped.
    weights = {name: value.contiguous() for name, value in run.model.half().state_dict().items()}
    save_file(weights, TARGET)
    accuracy = dt.evaluate(run.model.float(), data.test, 0, "fgsm").clean
    print(f"{TARGET.name}: {TARGET.stat().st_size:,} bytes, {accuracy:.1%} of the test images right")


if __name__ == "__main__":
    main()

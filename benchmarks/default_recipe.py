"""Default adversarial training, with Muon, beside the same with `optimizer="sgd"`, on any data."""

import argparse

from measuring import machine

import daat_toolkit as dt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="anything that dt.load_data takes")
    parser.add_argument("--eps", help="default: the customary one for the images")
    asked = parser.parse_args()
    arms = {"default": {"method": "at"}, "sgd": {"method": "at", "optimizer": "sgd"}}
    comparison = dt.compare(asked.data, arms, seeds=1, control=False, eps=asked.eps, progress=False)
    print(machine(), comparison, comparison.results[["method", "seconds"]].round(1), sep="\n")


if __name__ == "__main__":
    main()

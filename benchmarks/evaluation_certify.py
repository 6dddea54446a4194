"""Proven and attacked accuracy on the first 50 test images of the run in this folder, or of the example run."""

import sys

import pandas as pd

import daat_toolkit as dt
from daat_toolkit.display.html import to_markdown


def main() -> None:
    run, rows = dt.load_run(sys.argv[1]) if sys.argv[1:] else dt.example_run(), []
    x, y = run.data.test[:50]
    for eps in (0.02, 0.05, 0.1):
        proven = {
            each: float(dt.certify(run.model, x, y, eps, method=each).double().mean()) for each in ("ibp", "crown")
        }
        rows.append({"ε": str(eps), **proven, "strong": dt.evaluate(run.model, (x, y), eps, progress=False).robust})
    print(to_markdown(pd.DataFrame(rows), number=".0%"))


if __name__ == "__main__":
    main()

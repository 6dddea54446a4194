"""Proven and attacked accuracy of the example run, on its first 50 test images."""

import pandas as pd

import daat_toolkit as dt
from daat_toolkit.display.html import to_markdown


def main() -> None:
    run, rows = dt.example_run(), []
    x, y = run.data.test[:50]
    for eps in (0.02, 0.05, 0.1):
        proven = {
            each: float(dt.certify(run.model, x, y, eps, method=each).double().mean()) for each in ("ibp", "crown")
        }
        rows.append({"ε": str(eps), **proven, "strong": dt.evaluate(run.model, (x, y), eps, progress=False).robust})
    print(to_markdown(pd.DataFrame(rows), number=".0%"))


if __name__ == "__main__":
    main()

"""A part's tables, and the three ways in which it ends."""

import sys
from importlib.util import find_spec

from gpu_check import SKIPPED


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def heading(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def conclude(sentence: str, faults: list[str] | None = None) -> None:
    """With faults, the part fails."""
    if faults:
        sys.exit(f"Failed: {'; '.join(faults)}.")
    print(f"\n{sentence}")


def skip(reason: str) -> None:
    print(reason)
    sys.exit(SKIPPED)


def skip_without(packages: list[str], command: str) -> None:
    if missing := [name for name in packages if find_spec(name) is None]:
        skip(f"Not installed: {', '.join(missing)}. With a network, run `{sys.executable} -m pip install {command}`.")

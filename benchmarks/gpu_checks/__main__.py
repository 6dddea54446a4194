"""Run one part: `python -m gpu_checks MODULE:FUNCTION DEADLINE DEVICE`. Only that part's imports can fail it."""

import sys
import traceback
import warnings
from pkgutil import resolve_name

from daat_toolkit.devices import choose_device

from .sizes import CPU, FULL, REDUCED, Check


def main(work: str, deadline: str, wanted: str) -> None:
    # Runs of a few batches are timed here, not trained.
    warnings.filterwarnings("ignore", ".*(collapsed|one class|near chance)")
    if not work.startswith("machine:"):
        warnings.filterwarnings("ignore", ".*the CPU is used")
    device = choose_device(wanted or None)
    resolve_name(f"gpu_checks.{work}")(Check(device, REDUCED if device == CPU else FULL, float(deadline)))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        traceback.print_exc()
        # The last line is what the report's summary shows, and CUDA ends its errors with general advice.
        sys.exit(f"{type(error).__name__}: {error}".splitlines()[0])

"""A run of `dt.train` on one thread and on all, with the machine idle and with another program on one core."""

import os
import subprocess
import sys

TRAIN = """
import daat_toolkit as dt
print(dt.train(dt.load_data(), "at", epochs=2, val_size=100, progress=False).history["seconds"].iloc[-1])
"""
SETTINGS = {
    "All threads": {},
    "One thread": {"OMP_NUM_THREADS": "1"},
    "All threads, which sleep when idle": {"OMP_WAIT_POLICY": "passive"},
}


def epoch_seconds(variables: dict[str, str]) -> float:
    usual = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
    return float(subprocess.check_output([sys.executable, "-c", TRAIN], env=usual | variables))


def main() -> None:
    print("| Seconds an epoch | Idle | Beside a busy program |\n|---|---|---|")
    for name, variables in SETTINGS.items():
        idle = epoch_seconds(variables)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
            try:
                print(f"| {name} | {idle:.1f} | {epoch_seconds(variables):.1f} |", flush=True)
            finally:
                other.kill()


if __name__ == "__main__":
    main()

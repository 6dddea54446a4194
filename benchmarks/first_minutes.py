"""How long it takes from a clone to the tour, and how much is installed.

    python benchmarks/first_minutes.py NEW_FOLDER [UV= | CPU=1 | any other variable of the Makefile]

The installers' caches are switched off, as on a machine that has never seen these packages.
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
FIRST_CELL = "import daat_toolkit as dt; dt.train(dt.load_data().subset(64, 16, 16), epochs=1, progress=False)"


def main(folder: Path, *variables: str) -> None:
    flags = "LAB_FLAGS=--no-browser --port=0" + (" --allow-root" if os.geteuid() == 0 else "")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment |= {"PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"}
    began = last_line = time.monotonic()
    longest_silence = 0.0
    subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    command = ["make", "--directory", str(folder), "lab", flags, *variables]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
    ) as make:
        try:
            for line in make.stdout or ():
                now = time.monotonic()
                print(f"{now - began:5.0f} s  {line[:110].rstrip()}", flush=True)
                longest_silence, last_line = max(longest_silence, now - last_line), now
                if "is running at" in line:
                    break
            else:
                raise SystemExit("`make lab` ended before JupyterLab was up.")
        finally:
            if make.poll() is None:
                os.killpg(make.pid, signal.SIGTERM)
    size = sum(path.lstat().st_size for path in (folder / ".venv").rglob("*"))
    print(f"JupyterLab is up after {last_line - began:.0f} s. The longest silence was {longest_silence:.0f} s.")
    used = os.times()
    print(f"That took {used.children_user + used.children_system:.0f} s of CPU time. .venv holds {size / 1e9:.1f} GB.")
    began = time.monotonic()
    subprocess.run([folder / ".venv/bin/python", "-W", "ignore", "-c", FIRST_CELL], env=environment, check=True)
    print(f"A first tiny run, which compiles what it imports, takes {time.monotonic() - began:.0f} s more.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), *sys.argv[2:])

"""Check this machine's GPU, in at most 8 minutes and with no network, and write one report.

Each part runs in a process of its own, on this clone's code. This file needs only the standard library, so there is a
report even where torch cannot be imported.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
#: The status with which a part says that something it needs is not installed.
SKIPPED = 77


class Part(NamedTuple):
    """`seconds` are kept for it. It also gets whatever the parts before it have left over."""

    name: str
    title: str
    seconds: float
    #: A function in `gpu_checks`.
    work: str = ""


# 470 seconds in all. The first part reads torch from a cold disk. Compiling, the hardest to foresee, comes last.
PARTS = (
    Part("machine", "The machine", 50, "machine:describe_machine"),
    Part("agreement", "Agreement with the CPU", 60, "agreement:agreement"),
    Part("epoch", "The paper's recipe", 80, "epoch:paper_epoch"),
    Part("speedrun", "The speedruns", 40, "speedrun:speedruns"),
    Part("precisions", "Precisions", 40, "steps:precisions"),
    Part("torchattacks", "Against torchattacks", 40, "contest:against_torchattacks"),
    Part("tests", "The GPU tests", 90, "suite:gpu_tests"),
    Part("compile", "Compiling", 70, "steps:compiled"),
)


class Outcome(NamedTuple):
    part: Part
    result: str
    seconds: float
    text: str
    errors: str

    @property
    def is_bad(self) -> bool:
        return self.result not in ("passed", "skipped")

    @property
    def finding(self) -> str:
        """A part's last line sums it up, unless something stopped it."""
        if self.result == "out of time":
            return f"It had not finished. To give it longer: `--only {self.part.name} --slack 600`"
        lines = ((self.errors if self.result == "failed" else self.text) or self.text).splitlines()
        return lines[-1].strip() if lines else ""


def _end(process: subprocess.Popen[bytes]) -> None:
    """With its children, such as the compiler's workers."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired):  # A process that is stuck in a driver cannot be killed.
        process.wait(1)


def run_part(part: Part, command: Sequence[str], seconds: float) -> Outcome:
    paths = os.pathsep.join(filter(None, [str(ROOT), str(ROOT / "benchmarks"), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": paths, "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}
    started = time.monotonic()
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=environment, start_new_session=True
        )
        try:
            status = process.wait(max(seconds, 0))
            result = {0: "passed", SKIPPED: "skipped", 1: "failed"}.get(status, f"crashed with status {status}")
        except subprocess.TimeoutExpired:
            result = "out of time"
        finally:
            _end(process)
        out.seek(0)
        err.seek(0)
        text, errors = (file.read().decode(errors="replace").strip() for file in (out, err))
    return Outcome(part, result, time.monotonic() - started, text, errors)


def report(parts: Sequence[Part], outcomes: Sequence[Outcome]) -> str:
    bad, skipped = sum(each.is_bad for each in outcomes), sum(each.result == "skipped" for each in outcomes)
    verdict = f"{len(outcomes) - bad - skipped} of {len(parts)} parts passed"
    verdict += f", {skipped} skipped" if skipped else ""
    lines = ["# GPU check", "", f"{date.today()}: {verdict}, in {sum(each.seconds for each in outcomes):.0f} s.", ""]
    lines += ["| Part | Result | Seconds | Finding |", "|---|---|---|---|"]
    for each in outcomes:
        result, finding = f"**{each.result}**" if each.is_bad else each.result, each.finding.replace("|", r"\|")
        lines.append(f"| {each.part.title} | {result} | {each.seconds:.0f} | {finding} |")
    lines += [f"| {part.title} | not run | | |" for part in parts[len(outcomes) :]]
    for each in outcomes:
        lines += ["", f"## {each.part.title}", "", each.text or "It printed nothing."]
        if each.errors:
            lines += ["", "Its log:", "", "````text", *each.errors.splitlines()[-200:], "````"]
    return "\n".join(lines) + "\n"


def check(
    parts: Sequence[Part], command: Callable[[Part, float], Sequence[str]], path: Path, slack: float = 0
) -> list[Outcome]:
    """Run every part, whatever becomes of the others. `command` is told how many seconds the part has."""
    deadline = time.monotonic() + slack
    outcomes: list[Outcome] = []
    path.write_text(report(parts, outcomes), encoding="utf-8")
    for number, part in enumerate(parts, 1):
        deadline += part.seconds
        seconds = deadline - time.monotonic()
        print(f"[{number}/{len(parts)}] {part.title} (at most {seconds:.0f} s) ... ", end="", flush=True)
        outcomes.append(outcome := run_part(part, command(part, seconds), seconds))
        path.write_text(report(parts, outcomes), encoding="utf-8")
        print(f"{outcome.result} after {outcome.seconds:.0f} s\n      {outcome.finding}", flush=True)
    return outcomes


def main() -> int:
    names = [part.name for part in PARTS]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("runs/gpu-check"), help="a folder for report.md (%(default)s)")
    parser.add_argument("--only", nargs="+", choices=names[1:], default=names, help="the parts to run")
    parser.add_argument("--device", choices=["cuda", "mps", "cpu"], help="default: the best there is")
    parser.add_argument("--slack", type=float, default=0, metavar="SECONDS", help="time to allow beyond the usual")
    given = parser.parse_args()

    def command(part: Part, seconds: float) -> list[str]:
        return [sys.executable, "-m", "gpu_checks", part.work, str(time.time() + seconds), given.device or ""]

    try:
        given.out.mkdir(parents=True, exist_ok=True)
        (path := given.out / "report.md").touch()
    except OSError as error:
        parser.error(f"cannot write a report to {given.out}: {error.strerror}. Name another folder with --out.")
    # A part has a session of its own, so it would outlive a runner that is simply terminated.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        outcomes = check([part for part in PARTS if part.name in ("machine", *given.only)], command, path, given.slack)
    except KeyboardInterrupt:
        print(f"interrupted\nThe report so far is in {path}")
        return 130
    print(f"The report is in {path}")
    return int(any(outcome.is_bad for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())

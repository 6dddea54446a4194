"""The tests that need a real device."""

import os
import sys
from contextlib import redirect_stdout
from typing import Any

from gpu_check import ROOT

from .printing import conclude, skip_without
from .sizes import CPU, Check


class Tally:
    """A pytest plugin. It prints a failure at once, so that running out of time later does not lose it."""

    def __init__(self) -> None:
        self.out, self.passed, self.skipped = sys.stdout, 0, 0
        self.failed: list[str] = []

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.passed += report.passed and report.when == "call"
        self.skipped += report.skipped
        if report.failed:
            self.failed.append(report.nodeid.split("::")[-1])
            print(f"`{report.nodeid}` failed:\n\n````text\n{report.longreprtext}\n````\n", file=self.out)

    def pytest_collectreport(self, report: Any) -> None:
        self.pytest_runtest_logreport(report)


def gpu_tests(check: Check) -> None:
    skip_without(["pytest", "hypothesis"], "pytest hypothesis")
    import pytest

    chosen, where = ("not gpu and not full", "the stand-in") if check.device == CPU else ("gpu", "this device")
    print(f'`pytest tests/test_gpu.py -m "{chosen}"`\n')
    # Other projects' plugins have nothing to add, and can be slow or broken.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    arguments = [str(ROOT / "tests" / "test_gpu.py"), "-m", chosen, "-q", "--tb=short", "-p", "no:cacheprovider"]
    tally = Tally()
    with redirect_stdout(sys.stderr):
        status = pytest.main([*arguments, "--no-summary"], [tally])
    faults = tally.failed or ([f"pytest ended with {status!r}"] if status or not tally.passed else [])
    conclude(f"{tally.passed} tests passed on {where}, and {tally.skipped} were skipped.", faults)

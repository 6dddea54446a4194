"""What the check runs on. This part works where packages that the others need are missing."""

import platform
import sys

import torch
from measuring import machine

import daat_toolkit as dt
from daat_toolkit.devices import precision_on, suits_channels_last
from daat_toolkit.diagnostics import packages_finding

from .printing import conclude, heading, row
from .sizes import Check


def describe_machine(check: Check) -> None:
    device, packages = check.device, packages_finding()
    heading("Of", "Found")
    row("Hardware", machine())
    row("System", platform.platform())
    row("Python", f"{platform.python_version()}, `{sys.executable}`")
    row("daat-toolkit", dt.__version__)
    row("Packages", packages.found)
    name = "Apple's GPU"
    if device.type == "cuda":
        gpu = torch.cuda.get_device_properties(device)
        name = gpu.name
        row("GPU", f"{name}, compute capability {gpu.major}.{gpu.minor}, {gpu.total_memory / 2**30:.0f} GiB")
        row("Free memory", f"{torch.cuda.mem_get_info(device)[0] / 2**30:.1f} GiB")
        row("CUDA", torch.version.cuda or f"ROCm {torch.version.hip}")
    row('`precision="auto"`', precision_on(device, "auto"))
    row("Channels-last in float32", "yes" if suits_channels_last(device) else "no")
    found = f"{name}, with torch {torch.__version__}."
    if device.type == "cpu":
        found = "**No GPU is used.** Every part runs on the CPU, much reduced, and its times say nothing of a GPU."
    conclude(found if packages.verdict == "ok" else f"{found} Other parts may fail: {packages.found}")

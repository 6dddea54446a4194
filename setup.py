"""Reads the dependency lists from settings.ini, and copies the notebooks and data into the wheel."""

import shutil
from configparser import ConfigParser
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent
BUNDLED = ("data", "nbs/index.ipynb", "nbs/lessons")


def requirements(key: str) -> list[str]:
    settings = ConfigParser()
    settings.read(ROOT / "settings.ini", encoding="utf-8")
    return settings["DEFAULT"][key].split()


class BuildWithBundledFiles(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        bundle = Path(self.build_lib) / "daat_toolkit" / "_bundled"
        shutil.rmtree(bundle, ignore_errors=True)
        litter = shutil.ignore_patterns(".*", "__pycache__", "runs")
        for name in BUNDLED:
            (bundle / name).parent.mkdir(parents=True, exist_ok=True)
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, bundle / name, ignore=litter)
            else:
                shutil.copy(ROOT / name, bundle / name)


setup(
    install_requires=requirements("requirements"),
    extras_require={
        "autoattack": requirements("autoattack_requirements"),
        "images": requirements("images_requirements"),
        "pretrained": requirements("pretrained_requirements"),
        "tensorboard": requirements("tensorboard_requirements"),
        "dev": [
            line
            for kind in ("dev", "autoattack", "images", "pretrained", "tensorboard")
            for line in requirements(f"{kind}_requirements")
        ],
    },
    cmdclass={"build_py": BuildWithBundledFiles},
)

"""Take the documentation's screenshots in real JupyterLab, and write them to docs/images/<name>.png."""

import argparse
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from browser import Lab, open_lab

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"


@dataclass(frozen=True)
class Scene:
    """Cells, of which the last one's output is shown, what to do to it first, and a variable that it needs set."""

    cells: list[str]
    act: Callable[[Lab], object] | None = None
    theme: str = "light"
    needs: str | None = None


def examples(page: str) -> list[str]:
    """The blocks of Python in a page of the manual."""
    text = (IMAGES.parent / f"{page}.md").read_text(encoding="utf-8")
    return re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


# CIFAR-10 is downloaded, unless DAAT_CIFAR10 names a copy.
CIFAR_GALLERY = """
import os
dt.widgets.SampleGallery(dt.example_run("cifar10", data=os.environ.get("DAAT_CIFAR10")))
"""
PLANTED_PHOTOS = f"""
import os, pathlib, shutil, sys
shutil.rmtree("photos", ignore_errors=True)
sys.path.append({str(Path(__file__).resolve().parent)!r})
from planted_photos import plant
plant(pathlib.Path(os.environ["DAAT_TEST_DATA"], "cifar10_subset.npz"), pathlib.Path("photos"))
"""
ONE_PHOTO = """
import os, pathlib, shutil, numpy, PIL.Image
shutil.rmtree("photos", ignore_errors=True)
os.makedirs("photos/truck")
pixels = numpy.load(pathlib.Path(os.environ["DAAT_TEST_DATA"], "cifar10_subset.npz"))["x_train"][1]
PIL.Image.fromarray(pixels).save("photos/truck/1.png")
"""
PHOTOS_RUN = 'run = dt.train("photos", eps="4/255", epochs=6, progress=False)'
HORSES = """
import os
models = dt.example_models("cifar10")
data = dt.load_data(os.path.join(os.environ["DAAT_TEST_DATA"], "cifar10_subset.npz"), classes=models["DAAT"].classes)
frog = int((data.test.y == 6).nonzero()[2])
dt.widgets.AttackLab(models, data, sample=frog, chart="features", target="horse")
"""
THREE_RUNS = """
data = dt.load_data().subset(2000, 500, 500)
lab = dt.widgets.TrainingLab(data)
for method in ("natural", "at", "daat"):
    lab.update(method=method)
    lab.start()
    lab.wait()
lab
"""

SCENES = {
    "attack-lab": Scene(["dt.widgets.AttackLab()"]),
    "attack-lab-features": Scene([HORSES], needs="DAAT_TEST_DATA"),
    "attack-lab-regions": Scene(["dt.widgets.AttackLab(chart='regions')"], theme="dark"),
    "theorem-explorer": Scene(["dt.widgets.TheoremExplorer()"]),
    "theorem-explorer-groups": Scene(["dt.widgets.TheoremExplorer(preset='groups', daat=True)"]),
    "boundary-playground": Scene(["dt.widgets.BoundaryPlayground(epoch=50)"]),
    "radius-explorer": Scene(["dt.widgets.RadiusExplorer(dt.example_run())"]),
    "sample-gallery-cifar10": Scene([CIFAR_GALLERY]),
    "sample-map": Scene([PLANTED_PHOTOS, PHOTOS_RUN, "dt.widgets.SampleMap(run, edits=False)"], needs="DAAT_TEST_DATA"),
    "training-lab": Scene([THREE_RUNS], act=lambda lab: lab.chart(1)),
    # The task pages show what their own first example gives.
    "evaluation": Scene(examples("evaluation")[:1]),
    "pretrained": Scene([ONE_PHOTO, examples("pretrained")[0]], needs="DAAT_TEST_DATA"),
    "training": Scene(examples("training")[:1]),
    "data": Scene([PLANTED_PHOTOS, examples("data")[0]], needs="DAAT_TEST_DATA"),
    "own-model": Scene(examples("own-model")[:1]),
    "own-loop": Scene(examples("own-loop")[:2]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(SCENES)}; all by default")
    parser.add_argument("--theme", choices=["light", "dark"], help="use this theme for every scene")
    parser.add_argument("--out", type=Path, default=IMAGES, help="the folder to write to")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SCENES):
        parser.error(f"no scene named {', '.join(sorted(unknown))}")
    options.out.mkdir(parents=True, exist_ok=True)
    with open_lab(height=1100) as lab:
        for name in options.names or SCENES:
            scene = SCENES[name]
            if scene.needs and not os.environ.get(scene.needs):
                print(f"{name}: skipped, because {scene.needs} is not set")
                continue
            lab.set_theme(options.theme or scene.theme)
            lab.run(*scene.cells, timeout_s=1800)
            output = lab.page.locator(".jp-CodeCell").nth(len(scene.cells) - 1).locator(".jp-OutputArea")
            if is_widget := "dt.widgets." in scene.cells[-1]:
                lab.settle()
            if scene.act:
                scene.act(lab)
            lab.screenshot(options.out / f"{name}.png", lab.widget if is_widget else output)
            print(options.out / f"{name}.png")


if __name__ == "__main__":
    main()

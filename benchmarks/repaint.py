"""Time from a drag, a slider's move or an action on the sample map to the repaint, in real JupyterLab.

The clock runs in the browser: from the input event to the frame after the widget's last chart is redrawn.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "scripts"))

from browser import Lab, open_lab

WARM_UP = 3
STOPWATCH = """chart => {
    window.lap = new Promise(resolve => {
        let start, end, quiet;
        const before = chart.dataset.drawn;
        document.addEventListener("keydown", event => start = event.timeStamp, {capture: true, once: true});
        const observer = new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => {
            end = performance.now();
            clearTimeout(quiet);
            if (chart.dataset.drawn === before) return;
            quiet = setTimeout(() => { observer.disconnect(); resolve(end - start) }, 700);
        })));
        observer.observe(chart.closest(".daat"), {subtree: true, attributeFilter: ["data-drawn"]});
        setTimeout(() => resolve(null), 60000);
    });
}"""


@dataclass(frozen=True)
class Case:
    """A cell that ends in a widget, the slider to move and a chart that must change. The cell may read `TINY`."""

    code: str
    slider: str
    target_ms: int = 150
    chart: int = 0


# A run that was never trained: made-up radii and history, of the size of a large experiment.
LARGE_RUN = """
import dataclasses, torch
from daat_toolkit.training.setup import prepare
from daat_toolkit.training.describe import describe

epochs = 120
torch.manual_seed(0)
x, y = torch.randint(256, (samples, 1, 16, 16), dtype=torch.uint8), torch.arange(samples) % 10
data = dt.Data((x, y), (x[:10], y[:10]), (x[:10], y[:10]))
trainer = prepare(data, "daat", model="mlp", eps=0.1, epochs=epochs)
radii = torch.randn(epochs, samples).mul_(4).exp_().mul_(0.1).clamp_(0.0001, 0.1)
figures = ("val_clean", "val_robust", "mean_radius", "attackable_share", "robust_share", "rho")
history = [{"epoch": n + 1, "val_classes_predicted": 10} | dict.fromkeys(figures, n / epochs) for n in range(epochs)]
checkpoint = dataclasses.replace(trainer.checkpoint, history=history, radii=radii)
contents = dataclasses.replace(describe(trainer), checkpoint=checkpoint)
run = dt.Run(contents, None, trainer.device)
"""


def large_run(samples: int) -> str:
    return f"samples = 5_000 if TINY else {samples}{LARGE_RUN}"


CASES = {
    "radius-epoch": Case("dt.widgets.RadiusExplorer(dt.example_run())", "epoch"),
    "radius-epoch-large": Case(f"{large_run(500_000)}dt.widgets.RadiusExplorer(run)", "epoch", target_ms=300),
}

# The explorer's preset, and what is dragged in it.
DRAGS = {
    "theorem-w": ("correlated", "[data-key=w]"),
    "theorem-mean": ("correlated", "[data-key=mean]"),
    "theorem-ellipse": ("fragile", "[data-key=spreads]"),
    "theorem-mean-daat": ("daat", "[data-key=mean]"),
}
DRAG_TARGET_MS = 33
# A drawing changes within a frame, so the next task runs once that frame is painted.
DRAG_STOPWATCH = """chart => {
    window.lap = new Promise((resolve, reject) => {
        let start;
        chart.addEventListener("pointermove", event => start = event.timeStamp, {once: true});
        const observer = new MutationObserver(() => start && setTimeout(() => {
            observer.disconnect();
            resolve(performance.now() - start);
        }));
        observer.observe(chart, {attributeFilter: ["data-drawn"]});
        setTimeout(() => reject(new Error("The drag did not redraw the plane.")), 60000);
    });
}"""


def drag_laps(lab: Lab, preset: str, handle: str, moves: int) -> list[float]:
    """Milliseconds from each move of the mouse to the painted frame. The mouse goes up and back."""
    lab.run(f"dt.widgets.TheoremExplorer(preset={preset!r})")
    chart, times = lab.chart("plane"), []
    x, y = lab.spot(chart.locator(handle))
    lab.page.mouse.move(x, y)
    lab.page.mouse.down()
    for move in range(WARM_UP + moves):
        y += -5 if move % 8 < 4 else 5
        chart.evaluate(DRAG_STOPWATCH)
        lab.page.mouse.move(x, y)
        times.append(lab.page.evaluate("window.lap"))
    lab.page.mouse.up()
    return times[WARM_UP:]


def laps(lab: Lab, case: Case, moves: int) -> list[float]:
    """Milliseconds for each move. The slider goes to the left and back, so that no position follows itself."""
    chart, handle = lab.chart(case.chart), lab.control(case.slider).get_by_role("slider").first
    handle.focus()
    lab.page.wait_for_timeout(1000)
    times = []
    for move in range(WARM_UP + moves):
        chart.evaluate(STOPWATCH)
        lab.page.keyboard.press("ArrowLeft" if move % 20 < 10 else "ArrowRight")
        if (lap := lab.page.evaluate("window.lap")) is None:
            raise RuntimeError(
                f"Moving {case.slider} did not redraw the chart. It needs ten steps of room to the left."
            )
        times.append(lap)
    return times[WARM_UP:]


# From an event to the frame after an attribute has changed, on the element that the selector names.
MAP_STOPWATCH = """(root, [event, selector, attribute]) => {
    window.lap = new Promise((resolve, reject) => {
        let start;
        document.addEventListener(event, ({timeStamp}) => start = timeStamp, {capture: true, once: true});
        const observer = new MutationObserver(() => {
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
        });
        observer.observe(root.querySelector(selector), {subtree: true, attributeFilter: [attribute]});
        setTimeout(() => reject(new Error(`${event} did not change ${selector}.`)), 60000);
    });
}"""


def map_opening(lab: Lab, run: str) -> float:
    """Milliseconds from running the cell to the last chart. The run is at hand, as it is after training."""
    lab.run(run)
    start = time.perf_counter()
    lab.run("dt.widgets.SampleMap(run, edits=False)")
    lab.chart("map")
    lab.settle()
    return 1000 * (time.perf_counter() - start)


def map_laps(lab: Lab, moves: int) -> Iterator[tuple[str, list[float], int]]:
    """Each case's name, times and target. Hovering comes with an image from the kernel, and a click with an attack."""
    yield "map-open-large", [map_opening(lab, large_run(50_000))], 5000
    chart, mouse = lab.chart("map"), lab.page.mouse
    x, y = lab.spot(chart, 0.5, 0.5)

    def timed(watched: list[str], act: Callable[[int], None]) -> list[float]:
        times = []
        for move in range(1 + moves):
            lab.widget.evaluate(MAP_STOPWATCH, watched)
            act(move)
            times.append(lab.page.evaluate("window.lap"))
            lab.settle()
        return times[1:]

    hover, drawn = ["mousemove", ".daat-map-tip", "data-sample"], "data-drawn"
    yield "map-hover-large", timed(hover, lambda n: mouse.move(x + 7 * n, y)), 150
    click = ["mouseup", "[data-name=neighbours]", drawn]
    yield "map-click-large", timed(click, lambda n: mouse.click(x + 7 * n, y + 20, delay=100)), 500
    lasso = ["mouseup", "[data-name=list]", drawn]
    yield (
        "map-lasso-large",
        timed(lasso, lambda n: lab.lasso(chart, [(0.3, 0.3), (0.8, 0.4 + n / 99), (0.5, 0.8)])),
        1000,
    )
    color = ["click", "[data-name=map]", drawn]
    yield "map-colour-large", timed(color, lambda n: lab.press("Radius" if n % 2 else "Class")), 1000


def report(name: str, times: list[float], target_ms: int) -> None:
    figures = " | ".join(f"{summary(times):.0f}" for summary in (statistics.median, min, max))
    print(f"| {name} | {figures} | {target_ms} |", flush=True)


def main() -> None:
    names = ["map-open", *DRAGS, *CASES, "map-large"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--tiny", action="store_true", help="three moves on small data, to check that it runs")
    options = parser.parse_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"no case named {', '.join(sorted(unknown))}")
    print("| Case | Median (ms) | Fastest | Slowest | Target |\n|---|---|---|---|---|")
    with open_lab() as lab:
        lab.execute(f"TINY = {options.tiny}")
        moves = 3 if options.tiny else 30
        for name in options.names or names:
            if name in DRAGS:
                report(name, drag_laps(lab, *DRAGS[name], moves), DRAG_TARGET_MS)
            elif name in CASES:
                lab.run(CASES[name].code)
                report(name, laps(lab, CASES[name], moves), CASES[name].target_ms)
            elif name == "map-open":
                report(name, [map_opening(lab, "run = dt.example_run()")], 5000)
            else:
                for case in map_laps(lab, min(moves, 5)):
                    report(*case)


if __name__ == "__main__":
    main()

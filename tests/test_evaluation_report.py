"""The report's warnings, tables and exports, and the progress that leads to it."""

import csv
import io
import json
import re
import time
from html.parser import HTMLParser

import pandas as pd
import pytest
import torch
from outside_networks import EPS, outside_network, verified_images
from PIL import Image
from test_evaluation import linear_problem
from torch import nn
from torchvision.transforms.functional import to_pil_image, to_tensor

import daat_toolkit as dt
from daat_toolkit.analysis.attack_trace import Adversary, trace_attack
from daat_toolkit.display.html import to_csv
from daat_toolkit.display.progress import Progress
from daat_toolkit.evaluation.report import wilson_interval

NAMES = ["=1+1", "<b>x</b>", "50% of $a_b$ & co"]


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def unchanged(x):
    return x


FAULTS = {
    "shuffled classes": (unchanged, lambda z: z.roll(2, 1), "fgsm", "near chance.*normalized"),
    "too few steps": (unchanged, unchanged, ["fgsm", "pgd-2@eps/10"], "not established. fgsm, a one-step.*beats"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_warned_of_and_shown(fault):
    before, after, attacks, message = FAULTS[fault]
    model, x, y = linear_problem()
    random_state = torch.get_rng_state()
    with pytest.warns(UserWarning) as raised:
        report = dt.evaluate(nn.Sequential(Apply(before), model, Apply(after)), (x, y), 0.03, attacks)
    assert [str(warning.message) for warning in raised] == report.warnings == report.to_dict()["warnings"]
    assert any(re.search(message, text) for text in report.warnings)
    assert re.search(message, " ".join(repr(report).split())) and re.search(
        message, "".join(text_of(report._repr_html_()))
    )
    assert torch.equal(torch.get_rng_state(), random_state)


def test_a_black_box_attack_that_wins_is_warned_of():
    model, x, y = linear_problem(2)
    with pytest.warns(UserWarning, match="not established.*a black-box .* beats"):
        report = dt.evaluate(model, (x, y), 0.1, "pgd-2@eps/10", source=model)
    assert report.robust <= report.accuracy["black-box"] < report.accuracy["pgd-2@eps/10"]


@pytest.mark.parametrize("name", ["cifar_cnn_a_adv", "cifar_cnn_a_mix"])
def test_missing_normalisation_is_refused_on_real_networks(real_data, name):
    with pytest.raises(ValueError, match="expects normalised images"):
        dt.evaluate(outside_network(real_data, name).model, verified_images(real_data), EPS, "fgsm")


@pytest.mark.parametrize("last", [nn.Identity(), nn.LogSoftmax(1), nn.Dropout()])
def test_a_sound_model_gets_no_warning(last):
    model, x, y = linear_problem(n=200)
    assert dt.evaluate(nn.Sequential(model, last), (x, y), 0.03, ["paper", "strong"], source=model).warnings == []


def test_the_checks_do_not_trip_over_a_model_that_only_answers_queries():
    def in_numpy(x):
        assert 0 <= x.min() <= x.max() <= 1
        return torch.from_numpy(x.numpy())

    model, x, y = linear_problem()
    y[::2] = (y[::2] + 1) % 10
    report = dt.evaluate(nn.Sequential(Apply(in_numpy), model), (x, y), 0.1, "black-box", source=model)
    assert report.warnings == [] and report.robust < report.clean == 0.5


def test_the_label_of_a_saved_example_is_that_of_the_saved_pixels(tmp_path):
    model = nn.Sequential(nn.Flatten(), nn.Linear(1, 2)).requires_grad_(False)
    model[1].weight.copy_(torch.tensor([[0.0], [255.0]]))
    model[1].bias.copy_(torch.tensor([100.2, 0.0]))
    x = torch.full((1, 1, 1), 100 / 255)
    for levels, label in [(0.4, 0), (1, 1)]:
        assert dt.evaluate(model, (x[None], [0]), levels / 255).robust == 0
        shown = trace_attack({"f": model}, "f", x, 0, Adversary("pgd", levels / 255), steps=False)
        to_pil_image((shown.adversarial * 255).round().byte()).save(tmp_path / "example.png")
        with Image.open(tmp_path / "example.png") as saved:
            assert model(to_tensor(saved)[None]).argmax() == shown.probabilities["f"][1].argmax() == label


@pytest.fixture(scope="module")
def report():
    """Class k is predicted where the pixel is nearest to k/2. At ε = 0.1, the samples near 0.25 and 0.75 fall."""
    model = nn.Linear(1, 3).requires_grad_(False)
    model.weight.copy_(torch.tensor([[0.0], [1.0], [2.0]]))
    model.bias.copy_(torch.tensor([0.0, -0.25, -1.0]))
    x, y = torch.tensor([[0.0], [0.2], [0.5], [0.7], [0.9], [0.1], [1.0], [0.95]]), [0, 0, 1, 1, 1, 2, 2, 2]
    return dt.evaluate(model, (x, y), 0.1, ["pgd-20", "strong"], classes=NAMES)


def test_the_figures_are_those_counted_by_hand(report):
    assert report.accuracy == {"clean": 6 / 8, "pgd-20": 4 / 8, "strong": 4 / 8, "robust": 4 / 8}
    assert report.samples["prediction"].tolist() == [0, 0, 1, 1, 2, 0, 2, 2]
    by_class = report.per_class[["class", "samples", "clean", "robust"]].to_numpy().tolist()
    assert by_class == [[NAMES[0], 2, 1, 1 / 2], [NAMES[1], 3, 2 / 3, 1 / 3], [NAMES[2], 3, 2 / 3, 2 / 3]]
    assert report.interval("clean") == pytest.approx((0.4093, 0.9285), abs=1e-4)


@pytest.mark.parametrize("n", [1, 200, 10000])
def test_an_interval_keeps_its_width_at_the_ends(n):
    width = 1.959964**2 / (n + 1.959964**2)
    assert [*wilson_interval(0, n), *wilson_interval(n, n)] == pytest.approx([0, width, 1 - width, 1])


def test_the_report_survives_json(report):
    plain = report.to_dict(samples=True)
    assert json.loads(json.dumps(plain, allow_nan=False)) == plain
    assert (plain["clean"], plain["robust"], plain["settings"]["eps"]) == (0.75, 0.5, 0.1)
    assert pd.DataFrame(plain["samples"]).equals(report.samples)


def text_of(html):
    parser, pieces = HTMLParser(), []
    parser.handle_data = pieces.append
    parser.feed(html)
    return pieces


def test_class_names_stay_text(report, tmp_path):
    assert all(name in "".join(text_of(report._repr_html_())) for name in NAMES)
    assert report.to_csv(tmp_path / "classes.csv", table="classes") == (tmp_path / "classes.csv").read_bytes().decode()
    assert pd.read_csv(tmp_path / "classes.csv")["class"].tolist() == ["'=1+1", *NAMES[1:]]
    assert r"50\% of \$a\_b\$ \& co & 3 & 66.7\%" in report.to_latex(table="classes")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "a\r=1", 'a",=1'])
def test_no_csv_cell_starts_a_formula(text):
    header, row = csv.reader(io.StringIO(to_csv(pd.DataFrame({text: [text], "gain": [-1.5]})), newline=""))
    assert header[0] == row[0] and row[0].removeprefix("'") == text and row[0][0] in "'a" and row[1] == "-1.5"


def test_the_summary_exports(report):
    frame = pd.read_csv(io.StringIO(report.to_csv()))
    assert dict(zip(frame["attack"], frame["accuracy"], strict=True)) == report.accuracy
    assert r"robust & 50.0\% & 21.5--78.5 \\" in report.to_latex() and report.to_latex().isascii()
    for call in (report.to_frame, report.interval):
        with pytest.raises(ValueError, match="'fgsm'"):
            call("fgsm")


@pytest.fixture
def slow_clock(monkeypatch):
    """Each look at the clock takes a second."""
    ticks = iter(range(10**9))
    monkeypatch.setattr(time, "time", lambda: float(next(ticks)))


@pytest.mark.parametrize("progress", [True, False])
def test_a_long_evaluation_shows_progress_on_stderr_only(slow_clock, capsys, progress):
    model, x, y = linear_problem()
    dt.evaluate(model, (x, y), 0.01, ["pgd-40", "strong"], progress=progress)
    out, err = capsys.readouterr()
    percentages = [float(line.partition("%")[0]) for line in err.splitlines()]
    assert out == "" and "\r" not in err and percentages == sorted(percentages)
    assert ("pgd-40" in err and "strong" in err) if progress else err == ""


def test_a_terminal_gets_one_line_redrawn_in_place(slow_clock, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setenv("COLUMNS", "80")
    with Progress(4, "Training") as bar:
        for done in range(1, 5):
            bar.update(done, "x" * 100 if done == 2 else f"epoch {done}")
    lines = terminal.getvalue().split("\r")[1:]
    assert (
        len(lines) == 5 and terminal.getvalue().count("\n") == 1 and max(len(line.rstrip("\n")) for line in lines) < 80
    )
    assert "#" * 20 in lines[-1] and "Training: epoch 4" in lines[-1]


@pytest.mark.filterwarnings("ignore:.*near chance")  # The labels are arbitrary.
def test_a_run_reads_a_new_table_as_it_read_its_own(tmp_path):
    generator, names = torch.Generator().manual_seed(0), ["день", "ночь"]
    y = torch.arange(60) % 2
    old, new = torch.randint(17, (2, 60, 16), generator=generator)
    for name, pixels in {"old.csv": old, "new.csv": new}.items():
        table = pd.DataFrame(pixels.numpy()).add_prefix("pixel").assign(label=[names[label] for label in y])
        table.to_csv(tmp_path / name, index=False, encoding="cp1251")
    data = dt.load_data(tmp_path / "old.csv", scale=16, encoding="cp1251")
    run = dt.train(data, "natural", model="mlp", epochs=1, progress=False)
    report = dt.evaluate(run, tmp_path / "new.csv", 0, "fgsm", keep_examples=True)
    ranking = dt.rank_samples(run, data=tmp_path / "new.csv", limit=4, progress=False)
    assert report.samples["label"].tolist() == y.tolist()
    torch.testing.assert_close(report.examples.flatten(1), new / 16)
    torch.testing.assert_close(ranking.split[:][0].flatten(1), new / 16)

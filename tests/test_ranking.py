"""What a ranking calls its samples, and that each can be traced to its source."""

import io

import numpy as np
import pandas as pd
import pytest
import torch
from data_helpers import evaluated, ranked, save_classes, stripe_reader, striped, trained, true_row
from PIL import Image
from scipy.stats import spearmanr

import daat_toolkit as dt
from daat_toolkit.analysis.ranking import SHIPPED, key_of, rows_of
from daat_toolkit.io import bundled_path

Y = np.arange(60) % 4


def test_source_rows_survive_splitting_thinning_subsets_and_exports():
    data = dt.load_data((striped(Y), Y), first=(56, 1), train_size=30).subset(train=20, test=5)
    again = dt.Data(data.train, data.val)
    for split in (data.train, data.val, data.test, data.test.select([3, 1]), again.train, again.test):
        assert split.source_rows.tolist() == true_row(split)
    exported = pd.read_csv(io.StringIO(ranked(trained(data), limit=None).to_csv()))
    assert exported["source_row"].tolist() == true_row(data.train) != exported["index"].tolist()
    assert evaluated(stripe_reader(), data).samples["source_row"].tolist() == true_row(data.test)


def test_a_folder_is_ranked_and_evaluated_whole_with_its_file_names(tmp_path):
    files = sorted(path.relative_to(tmp_path).as_posix() for path in save_classes(tmp_path, Y[:12]).rglob("*.png"))
    ranking = ranked(model=stripe_reader(), data=tmp_path)
    for table in (ranking.to_frame(), evaluated(stripe_reader(), tmp_path).samples):
        assert table.sort_values("source_row")["name"].tolist() == files
    assert f"All 12 samples of {tmp_path.name}" in ranking.description
    assert "of the test split of" in ranked(model=stripe_reader(), data=dt.load_data(tmp_path), limit=1).description


def line_ranking(first, eps):
    """A point (a, 0.5) of class 0 flips at the radius (a − 0.5) / 2."""
    model = torch.nn.Linear(2, 2, bias=False)
    model.weight.data = torch.eye(2)
    x = torch.stack([torch.tensor(first), torch.full((len(first),), 0.5)], 1)
    return dt.rank_samples(model=model, data=(x, [0] * len(x)), eps=eps, progress=False)


def test_the_three_kinds_and_their_order():
    ranking = line_ranking([0.9, 0.6, 0.1, 0.52, 0.8], eps=0.1)
    assert ranking.kinds.tolist() == ["untested", "attackable", "misclassified", "attackable", "untested"]
    assert ranking.to_frame(attack=False)["measured"].tolist() == [False, False, True, False, False]
    assert ranking.captions(np.array([1, 2])) == ["≈0.05", "× 1"]
    table = ranking.to_frame()
    assert table["kind"].tolist() == ["robust", "attackable", "misclassified", "attackable", "robust"]
    assert table["measured"][table["kind"] == "robust"].all()
    assert ranking.measure().measured.all()
    assert ranking.distances == pytest.approx([0.2, 0.05, 0, 0.01, 0.15], rel=0.003)
    assert [(kind, rows.tolist()) for kind, rows, _ in ranking.groups()] == [
        ("attackable", [3, 1]),
        ("robust", [0, 4]),
        ("misclassified", [2]),
    ]


def test_the_robust_share_is_the_robust_accuracy():
    model, (x, y) = dt.example_models()["AT"], dt.load_data().test[:40]
    table = dt.rank_samples(model=model, data=(x, y), eps=0.1).to_frame()
    report = dt.evaluate(model, (x, y), 0.1)
    assert (table["kind"] == "robust").tolist() == report.samples["robust"].tolist()
    assert (table["kind"] != "misclassified").tolist() == report.samples["clean"].tolist()
    assert (table["distance"] > 0.1).tolist() == (table["kind"] == "robust").tolist()


def test_three_passes_give_the_order_of_the_full_search():
    model, (x, y), passes = dt.example_models()["natural"], dt.load_data().test[:240], []
    model.register_forward_hook(lambda _module, inputs, _output: passes.append(len(inputs[0])))
    dt.rank_samples(model=model, data=(x[:140], y[:140]), eps=0.1)
    fewer = sum(passes)
    ranking = dt.rank_samples(model=model, data=(x, y), eps=0.1)
    assert sum(passes) - 2 * fewer == 3 * 100
    searched = dt.min_radius(dt.example_models()["natural"], x[:32], y[:32]).numpy()
    assert spearmanr(ranking.distances[:32][searched > 0], searched[searched > 0]).statistic > 0.95


def test_the_estimate_sees_past_a_background_that_the_model_ignores():
    """Pixels count only above 0.05, so a black one has no gradient. The mean pixel has to rise to 0.13."""
    model = torch.nn.Sequential(torch.nn.Threshold(0.05, 0.05), torch.nn.Flatten(), torch.nn.Linear(64, 2))
    model[2].weight.data = torch.stack([torch.zeros(64), torch.full((64,), 1 / 64)])
    model[2].bias.data = torch.tensor([0.13, 0.0])
    x = torch.zeros(1, 1, 8, 8)
    x[0, 0, 0] = 0.051
    assert dt.rank_samples(model=model, data=(x, [0]), eps=0.1).distances == pytest.approx([0.124], rel=0.15)


def test_the_papers_selection_is_by_training_radius_and_changes_no_kind():
    run = dt.example_run()
    ranking = dt.rank_samples(run, limit=20)
    left, right = ranking.with_thresholds(attackable_below=0.02).sides()
    assert sorted(left) == np.flatnonzero(run.radii[-1] < 0.02).tolist()
    assert sorted(right) == np.flatnonzero(run.radii[-1] > 0.1 - 1e-7).tolist()
    assert ranking.with_thresholds().kinds.tolist() == ranking.kinds.tolist()


def test_unlabelled_photos_of_mixed_sizes_fill_one_sheet(tmp_path):
    random = np.random.default_rng(0)
    for n in range(16):
        Image.fromarray(random.integers(256, size=(20 + n, 40 - n), dtype=np.uint8)).save(tmp_path / f"{n}.png")
    ranking = dt.rank_samples(model=dt.example_models()["natural"], data=tmp_path, eps=0.5, limit=None)
    table = ranking.to_frame()
    assert table["class"].tolist() == table["f_prefers"].tolist() and set(table["kind"]) == {"attackable"}
    assert "own prediction" in ranking.description
    assert sorted(rows_of(ranking.groups())) == list(range(16)) and ranking.groups()[0].pages == 1
    ranking.to_png(tmp_path / "sheet.png", by_class=False)
    assert ranking.measured.all()


def test_a_limit_reads_only_so_many_unlabelled_photos(tmp_path):
    for n in range(40):
        Image.new("L", (28, 28), 5 * n).save(tmp_path / f"{n:02}.png")
    model = dt.example_models()["natural"]
    ranking = dt.rank_samples(model=model, data=tmp_path, eps=0.1, limit=5)
    table = ranking.to_frame(attack=False)
    assert "5 of the 40 samples" in ranking.description and len(ranking.split) == 5 and ranking.total == 40
    assert table["name"].tolist() == [f"{row:02}.png" for row in table["source_row"]]
    assert ranking.split.x[:, 0, 0, 0].tolist() == (5 * table["source_row"]).tolist()


class Rounding(torch.nn.Linear):
    def forward(self, x):
        return super().forward((100 * x).round() / 100)


def test_a_masked_gradient_makes_no_sample_robust():
    model, x = Rounding(2, 2, bias=False), torch.tensor([[0.6, 0.5], [0.9, 0.1]])
    model.weight.data = torch.eye(2)
    with pytest.warns(UserWarning, match="BPDA"):
        ranking = dt.rank_samples(model=model, data=(x, [0, 0]), eps=0.1).measure()
    assert ranking.kinds.tolist() == ["attackable", "robust"]
    assert ranking.distances == pytest.approx([0.05, 0.4], abs=0.011)


def test_the_shipped_measurements_are_those_of_the_shipped_run():
    run = dt.example_run("cifar10")
    with np.load(bundled_path(SHIPPED)) as saved:
        assert saved["key"] == key_of(run, run.eps, run.norm), "Run scripts/cifar10_figures.py."
        seen = saved["predictions"] >= 0
        assert ((saved["predictions"] != run.labels.numpy()) == (saved["nearest"] == 0))[seen].all()

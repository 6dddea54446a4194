"""What a ranking calls its samples, and that each can be traced to its source."""

import io

import numpy as np
import pandas as pd
import pytest
import torch
from data_helpers import evaluated, ranked, save_classes, stripe_reader, striped, trained, true_row

import daat_toolkit as dt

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
    assert f"all 12 samples of {tmp_path.name}" in ranking.description
    assert "of the test split of" in ranked(model=stripe_reader(), data=dt.load_data(tmp_path), limit=1).description


def line_ranking(first, eps):
    """A point (a, 0.5) of class 0 flips at the radius (a − 0.5) / 2."""
    model = torch.nn.Linear(2, 2, bias=False)
    model.weight.data = torch.eye(2)
    x = torch.stack([torch.tensor(first), torch.full((len(first),), 0.5)], 1)
    return dt.rank_samples(model=model, data=(x, [0] * len(x)), eps=eps, progress=False)


def test_an_empty_side_shows_the_nearest_and_says_so():
    ranking = line_ranking(np.linspace(0.6, 0.9, 20).tolist(), eps=0.3)
    assert set(ranking.kinds) == {"between"} and (ranking.attackable_below, ranking.robust_from) == pytest.approx(
        (0.3 / 310, 0.3)
    )
    line = ranking.lines()[0]
    assert (line.attackable.tolist(), line.robust.tolist()) == ([0, 1], [19, 18])
    assert ranking.titles[0] == "None is attackable; these have the smallest radii"
    assert "None is attackable" in ranking.description and "None is robust" in ranking.titles[1]


def test_a_wrong_sample_is_marked_and_never_on_the_robust_side():
    ranking = line_ranking([0.1] * 19 + [0.6], eps=0.3)
    assert ranking.to_frame()["already_wrong"].tolist() == [True] * 19 + [False]
    assert "19 of the 19 attackable" in ranking.description
    for cut in (ranking, ranking.with_thresholds(attackable_below=0, robust_from=0)):
        assert cut.lines()[0].robust.tolist() == [19]


def test_the_kinds_of_a_run_follow_the_papers_thresholds():
    run = dt.example_run()
    table, radii = dt.rank_samples(run).to_frame(), run.radii[-1]
    x, y = run.data.train[:]
    wrong = dt.models.predict(run.model, x).argmax(1) != y
    assert table["already_wrong"].tolist() == wrong.tolist()
    assert (table["kind"] == "attackable").tolist() == (radii < 0.1 / 310).tolist()
    assert (table["kind"] == "robust").tolist() == ((radii > 0.1 - 1e-7) & ~wrong).tolist()

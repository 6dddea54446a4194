"""Every subset holds the classes in proportion, however the rows are ordered."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import daat_toolkit as dt
from daat_toolkit.sampling import stratified_sample


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8), st.integers(1, 500), st.booleans(), st.integers(0, 99))
def test_a_sample_is_in_proportion_and_misses_no_class(counts, size, shuffle, seed):
    labels = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(counts)), counts))
    rows = stratified_sample(labels, size, shuffle=shuffle)
    assert rows.tolist() == sorted(set(rows.tolist())) and len(rows) == min(size, len(labels))
    found, shares = np.bincount(labels[rows], minlength=len(counts)), np.array(counts) / len(labels)
    assert (found > 0).sum() == min(size, len(counts))
    # Each class is rounded up by less than one row, which the classes then pay for in proportion.
    assert (found <= len(rows) * shares + 1 + 1e-9).all()
    assert (found >= (len(rows) - len(counts)) * shares - 1e-9).all()
    assert set(rows) <= set(stratified_sample(labels, size + 7, shuffle=shuffle))


def test_a_sample_reaches_every_part_of_a_class():
    assert np.bincount(stratified_sample(np.zeros(10_000), 1000) // 2500) == pytest.approx(250, abs=50)


@pytest.mark.filterwarnings("ignore:.*(collapsed|one class)")
@pytest.mark.parametrize("labels", [np.arange(400) % 4, np.arange(400) // 100], ids=["in turn", "sorted"])
def test_validation_rankings_and_subsets_hold_every_class(labels):
    points = np.random.default_rng(0).random((400, 3), dtype=np.float32), labels
    data, says_zero = dt.Data(points, val=points, test=points), nn.Linear(3, 4)
    says_zero.load_state_dict({"weight": 0.01 * torch.eye(4, 3), "bias": torch.tensor([1.0, 0, 0, 0])})
    run = dt.train(data, "natural", model=says_zero, epochs=1, lr=0, val_size=100, eps_ramp=0, progress=False)
    assert run.history["val_clean"].tolist() == [0.25]
    assert data.subset(train=20).train.y.bincount().tolist() == [5] * 4
    ranking = dt.rank_samples(model=says_zero, data=points, eps=0.1, limit=20, progress=False)
    assert np.bincount(labels[ranking.rows]).tolist() == [5] * 4

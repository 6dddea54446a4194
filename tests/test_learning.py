"""Training works with the default settings: every method learns, and the default run is as accurate as we say."""

from functools import cache

import pytest

import daat_toolkit as dt

EPS = 0.1


@pytest.fixture(scope="module")
def short_run(fashion):
    """`short_run(method)` is the report on the default network after a few seconds of training."""
    data = fashion.subset(train=1000, val=50, test=300)

    @cache
    def report(method):
        run = dt.train(data, method, eps=EPS, epochs=4, progress=False)
        return dt.evaluate(run.model, data.test, EPS, "pgd-20", progress=False)

    return report


@pytest.mark.parametrize("method", dt.methods.NAMES)
def test_every_method_learns(short_run, method):
    assert short_run(method).clean > 0.7
    if method != "natural":
        assert short_run(method).robust > short_run("natural").robust + 0.2


def strong_report(run, fashion):
    return dt.evaluate(run.model, fashion.subset(test=1000).test, EPS, progress=False)


def test_the_default_run_is_accurate_and_adapts_its_radii(fashion):
    run = dt.train(fashion, progress=False)
    report = strong_report(run, fashion)
    assert (run.method, run.eps) == ("daat", EPS)
    assert report.clean >= 0.83
    assert report.robust >= 0.62
    assert 0.4 <= (run.radii[-1] == EPS).float().mean() <= 0.95
    assert dt.rules.is_attackable(run.radii[-1], EPS).float().mean() > 0.01


def test_the_default_adversarial_training_is_accurate(fashion):
    report = strong_report(dt.train(fashion, "at", progress=False), fashion)
    assert report.clean >= 0.82
    assert report.robust >= 0.66

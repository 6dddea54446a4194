"""A recipe's settings still fit together when the call changes one of them."""

import pytest

import daat_toolkit as dt
from daat_toolkit.training.setup import prepare


@pytest.mark.parametrize(("recipe", "share"), [(None, 0.75), ("speedrun", 0.65), ("cifar10-speedrun", 5 / 8)])
@pytest.mark.parametrize("given", [{}, {"eps": "2/255"}, {"eps": 0.3}, {"steps": 2}])
def test_the_step_is_the_same_share_of_any_radius(tiny, recipe, share, given):
    assert prepare(tiny, "at", recipe=recipe, **given).settings.relative_step == pytest.approx(share)


@pytest.mark.parametrize(("recipe", "share"), [(None, 0.25), ("speedrun", 0.1)])
def test_a_longer_attack_takes_shorter_steps(tiny, recipe, share):
    assert prepare(tiny, "at", recipe=recipe, steps=10).settings.relative_step == pytest.approx(share)


def test_a_step_size_that_the_user_chose_is_kept(tiny):
    assert prepare(tiny, "at", recipe="speedrun", eps=0.2, step_size=0.01).settings.step_size == 0.01
    own = dt.recipes.Recipe("own", "at", {"step_size": 0.01})
    assert prepare(tiny, recipe=own, eps=0.2, steps=10).settings.step_size == 0.01

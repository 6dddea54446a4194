"""No checker accepts an answer that changes its input, or a rule that forgets that its factor multiplies."""

import numpy as np
import pytest
import torch
from course_helpers import LESSONS, definitions, read, solutions

import daat_toolkit as dt


@pytest.fixture(scope="module")
def printed():
    """The printed solution of every exercise."""
    answers = {}
    for notebook in map(read, LESSONS):
        names = {}
        exec("\n".join([definitions(notebook), *solutions(notebook).values()]), names)
        answers |= {name: names[name] for name in solutions(notebook)}
    return answers


@pytest.mark.parametrize("exercise", dt.course.EXERCISES)
@pytest.mark.parametrize("which", [0, -1])
def test_a_right_value_is_not_enough_if_an_argument_is_overwritten(printed, exercise, which):
    def careless(*arguments):
        found = printed[exercise](*arguments)
        victim = [value for value in arguments if isinstance(value, torch.Tensor | np.ndarray)][which]
        pixels = victim.detach().numpy() if isinstance(victim, torch.Tensor) else victim
        pixels[...] = pixels == 0
        return found

    verdict = dt.course.check(careless, exercise=exercise)
    assert verdict.outcome == "wrong" and "changes the caller's" in verdict.message


def test_the_hint_names_the_argument_that_was_changed(printed):
    def project(x_adv, x, eps):
        x += (x_adv - x).clamp(-eps, eps)
        return x.clamp(0, 1)

    def fgsm(model, images, y, eps):
        return printed["fgsm"](model, images.requires_grad_(), y, eps)

    def pgd(model, x, y, eps, steps, step_size):
        found = printed["pgd"](model, x, y, eps, steps, step_size)
        next(model.parameters()).data += 1
        return found

    for answer, words in [(project, "caller's `x`"), (fgsm, "caller's `images`"), (pgd, "weights of `model`")]:
        assert words in dt.course.check(answer).message


@pytest.mark.parametrize("gain", [0.5, 1, 3, 8])
def test_a_rule_needs_its_one_plus(gain):
    def change(p_true, p_rival, rho):
        return gain * (rho - (p_rival - p_true))

    verdict = dt.course.check(change, exercise="my_rule")
    assert verdict.outcome == "wrong" and "`1 +`" in verdict.message
    assert dt.course.check(lambda *given: 1 + change(*given), exercise="my_rule")

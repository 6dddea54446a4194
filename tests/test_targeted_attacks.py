"""Attacks that aim at a class, and the report's record of which class each sample fell into."""

import base64
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from outside_networks import outside_network, verified_images
from torch import nn
from torch.testing import assert_close

import daat_toolkit as dt

ATTACKS = [dt.fgsm, dt.pgd, dt.cw]


def three_ways():
    """Class 0 holds while both values are under 5/9. Beyond that the first leads to class 1, the second to class 2."""
    model = nn.Linear(2, 3)
    model.weight.data, model.bias.data = torch.tensor([[0.0, 0], [9, 0], [0, 9]]), torch.tensor([5.0, 0, 0])
    return model


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("norm", "eps"), [("linf", 16 / 255), ("l2", 2.0)])
@pytest.mark.integration
def test_targeted_fgsm_and_pgd_agree_with_foolbox_on_real_images(real_data, norm, eps):
    foolbox = pytest.importorskip("foolbox")
    model, (x, y) = outside_network(real_data, "cifar_cnn_a_mix").double(), verified_images(real_data)
    x, y = x[:16].double(), y[:16]
    target, attack = (y + 1 + torch.arange(16) % 9) % 10, getattr(foolbox.attacks, f"{norm.capitalize()}PGD")
    many = {"steps": 10, "step_size": eps / 4, "random_start": False, "batch_size": 5}
    for steps, size, ours in [
        (1, 1, dt.fgsm(model, x, y, eps, norm=norm, target=target)),
        (10, 0.25, dt.pgd(model, x, y, eps, norm=norm, target=target, **many)),
    ]:
        theirs, aim = (
            attack(rel_stepsize=size, steps=steps, random_start=False),
            foolbox.TargetedMisclassification(target),
        )
        expected = theirs.run(foolbox.PyTorchModel(model, (0, 1), device="cpu"), x, aim, epsilon=eps)
        assert_close(ours, expected, atol=1e-9, rtol=0)
    assert (model(ours).argmax(1) == target).any()


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("norm", ["linf", "l2"])
def test_with_two_classes_the_target_is_reached_along_the_weights(attack, norm):
    model, x = nn.Linear(3, 2, bias=False), torch.full((2, 3), 0.5)
    model.weight.data = torch.tensor([[0.0, 0, 0], [1, -2, 2]])
    best = model.weight[1].detach() / 3 if norm == "l2" else torch.tensor([1.0, -1, 1])
    found = attack(model, x, [0, 0], 0.3, norm=norm, target=[1, 0], random_start=False, batch_size=1)
    assert_close(found, torch.stack([0.5 + 0.3 * best, 0.5 - 0.3 * best]))


@pytest.mark.parametrize("attack", ATTACKS)
@pytest.mark.parametrize("target", [2, np.int64(2), torch.tensor(2), [2], (2, 2, 2), np.full((3, 1), 2)])
def test_a_target_wins_over_a_nearer_class_however_it_is_written(attack, target):
    model, x, y = three_ways(), torch.tensor([[0.55, 0.5]] * 3), [0, 0, 0]
    assert model(attack(model, x, y, 0.1, random_start=False)).argmax(1).tolist() == [1] * 3
    assert model(attack(model, x, y, 0.1, target=target, seed=0)).argmax(1).tolist() == [2] * 3
    assert model(attack(model, x[0], 0, 0.1, target=2, seed=0)).argmax() == 2


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (3, "classes 0 to 2"),
        (-1, "from -1"),
        ([1, 2], "3 class indices"),
        (1.5, "float"),
        ("cat", "class indices"),
        (True, "class to aim at"),
        ([], "3 class indices"),
    ],
)
def test_a_bad_target_is_refused_by_name(target, message):
    with pytest.raises(ValueError, match=f"target.*{message}"):
        dt.pgd(three_ways(), torch.rand(3, 2), [0, 0, 0], 0.1, target=target)


def test_attacked_into_is_the_only_class_within_reach():
    x = torch.tensor([[0.5, 0.1], [0.1, 0.5], [0.1, 0.5], [0.1, 0.1], [0.9, 0.1], [0.6, 0.1]])
    report = dt.evaluate(three_ways(), (x, [0, 0, 0, 0, 0, 1]), 0.1, classes=["a", "<b>x</b>", "c"])
    assert report.samples["attacked_into"].tolist() == [1, 2, 2, -1, 1, 0]
    assert report.confusion.to_numpy().tolist() == [[0, 1, 2], [1, 0, 0], [0, 0, 0]]
    assert np.array_equal(report.figure().data[0].z, report.confusion)
    svg = base64.b64decode(re.search(r'base64,([^"]+)', report._repr_html_())[1])
    texts = [text.text for text in ElementTree.fromstring(svg).findall("{*}text")]
    assert texts.count("<b>x</b>") == 2 and [text for text in texts if text.isdigit()] == ["1", "2", "1"]


def test_attacked_into_is_the_models_answer_on_the_kept_examples(fashion):
    model, (x, y) = dt.example_run().model, fashion.test[:48]
    report = dt.evaluate(model, (x, y), 0.15, ["fgsm", "cw-5@eps/2"], keep_examples=True, batch_size=8)
    answers, clean = model(report.examples).argmax(1), model(x).argmax(1) == y
    assert report.samples["attacked_into"].tolist() == torch.where(answers == y, -1, answers).tolist()
    expected = np.bincount(10 * y[clean] + answers[clean], minlength=100).reshape(10, 10) * (1 - np.eye(10))
    assert expected.sum() > 5 and np.array_equal(report.confusion, expected)


def test_a_report_with_nothing_broken_has_an_empty_matrix_and_no_picture():
    report = dt.evaluate(three_ways(), (torch.tensor([[0.1, 0.1], [0.9, 0.1]]), [0, 1]), 0.1)
    assert report.confusion.to_numpy().tolist() == [[0, 0], [0, 0]] and "<img" not in report._repr_html_()

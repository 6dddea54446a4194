"""At every entry, classes are matched by name and integer labels keep their values."""

from types import SimpleNamespace

import numpy as np
import pytest
from data_helpers import (
    NAMES,
    evaluated,
    image_folder,
    ranked,
    save_classes,
    stripe_reader,
    striped,
    trained,
    true_class,
)
from torch.utils.data import Subset

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*(collapsed|near chance|one class)")
ALL, NO_BEES = [0, 1, 2, 3] * 6, [0, 2, 3] * 6


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("animals")
    save_classes(root / "all", ALL)
    save_classes(root / "no_bees", NO_BEES)
    return root


FORMS = {
    "path": lambda path: path,
    "ImageFolder": image_folder,
    "subset": lambda path: Subset(image_folder(path), range(1, 18)),
    "split": lambda path: dt.load_data(path).train,
}


@pytest.mark.parametrize("test_form", FORMS)
@pytest.mark.parametrize("train_form", ["path", "ImageFolder", "split"])
def test_a_split_that_lacks_a_class_keeps_its_labels(root, train_form, test_form):
    data = dt.load_data({"train": FORMS[train_form](root / "all"), "test": FORMS[test_form](root / "no_bees")})
    assert data.classes == NAMES and data.test.y.tolist() == true_class(data.test)


def test_data_train_and_compare_match_by_name(root):
    splits = {"train": image_folder(root / "all"), "test": image_folder(root / "no_bees")}
    options = {
        "model": stripe_reader(),
        "epochs": 1,
        "lr": 1e-6,
        "attacks": "fgsm",
        "control": False,
        "progress": False,
    }
    assert dt.compare(splits, ["natural"], [0], **options).to_csv().splitlines()[1].startswith("natural,1.0,")
    for data in (dt.Data(**splits), trained(splits).data):
        assert data.test.y.tolist() == true_class(data.test) and "by name" in " ".join(data.notes)


@pytest.mark.parametrize("form", FORMS)
def test_a_trained_model_gets_its_own_numbers(root, form):
    data = FORMS[form](root / "no_bees")
    assert evaluated(stripe_reader(), data, classes=NAMES).clean == 1
    assert "misclassified" not in ranked(model=stripe_reader(), data=data, classes=NAMES, limit=3).kinds
    with pytest.raises(ValueError, match=r"4 outputs, but the data names 3 classes.*classes="):
        evaluated(stripe_reader(), data)


def test_a_runs_classes_are_the_reference_for_other_data(root):
    run = trained(root / "all")
    ranking = ranked(run, data=root / "no_bees", classes=list("ABCD"), limit=2)
    assert ranking.split.y.tolist() == true_class(ranking.split) and ranking.classes == list("ABCD")
    with pytest.raises(ValueError, match="'ant' would be called 'dog'"):
        ranked(run, classes=NAMES[::-1])


def test_classes_reorders_by_name_or_renames_in_order(root):
    images = image_folder(root / "all")
    reordered = dt.load_data(images, classes=["Dog", "Cat", "Bee", "Ant"]).train
    assert (3 - reordered.y).tolist() == true_class(reordered)
    renamed = dt.load_data(images, classes=["emmet", "bee", "puss", "dog"]).train
    assert renamed.y.tolist() == true_class(renamed)
    with pytest.raises(ValueError, match="'ant' would be called 'bee'"):
        dt.load_data(images, classes=["bee", "emmet", "cat", "dog"])


def test_a_class_that_training_lacks_is_named(root):
    splits = {"train": image_folder(root / "no_bees"), "test": image_folder(root / "all")}
    with pytest.raises(ValueError, match="ant, bee, cat, dog, but the training split has ant, cat, dog"):
        dt.load_data(splits)
    data = dt.load_data(splits, classes=NAMES)
    assert all(split.y.tolist() == true_class(split) for split in (data.train, data.test))


def test_integers_with_a_gap_keep_their_values():
    data = dt.load_data((striped(NO_BEES), NO_BEES))
    assert data.train.y.tolist() == true_class(data.train) and "train has no samples of 1." in data.notes


@pytest.mark.parametrize("labels", [NO_BEES, [1, 2, 3] * 6, [0, 4] * 9])
def test_integers_meet_a_model_with_their_values(labels, tmp_path):
    np.savez(tmp_path / "a.npz", x=striped(labels), y=labels)
    model = stripe_reader(max(labels) + 1)
    for data in (tmp_path / "a.npz", dt.load_data(tmp_path / "a.npz")):
        assert evaluated(model, data).clean == 1
        assert "misclassified" not in ranked(model=model, data=data, limit=2).kinds
    run = trained(tmp_path / "a.npz", model=model, out=tmp_path / "run")
    assert run.labels.tolist() == true_class(dt.load_run(run.path).data.train)


def test_a_model_with_outputs_for_only_the_classes_that_occur_still_trains():
    data = dt.load_data((striped(NO_BEES), NO_BEES))
    run = trained(data, model=stripe_reader(3))
    assert run.classes == ["0", "2", "3"]
    assert evaluated(run.model, data.test).samples["label"].tolist() == run.data.test.y.tolist()


def test_folders_named_by_numbers_are_those_numbers(tmp_path):
    save_classes(tmp_path, NO_BEES, "0123")
    assert evaluated(stripe_reader(), image_folder(tmp_path)).clean == evaluated(stripe_reader(), tmp_path).clean == 1


def test_text_labels_are_looked_up_in_classes():
    assert evaluated(stripe_reader(), (striped(NO_BEES), [NAMES[y] for y in NO_BEES]), classes=NAMES).clean == 1


def test_compare_scores_with_the_numbers_that_it_trained_on():
    data = (striped(NO_BEES[::-1]), NO_BEES[::-1])
    options = {"model": stripe_reader(3), "epochs": 1, "attacks": "fgsm", "control": False, "progress": False}
    assert dt.compare(data, ["natural"], [0], **options).runs["natural"][0].classes == ["0", "2", "3"]


def test_the_names_of_a_class_label_feature_are_used():
    class Rows:
        """As a Hugging Face Dataset: rows are dictionaries, and features["label"].names lists the classes."""

        def __init__(self, labels, names):
            self.rows = [
                {"image": x, "label": names.index(NAMES[y])} for x, y in zip(striped(labels), labels, strict=True)
            ]
            self.features = {"label": SimpleNamespace(names=names)}

        def __len__(self):
            return len(self.rows)

        def __getitem__(self, row):
            return self.rows[row]

    data = dt.load_data({"train": Rows(ALL, NAMES), "test": Rows(ALL, NAMES[::-1])})
    assert data.classes == NAMES and data.test.y.tolist() == ALL

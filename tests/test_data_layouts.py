"""Split folders by any name, and flat folders with a table of labels."""

import pytest
from data_helpers import NAMES, evaluated, reloaded, save_classes, stripe_reader, striped, true_class, true_row
from PIL import Image

import daat_toolkit as dt
from daat_toolkit.cli import main

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*(collapsed|near chance|one class)")
Y = [0, 0, 1, 2, 3, 3, 1, 2] * 2


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("TrainSet", "TestSet"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("01 training", "test"),
        ("train2", "test-2"),
    ],
)
def test_splits_are_known_by_a_word_in_their_names(tmp_path, train, test):
    save_classes(tmp_path / train, Y)
    save_classes(tmp_path / test, [0, 3])
    data = dt.load_data(tmp_path)
    assert (data.classes, data.test.y.tolist()) == (NAMES, [0, 3])
    assert evaluated(stripe_reader(), tmp_path).samples["clean"].tolist() == [True, True]


@pytest.mark.parametrize(("folders", "inner"), [(["fold_a", "fold_b"], NAMES), (["imgs_test", "imgs_train"], [""] * 4)])
def test_what_may_be_splits_is_never_classes_in_silence(tmp_path, folders, inner):
    for folder in folders:
        save_classes(tmp_path / folder, Y, inner)
    with pytest.raises(ValueError, match="classes="):
        dt.load_data(tmp_path)
    assert dt.load_data(tmp_path, classes=folders).classes == folders


def test_classes_with_subfolders_of_their_own_raise_no_alarm(tmp_path):
    for name in ("train station", "test track", "harbour", "airport"):
        save_classes(tmp_path / name, Y, [f"{name} {n}" for n in range(4)] if name != "test track" else [""] * 4)
    assert len(dt.load_data(tmp_path).classes) == 4


def test_classes_that_are_all_named_for_one_split_need_listing(tmp_path):
    names = ["negative_test", "positive_test"]
    save_classes(tmp_path, [y % 2 for y in Y], names)
    with pytest.raises(ValueError, match=r"could be the test split.*classes="):
        dt.load_data(tmp_path)
    assert dt.load_data(tmp_path, classes=names).classes == names


def flat(folder, labels=Y):
    folder.mkdir(parents=True, exist_ok=True)
    for row, image in enumerate(striped(labels)):
        Image.fromarray(image).save(folder / f"{row}.png")


def table(header, line, labels=Y):
    return header + "".join(line.format(row=row, y=y, name=NAMES[y]) + "\n" for row, y in enumerate(labels))


@pytest.mark.parametrize("images", ["", "images"])
@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("filename,label\n", "{row}.png,{name}"),
        ("id,species\n", "{row},{name}"),
        ("id,label\n", "{row},{y}"),
        ("", "{row}.png,{y}"),
        (",image,species\n", "{row},{row}.png,{name}"),
        ("My photos\n\nClass;Path;Seen by\n", "{name};C:\\photos\\images\\{row}.png;me"),
    ],
)
def test_a_flat_folder_takes_its_labels_from_a_table(tmp_path, images, header, line):
    flat(tmp_path / images)
    (tmp_path / "labels.csv").write_text(table(header, line))
    data = dt.load_data(tmp_path)
    for split in (data.train, data.val, data.test):
        assert split.y.tolist() == true_class(split) and split.source_rows.tolist() == true_row(split)
    assert reloaded(data).fingerprint == data.fingerprint


def test_a_competitions_layout(tmp_path):
    flat(tmp_path / "train_images")
    flat(tmp_path / "test_images", [3, 0])
    (tmp_path / "train.csv").write_text(table("id,label\n", "{row},{name}"))
    (tmp_path / "sample_submission.csv").write_text("id,label\n0,ant\n1,ant\n")
    (tmp_path / "test.csv").write_text("id\n0\n1\n")
    assert "test_images/0.png" in " ".join(dt.load_data(tmp_path).notes)
    (tmp_path / "test.csv").write_text("id,label\n0,dog\n1,ant\n")
    test = dt.load_data(tmp_path).test
    assert test.y.tolist() == true_class(test) == [3, 0]


def test_a_column_may_give_the_splits(tmp_path):
    flat(tmp_path)
    rows = [f"{row}.png,{y},{'test' if row > 13 else 'train'}" for row, y in enumerate(Y)]
    (tmp_path / "all.csv").write_text("\n".join(["file,digit,split", *rows]))
    assert dt.load_data(tmp_path).test.source_rows.tolist() == [14, 15]


def test_class_folders_name_the_classes_of_a_table_that_agrees_unless_label_is_given(tmp_path):
    save_classes(tmp_path, Y)
    (tmp_path / "notes.csv").write_text(table("file,number\n", "{row:02}.png,{y}"))
    assert dt.load_data(tmp_path).classes == NAMES
    assert dt.load_data(tmp_path, label="number").classes == list("0123")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("file,label\n", "{row}.png,{name}") + "99.png,ant", "line 18: 0 images.*'99.png'"),
        (table("file,label\n99.png,ant\n", "{row}.png,{name}"), "line 2: 0 images"),
        (table("file,label\n", "{row}.png,{name}") + "3.png,ant", "line 18 names 3.png again.*multi-label"),
        (table("file,label\n", "{row}.png,{name}").replace("2.png,bee", "2.png,"), "line 4: the label is ''"),
        (table("file,label,age\n", "{row}.png,,{y}"), "line 2: the label is ''"),
        (table("file,kind,age\n", "{row}.png,{name},3"), "which column.*label="),
    ],
    ids=["missing", "first missing", "twice", "no label", "no labels at all", "two candidates"],
)
def test_a_broken_table_names_the_line(tmp_path, text, message):
    flat(tmp_path)
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        dt.load_data(tmp_path)


def test_the_command_line_goes_through_the_same_door(tmp_path):
    flat(tmp_path / "data")
    (tmp_path / "data/labels.csv").write_text(table("file,label\n", "{row}.png,{name}"))
    main(["train", str(tmp_path / "data"), "--out", str(tmp_path / "run"), "--model=mlp", "--epochs=1", "--no-report"])
    run = dt.load_run(tmp_path / "run")
    assert run.classes == NAMES and run.labels.tolist() == true_class(run.data.train)


def test_classes_that_keep_their_images_in_a_subfolder_are_not_flat(tmp_path):
    save_classes(tmp_path, Y, [f"{name}/images" for name in NAMES])
    (tmp_path / "sizes.csv").write_text(table("file,width\n", "{row:02}.png,{y}"))
    assert dt.load_data(tmp_path).classes == NAMES

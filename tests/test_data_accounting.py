"""Every table, folder level, column and family of files is explained, or stops the load with the argument for it."""

import json

import numpy as np
import pandas as pd
import pytest
from data_helpers import NAMES, evaluated, image_folder, save_classes, stripe_reader, striped, true_class, true_row
from PIL import Image
from torch.utils.data import ConcatDataset, IterableDataset, Subset

import daat_toolkit as dt
from daat_toolkit.cli.parser import make_parser

Y = np.arange(24) % 4
HELD = list(range(16, 24))
ROWS = pd.DataFrame({"file": [f"p{row:02}.png" for row in range(24)], "label": np.array(NAMES)[Y]})
PIXELS = pd.DataFrame(striped(Y).reshape(24, 36)).add_prefix("pixel").assign(label=ROWS.label)


def marks(kept, held):
    return [kept] * 16 + [held] * 8


def lay_out(root, pattern):
    """Save each image at the pattern, filled with its row, its class, its split and a part's number."""
    for row, image in enumerate(striped(Y)):
        split = marks("train", "test")[row]
        path = root / pattern.format(row=f"p{row:02}", label=NAMES[Y[row]], split=split, part=row // 9)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    return root


def assert_right(data, **rows):
    splits = data.train, data.val, data.test
    assert data.classes == NAMES and all(split.y.tolist() == true_class(split) for split in splits)
    assert sorted(row for split in splits for row in true_row(split)) == list(range(24))
    assert {key: sorted(true_row(getattr(data, key))) for key in rows} == rows


@pytest.mark.parametrize(
    "pattern",
    [
        "{label}/{split}/{row}.png",
        "all/{split}/images/{label}/{row}.png",
        "{split}/batch_{part}/{label}/{row}.png",
        "{split}_{part}/{label}/{row}.png",
        "{label}/{split}_{row}.png",
    ],
)
def test_splits_and_classes_are_found_at_any_level(tmp_path, pattern):
    assert_right(dt.load_data(lay_out(tmp_path, pattern)), test=HELD)


@pytest.mark.parametrize("folder", ["images_00{part}/images", "scans part {part}", "{split}", "{split}/{label}"])
def test_one_table_labels_images_in_any_folders(tmp_path, folder):
    ROWS.assign(age=range(24)).to_csv(lay_out(tmp_path, folder + "/{row}.png") / "meta.csv", index=False)
    assert_right(dt.load_data(tmp_path), **({"test": HELD} if "split" in folder else {}))


def test_a_table_and_folders_that_disagree_need_a_choice(tmp_path):
    ROWS.to_csv(lay_out(tmp_path, "site{part}/{row}.png") / "meta.csv", index=False)
    with pytest.raises(ValueError, match=r"meta\.csv gives other labels.*label='label'.*ignore='meta\.csv'"):
        dt.load_data(tmp_path)
    assert_right(dt.load_data(tmp_path, label="label"))
    assert dt.load_data(tmp_path, ignore="meta.csv").classes == ["site0", "site1", "site2"]


def test_a_held_out_folder_beside_any_other_keeps_its_images(tmp_path):
    (lay_out(tmp_path, "{split}/{row}.png") / "train").rename(tmp_path / "scans")
    ROWS.to_csv(tmp_path / "meta.csv", index=False)
    assert_right(dt.load_data(tmp_path, label="label"), test=HELD)


def with_table(root, kind, **columns):
    if kind == "pixels":
        PIXELS.assign(**columns).to_csv(root / "all.csv", index=False)
        return root / "all.csv"
    lay_out(root, "{row}.png" if kind == "labels" else "{label}/{row}.png")
    (ROWS if kind == "labels" else ROWS[["file"]]).assign(**columns).to_csv(root / "all.csv", index=False)
    return root


@pytest.mark.parametrize("kind", ["labels", "class folders", "pixels"])
@pytest.mark.parametrize(
    ("name", "kept", "held", "key"),
    [
        ("whatever", "Training", "PrivateTest", "test"),
        ("group", "train", "dev", "val"),
        ("is_training", 1, 0, "test"),
        ("isVal", False, True, "val"),
        ("holdout", "no", "yes", "test"),
    ],
)
def test_a_split_column_is_known_under_any_name(tmp_path, kind, name, kept, held, key):
    assert_right(dt.load_data(with_table(tmp_path, kind, **{name: marks(kept, held)})), **{key: HELD})


@pytest.mark.parametrize("kind", ["labels", "pixels"])
@pytest.mark.parametrize("on_disk", [None, True])
def test_codes_for_splits_need_their_meaning(tmp_path, monkeypatch, kind, on_disk):
    monkeypatch.setenv("DAAT_DECODED_DIR", str(tmp_path / ".decoded"))
    source = with_table(tmp_path, kind, cv_fold=marks(3, 7))
    with pytest.raises(ValueError, match=r"line 2: the column 'cv_fold'.*split="):
        dt.load_data(source)
    data = dt.load_data(source, split={"column": "cv_fold", "test": 7}, on_disk=on_disk)
    assert_right(data, test=HELD)
    assert sorted(data.test.source_rows) == HELD
    assert len(dt.load_data(source, split=False).test) == 4
    with pytest.raises(ValueError, match="no column of that name"):
        dt.load_data(source, split="folds")


@pytest.mark.parametrize("kind", ["labels", "pixels"])
def test_two_columns_that_may_give_the_split_need_a_choice(tmp_path, kind):
    source = with_table(tmp_path, kind, fold=marks(3, 7), stage=marks("train", "test"))
    with pytest.raises(ValueError, match=r"fold, stage may give the split.*split="):
        dt.load_data(source)
    assert_right(dt.load_data(source, split="stage"), test=HELD)


def test_a_class_column_named_like_a_split_needs_the_users_word(tmp_path):
    one_hot = pd.get_dummies(ROWS.label.replace("dog", "train")).astype(int)
    ROWS[["file"]].join(one_hot).to_csv(lay_out(tmp_path, "{row}.png") / "truth.csv", index=False)
    with pytest.raises(ValueError, match="split=False"):
        dt.load_data(tmp_path)
    assert dt.load_data(tmp_path, split=False).classes == ["ant", "bee", "cat", "train"]


def test_lists_of_files_give_the_splits(tmp_path):
    lay_out(tmp_path, "{label}/{row}.png")
    (tmp_path / "README.txt").write_text("Each folder holds 6 images, such as ant/p00.png.")
    (tmp_path / "train_list.txt").write_text("\n".join(ROWS.file[:16]))
    with pytest.raises(ValueError, match=r"p16\.png is not in train_list\.txt"):
        dt.load_data(tmp_path)
    (tmp_path / "test_list.txt").write_text("\n".join(ROWS.file[16:]))
    assert_right(dt.load_data(tmp_path), test=HELD)


def test_a_column_for_each_class(tmp_path):
    one_hot = pd.get_dummies(ROWS.label).astype(float)
    PIXELS.drop(columns="label").join(one_hot).to_csv(tmp_path / "pixels.csv", index=False)
    assert_right(dt.load_data(tmp_path / "pixels.csv"))
    root = lay_out(tmp_path / "set", "{row}.png")
    ROWS[["file"]].join(one_hot).assign(is_test=marks(0, 1)).to_csv(root / "truth.csv", index=False)
    assert_right(dt.load_data(root), test=HELD)
    one_hot.loc[5, "dog"] = 1
    ROWS[["file"]].join(one_hot).to_csv(root / "truth.csv", index=False)
    with pytest.raises(ValueError, match=r"line 7 marks 2 of the columns.*multi-label"):
        dt.load_data(root)


@pytest.mark.parametrize("packed", [lambda row: " ".join(map(str, row)), str])
def test_all_pixels_in_one_column(tmp_path, packed):
    cells = [packed(row) for row in striped(Y).reshape(24, 36).tolist()]
    table = pd.DataFrame({"animal": ROWS.label, "pixels": cells, "use": marks("Training", "PublicTest")})
    table.to_csv(tmp_path / "a.csv", index=False)
    assert_right(dt.load_data(tmp_path / "a.csv"), test=HELD)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("labels.xlsx", "", "not a CSV file"),
        ("notes.json", json.dumps(dict(zip(ROWS.file, ROWS.label, strict=True))), "not a CSV file"),
        ("labels.csv", "file,label\nother.png,ant\n", "labels none of the images"),
        ("classes.csv", "name,legs\nant,6\nbee,6\ncat,4\ndog,4\n", "labels none of the images"),
        ("blurred.txt", "p01.png\np02.png\n", "which column"),
        ("train_test_split.txt", "1 0\n2 1\n", "labels none of the images"),
    ],
    ids=lambda value: value[:20],
)
def test_a_table_that_is_not_understood_stops_the_load(tmp_path, name, content, message):
    (lay_out(tmp_path, "{label}/{row}.png") / name).write_text(content)
    with pytest.raises(ValueError, match=f"{name}.*{message}.*ignore='{name}'"):
        dt.load_data(tmp_path)
    assert_right(dt.load_data(tmp_path, ignore=name))


@pytest.mark.parametrize(
    "pattern",
    ["{label}/{row}-flipped.png", "{label}/mask_{row}.png", "{label}/masks/{row}.png", "{label}/{row}.gt.bmp"],
)
def test_a_second_family_of_files_is_left_out_or_kept_as_the_error_says(tmp_path, pattern):
    for path in list(lay_out(tmp_path, pattern).rglob("*.*")):
        Image.open(path).rotate(180).save(path)
    lay_out(tmp_path, "{label}/{row}.png")
    with pytest.raises(ValueError, match=r"24 images.*masks or versions") as error:
        dt.load_data(tmp_path)
    _, leave_out, _, keep, _ = str(error.value).split("'")
    assert_right(dt.load_data(tmp_path, ignore=leave_out))
    data = dt.load_data(tmp_path, ignore=keep)
    assert len(data.train) + len(data.val) + len(data.test) == 48


def test_masks_as_classes_are_classes(tmp_path):
    save_classes(tmp_path, Y % 2, ["with_mask", "without_mask"])
    assert dt.load_data(tmp_path).classes == ["with_mask", "without_mask"]


def test_images_that_nothing_accounts_for(tmp_path):
    save_classes(lay_out(tmp_path / "a", "{split}/{label}/{row}.png") / "extra", Y)
    with pytest.raises(ValueError, match=r"beside the split folders.*ignore='extra"):
        dt.load_data(tmp_path / "a")
    assert_right(dt.load_data(tmp_path / "a", ignore="extra"), test=HELD)
    ROWS[1:].to_csv(lay_out(tmp_path / "b", "{row}.png") / "labels.csv", index=False)
    with pytest.raises(ValueError, match=r"p00\.png is in no table"):
        dt.load_data(tmp_path / "b")


def test_an_image_without_its_extension_is_not_passed_over(tmp_path):
    (lay_out(tmp_path, "{label}/{row}.png") / "ant/p00.png").rename(tmp_path / "ant/download")
    with pytest.raises(ValueError, match="ant/download is an image"):
        dt.load_data(tmp_path)


def test_a_stream_may_shuffle_but_not_change_its_images():
    class Stream(IterableDataset):
        noise = 0

        def __iter__(self):
            for row in np.random.permutation(24):
                yield striped(Y)[row] / 255 * (1 - self.noise * np.random.rand()), NAMES[Y[row]]

    assert_right(dt.load_data(Stream()))
    Stream.noise = 0.1
    with pytest.raises(ValueError, match="random transform"):
        dt.load_data(Stream())


def test_classes_chooses_between_two_levels(tmp_path):
    lay_out(tmp_path, "camera{part}/{label}/{row}.png")
    with pytest.raises(ValueError, match="either level"):
        dt.load_data(tmp_path)
    assert_right(dt.load_data(tmp_path, classes=NAMES))


@pytest.mark.parametrize("name", ["is_test", "x_dev", "fold", "group"])
def test_an_array_that_may_be_a_split_stops_the_load(tmp_path, name):
    values = marks("train", "test") if name == "group" else marks(0, 1)
    np.savez(tmp_path / "a.npz", x=striped(Y), y=ROWS.label.to_numpy(str), **{name: values})
    with pytest.raises(ValueError, match=f"ignore='{name}'"):
        dt.load_data(tmp_path / "a.npz")
    assert_right(dt.load_data(tmp_path / "a.npz", ignore=name))


@pytest.mark.parametrize(("ink", "expected"), [(255, [255, 0]), (0, [0, 255])])
def test_a_drawing_on_transparency_keeps_its_contrast(ink, expected):
    drawing = Image.fromarray(np.array([[[ink, 255], [ink, 0]]], np.uint8))
    assert dt.load_data(([drawing] * 24, Y)).train.x[0].flatten().tolist() == expected


def test_the_scale_of_deep_images_leaves_8_bit_ones_alone():
    images = [Image.fromarray(np.full((4, 4), 819, np.uint16)), Image.new("L", (4, 4), 51)] * 12
    assert dt.load_data((images, Y), scale=4095).train.x.unique().tolist() == [51]


def test_a_few_odd_sizes_do_not_set_the_size(tmp_path):
    for row, path in enumerate(sorted(lay_out(tmp_path, "{label}/{row}.png").rglob("*.png"))):
        if row % 6:
            Image.open(path).resize((40 + row, 40)).save(path)
    assert dt.load_data(tmp_path).shape[1] == 40


def test_joined_datasets_are_matched_by_name(tmp_path):
    parts = [image_folder(save_classes(tmp_path / str(i), own * 3)) for i, own in enumerate([[1, 3], [0, 2, 3]])]
    joined = Subset(ConcatDataset([parts[0], Subset(parts[1], range(9))]), range(15))
    data = dt.load_data(joined)
    assert data.classes == NAMES and data.train.y.tolist() == true_class(data.train)
    assert evaluated(stripe_reader(), joined).clean == 1


def test_minus_one_and_one_are_two_classes():
    assert dt.load_data((striped(Y), 2 * (Y % 2) - 1)).classes == ["-1", "1"]


def test_the_flags():
    flags = make_parser().parse_args(["train", "--split-column=fold,test=0", "--ignore=a", "--ignore=b"])
    assert (flags.split_column, flags.ignore) == ({"column": "fold", "test": "0"}, ["a", "b"])

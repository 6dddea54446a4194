""".npz files, CSV files and folders: every form gives the same data as the clean one."""

import gzip
import io
import struct
import unicodedata
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest
import torch
from data_helpers import as_split, reloaded
from PIL import Image
from torchvision.datasets import ImageFolder

import daat_toolkit as dt

RGB = np.random.default_rng(0).integers(0, 256, (30, 5, 6, 3), dtype=np.uint8)
GREY = np.ascontiguousarray(RGB[:, :, :5, 0])
Y = np.arange(30) % 3
CLASSES = ["ant", "bee", "café"]


def clean(x=RGB):
    return dt.load_data((x, Y)).fingerprint


def notes(data):
    return " ".join(data.notes)


# .npz files


@pytest.mark.parametrize("pattern", ["{x}_{split}", "{X}_{split}", "{split}_{word}"])
def test_npz_key_spellings(tmp_path, pattern):
    rows = {"train": slice(18), "valid": slice(18, 24), "test": slice(24, 30)}
    arrays = {
        pattern.format(x=x, X=x.upper(), word=word, split=split): array[rows[split]]
        for x, word, array in (("x", "images", RGB), ("y", "labels", Y[:, None]))
        for split in rows
    }
    np.savez_compressed(tmp_path / "a.npz", **arrays, classes=CLASSES, extra=np.array([{}]))
    data = dt.load_data(tmp_path / "a.npz")
    assert data.fingerprint == dt.Data(*[(RGB[part], Y[part]) for part in rows.values()]).fingerprint
    assert data.classes == CLASSES and "not used: extra" in notes(data)


@pytest.mark.parametrize("order", ["C", "F"])
def test_rearranging_in_place_over_many_blocks_equals_copying(tmp_path, order):
    x, y = np.random.default_rng(0).integers(0, 256, (70, 256, 256, 3), dtype=np.uint8), np.arange(70) % 2
    np.savez(tmp_path / "a.npz", x=np.asarray(x, order=order), y=y)
    assert dt.load_data(tmp_path / "a.npz").fingerprint == dt.load_data((x, y)).fingerprint


def test_a_file_is_found_again_from_another_folder(tmp_path, monkeypatch):
    np.savez(tmp_path / "a.npz", x=RGB.astype(float), y=Y)
    monkeypatch.chdir(tmp_path)
    data = dt.load_data("a.npz", scale=255, size=(3, 4), classes=np.array(CLASSES), seed=np.int64(3), holdout=0.2)
    monkeypatch.chdir(tmp_path.parent)
    again = reloaded(data)
    assert (again.fingerprint, again.classes, again.shape, len(again.val)) == (data.fingerprint, CLASSES, (3, 3, 4), 6)


def test_first_is_as_if_the_file_were_shorter(tmp_path):
    np.savez(tmp_path / "long.npz", x_train=RGB, y_train=Y, x_test=RGB, y_test=Y)
    expected = dt.Data((RGB[:20], Y[:20]), test=(RGB[:5], Y[:5]))
    assert dt.load_data(tmp_path / "long.npz", first=(20, 5)).fingerprint == expected.fingerprint


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_npz_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", x=RGB, y=np.array([Trap(tmp_path / "ran")] * 30))
    with pytest.raises(ValueError, match=r"a\.npz: y holds Python objects"):
        dt.load_data(tmp_path / "a.npz")
    assert not (tmp_path / "ran").exists()


def test_broken_npz_files_are_named(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, x_train=RGB, y_train=Y, x_test=RGB)
    with pytest.raises(ValueError, match=r"a\.npz lacks y_test; it holds x_train, y_train, x_test"):
        dt.load_data(path)
    np.savez_compressed(path, x=RGB, y=Y)
    whole = path.read_bytes()
    for content in (b"", whole[:-40], whole[:900] + bytes(50) + whole[950:]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"Cannot read .*a\.npz"):
            dt.load_data(path)


def test_npz_is_refused_from_its_header(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": (10**10, 32, 32)})
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
        archive.writestr("y.npy", header.getvalue())
    with pytest.raises(ValueError, match=r"a\.npz needs .* GB.*DAAT_MAX_DATA_GB"):
        dt.load_data(tmp_path / "a.npz")


@pytest.mark.parametrize("name", ["cifar10_subset.npz", "svhn_subset.npz"])
def test_real_subsets(real_data, name, request):
    if name.startswith("svhn"):
        request.getfixturevalue("svhn_subset")
    data = dt.load_data(real_data / name)
    with np.load(real_data / name) as file:
        assert np.array_equal(data.test.x.permute(0, 2, 3, 1), file["x_test"])
        expected = sorted(zip(map(bytes, file["x_train"]), file["y_train"].ravel().tolist(), strict=True))
        counts = np.bincount(file["y_train"].ravel())
    found = [
        (x.numpy().tobytes(), y)
        for s in (data.train, data.val)
        for x, y in zip(s.x.permute(0, 2, 3, 1), s.y.tolist(), strict=True)
    ]
    assert sorted(found) == expected
    assert np.abs(data.val.y.bincount().numpy() - counts / 10).max() <= 0.5


# CSV files


def table(x=GREY):
    frame = pd.DataFrame(x.reshape(30, -1)).add_prefix("pixel")
    frame.insert(0, "label", Y)
    return frame


TEXT = table().to_csv(index=False, lineterminator="\n")
HEADER, *LINES = TEXT.splitlines()
TABLES = {
    "clean": TEXT,
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "spaces": TEXT.replace(",", "  "),
    "spaces around commas": TEXT.replace(",", " , "),
    "upper case": TEXT.upper(),
    "byte-order mark": "\ufeff" + TEXT,
    "Markdown fence": f"```csv\n{TEXT}```\n",
    "units row": "\n".join([HEADER, "class" + ",grey level" * 25, *LINES]),
    "full-width numbers": TEXT.replace(",1", ",１").replace("\n2,", ".0\n2,").replace(".0", "．０"),
    "spaces and decimal commas": table().astype(float).to_csv(index=False, sep=" ", decimal=","),
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "no final line end": TEXT.rstrip(),
    "empty rows": "\n\n" + TEXT.replace("\n", "\n\n" + "," * 25 + "\n \n"),
    "title": "My images; exported today, by label\n\n" + TEXT,
    "padded title": "Label" + "," * 25 + "\nclass,2024" + "," * 24 + "\n" + TEXT,
    "Excel's separator line": "sep=;\n" + TEXT.replace(",", ";"),
    "trailing separators": TEXT.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in TEXT.splitlines()),
    "quoted": table().to_csv(index=False, quoting=1),
    "quoted, with spaces": "My images, by label\n" + table().to_csv(index=False, quoting=1).replace(",", ", "),
    "index column": table().to_csv(),
    "id and comment columns": table().assign(ImageId=range(30), comment="a, b").to_csv(index=False),
    "columns reversed": table().iloc[:, ::-1].to_csv(index=False),
    "numbered columns": pd.DataFrame(GREY.reshape(30, -1)).assign(target=Y).to_csv(index=False),
    "row-by-column names": "\n".join(["class," + ",".join(f"{r}x{c}" for r in "12345" for c in "12345"), *LINES]),
    "whole floats": table().astype(float).to_csv(index=False),
    "decimal commas": table().astype(float).to_csv(index=False, sep=";", decimal=","),
    "text labels": table().assign(label=np.array(CLASSES)[Y]).to_csv(index=False),
}


def load_table(tmp_path, content, **options):
    path = tmp_path / "digits.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return dt.load_data(path, **options)


@pytest.mark.parametrize("form", TABLES)
def test_every_table_gives_the_clean_data(tmp_path, form):
    data = load_table(tmp_path, TABLES[form])
    assert data.fingerprint == clean(GREY)
    assert data.classes in (["0", "1", "2"], CLASSES)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", CLASSES),
        ("koi8_r", ["жук", "оса", "паук"]),
        ("gbk", ["狗", "猫", "鸟"]),
        ("utf-16", CLASSES),
        ("utf-16-le", ["ant", "bee", "cat"]),
        ("utf-32", CLASSES),
    ],
)
def test_another_encoding_is_refused_until_it_is_named(tmp_path, encoding, names):
    content = table().assign(label=np.array(names)[Y]).to_csv(index=False).encode(encoding)
    with pytest.raises(ValueError, match=r"digits\.csv is not UTF-8.*encoding="):
        load_table(tmp_path, content)
    data = load_table(tmp_path, content, encoding=encoding)
    assert (data.fingerprint, data.classes) == (clean(GREY), names)


def test_table_options(tmp_path):
    assert load_table(tmp_path, "\n".join(LINES), label=0).fingerprint == clean(GREY)
    assert load_table(tmp_path, "A title\n" + TEXT, label=0).fingerprint == clean(GREY)
    assert load_table(tmp_path, TEXT.replace("label", "Digit"), label="digit").fingerprint == clean(GREY)
    assert load_table(tmp_path, TABLES["numbered columns"], label=-1).fingerprint == clean(GREY)
    assert load_table(tmp_path, table(RGB).to_csv(), shape=(5, 6, 3)).fingerprint == clean()
    assert load_table(tmp_path, table(RGB.transpose(0, 3, 1, 2)).to_csv(), shape=(3, 5, 6)).fingerprint == clean()
    assert load_table(tmp_path, table(GREY.astype(int) * 4).to_csv(), scale=1024).fingerprint == clean(GREY / 256)
    (tmp_path / "train.CSV.gz").write_bytes(gzip.compress(TEXT.encode()))
    (tmp_path / "test.csv").write_text(TEXT)
    data = dt.load_data({"train": tmp_path / "train.CSV.gz", "test": tmp_path / "test.csv"})
    assert reloaded(data).fingerprint == dt.Data((GREY, Y), test=(GREY, Y)).fingerprint


def test_tables_of_floats_bits_and_points(tmp_path):
    x = GREY / 256
    x[:4] = 0  # rows that pass for bytes come first
    assert load_table(tmp_path, table(x).to_csv(sep=";", decimal=",")).fingerprint == clean(x)
    assert load_table(tmp_path, table(GREY // 128).to_csv()).fingerprint == clean(GREY >= 128)
    points = pd.DataFrame({"x": x[:, 0, 0], "y": x[:, 0, 1], "label": Y})
    assert load_table(tmp_path, "Moons, two\n" + points.to_csv(index=False)).fingerprint == clean(x[:, 0, :2])


def test_a_comma_that_may_mark_thousands_is_refused(tmp_path):
    with pytest.raises(ValueError, match="line 9: the comma in '1,024'"):
        load_table(tmp_path, with_cell(3, '"1,024"'), scale=4095)


def test_a_table_says_what_it_left_out(tmp_path):
    assert "not used: imageid, comment" in notes(load_table(tmp_path, TABLES["id and comment columns"]))
    assert "above line 3 was taken as a title" in notes(load_table(tmp_path, TABLES["title"]))


def with_cell(column, text):
    """The table with one cell of line 9 changed; an empty line above it must count."""
    cells = LINES[6].split(",")
    cells[column] = text
    return "\n".join([HEADER, "", *LINES[:6], ",".join(cells), *LINES[7:]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_cell(3, "NaN"), "digits.csv, line 9: pixel2 is 'NaN'"),
        (with_cell(3, ""), "line 9: pixel2 is ''"),
        (with_cell(3, "grey"), "line 9: pixel2 is 'grey'"),
        (with_cell(3, "-1"), "line 9: pixel2 is '-1'"),
        (with_cell(3, "256"), "line 9: pixel2 is '256'.*scale="),
        (with_cell(3, "1.5"), "from 0 to 255.*scale=255"),
        (with_cell(3, "1,2"), "line 9 has 27 values, not 26"),
        (with_cell(0, ""), "line 9: the label is ''"),
        (with_cell(0, "NA"), "line 9: the label is 'NA'"),
        (with_cell(0, "1.5"), "line 9: the label is '1.5'"),
        (with_cell(0, "inf"), "line 9: the label is 'inf'"),
        (with_cell(0, "l"), "line 9: the label is 'l'"),
        (TEXT[:-30], r"line 31 has \d+ values, not 26"),
        ("\n".join(LINES), "no column named 'label'.*label="),
        ("\n".join([*LINES[:3], HEADER, *LINES[3:]]), "line 1 looks like data, but lies above the header"),
        (HEADER, "no rows"),
        ("", "holds no table"),
        (TEXT.replace("pixel3,", "label,"), "two columns named 'label'"),
        (TEXT.replace("pixel3,", "pixel2,"), "'pixel2' twice"),
        (table().iloc[:, :-1].to_csv(), "24 pixel columns.*shape="),
        (table(RGB[:, :, :5]).to_csv(), r"shape=\(3, 5, 5\).*shape=\(5, 5, 3\)"),
        ("id,label\n1.png,cat\n2.png,dog", "no pixel columns"),
        (bytes(range(256)) * 9, "digits.csv"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_broken_table_names_the_line_and_the_fix(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        load_table(tmp_path, content)


# Folders


def save_plain(pixels, path):
    Image.fromarray(pixels).save(path.with_suffix(".png"))


def make_folder(root, x=RGB, save=save_plain, classes=CLASSES, rows=range(30)):
    for row in rows:
        (root / classes[Y[row]]).mkdir(parents=True, exist_ok=True)
        save(x[row], root / classes[Y[row]] / f"é{row:02}")
    return root


def in_turn(*savers):
    return lambda pixels, path: savers[int(path.name[1:]) % len(savers)](pixels, path)


def saver(suffix, mode=None, **options):
    return lambda pixels, path: Image.fromarray(pixels).convert(mode).save(path.with_suffix(suffix), **options)


def save_palette(pixels, path):
    colours, index = np.unique(
        np.asarray(Image.fromarray(pixels).convert("RGB")).reshape(-1, 3), axis=0, return_inverse=True
    )
    image = Image.fromarray(index.reshape(pixels.shape[:2]).astype(np.uint8))
    image.putpalette(colours.tobytes())
    image.save(path.with_suffix(".png"))


def png(width, height, depth, colour_type, rows):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def save_16_bit(pixels, path):
    rows = b"".join(b"\0" + (row.astype(int) * 257).astype(">u2").tobytes() for row in pixels)
    path.with_suffix(".png").write_bytes(png(pixels.shape[1], pixels.shape[0], 16, 2 * (pixels.ndim == 3), rows))


# How a camera stores an upright image under each EXIF orientation.
STORED = {
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def turned(orientation, suffix=".png", **options):
    exif = Image.Exif()
    exif[274] = orientation
    return lambda pixels, path: saver(suffix, exif=exif, **options)(STORED[orientation](pixels).copy(), path)


SAVERS = {
    "PNG": save_plain,
    "mixed formats": in_turn(
        saver(".PNG"), saver(".BMP"), saver(".Tiff"), saver(".webp", lossless=True), saver(".ppm")
    ),
    "wrong extension": saver(".jpg", format="PNG"),
    "RGBA": in_turn(saver(".png", "RGBA"), save_plain),
    "palette": save_palette,
    "16-bit": save_16_bit,
    "all orientations": in_turn(*map(turned, STORED)),
    "all on their side": turned(6),
    "TIFF on its side": turned(8, ".tif"),
}


@pytest.mark.parametrize("x", [RGB, RGB[..., 0]], ids=["colour", "grey"])
@pytest.mark.parametrize("form", SAVERS)
def test_every_folder_gives_the_clean_data(tmp_path, form, x):
    data = dt.load_data(make_folder(tmp_path, x, SAVERS[form]))
    assert (data.fingerprint, data.classes) == (clean(x), CLASSES)
    assert "resized" not in notes(data)


def test_names_follow_their_images_through_every_split(tmp_path):
    data = dt.load_data(make_folder(tmp_path), train_size=12).subset(val=2)
    for split in (data.train, data.val, data.test, as_split(ImageFolder(tmp_path), 3).select([25, 3])):
        for name, x, y in zip(split.names, split.x, split.y, strict=True):
            assert np.array_equal(Image.open(tmp_path / name), x.permute(1, 2, 0))
            assert name.startswith(CLASSES[y] + "/")


def test_an_image_folder_dataset_keeps_its_own_numbering(tmp_path):
    for number in range(11):
        make_folder(tmp_path, classes=[str(number)] * 3, rows=range(3))
    data = dt.load_data(ImageFolder(tmp_path))
    assert [data.classes[y] for y in data.test.y] == [name.partition("/")[0] for name in data.test.names]


def test_litter_is_ignored_and_other_files_are_reported(tmp_path):
    make_folder(tmp_path / "photos")
    litter = [".DS_Store", "Thumbs.db", "desktop.ini", "Icon\r", "._é00.png", "é00.png:Zone.Identifier"]
    litter += [".ipynb_checkpoints/é00-checkpoint.png", "__MACOSX/ant/._é00.png", "$RECYCLE.BIN/x.png"]
    for folder in ("", "photos", "photos/ant"):
        for name in litter:
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / name).write_bytes(b"litter")
    data = dt.load_data(tmp_path)
    assert data.fingerprint == clean() and "left out" not in notes(data)
    (tmp_path / "photos/ant/credits.txt").touch()
    assert "1 left out, as not labelled images: photos/ant/credits.txt" in notes(dt.load_data(tmp_path))


def test_split_folders_with_accents_stored_both_ways(tmp_path):
    rows = {"Train": range(18), "validation": range(18, 24), "test": range(24, 30)}
    for name, form in zip(rows, ("NFD", "NFC", "NFC"), strict=True):
        make_folder(tmp_path / name, rows=rows[name], classes=[unicodedata.normalize(form, c) for c in CLASSES])
    (tmp_path / "unlabelled").mkdir()
    save_plain(RGB[0], tmp_path / "unlabelled/1")
    data = dt.load_data(tmp_path)
    assert data.fingerprint == dt.Data(*[(RGB[part], Y[part]) for part in rows.values()]).fingerprint
    assert data.classes == CLASSES and data.val.names[2] == "validation/café/é20.png" and "unlabelled" in notes(data)


@pytest.mark.parametrize("classes", [["bus", "train", "tram"], ["2", "9", "10"], ["pass", "test", "void"]])
def test_class_names_that_look_like_something_else(tmp_path, classes):
    data = dt.load_data(make_folder(tmp_path, classes=classes))
    assert (data.fingerprint, data.classes) == (clean(), classes)


def test_mixed_images_are_unified_and_each_change_is_counted(tmp_path):
    make_folder(tmp_path / "train")
    odd = tmp_path / "test/ant"
    odd.mkdir(parents=True)
    Image.new("RGB", (60, 40), (10, 20, 30)).save(odd / "1.png")
    Image.new("L", (6, 5), 77).save(odd / "2.png")
    Image.new("RGBA", (6, 5), (0, 0, 255, 51)).save(odd / "3.png")
    Image.new("P", (6, 5), 0).save(odd / "4.png", transparency=0)
    Image.new("CMYK", (6, 5), (255, 0, 0, 0)).save(odd / "5.tif")
    Image.new("RGB", (6, 5), "red").save(odd / "6.gif", save_all=True, append_images=[Image.new("RGB", (6, 5), "blue")])
    data = dt.load_data(tmp_path)
    colours = [[10, 20, 30], [77, 77, 77], [204, 204, 255], [255, 255, 255], [0, 255, 255], [255, 0, 0]]
    assert torch.equal(data.test.x, torch.tensor(colours, dtype=torch.uint8)[..., None, None].expand(6, 3, 5, 6))
    for note in (
        "1 image was resized to 5×6",
        "1 image was grey",
        "2 images were partly transparent",
        "first of several",
    ):
        assert note in notes(data)
    assert dt.load_data(tmp_path, size=8).shape == (3, 8, 8)


def test_a_rotated_jpeg_is_upright(tmp_path):
    x = np.zeros((30, 16, 32, 3), np.uint8)
    x[:, :8, :8] = 255
    data = dt.load_data(make_folder(tmp_path, x, turned(6, ".JPEG", quality=100)))
    assert np.abs(data.train.x[0].permute(1, 2, 0).numpy().astype(int) - x[0]).max() <= 2
    assert "30 images were turned upright" in notes(data)


def test_12_bit_scans_are_refused_until_scale_reads_them(tmp_path):
    make_folder(tmp_path, GREY.astype(np.uint16) * 16)
    with pytest.raises(ValueError, match=r"only 4,080 of 65,535.*scale=4095"):
        dt.load_data(tmp_path)
    assert dt.load_data(tmp_path, scale=255 * 16).fingerprint == clean(GREY)
    with pytest.raises(ValueError, match=r"é00\.png.*not within 0 to 1000"):
        dt.load_data(tmp_path, scale=1000)


WHOLE_PNG = png(6, 5, 8, 2, b"".join(b"\0" + row.tobytes() for row in RGB[0]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train/ant/bad.png", b"", r"ant/bad\.png: it is damaged.*remove it"),
        ("train/ant/cut.png", WHOLE_PNG[:80], r"ant/cut\.png"),
        ("train/ant/phone.HEIC", b"ftypheic", r"phone\.HEIC.*PNG or JPEG"),
        ("train/ant/page.png", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 5 5\n", "format that we do not read"),
        ("train/ant/big.png", png(9000, 9000, 8, 2, b""), r"big\.png.*above the limit"),
        ("train/ant/vast.png", png(10**5, 10**5, 8, 2, b""), r"vast\.png.*above the limit"),
        ("train/dog/.DS_Store", b"", "train/dog is empty"),
        ("train/stray.png", WHOLE_PNG, r"stray\.png is in no class folder"),
        ("test/1.png", WHOLE_PNG, r"test/1\.png is in no class folder"),
        ("test/Ant/1.png", WHOLE_PNG, "'Ant' and 'ant' differ only in letter case"),
        ("test/dog/1.png", WHOLE_PNG, r"Class 'dog' is empty.*test/dog/1\.png"),
        ("test/readme.txt", b"", "folder test is empty"),
        ("training/ant/1.png", WHOLE_PNG, "could be the train split"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_folder_names_the_file_and_the_fix(tmp_path, name, content, message):
    make_folder(tmp_path / "train")
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        dt.load_data(tmp_path)


@pytest.mark.parametrize(("target", "message"), [("nowhere", "broken link"), (".", "links back")])
def test_bad_links(tmp_path, target, message):
    (make_folder(tmp_path) / "ant/link.png").symlink_to(target)
    with pytest.raises(ValueError, match=message):
        dt.load_data(tmp_path)


def test_too_much_is_refused_before_any_pixel_is_decoded(tmp_path, monkeypatch):
    make_folder(
        tmp_path / "folder", save=lambda _, path: path.with_suffix(".png").write_bytes(png(500, 500, 8, 2, b""))
    )
    monkeypatch.setenv("DAAT_MAX_DATA_GB", "0.01")
    with pytest.raises(ValueError, match=r"needs 0\.0225 GB.*limit of 0\.01 GB"):
        dt.load_data(tmp_path / "folder")
    monkeypatch.setenv("DAAT_MAX_DATA_GB", "5e-7")
    with pytest.raises(ValueError, match=r"digits\.csv needs"):
        load_table(tmp_path, with_cell(3, "never read"))

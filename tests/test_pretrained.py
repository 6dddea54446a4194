"""Pretrained networks, with their real weights, against their own libraries."""

import shutil

import numpy as np
import pytest
import torch
from course_helpers import read, run
from PIL import Image
from training_helpers import stop_at

import daat_toolkit as dt
from daat_toolkit.data.for_model import one_image, samples_for_model
from daat_toolkit.models.adapter import crop_of
from daat_toolkit.models.pretrained import fine_tuning_size, with_new_head
from daat_toolkit.training.setup import prepare

pytestmark = pytest.mark.integration
RESNET = "timm/resnet18.a1_in1k"


def photo(width, height, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 9, width // 9, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


@pytest.fixture(scope="module")
def resnet():
    return dt.models.pretrained(RESNET)


def test_a_folder_of_mixed_sizes_gets_timms_own_pixels_and_predictions(resnet, tmp_path):
    import timm

    photos = [photo(*size, seed) for seed, size in enumerate([(500, 333), (181, 410), (90, 90)])]
    (tmp_path / "holiday").mkdir()
    for number, each in enumerate(photos):
        each.save(tmp_path / "holiday" / f"{number}.png")
    network = timm.create_model(f"hf-hub:{RESNET}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    expected = torch.stack([transform(each) for each in photos])

    samples = samples_for_model(resnet, tmp_path, allow_unlabelled=True)
    x, y = samples.split[:]
    assert samples.predicted and samples.split.names == [f"holiday/{number}.png" for number in range(3)]
    assert (resnet.normalize(x) - expected).abs().max() < 1e-5
    assert torch.allclose(dt.models.predict(resnet, x), network(expected), atol=1e-3)
    assert torch.equal(y, network(expected).argmax(1))
    alone = samples_for_model(resnet, tmp_path / "holiday/1.png", allow_unlabelled=True).split
    assert torch.equal(alone[:][0], x[1:2])
    with pytest.raises(ValueError, match="holiday"):  # Accuracy needs real labels.
        dt.evaluate(resnet, tmp_path, "1/255")


def test_imagenets_classes_have_distinct_names_that_label_folders(resnet, tmp_path):
    assert (resnet.classes[368], resnet.classes[388], resnet.size) == ("gibbon", "giant panda", (224, 224))
    assert len(set(resnet.classes)) == 1000 and not resnet.training
    for name in ("ant", "bee"):
        (tmp_path / name).mkdir()
        photo(60, 40).save(tmp_path / name / "0.png")
    samples = samples_for_model(resnet, tmp_path, allow_unlabelled=True)
    assert (samples.predicted, samples.split.y.tolist()) == (False, [310, 309])


@pytest.mark.parametrize(
    "name", ["microsoft/resnet-50", pytest.param("google/vit-base-patch16-224", marks=pytest.mark.full)]
)
def test_a_hugging_face_model_agrees_with_its_own_processor(name):
    import transformers

    model, image = dt.models.pretrained(name), photo(400, 290)
    expected = transformers.AutoImageProcessor.from_pretrained(name)(image, return_tensors="pt")["pixel_values"]
    x = one_image(image, (3, *model.size), crop=crop_of(model))[None] / 255
    assert (model.normalize(x) - expected).abs().mean() < 0.005  # A level of 255 is 0.017 or 0.008.
    with torch.no_grad():
        assert torch.allclose(model(x).softmax(1), model.network(expected).logits.softmax(1), atol=0.02)
    assert model.classes[368] == "gibbon"


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(ValueError, match="Cannot load the pretrained model"):
        dt.models.pretrained(tmp_path)


@pytest.fixture
def photos(tmp_path):
    for number in range(12):
        (folder := tmp_path / "photos" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        photo(50 + number, 40, number).save(folder / f"{number}.png")
    return tmp_path / "photos"


def saved_network(library, folder):
    """A tiny network of five classes, as its library saves one."""
    import timm
    import transformers

    if library == "timm":
        timm.models._hub.save_for_hf(timm.create_model("test_resnet", num_classes=5), folder, safe_serialization=True)
    else:
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        config = transformers.ViTConfig(image_size=32, num_labels=5, **sizes)
        transformers.ViTForImageClassification(config).save_pretrained(folder)
        transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder)
    return folder


@pytest.mark.filterwarnings("ignore:.*(collapsed|near chance|one class)")  # The runs are tiny.
@pytest.mark.parametrize(
    ("library", "loaded"),
    [
        ("timm", False),
        ("transformers", True),
        pytest.param("transformers", False, marks=pytest.mark.full),
        pytest.param("timm", True, marks=pytest.mark.full),
    ],
)
def test_a_fine_tuned_run_reopens_and_resumes_without_its_source(library, loaded, photos, tmp_path):
    folder = saved_network(library, tmp_path / "network")
    original = dt.models.pretrained(folder)
    quiet = {"progress": False, "device": "cpu"}
    call = {"model": original if loaded else str(folder), "epochs": 2, "val_size": 1, "fast_path": False, **quiet}
    whole = dt.train(photos, **call)
    assert (whole.eps, whole.settings.optimizer, whole.model.classes) == (2 / 255, "adamw", ["a", "b"])
    assert whole.model.size == (original.size if loaded or library == "transformers" else (96, 96))
    assert torch.allclose(next(whole.model.parameters()), next(original.parameters()), atol=0.01)
    assert len(original.classes) == dt.models.predict(original, torch.rand(1, 3, *original.size)).shape[1] == 5

    dt.train(photos, out=tmp_path / "run", observers=stop_at(0.9), **call)
    assert len(dt.train(photos, out=tmp_path / "run", resume=True, observers=stop_at(0), **call).history) == 1
    shutil.rmtree(folder)
    dt.resume(tmp_path / "run", **quiet)
    reopened = dt.load_run(tmp_path / "run", device="cpu")
    x = reopened.data.test.x
    assert torch.equal(dt.models.predict(reopened.model, x), dt.models.predict(whole.model, x))


@pytest.mark.parametrize(
    ("library", "scale", "rate"), [("timm", 0.24, 0.003), ("timm", 0.03, 0.001), ("transformers", 0.015, 0.00003)]
)
def test_the_learning_rate_follows_the_size_of_the_weights(library, scale, rate, photos, tmp_path):
    """At 0.001 for all, timm's ResNet-18 gained little robustness, and DINOv2 ended at chance."""
    model = dt.models.pretrained(saved_network(library, tmp_path / "network"))
    for weight in model.parameters():
        if weight.ndim >= 2:
            weight.data = scale * torch.randn_like(weight).sign()
    assert prepare(photos, model=with_new_head(model, 2, 0), device="cpu").settings.lr == {0: rate}


def test_a_transformer_is_fine_tuned_at_the_size_of_its_processor():
    assert fine_tuning_size("facebook/dinov2-small") == (224, 224)  # Its config says 518.


@pytest.mark.full
def test_the_how_to_runs_on_a_folder_of_photos(photos):
    notebook = read("lessons/your_own_photos.ipynb")
    next(cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])).source += "\nLIMIT = 2"
    run(notebook, photos.parent)
    assert dt.load_run(photos.parent / "runs/photos/daat").finished

"""Pretrained networks, with their real weights, against their own libraries."""

import numpy as np
import pytest
import torch
from PIL import Image

import daat_toolkit as dt
from daat_toolkit.data.for_model import one_image, samples_for_model
from daat_toolkit.models.adapter import crop_of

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

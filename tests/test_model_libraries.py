"""Classifiers from torchvision, timm and transformers go through the whole toolkit unchanged."""

import pytest
import torch
import torchvision
from torchvision.models.resnet import BasicBlock

import daat_toolkit as dt

pytestmark = [
    pytest.mark.integration,
    pytest.mark.filterwarnings("ignore:.*(collapsed|near chance|one class|normalising|, a one-step attack)"),
]


def torchvision_resnet():
    return torchvision.models.ResNet(BasicBlock, [1, 1, 1, 1], num_classes=3), "fc"


def timm_transformer():
    timm = pytest.importorskip("timm")
    sizes = {"img_size": 16, "patch_size": 8, "embed_dim": 12, "depth": 1}
    return timm.create_model("vit_tiny_patch16_224", num_classes=3, **sizes), "head"


def transformers_resnet():
    transformers = pytest.importorskip("transformers")
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], num_labels=3)
    return transformers.ResNetForImageClassification(config).eval(), "classifier.1"


@pytest.mark.parametrize("make", [torchvision_resnet, timm_transformer, transformers_resnet])
def test_train_attack_evaluate_and_browse(make):
    torch.manual_seed(0)
    (model, head), y = make(), torch.arange(6) % 3
    x = 0.5 * torch.rand(6, 3, 16, 16) + 0.5 * torch.eye(3)[y, :, None, None]
    data = dt.Data((x, y), (x[:3], y[:3]), (x[:3], y[:3]))
    run = dt.train(data, model=model, epochs=1, warmup=0, steps=1, lr=0.001, progress=False)
    assert type(run.model) is type(model) and run.model.state_dict().keys() == model.state_dict().keys()
    assert run.options["head"] == head

    def loss(images):
        output = run.model(images)
        return torch.nn.functional.cross_entropy(getattr(output, "logits", output), y)

    assert loss(dt.pgd(run.model, x, y, 0.03, steps=2, random_start=False)) > loss(x)
    report = dt.evaluate(run.model, (x, y), 0.03, "fgsm", progress=False)
    assert report.clean == pytest.approx(float((dt.models.predict(run.model, x).argmax(1) == y).double().mean()))
    gallery = dt.widgets.SampleGallery(run)
    gallery.update(sample=0)
    assert gallery.to_frame().already_wrong.sum() == (dt.models.predict(run.model, x).argmax(1) != y).sum()
    gallery.close()

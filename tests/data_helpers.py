"""Images whose class can be read off them, a model that reads it, and ways to save them."""

import json

import numpy as np
import torch
from PIL import Image
from torch import nn
from torchvision.datasets import ImageFolder
from torchvision.transforms import Compose, Grayscale, ToTensor

import daat_toolkit as dt
from daat_toolkit.data.for_model import samples_for_model

NAMES = ["ant", "bee", "cat", "dog"]


def striped(labels):
    """Column k is white in an image of class k, and the last pixel holds the image's row."""
    x = np.full((len(labels), 6, 6), 60, np.uint8)
    x[np.arange(len(labels)), :, labels] = 255
    x[:, -1, -1] = np.arange(len(labels))
    return x


def true_class(split):
    return split[:][0][:, 0, 0].argmax(1).tolist()


def true_row(split):
    return (split[:][0][:, 0, -1, -1] * 255).round().long().tolist()


def stripe_reader(outputs=4):
    head = nn.Linear(36, outputs, bias=False)
    head.weight.data = 4 * torch.eye(36)[:outputs]
    return nn.Sequential(nn.Flatten(), head)


def save_classes(root, labels, names=NAMES):
    for row, (image, label) in enumerate(zip(striped(labels), labels, strict=True)):
        (root / names[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(root / names[label] / f"{row:02}.png")
    return root


def image_folder(root, *transforms):
    return ImageFolder(root, Compose([*transforms, Grayscale(), ToTensor()]))


def as_split(source, outputs=10):
    """The samples as a model with so many outputs is given them."""
    model = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, outputs))
    return samples_for_model(model, source).split


def reloaded(data):
    """The data read again from its record, after that has been through JSON."""
    record = json.loads(json.dumps(data.source))
    return dt.load_data(record["source"], **record["options"])


def trained(data, **options):
    return dt.train(data, "daat", **{"model": "mlp", "epochs": 1, "steps": 1, "progress": False} | options)


def evaluated(model, data, **options):
    return dt.evaluate(model, data, 0.01, "fgsm", progress=False, **options)


def ranked(*run, **options):
    return dt.rank_samples(*run, eps=0.1, progress=False, **options)

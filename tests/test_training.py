import copy
import math
import threading

import pytest
import torch
import torchvision
from torch import nn
from training_helpers import At, assert_same_run, assert_same_weights, raising, stop_at, train

import daat_toolkit as dt

pytestmark = pytest.mark.filterwarnings("ignore:.*collapsed")


def own_model():
    torch.manual_seed(0)
    layers = [nn.Conv2d(1, 4, 4, 4), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Dropout(0.3), nn.Linear(196, 10)]
    return nn.Sequential(*layers)


def clean_loss(model, data):
    x, y = data.train[:]
    return nn.functional.cross_entropy(dt.models.predict(model, x), y)


@pytest.mark.parametrize("method", dt.methods.NAMES)
def test_every_method_trains_an_own_model_and_resumes_exactly(tiny, tmp_path, method):
    model, options = own_model(), {"epochs": 4, "augment": True, "average": 0.9}
    if method == "mma":  # Its radii leave their floor only once some class has half of the probability.
        options["batch_size"] = 8
    before = copy.deepcopy(model)
    whole = train(tiny, method, model=model, **options)
    stopped = train(tiny, method, model=model, out=tmp_path, observers=stop_at(0.6), **options)
    assert (len(stopped.history), stopped.finished) == (2, False)
    assert_same_run(dt.resume(tmp_path, model=model, progress=False, device="cpu"), whole)
    assert_same_run(dt.load_run(tmp_path, model=model, device="cpu"), whole)
    assert_same_weights(model, before)
    assert whole.adaptive == ("aat" in method or method == "mma")
    assert clean_loss(whole.model, tiny) < clean_loss(before, tiny) - 0.1


@pytest.mark.parametrize(
    "options",
    [
        {"calibrator": "f"},
        {"calibrator": "separate"},
        {"rule": "ratio", "norm": "l2", "warmup": 0},
        {"recipe": "fast", "augment": True},
        {"recipe": "fast", "norm": "l2"},
        {"precision": "bf16", "model": "mlp"},
    ],
    ids=str,
)
def test_variants_resume_exactly_from_memory(tiny, options):
    whole = train(tiny, rho=0, **options)
    stopped = train(tiny, rho=0, observers=stop_at(0.7), **options)
    assert_same_run(dt.resume(stopped, progress=False, device="cpu"), whole)
    assert whole.adaptive and whole.eps / 1001 < whole.radii.min() and whole.radii.max() <= whole.eps * (1 + 1e-6)


def test_radii_follow_their_samples_through_shuffling_and_augmentation():
    y = torch.arange(400) % 2
    x = (0.2 + 0.6 * y.float()).view(-1, 1, 1, 1).repeat(1, 1, 8, 8)
    flipped = torch.zeros(400, dtype=torch.bool).index_fill(0, torch.tensor([3, 50, 51, 202, 399]), True)
    data = dt.Data((x, y ^ flipped), (x, y), (x, y))
    run = train(data, model="mlp", eps=0.02, epochs=8, warmup=2, augment=True, val_size=20)
    assert torch.equal(run.radii[:2], torch.full((2, 400), 0.02))
    assert torch.equal(run.radii[-1] < 0.002, flipped)
    assert torch.equal(run.radii[-1] == 0.02, ~flipped)


def test_a_replaced_rule_sets_the_radii(tiny):
    run = train(tiny, rule=lambda p_true, p_rival, rho: 0.5, warmup=1)
    torch.testing.assert_close(run.radii[:, 0], torch.tensor([0.1, 0.05, 0.025]))
    assert (run.history.calibration_seconds[1:] > 0).all()


def test_calibration_leaves_the_network_alone(tiny):
    assert_same_weights(train(tiny, "daat", rho=2, warmup=3).model, train(tiny, "at").model)


def test_c_fits_natural_images_better_than_f(fashion):
    data = fashion.subset(1024, 32, 32)
    run, (x, y) = train(data, eps=0.2), data.train[:]
    with_f, with_c = (
        nn.functional.cross_entropy(dt.models.predict(model, x), y) for model in (run.model, run.calibrated_model)
    )
    assert with_c < 0.9 * with_f


def test_dnr_keeps_its_density(tiny):
    model = train(tiny, "dnr", density=0.1).model
    weights = torch.cat(
        [layer.weight.flatten() for layer in model.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
    )
    assert (weights != 0).float().mean() == pytest.approx(0.1, abs=0.002)


def test_schedules_hold_on_both_sides_of_each_milestone(tiny):
    steps = {0: 0.04, 1: 0.03, 3: 0.02, 4: 0.01}
    history = train(tiny, epochs=6, lr=steps, rho=steps, model="mlp").history
    assert history.lr.tolist() == history.rho.tolist() == [0.04, 0.03, 0.03, 0.02, 0.01, 0.01]


def scripted_validation(monkeypatch, robust):
    rows = iter({"val_clean": 0.8, "val_robust": value, "val_classes_predicted": 10} for value in robust)
    monkeypatch.setattr("daat_toolkit.training.validation.Validation.__call__", lambda self: next(rows))


def test_the_best_and_the_last_epoch_are_both_kept(tiny, tmp_path, monkeypatch):
    scripted_validation(monkeypatch, [0.3, 0.5, 0.4, 0.3, 0.5])
    train(tiny, out=tmp_path)
    run, after_two = dt.load_run(tmp_path, device="cpu"), train(tiny, observers=stop_at(0.7))
    assert run.best_epoch == 2
    assert_same_weights(run.best_model, after_two.model)
    assert not torch.equal(run.model.head.weight, run.best_model.head.weight)


def test_a_collapse_is_warned_of(tiny, monkeypatch):
    scripted_validation(monkeypatch, [0.4, 0.4, 0.01])
    with pytest.warns(UserWarning, match="collapsed.*40% to 1%"):
        assert "collapsed" in train(tiny, "at").warnings[0]


def test_one_class_for_everything_is_warned_of(tiny):
    constant = nn.Sequential(nn.Flatten(), nn.Linear(784, 10))
    constant[1].bias.data[3] = 1000
    with pytest.warns(UserWarning, match="one class"):
        train(tiny, "at", model=constant, lr=1e-6)


def test_a_nan_loss_stops_training_and_keeps_the_checkpoint(tiny, tmp_path):
    poison = At(0.7, lambda trainer: trainer.model.head.bias.data.fill_(math.nan))
    with pytest.raises(dt.TrainingError, match="epoch 3: the loss became nan") as failure:
        train(tiny, out=tmp_path, observers=[poison])
    assert len(failure.value.run.history) == 2
    assert_same_run(dt.resume(tmp_path, progress=False, device="cpu"), train(tiny))


def test_running_out_of_memory_gives_advice_that_works(tiny, tmp_path):
    with pytest.raises(dt.TrainingError, match="batch_size=32"):
        train(tiny, out=tmp_path, observers=[At(0.5, raising(torch.OutOfMemoryError("CUDA out of memory")))])
    assert dt.resume(tmp_path, batch_size=32, progress=False).history.batch_size.tolist() == [64, 32, 32]


def test_ctrl_c_ends_a_script_and_the_folder_resumes(tiny, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(tiny, out=tmp_path, observers=[At(0.5, raising(KeyboardInterrupt))])
    assert_same_run(dt.resume(tmp_path, progress=False, device="cpu"), train(tiny))


def test_a_last_batch_of_one_with_batch_norm(fashion):
    model = nn.Sequential(nn.Flatten(), nn.Linear(784, 8), nn.BatchNorm1d(8), nn.Linear(8, 10))
    run = train(fashion.subset(129, 16, 16), model=model, batch_size=128, rule=lambda *_: 0.5, warmup=2)
    assert torch.equal(run.radii[-1], torch.full((129,), 0.05))


def test_looking_at_a_run_midway_does_not_change_it(tiny):
    def look(trainer):
        dt.evaluate(trainer.model, tiny.test, 0.1, "pgd-2", progress=False)
        dt.pgd(trainer.model, *tiny.test[:8], 0.1)
        torch.rand(5)

    model = own_model()
    state = torch.get_rng_state()
    assert_same_run(train(tiny, model=model, observers=[At(0.4, look)]), train(tiny, model=model))
    assert torch.equal(torch.get_rng_state(), state)


def test_a_background_run_equals_a_foreground_one(tiny):
    runs = []
    thread = threading.Thread(target=lambda: runs.append(train(tiny)))
    thread.start()
    while thread.is_alive():
        torch.rand(3)
        thread.join(0.01)
    with torch.no_grad():
        assert_same_run(runs[0], train(tiny))


def test_a_frozen_batch_norm_stays_frozen(tiny):
    model = own_model()
    model[1].eval()
    assert torch.equal(train(tiny, model=model).model[1].running_mean, torch.zeros(4))
    assert train(tiny, model=model.eval()).model[1].running_mean.any()


def test_a_network_without_a_linear_head(tiny):
    model = nn.Sequential(nn.Conv2d(1, 10, 7, 7), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    with pytest.raises(ValueError, match="head='logits'"):
        train(tiny, model=model)
    assert train(tiny, model=model, head="logits").calibrated_model(tiny.test[:2][0]).shape == (2, 10)


@pytest.fixture
def colour(real_data):
    return dt.load_data(real_data / "cifar10_subset.npz").subset(16, 4, 4)


def test_a_torchvision_resnet(colour):
    with pytest.raises(ValueError, match="1000 outputs, but the data has 10 classes"):
        train(colour, model=torchvision.models.resnet18())
    model = dt.models.normalized(torchvision.models.resnet18(num_classes=10), [0.49, 0.48, 0.45], [0.25, 0.24, 0.26])
    run = train(colour, model=model, epochs=1, warmup=0, lr=0.001)
    assert run.options["head"] == "model.fc" and run.adaptive


@pytest.mark.integration
def test_fine_tuning_a_pretrained_timm_resnet(colour):
    timm = pytest.importorskip("timm")
    try:
        pretrained = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=10)
    except OSError as error:
        pytest.skip(f"the pretrained weights cannot be fetched: {error}")
    model = dt.models.normalized(pretrained, pretrained.pretrained_cfg["mean"], pretrained.pretrained_cfg["std"])
    tuned = train(colour, model=model, epochs=1, warmup=0, lr=0.001).model.model.conv1.weight
    assert 0 < (tuned - pretrained.conv1.weight).norm() < 0.1 * pretrained.conv1.weight.norm()


def test_fine_tuning_recipe_starts_from_the_natural_run(tiny, tmp_path):
    class FirstWeights(dt.Observer):
        def on_start(self, trainer):
            starts.append(copy.deepcopy(trainer.model))

    starts = []
    train(tiny, "mart", recipe="svhn-finetune", model="small_cnn", out=tmp_path / "mart", observers=[FirstWeights()])
    natural = dt.load_run(tmp_path / "mart-natural", device="cpu")
    assert len(natural.history) == 4 and natural.settings.batch_size == 64
    assert_same_weights(starts[1], natural.model)
    assert not torch.equal(starts[0].head.weight, natural.model.head.weight)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"eps": 8}, "8/255"),
        ({"method": "pgd"}, "Unknown method"),
        ({"method": dt.methods.Objective}, "Unknown method"),
        ({"model": "vgg"}, "Unknown model"),
        ({"epochs": 0}, "epochs must be"),
        ({"epochs": 10**9}, "limit of 1,000,000"),
        ({"epochs": 10**400, "recipe": "cifar10"}, "limit of 1,000,000"),
        ({"steps": 10**9}, "limit of 10,000"),
        ({"seed": 2**64}, "seed=.* past the limit"),
        ({"batch_size": 10**30}, "batch_size=.* past the limit"),
        ({"lr": 1e300}, "lr must be"),
        ({"lr": "fast"}, "lr must be"),
        ({"rho": [0.1, 0.2]}, "not a schedule"),
        ({"calibrator": "g"}, "Unknown calibrator"),
        ({"batch_size": 1}, "too small"),
        ({"batchsize": 8}, "Did you mean 'batch_size'"),
        ({"recipe": "mnist"}, "Unknown recipe"),
        ({"device": "tpu"}, "cannot be used here"),
        ({"observers": [print]}, "dt.Observer"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_arguments_are_refused_before_anything_is_written(tiny, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        train(tiny, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()

"""`make bench` against torchattacks, without the images that it downloads."""

import statistics

from contests import HEADING, TARGETS, Contest, print_row, ratios
from peers import PEERS, versions

from .printing import conclude, skip_without
from .sizes import FULL, Check
from .tensors import random_images


def against_torchattacks(check: Check) -> None:
    skip_without(["torchattacks"], "--no-deps torchattacks")
    size, contest = check.size, Contest(check.device, {"torchattacks": PEERS["torchattacks"]})
    data, medians = random_images(size.train_images, size.batch), []

    def show(kind: str, work: str, times: dict[str, list[float]]) -> None:
        print_row(work, times, TARGETS[kind] if size == FULL else None)
        medians.append(statistics.median(ratios(times)))

    print(f"`make bench`'s first rows against {versions().split(', ')[0]}, with random images in CIFAR-10's place.")
    print("A missed target does not fail the check." if size == FULL else "The targets are for larger batches.")
    print(f"\n{HEADING}")
    for name, title, rounds in (
        ("small_cnn", "small CNN", 6 * size.rounds + 1),
        ("resnet18", "ResNet-18", size.rounds),
    ):
        show(name, f"PGD-10, {title}, {size.batch} images", contest.attack(name, data, size.batch, rounds))
    work = f"A DAAT epoch against the peer's AT epoch, {size.train_images:,} images"
    show("epoch", work, contest.epoch(data, size.rounds)[0])
    times, accuracy = contest.evaluation(size.test_images, size.rounds)
    show("evaluation", f"PGD-20 evaluation, {size.test_images:,} images", times)
    scores = f"robust accuracy is {accuracy['ours']:.1%} by our attack and {accuracy['torchattacks']:.1%} by theirs"
    print(f"\nIn that evaluation, {scores}.")
    is_weaker = accuracy["ours"] - accuracy["torchattacks"] > max(0.02, 2 / size.test_images)
    conclude(f"We run at {min(medians):.2f} to {max(medians):.2f} times its speed.", [scores] if is_weaker else [])

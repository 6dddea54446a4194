"""Other readings of DAAT's appendix. Each changes one thing in our rule."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from daat_toolkit.attacks.losses import true_and_runner_up
from daat_toolkit.methods.context import Batch, Context
from daat_toolkit.methods.daat import DAAT, fit_linear_head, natural_features
from daat_toolkit.models.adapter import features_of, head_weights
from daat_toolkit.rules import rescale
from daat_toolkit.settings import value_at


@dataclass(kw_only=True)
class Candidate(DAAT):
    """Our rule, in parts that can be replaced. Its step is raised to the power `pace`, which smooths it below 1."""

    pace: float = 1.0

    def judge(self, context: Context, batch: Batch, x: Tensor) -> Tensor:
        return self._calibrator.logits(context, x)

    def overstep(self, context: Context, batch: Batch, x: Tensor) -> Tensor:
        p_true, p_rival = true_and_runner_up(self.judge(context, batch, x).softmax(1), batch.y)
        return p_rival - p_true

    def factor(self, context: Context, batch: Batch, x_adv: Tensor) -> Tensor:
        return 1 + value_at(self._rho, context.epoch) - self.overstep(context, batch, x_adv)

    @torch.no_grad()
    def after_attack(self, context: Context, batch: Batch, x_adv: Tensor) -> None:
        if context.epoch >= (self.warmup or 0):
            factor = self.factor(context, batch, x_adv).clamp(min=0) ** self.pace
            self.radii[batch.index] = rescale(batch.radii, factor, context.settings.eps)


class AttacksShare(Candidate):
    """c judges the clean image too, and the overstep that was there already is not held against the attack."""

    def factor(self, context: Context, batch: Batch, x_adv: Tensor) -> Tensor:
        return super().factor(context, batch, x_adv) + self.overstep(context, batch, batch.x).clamp(min=0)


class WrongKeep(Candidate):
    """A sample that c gets wrong when clean keeps its radius."""

    def factor(self, context: Context, batch: Batch, x_adv: Tensor) -> Tensor:
        return torch.where(self.overstep(context, batch, batch.x) > 0, 1, super().factor(context, batch, x_adv))


class HeldOut(Candidate):
    """Each sample is judged by a c that was fitted, from zero, on the other folds. g has still seen it."""

    FOLDS = 3

    def end_epoch(self, context: Context) -> dict[str, float]:
        if context.epoch + 1 >= (self.warmup or 0):
            assert self.head is not None
            weight, bias = head_weights(context.model, self.head, context.n_classes)
            features, y = natural_features(context, self.head, weight.shape[1])
            self.weights, self.biases = torch.zeros(self.FOLDS, *weight.shape), torch.zeros(self.FOLDS, *bias.shape)
            for fold in range(self.FOLDS):
                others = torch.arange(len(y)) % self.FOLDS != fold
                fit_linear_head(context, features[others], y[others], self.weights[fold], self.biases[fold], passes=8)
        return {}

    def judge(self, context: Context, batch: Batch, x: Tensor) -> Tensor:
        assert self.head is not None
        features = features_of(context.network.module, self.head, context.network.arrange(x))
        by_fold = torch.stack([F.linear(features, *head) for head in zip(self.weights, self.biases, strict=True)])
        return by_fold[batch.index % self.FOLDS, torch.arange(len(x))]


@dataclass(kw_only=True)
class Feedback(Candidate):
    """ρ rises while the mean radius is below `target`, a share of ε, and falls while it is above."""

    target: float = 0.8

    def factor(self, context: Context, batch: Batch, x_adv: Tensor) -> Tensor:
        shortfall = self.target - self.radii.mean() / context.settings.eps
        return super().factor(context, batch, x_adv) + (4 * shortfall).clamp(-0.2, 0.6)

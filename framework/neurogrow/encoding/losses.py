"""The losses that a regression can minimise in place of the squared error."""

from typing import Annotated, ClassVar, Literal, TypeAlias

import numpy as np
from pydantic import Field

from neurogrow.arrays import Array
from neurogrow.components.base import Tagged

MIN_MEAN = 1e-100


class Deviance(Tagged):
    """Half the Tweedie deviance, for amounts whose variance is their mean to the `power`. With 1 it is Poisson's."""

    kind: Literal["deviance"] = "deviance"
    """What marks it in a saved model."""
    power: float = Field(ge=1, lt=2)
    """From 1, for counts, towards 2."""

    output_activation: ClassVar[str] = "exp"
    """The inverse of its link."""

    @property
    def name(self) -> str:
        """What a spec calls it."""
        return "poisson" if self.power == 1 else "tweedie"

    @property
    def measure(self) -> str:
        """The name of its score."""
        return f"{self.name}_deviance"

    def __str__(self) -> str:
        return "the Poisson deviance" if self.power == 1 else f"the Tweedie deviance of power {self.power:g}"

    def __call__(self, predicted: Array, truth: Array) -> tuple[Array, Array]:
        """Each value's loss, and its slope by the prediction."""
        mean, power = np.maximum(predicted, MIN_MEAN), self.power
        ratio = truth / mean
        if power == 1:
            return truth * np.log(np.where(truth > 0, ratio, 1)) - truth + mean, 1 - ratio
        relative = (ratio ** (2 - power) - (2 - power) * ratio) / (1 - power) + 1
        return mean ** (2 - power) * relative / (2 - power), mean ** (1 - power) * (1 - ratio)

    def best_constant(self, truth: Array, weights: Array) -> Array:
        """For each column of `truth`, the answer with the least loss."""
        return np.asarray(np.average(truth, axis=0, weights=weights))

    def best_shift(self, predicted: Array, truth: Array, weights: Array) -> Array:
        """What to add to each output's field, so that the predictions add up to the true total."""
        total = weights @ truth
        return np.log(np.where(total > 0, total / (weights @ predicted), 1))

    def dispersion(self, predicted: Array, truth: Array, weights: Array) -> float:
        """Pearson's estimate of φ, where a value's variance is φ times its mean to the `power`."""
        ratios = np.square(truth - predicted) / np.maximum(predicted, MIN_MEAN) ** self.power
        return float(np.average(ratios, axis=0, weights=weights).mean())

    def quantile_at(self, level: float, mean: Array, dispersion: float) -> Array:
        """Of the distribution that the loss assumes, taken as its chance of 0 and a gamma with the right moments."""
        from scipy.special import gammaincinv

        positive = -np.expm1(-(mean ** (2 - self.power)) / (dispersion * (2 - self.power)))
        relative_variance = (positive * (1 + dispersion * mean ** (self.power - 2)) - 1).clip(1e-12)
        among_positive = (1 - (1 - level) / positive).clip(0)
        return np.asarray(gammaincinv(1 / relative_variance, among_positive) * relative_variance * mean / positive)

    def scores(self, predicted: Array, truth: Array, weights: Array) -> dict[str, float]:
        """Its own measures, in the targets' units."""
        return {self.measure: 2 * float(np.average(self(predicted, truth)[0], weights=weights))}


class Pinball(Tagged):
    """The loss that is least where the share `quantile` of the values lies below the prediction."""

    kind: Literal["pinball"] = "pinball"
    """What marks it in a saved model."""
    quantile: float = Field(gt=0, lt=1)
    """0.5 is the median."""

    name: ClassVar[str] = "quantile"
    """What a spec calls it."""
    measure: ClassVar[str] = "pinball_loss"
    """The name of its score."""
    output_activation: ClassVar[str] = "linear"
    """The inverse of its link."""

    def __str__(self) -> str:
        return f"the pinball loss of the {self.quantile:g} quantile"

    def __call__(self, predicted: Array, truth: Array) -> tuple[Array, Array]:
        """Each value's loss, and its slope by the prediction."""
        slopes: Array = np.where(predicted > truth, 1 - self.quantile, -self.quantile)
        return slopes * (predicted - truth), slopes

    def best_constant(self, truth: Array, weights: Array) -> Array:
        """For each column of `truth`, the answer with the least loss."""
        return np.asarray(np.quantile(truth, self.quantile, axis=0, weights=weights, method="inverted_cdf"))

    def best_shift(self, predicted: Array, truth: Array, weights: Array) -> Array:
        """What to add to each output's field, so that the right share lies below it."""
        return self.best_constant(truth - predicted, weights)

    def scores(self, predicted: Array, truth: Array, weights: Array) -> dict[str, float]:
        """Its own measures, in the targets' units."""
        loss, below = (np.average(each, weights=weights) for each in (self(predicted, truth)[0], truth <= predicted))
        return {self.measure: float(loss), "share_below": float(below)}


TargetLoss: TypeAlias = Annotated[Deviance | Pinball, Field(discriminator="kind")]

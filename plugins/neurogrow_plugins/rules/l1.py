"""Descent on the absolute error of a sigmoid (Sankar and Mammone 1991)."""

import math

from numpy.random import Generator
from pydantic import Field

from neurogrow import ThresholdRule, kernel
from neurogrow.toolkit import Array


class L1(ThresholdRule):
    """Minimise Σ|target − y| for y = sigmoid(w·x), a smooth count of the mistakes (Sankar and Mammone 1991).

    A row far on the wrong side pulls no more, so outliers do not tilt the line. There is no guarantee.
    """

    name = "l1"

    epochs: int = Field(200, ge=1, description="The passes over the rows.")
    learning_rate: float = Field(0.2, gt=0, description="The size of a step.")

    def fit(self, inputs: Array, targets: Array, row_weights: Array, start: Array, rng: Generator) -> Array:
        watch = self.watch(inputs, targets, row_weights)
        weights, order = start.copy(), rng.permutation(len(inputs))
        inputs, corrections = inputs[order], (self.learning_rate * targets * row_weights / row_weights.mean())[order]
        for number in range(1, self.epochs + 1):
            epoch(inputs, corrections, weights)
            if watch(number, weights):
                break
        return weights


@kernel(fastmath=True)
def epoch(inputs: Array, corrections: Array, weights: Array) -> None:
    """Update `weights` in place. A correction is the row's ±1 target times its weight and the rate."""
    for row in range(inputs.shape[0]):
        field = 0.0
        for i in range(inputs.shape[1]):
            field += weights[i] * inputs[row, i]
        if abs(field) < 12:  # beyond that, y·(1 − y) is too small to matter
            odds = math.exp(field)
            step = corrections[row] * odds / (1 + odds) ** 2
            for i in range(inputs.shape[1]):
                weights[i] += step * inputs[row, i]

"""The thermal perceptron (Frean 1992)."""

import math

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import ThresholdRule, kernel
from neurogrow.toolkit import Array, Index
from neurogrow_plugins.rules._ratchet import fewest_errors, usual_epochs

STAGES = 50
"""The weights are noted this many times on the way down."""


class Thermal(ThresholdRule):
    """A perceptron that corrects near misses most, and ever less as it cools (Frean 1992).

    After a mistake with field φ, w += (T/T₀)·t·x·exp(−|φ|/T), while T falls linearly from T₀ to 0.
    The weights settle even where no line separates the rows. The result is the best that it passed
    through, and never worse than the starting weights.
    """

    name = "thermal"

    epochs: int | None = Field(
        None, ge=1, description="The passes over the rows. Default: 100,000 rows shown, but from 10 to 1,000 epochs."
    )
    temperature: float | None = Field(
        None, gt=0, description="The starting temperature T₀. Default: the mean of ‖x‖², the bias input included."
    )

    def fit(self, inputs: Array, targets: Array, row_weights: Array, start: Array, rng: Generator) -> Array:
        watch = self.watch(inputs, targets, row_weights)
        epochs = self.epochs or usual_epochs(len(inputs))
        start_temperature = self.temperature or float(np.vdot(inputs, inputs)) / len(inputs)
        weights, corrections = np.zeros_like(start), targets * row_weights / row_weights.mean()
        passed = [start]
        for stage in range(STAGES):
            rows = rng.integers(len(inputs), size=-(-epochs * len(inputs) // STAGES))
            cool(inputs, corrections, rows, weights, start_temperature, 1 - stage / STAGES, 1 - (stage + 1) / STAGES)
            passed.append(weights.copy())
            if watch(epochs * (stage + 1) / STAGES, weights):
                break
        return fewest_errors(np.array(passed), inputs, targets, row_weights)


@kernel(fastmath=True)
def cool(
    inputs: Array, corrections: Array, rows: Index, weights: Array, start_temperature: float, first: float, last: float
) -> None:
    """Show these rows and update `weights` in place, while T/T₀ falls from `first` to just above `last`.

    A correction is the row's ±1 target times its weight.
    """
    for shown in range(len(rows)):
        row, field = rows[shown], 0.0
        for i in range(len(weights)):
            field += weights[i] * inputs[row, i]
        if field * corrections[row] <= 0:
            rate = first + (last - first) * shown / len(rows)
            step = rate * corrections[row] * math.exp(-abs(field) / (rate * start_temperature))
            for i in range(len(weights)):
                weights[i] += step * inputs[row, i]

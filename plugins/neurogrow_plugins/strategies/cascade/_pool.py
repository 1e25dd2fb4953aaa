"""Training cascade-correlation's candidate units, outside the graph."""

import numpy as np
from numpy.random import Generator

from neurogrow import Activation, quickprop
from neurogrow.toolkit import Array, Budget

LEARNING_RATE = 10.0
"""Divided by the fan-in, as in Fahlman's program."""
PATIENCE, TOLERANCE = 12, 0.02
"""A pool has stagnated when so many epochs have not raised its best score by this fraction."""
VARIANCE_FLOOR = 0.05
"""Added to a candidate's variance, so that one which barely moves cannot score well."""
MIN_THREADED_VALUES = 100_000
"""From this many signal values on, an epoch is long enough for threads to pay."""
BATCH_CANDIDATES = 4


class Pool:
    """Candidates climb S = Σ_o |Σ_p (V_p − V̄)(E_po − Ē_o)|, divided by the spreads of V and of E.

    `signals` is (rows, 1 + fan-in) with a first column of ones, and is overwritten. `errors` is (rows, outputs).
    Single precision is ample for choosing a direction, and twice as fast.
    """

    def __init__(self, signals: Array, errors: Array, row_weights: Array, decay: float, budget: Budget) -> None:
        sample_weights = row_weights / row_weights.sum()
        errors = errors - sample_weights @ errors
        errors /= np.sqrt(sample_weights @ np.square(errors).sum(axis=1))
        # Declared inputs come in any units, and quickprop's steps assume a common scale.
        self._mean = np.append(0, sample_weights @ signals[:, 1:])
        signals -= self._mean
        self._scale = np.maximum(np.sqrt(np.einsum("p,pi,pi->i", sample_weights, signals, signals)), 1)
        signals /= self._scale
        self._signals: Array = signals.astype(np.float32, order="F")
        self._errors: Array = (errors * sample_weights[:, None]).astype(np.float32)
        self._sample_weights: Array = sample_weights.astype(np.float32)
        self._decay = np.append(0, np.full(signals.shape[1] - 1, decay / row_weights.sum()))
        self._budget = budget
        self.large = signals.size >= MIN_THREADED_VALUES

    def draw(self, count: int, rng: Generator) -> Array:
        """Random starting weights, a row for each candidate."""
        width = self._signals.shape[1]
        return np.asarray(rng.uniform(-3, 3, (count, width)) / np.sqrt(width))

    def batches(self, starts: Array) -> list[Array]:
        """The candidates in groups that are worth a thread each."""
        return np.array_split(starts, -(-len(starts) // BATCH_CANDIDATES) if self.large else 1)

    def train(self, activation: Activation, starts: Array, epochs: int) -> tuple[float, Array]:
        """The score and the weights, bias first, of the best of these candidates after quickprop."""

        def objective(weights: Array) -> tuple[float, Array]:
            self._budget.check()
            scores, gradients = self.score(activation, weights)
            return -scores.max(), -gradients

        rate = LEARNING_RATE / starts.shape[1]
        found = quickprop(objective, starts, epochs, rate, patience=PATIENCE, tolerance=TOLERANCE)
        scores = self.score(activation, found)[0]
        weights = found[scores.argmax()] / self._scale
        weights[0] -= weights @ self._mean
        return float(scores.max()), weights

    def score(self, activation: Activation, weights: Array) -> tuple[Array, Array]:
        """Each candidate's correlation with the errors, less its weight penalty, and the gradient of that."""
        # Unlike `np.dot`, `@` keeps the GIL when its result is small, however long the sums are.
        field = (weights.astype(np.float32) @ self._signals.T).T
        value = activation.value(field)
        centred = value.T - np.dot(self._sample_weights, value)[:, None]
        weighted = centred * self._sample_weights
        spread = np.sqrt(np.vecdot(weighted, centred) + VARIANCE_FLOOR)[:, None]
        covariance = np.dot(centred, self._errors)
        correlation = np.abs(covariance).sum(axis=1, keepdims=True) / spread
        slope = np.dot(np.sign(covariance), self._errors.T) - correlation / spread * weighted
        gradient = np.dot(activation.backward(field, value, slope.T).T, self._signals) / spread
        pull = self._decay * weights
        return correlation[:, 0] - 0.5 * np.vecdot(pull, weights), gradient - pull

"""The δ-rule of the perceptron (Rosenblatt 1958)."""

from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import ThresholdRule
from neurogrow.toolkit import Array


class Delta(ThresholdRule):
    """After each mistake, w += rate·(target − output)·x (Rosenblatt 1958).

    It finds a separating line whenever there is one. When there is none it never settles, and
    leaves the weights of its last epoch.
    """

    name = "delta"
    synonyms = ("perceptron", "rosenblatt", "delta-rule")

    epochs: int = Field(100, ge=1, description="The most passes over the rows; one with no mistake ends it.")
    learning_rate: float = Field(0.5, gt=0, le=1, description="The size of a correction.")
    falling: bool = Field(False, description="Whether the rate falls linearly towards 0 over the epochs.")
    shuffle: bool | None = Field(
        None, description="Whether the rows come in one random order. Default: yes, but not on a hand-written network."
    )

    def on_paper(self) -> Self:
        return self.model_copy(update={"shuffle": bool(self.shuffle)})

    def fit(self, inputs: Array, targets: Array, row_weights: Array, start: Array, rng: Generator) -> Array:
        from neurogrow_plugins.rules._perceptron_kernel import epoch

        watch, weights = self.watch(inputs, targets, row_weights), start.copy()
        order = np.arange(len(inputs)) if self.shuffle is False else rng.permutation(len(inputs))
        inputs, corrections = inputs.take(order, axis=0), (targets * row_weights / row_weights.mean())[order]

        def traced(number: int, rate: float) -> int:
            mistakes = 0
            for place, row in enumerate(order.tolist()):
                before = weights.copy()
                mistakes += epoch(inputs[place : place + 1], corrections[place : place + 1], weights, rate)
                watch.shown(number, row, before, weights)
            return mistakes

        for done in range(self.epochs):
            rate = self.learning_rate * (1 - done / self.epochs if self.falling else 1)
            mistakes = traced(done + 1, rate) if watch.traces else epoch(inputs, corrections, weights, rate)
            if watch(done + 1, weights, mistakes / len(inputs)) or not mistakes:
                break
        return weights

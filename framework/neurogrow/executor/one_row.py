"""Many small stages on one row. Each by itself would spend far longer in Python than on its few values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neurogrow.arrays import Array
from neurogrow.executor.curves import slopes_after

if TYPE_CHECKING:
    from neurogrow.executor.plan import Layer


class Curves:
    """Ungated curves with a linear activation, their knots laid end to end."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        knots = [np.asarray(layer.knots) for layer in layers]
        heights = [layer.weights[0] for layer in layers]
        sizes = [len(own) for own in knots]
        self.sources = np.array([layer.sources[0] for layer in layers])
        self.slots = np.array([layer.slots.start for layer in layers])
        self.bias = np.array([layer.bias[0] for layer in layers])
        self.knots, self.heights = np.concatenate(knots), np.concatenate(heights)
        self.slopes = np.concatenate(list(map(slopes_after, knots, heights)))
        self.owners = np.repeat(np.arange(len(layers)), sizes)
        self.starts = np.cumsum([0, *sizes[:-1]])
        self.low, self.high = np.array([own[[0, -1]] for own in knots]).T

    def fire(self, values: Array) -> None:
        """Fill the curves' slots among one row's `values`."""
        signals = np.minimum(np.maximum(values[self.sources], self.low), self.high)
        passed = np.add.reduceat(signals[self.owners] >= self.knots, self.starts)
        knot = self.starts + passed - 1
        values[self.slots] = self.slopes[knot] * (signals - self.knots[knot]) + self.heights[knot] + self.bias


class Sums:
    """Ungated sums of the inputs with a linear activation, such as look-ups, as one matrix."""

    def __init__(self, layers: Sequence[Layer], n_inputs: int) -> None:
        self.slots = np.concatenate([np.arange(layer.slots.start, layer.slots.stop) for layer in layers])
        self.bias = np.concatenate([layer.bias for layer in layers])
        self.weights = np.zeros((len(self.slots), n_inputs))
        first = 0
        for layer in layers:
            self.weights[first : first + len(layer.names), layer.sources] = layer.weights
            first += len(layer.names)

    def fire(self, values: Array) -> None:
        """Fill the sums' slots among one row's `values`."""
        values[self.slots] = self.weights.dot(values[: self.weights.shape[1]]) + self.bias

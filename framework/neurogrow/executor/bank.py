"""The curves and look-ups of a plan's inputs as one operation, for rows so few that NumPy's calls are the cost."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neurogrow.arrays import Array
from neurogrow.executor.field import slopes_after

if TYPE_CHECKING:
    from neurogrow.executor.plan import Layer


class Bank:
    """Complex numbers sort by their real part first. So with a layer's number there, one search serves all layers."""

    def __init__(self, layers: Sequence["Layer"]) -> None:
        self._sources = np.array([layer.sources[0] for layer in layers])
        self._slots = np.array([layer.slots.start for layer in layers])
        pieces = [_pieces(layer) for layer in layers]
        self._knots, self._heights, self._slopes = np.hstack(pieces)
        self._ends = np.array([knots[[0, -1]] for knots, _, _ in pieces]).T
        self._numbers = np.arange(len(layers))
        self._keys = self._numbers.repeat([each.shape[1] for each in pieces]) + 1j * self._knots

    def fill(self, values: Array) -> None:
        """Fill the layers' slots in `values`, (rows, slots)."""
        signals = values[:, self._sources].clip(*self._ends)
        piece = self._keys.searchsorted(self._numbers + 1j * signals, side="right") - 1
        values[:, self._slots] = self._heights[piece] + self._slopes[piece] * (signals - self._knots[piece])


def _pieces(layer: "Layer") -> Array:
    """The knots, the field at each, and its slope from there on. A look-up is a staircase with 0 at both ends."""
    heights = layer.weights[0]
    if layer.knots is not None:
        return np.array([layer.knots, heights + layer.bias, slopes_after(layer.knots, heights)])
    knots = np.arange(-1.0, len(heights) + 1)
    return np.array([knots, np.pad(heights, 1) + layer.bias, np.zeros_like(knots)])

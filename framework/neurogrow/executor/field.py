"""A neuron's field, or pre-activation, in NumPy. `gradient/passes.py` has the compiled form."""

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.network.neuron import Neuron

FEW_VALUES, MAX_KNOTS = 600, 255
"""With fewer values or more knots, `np.interp` is the quicker."""


def fields(
    signals: Array,
    weights: Array,
    bias: Array | float,
    centres: Array | None,
    knots: Array | None,
    look_up: bool = False,
) -> Array:
    """The fields of like neurons, (rows, neurons), from their sources' values, (rows, sources), in their precision.

    `weights` and `centres` are (neurons, sources), or (rows, 1, sources) to give each row a neuron of its own.
    """
    total: Array
    if knots is not None:
        total = interpolate(signals[:, 0], knots, weights[0]).astype(signals.dtype, copy=False)[:, None]
    elif look_up:
        entries = np.concatenate((weights[0], [0]), dtype=signals.dtype)
        total = np.add.reduce(entries.take(entries_named(signals.T, weights.shape[1])))[:, None]
    elif centres is None:
        total = _weighted_sums(signals, weights)
    else:
        total = np.empty((len(signals), centres.shape[-2]), signals.dtype, order="F")
        for unit in range(total.shape[1]):
            # Differences, not the expanded square, which loses the small distances that decide a winner.
            squares = np.subtract(signals, centres[..., unit, :], dtype=signals.dtype)
            squares *= squares
            total[:, unit : unit + 1] = _weighted_sums(squares, weights[..., unit : unit + 1, :])
    total += np.asarray(bias, signals.dtype)
    return total


def field_of(neuron: Neuron, signals: Array) -> Array:
    """One neuron's field on each row of `signals`, the values of its sources side by side."""
    weights = neuron.weights if neuron.weights.size else np.ones(signals.shape[1])
    centres = None if neuron.centre is None else neuron.centre[None]
    signals = np.asarray(signals, dtype=float)
    return fields(signals, weights[None], neuron.bias, centres, neuron.knots, neuron.look_up)[:, 0]


def entries_named(indices: Array, n_entries: int) -> Index:
    """Each index rounded down, or `n_entries` if it names no entry."""
    return np.where((indices >= 0) & (indices < n_entries), indices, n_entries).astype(np.intp)


def _weighted_sums(signals: Array, weights: Array) -> Array:
    weights = weights.astype(signals.dtype, copy=False)
    return (weights @ signals.T).T if weights.ndim == 2 else np.einsum("ij,ikj->ik", signals, weights)


def interpolate(values: Array, knots: Array, heights: Array) -> Array:
    """`np.interp`, four times as fast: counting the knots below a value vectorises, and a binary search does not."""
    if len(values) < FEW_VALUES or len(knots) > MAX_KNOTS:
        return np.asarray(np.interp(values, knots, heights))
    result = values.clip(knots[0], knots[-1], dtype=float)
    passed = (result >= knots[1:, None]).view(np.uint8)
    knot = passed.sum(axis=0, dtype=np.uint8).astype(np.intp)
    result -= knots.take(knot)
    result *= slopes_after(knots, heights).take(knot)
    result += heights.take(knot)
    return result


def slopes_after(knots: Array, heights: Array) -> Array:
    """The slope to the right of each knot. Past the last it is 0."""
    slopes = np.zeros(len(knots))
    slopes[:-1] = (heights[1:] - heights[:-1]) / (knots[1:] - knots[:-1])
    return slopes


def places_among(knots: Array, values: Array) -> Array:
    """Where each value lies, counted in knots: 2.5 is half way from the third to the fourth."""
    return interpolate(values, knots, np.arange(len(knots), dtype=float))

"""How one node of a neural tree divides its rows."""

import numpy as np
from numpy.random import Generator

from neurogrow import Array, Index, Mask, Task, ThresholdRule, first_best, settle_threshold


def divide(task: Task, rows: Index, rule: ThresholdRule, rng: Generator) -> tuple[Array, Index]:
    """The children's bias and weights, (children, 1 + inputs), and the child that wins each row.

    Each class among the rows has a unit, and a unit that wins no row is dropped. There is only one child
    if the rows cannot be told apart.
    """
    weights, classes = task.weights[rows], task.classes[rows]
    inputs = np.column_stack([np.ones(len(rows)), task.inputs[rows]])
    centre = np.append(0, np.average(inputs[:, 1:], axis=0, weights=weights))
    # Every node sees its rows centred and of one size, however small its corner of the space.
    scale = np.full(len(centre), np.sqrt(np.square(inputs - centre)[:, 1:].mean()) or 1)
    scale[0] = 1
    centred = (inputs - centre) / scale
    present = np.unique(classes)

    def train(job: tuple[int, Generator]) -> Array:
        return rule.fit(centred, np.where(classes == job[0], 1.0, -1.0), weights, np.zeros(len(centre)), job[1])

    taught = present[1:] if len(present) == 2 else present
    units = np.array(task.map(train, zip(taught, rng.spawn(len(taught)), strict=True))) / scale
    units[:, 0] -= units @ centre
    units, winners = _contest(inputs, units)
    if len(units) == 1:
        units, winners = _contest(inputs, _halving_plane(inputs, classes == present[0])[None])
    return units, winners


def _contest(inputs: Array, units: Array) -> tuple[Array, Index]:
    """The units that win a row, and each row's winner. A lone unit competes with a constant 0."""
    if len(units) == 1:
        units = np.array([settle_threshold(inputs, units[0]), np.zeros(units.shape[1])])
    else:
        # Unequal nudges break the exact ties of whole-number weights, which rounding could break either way.
        units[:, 0] -= 1e-7 * np.abs(units).max() * np.sqrt(np.arange(len(units)))
    used, winners = np.unique(first_best(inputs @ units.T), return_inverse=True)
    return units[used], winners


def _halving_plane(inputs: Array, side: Mask) -> Array:
    """For rows that training left undivided: the plane across the line between two means that best halves them."""
    offsets = inputs - inputs.mean(axis=0)
    farthest = offsets[np.square(offsets).sum(axis=1).argmax()]
    plane = offsets[side].mean(axis=0) + 1e-3 * farthest
    plane /= np.abs(plane).max() or 1
    heights = np.sort(inputs @ plane)
    gaps = np.flatnonzero(np.diff(heights) > 1e-9 * (heights[-1] - heights[0]))
    if len(gaps):
        middle = gaps[np.abs(gaps + 1 - len(heights) / 2).argmin()]
        plane[0] = -heights[middle : middle + 2].mean()
    return np.asarray(plane)

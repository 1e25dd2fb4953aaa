"""How one node of a neural tree divides its rows."""

import numpy as np
from numpy.random import Generator

from neurogrow import Task, ThresholdRule
from neurogrow.toolkit import TIE_TOLERANCE, Array, Index, Mask, settle_threshold


def divide(task: Task, rows: Index, rule: ThresholdRule, rng: Generator) -> tuple[Array, Index]:
    """The children's bias and weights, (children, 1 + inputs), and the child that wins each row.

    Each class among the rows has a unit, and a unit that wins no row is dropped. If training does not
    divide the rows, one input does. There is only one child if all their inputs are equal.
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
    return _contest(inputs, units) or _cut(inputs, classes == present[0])


def _contest(inputs: Array, units: Array) -> tuple[Array, Index] | None:
    """The units that win a row, and each row's winner; None if one wins all, or rounding could change a winner."""
    if len(units) == 1:
        units = np.array([settle_threshold(inputs, units[0]), np.zeros(units.shape[1])])
    else:
        # Unequal nudges break the exact ties of whole-number weights.
        units[:, 0] -= 1e-6 * np.abs(inputs @ units.T).mean() * np.sqrt(np.arange(len(units)))
    fields = inputs @ units.T
    second, best = np.partition(fields, -2, axis=1)[:, -2:].T
    doubt = 2 * TIE_TOLERANCE * np.abs(best) + 1e-13 * (np.abs(inputs) @ np.abs(units).max(axis=0))
    used, winners = np.unique(fields.argmax(axis=1), return_inverse=True)
    return (units[used], winners) if len(used) > 1 and (best - second > doubt).all() else None


def _cut(inputs: Array, side: Mask) -> tuple[Array, Index]:
    """Halve the rows along the input that best tells `side` from the rest. One input's sign is never rounded away."""
    units, ranges = np.zeros((2, inputs.shape[1])), np.ptp(inputs, axis=0)
    if not ranges.any():
        return units[:1], np.zeros(len(inputs), dtype=np.intp)
    varying = np.flatnonzero(ranges)
    contrast = np.abs(inputs[side].mean(axis=0) - inputs[~side].mean(axis=0))[varying] / ranges[varying]
    column = varying[contrast.argmax()]
    values = np.sort(inputs[:, column])
    gaps = np.flatnonzero(np.diff(values))
    low, high = values[gaps[np.abs(gaps + 1 - len(values) / 2).argmin()] :][:2]
    threshold = max((low + high) / 2, np.nextafter(low, high))
    units[0, 0], units[0, column] = -threshold, 1
    return units, (inputs[:, column] < threshold).astype(np.intp)

"""Easier problems to set the rule when its unit corrects nothing. Unlike a patch, the result is the rule's own work."""

from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Rule, Task
from neurogrow.toolkit import Array, Mask, settle_threshold
from neurogrow_plugins.strategies.threshold._planes import fit_plane, wrong_weight

Unit = TypeVar("Unit")

SEEDS = 20
INTRUDERS = (9, 3, 0)
"""A neighbourhood reaches past this many barred rows: the rule may well find a way round them."""


class Correction(NamedTuple, Generic[Unit]):
    unit: Unit
    fires: Mask
    gain: float
    """The weight of the wanted rows on which it fires, less that of the barred ones."""


def learn_correction(
    fit: Callable[[Mask, Array], tuple[Unit, Mask]], task: Task, wanted: Mask, barred: Mask, rng: Generator
) -> Correction[Unit] | None:
    """A unit that fires on more `wanted` rows than `barred` ones, if `fit(on, row_weights)` can learn one.

    The training set is reduced to those rows, as Frean does for upstart, and then to the wanted rows of one
    neighbourhood, since errors that are scattered leave "never fire" as the best answer.
    """
    best = None
    for taught in _reductions(task, wanted, barred, rng):
        unit, fires = fit(taught, task.weights * (taught | barred))
        gain = float(task.weights @ (fires & wanted) - task.weights @ (fires & barred))
        if gain > (best.gain if best else 1e-9 * task.weights[wanted].min()):
            best = Correction(unit, fires, gain)
    return best


def _reductions(task: Task, wanted: Mask, barred: Mask, rng: Generator) -> Iterator[Mask]:
    """Ever smaller sets of wanted rows. One row alone, which its unit would publish, is only for an exact fit."""
    from scipy.spatial.distance import cdist

    seeds = rng.permutation(np.flatnonzero(wanted))[:SEEDS]
    distances = cdist(task.inputs[seeds], task.inputs, "sqeuclidean")
    limits = np.sort(np.pad(distances[:, barred], [(0, 0), (0, max(INTRUDERS) + 1)], constant_values=np.inf))
    sets = [wanted]
    for intruders in INTRUDERS:
        near = wanted & (distances < limits[:, [intruders]])
        sets.append(near[(near @ task.weights).argmax()])
    distinct = {rows.tobytes(): rows for rows in sets}
    return (rows for rows in distinct.values() if rows.sum() >= (1 if task.exact else 2))


def improve_on(rule: Rule, task: Task, inputs: Array, below: int, rng: Generator) -> Array | None:
    """A plane over `inputs` that errs less than the ±1 unit in column `below`, by correcting it in one region."""
    fires = inputs[:, below] > 0
    blind = np.delete(inputs, below, axis=1)
    found = []
    for side, reach in (1, ~fires), (-1, fires):  # where that unit says −side, it is overruled
        wanted = reach & (task.on == (side > 0)) & (task.weights > 0)
        if wanted.any() and (correction := correct_by_plane(rule, task, blind, wanted, reach & ~wanted, rng)):
            found.append((correction.gain, side, correction.unit))
    if not found:
        return None
    _, side, plane = max(found, key=lambda each: each[0])
    weight = np.abs(blind @ plane).max()
    plane = np.insert(side * plane, below, weight)
    plane[0] += side * weight
    plane = settle_threshold(inputs, plane)
    errors = [wrong_weight(each, task.on, task.weights) for each in (inputs @ plane >= 0, fires)]
    return plane if errors[0] < errors[1] else None  # rounding may undo a correction among very close rows


def correct_by_plane(
    rule: Rule, task: Task, inputs: Array, wanted: Mask, barred: Mask, rng: Generator
) -> Correction[Array] | None:
    def fit(on: Mask, row_weights: Array) -> tuple[Array, Mask]:
        plane = fit_plane(rule, inputs, on, row_weights, rng)
        return plane, inputs @ plane >= 0

    return learn_correction(fit, task, wanted, barred, rng)


def lifted(network: Network, task: Task) -> list[str]:
    """The inputs and, if they are real, ‖x‖², with which a plane is a sphere (Parekh, Yang and Honavar 2000)."""
    return network.inputs if task.two_valued else [*network.inputs, network.add_squared_norm()]

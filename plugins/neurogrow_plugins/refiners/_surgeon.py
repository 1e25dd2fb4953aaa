"""Optimal Brain Surgeon (Hassibi and Stork 1993), in rounds with retraining between them."""

import math
from collections.abc import Iterator

import numpy as np

from neurogrow import Network, Task, lbfgs
from neurogrow.toolkit import Array, Mask
from neurogrow_plugins.criteria._curvature import Curvature


def operate(network: Network, task: Task, share: float, epochs: int) -> Iterator[None]:
    """Each round sets a share of the remaining weights to 0 for good, retrains the others, and yields."""
    curvature = Curvature(network, task, [name for name, neuron in network.neurons.items() if not neuron.frozen])
    function = curvature.function
    alive = np.arange(len(function.free))
    values = curvature.objective.start

    def whole(part: Array) -> Array:
        parameters = np.zeros(len(function.free))
        parameters[alive] = part
        return parameters

    def objective(part: Array) -> tuple[float, Array]:
        network.budget.check()
        loss, gradient = curvature.objective(whole(part))
        return loss, gradient[alive]

    while (cuttable := function.is_weight[alive]).any():
        # Curves are held still. Growing one would seem to make up for its edge, at any size down to 0.
        moving, adjusted = ~function.is_height[alive], values.copy()
        inverse = curvature.inverse(whole(values), alive[moving])[0]
        kept, count = ~moving, math.ceil(share * cuttable.sum())
        kept[moving], adjusted[moving] = _cut(values[moving], inverse, cuttable[moving], count)
        alive = alive[kept]
        # The adjustment trusts a quadratic model, which fails far from the minimum or in a flat direction.
        values = min(values[kept], adjusted[kept], key=lambda part: objective(part)[0])
        if epochs:
            values = lbfgs(objective, values, epochs)
        curvature.objective.write(whole(values))
        yield


def _cut(values: Array, inverse: Array, cuttable: Mask, count: int) -> tuple[Mask, Array]:
    """Delete `count` weights, each time the one whose saliency w²/[H⁻¹]ᵢᵢ is least, and adjust the rest.

    Returns which are left, and the adjusted values. H⁻¹ loses a term of rank one with each deletion.
    """
    values, diagonal, left = values.copy(), inverse.diagonal().copy(), np.ones(len(values), dtype=bool)
    floor = np.finfo(float).eps * diagonal
    terms = np.zeros((count, len(values)))
    for done in range(count):
        pivots = np.maximum(diagonal, floor)
        place = np.where(cuttable & left, values**2 / pivots, np.inf).argmin()
        column = inverse[:, place] - terms[:done, place] @ terms[:done]
        values -= values[place] / pivots[place] * column
        terms[done] = column / np.sqrt(pivots[place])
        diagonal -= terms[done] ** 2
        left[place] = False
    return left, values

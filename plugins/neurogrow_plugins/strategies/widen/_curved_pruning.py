"""Removing the edges and knots that are not worth their price, by Optimal Brain Damage (LeCun, Denker and Solla 1990).

The saliency of a part is the rise in the summed log loss if it went, to second order and with all else held still.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from neurogrow import Differentiable, Network, Neuron, Task
from neurogrow.toolkit import Array, Budget, Snapshot, places_among

PRICE = 0.3
"""What a parameter must save to stay, in nats. It is below Akaike's 1, since like parts share their work."""
FULL_PRICE, MANY_ROWS = 1.0, 60_000
"""With more rows than this, Akaike's price removes a fifth more and costs no accuracy."""
HIGHEST_PRICE = 1e15
MAX_DAMAGE = 0.3
"""Saliencies miss what like parts do together, so the price falls until the error rises by at most this share."""
ROUND_SHARE = 0.7
"""A budget takes parameters only down to this share at once, so that the rest can learn to stand in for them."""
SAMPLE = 2000
"""Saliencies are estimated on at most this many rows."""
MIN_CURVATURE = 0.005
"""Even a row that the network is sure of objects to a change in its fields."""


class Evidence(NamedTuple):
    """What the sample says of one neuron."""

    saliencies: Array
    """For a sum, each edge's."""
    means: Array
    """For a sum, each source's mean."""
    stiffness: Array
    """For a curve, the loss's curvature by each knot's height."""


NONE = np.empty(0)


def prune_toward(network: Network, task: Task, budget: Budget, rng: Generator) -> None:
    """Prune at the usual price, or at a higher one that brings the network within the budget, or a round nearer."""
    rows = task if len(task) <= SAMPLE else task.subset(np.sort(rng.choice(len(task), SAMPLE, replace=False)))
    evidence, whole = _gather(network, rows, task.weights.sum(), rng), network.snapshot()
    allowed = (1 + MAX_DAMAGE) * rows.squared_error(network)
    for price in (FULL_PRICE if len(task) > MANY_ROWS else PRICE) / 4.0 ** np.arange(5):
        pruned = _pruned(whole, evidence, price)
        if not budget.holds(pruned) or rows.squared_error(Network.from_snapshot(pruned, network.registry)) <= allowed:
            break
    fewest = max(ROUND_SHARE * whole.n_parameters, len(whole.outputs))
    while pruned.n_parameters > fewest and price < HIGHEST_PRICE and not budget.holds(pruned):
        price *= 1.3
        pruned = _pruned(whole, evidence, price)
    network.restore(pruned)


def _gather(network: Network, rows: Task, total_weight: float, rng: Generator) -> dict[str, Evidence]:
    """Random slopes at the outputs, of the size that the noise would give, are carried back to every neuron."""
    function = Differentiable(network, list(network.neurons))
    done = function.forward(function.parameters, rows.inputs.astype(np.float32))
    outputs = done.values[:, function.plan.outputs]
    if rows.has_labels:
        curvature = outputs * (1 - outputs) + MIN_CURVATURE
    else:
        curvature = 1 / np.maximum(np.average(np.square(outputs - rows.targets), axis=0, weights=rows.weights), 1e-9)
    curvature = curvature * (rows.weights * total_weight / rows.weights.sum())[:, None]
    deltas = np.zeros_like(done.values)
    function.backward(done, rng.choice([-1, 1], outputs.shape) * np.sqrt(curvature), by_field=True, deltas=deltas)
    evidence = {}
    for layer in function.layers:
        signals, stiffness = done.values[:, layer.reads], np.square(deltas[:, layer.slots], dtype=float).T + 1e-20
        if layer.knots is not None:
            nearest = np.round(places_among(layer.knots, signals[:, 0])).astype(np.intp)
            by_knot = np.bincount(nearest, stiffness[0], len(layer.knots)).astype(float)
            evidence[layer.names[0]] = Evidence(NONE, NONE, by_knot)
            continue
        rows_that_matter = stiffness.sum(axis=0) / stiffness.sum()  # one weighting serves the whole layer
        means = rows_that_matter @ signals
        saliencies = np.square(layer.weights) * (stiffness @ np.square(signals - means)) / 2
        for row, (name, own) in enumerate(zip(layer.names, layer.columns, strict=False)):
            if len(own) == len(network[name].sources):  # a bundle's weights cannot go one by one
                evidence[name] = Evidence(saliencies[row, own], means[own], NONE)
    return evidence


def _pruned(whole: Snapshot, evidence: Mapping[str, Evidence], price: float) -> Snapshot:
    """Going back from the outputs, so that a neuron that has lost its last reader is not looked at."""
    kept: dict[str, Neuron] = {}
    waiting = list(whole.outputs)
    while waiting:
        if (name := waiting.pop()) in whole.neurons and name not in kept:
            neuron = whole.neurons[name]
            if neuron.is_sum and name in evidence and not neuron.frozen:
                neuron = _without_weak_edges(neuron, evidence[name], price)
            elif neuron.knots is not None and not neuron.frozen:
                neuron = _without_idle_knots(neuron, neuron.knots, evidence[name], 2 * price)
            kept[name] = neuron
            waiting += neuron.parents
    return replace(whole, neurons={name: kept[name] for name in whole.neurons if name in kept})


def _without_weak_edges(neuron: Neuron, evidence: Evidence, price: float) -> Neuron:
    """The bias takes over the mean of each source that goes."""
    stays = evidence.saliencies >= price
    weights, bias = neuron.weights[stays], neuron.bias + float(neuron.weights[~stays] @ evidence.means[~stays])
    return replace(neuron, sources=tuple(compress(neuron.sources, stays)), weights=weights, bias=bias)


def _without_idle_knots(curve: Neuron, knots: Array, evidence: Evidence, price: float) -> Neuron:
    """From the straight line between its ends, put back the knot that is missed most (Douglas and Peucker 1973)."""
    stays = np.zeros(len(knots), dtype=bool)
    stays[[0, -1]] = True
    while True:
        gaps = curve.weights - np.interp(knots, knots[stays], curve.weights[stays])
        losses = evidence.stiffness * np.square(gaps) / 2
        starts = np.flatnonzero(stays)
        stretches = np.add.reduceat(losses, starts[:-1])
        if not (worth := np.flatnonzero(stretches >= price)).size:
            return replace(curve, knots=knots[stays], weights=curve.weights[stays])
        for stretch in worth:
            stays[starts[stretch] + losses[starts[stretch] : starts[stretch + 1]].argmax()] = True

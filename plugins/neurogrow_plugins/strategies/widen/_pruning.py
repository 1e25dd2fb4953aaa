"""Taking out of a network what its rule has set to 0, and what a budget has no room for."""

from collections import defaultdict
from dataclasses import replace
from itertools import compress

import numpy as np

from neurogrow import Network, Neuron, Task
from neurogrow.toolkit import Snapshot

ROUNDING = 1e-9
SAMPLE_ROWS = 2000
"""Whole neurons are judged on at most this many rows."""


def without_zeros(snapshot: Snapshot) -> Snapshot:
    """The same function without its zero weights, straight knots and last zero entries, or what they leave idle."""
    kept: dict[str, Neuron] = {}
    constants: dict[str, float] = {}

    def visit(name: str) -> None:
        if name in kept or name not in snapshot.neurons:
            return
        neuron = snapshot.neurons[name]
        for parent in neuron.parents:
            visit(parent)
        if neuron.is_sum and len(neuron.sources) == len(neuron.weights):
            neuron = _without_zero_edges(neuron, constants)
        elif neuron.knots is not None or neuron.look_up:
            neuron = neuron if neuron.frozen else _without_idle_entries(neuron)
        is_plain = neuron.centre is None and neuron.gate is None and neuron.group is None
        if is_plain and not neuron.weights.any() and name not in snapshot.outputs and neuron.role:
            constants[name] = float(neuron.activation.value(np.array([[neuron.bias]]))[0, 0])
        kept[name] = neuron  # a constant too, unless only sums read it

    for name in snapshot.outputs:
        visit(name)
    used, waiting = set(), list(snapshot.outputs)
    while waiting:
        if (name := waiting.pop()) in kept and name not in used:
            used.add(name)
            waiting += kept[name].parents
    return replace(snapshot, neurons={name: kept[name] for name in snapshot.neurons if name in used})


def without_clips(snapshot: Snapshot) -> Snapshot:
    """The hidden units read each number itself."""
    clips = {name: neuron.sources[0] for name, neuron in snapshot.neurons.items() if neuron.role == "clip"}
    neurons = {name: neuron for name, neuron in snapshot.neurons.items() if name not in clips}
    for name, neuron in neurons.items():
        if not clips.keys().isdisjoint(neuron.sources):
            weights: dict[str, float] = defaultdict(float)
            for source, weight in zip(neuron.sources, neuron.weights, strict=True):
                weights[clips.get(source, source)] += weight
            neurons[name] = replace(neuron, sources=tuple(weights), weights=np.array([*weights.values()]))
    return replace(snapshot, neurons=neurons)


def without_weakest(network: Network, task: Task, count: int) -> Snapshot:
    """Without the neurons that move their readers' fields least. Each leaves its mean in their biases."""
    snapshot, names = network.snapshot(), [name for name in network.hidden if network[name].role]
    signals = task.thinned(SAMPLE_ROWS).signals(network, names)
    weights = [[edge.get("weight", np.inf) for edge in network.graph[name].values()] for name in names]
    effects = signals.var(axis=0) * [np.square(own).sum() for own in weights]
    means = signals.mean(axis=0)
    still = {
        names[n]: Neuron(network.activation("linear"), bias=means[n], role="idle") for n in effects.argsort()[:count]
    }
    return without_zeros(replace(snapshot, neurons={**snapshot.neurons, **still}))


def _without_zero_edges(neuron: Neuron, constants: dict[str, float]) -> Neuron:
    is_constant = np.array([source in constants for source in neuron.sources], dtype=bool)
    stays = (neuron.weights != 0) & ~is_constant
    if stays.all():
        return neuron
    bias = neuron.bias + neuron.weights[is_constant] @ [
        constants[name] for name in compress(neuron.sources, is_constant)
    ]
    return replace(neuron, sources=tuple(compress(neuron.sources, stays)), weights=neuron.weights[stays], bias=bias)


def _without_idle_entries(neuron: Neuron) -> Neuron:
    if neuron.knots is None:
        return replace(neuron, weights=neuron.weights[: np.flatnonzero(neuron.weights).max(initial=0) + 1])
    knots, heights = neuron.knots, neuron.weights
    along = (knots[1:-1] - knots[:-2]) / (knots[2:] - knots[:-2])
    bends = np.abs(heights[1:-1] - heights[:-2] - along * (heights[2:] - heights[:-2])) > ROUNDING
    stays = np.concatenate([[True], bends, [True]])
    return replace(neuron, knots=knots[stays], weights=heights[stays])

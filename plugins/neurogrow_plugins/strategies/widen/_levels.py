"""What training leaves wrong where a rare category is far from the rest."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from neurogrow import Network, Task
from neurogrow.toolkit import Array, Snapshot

REACH = 4.0
"""In standard deviations of the target, about as far as Adam's steps carry a weight."""


def start_far_levels(network: Network, task: Task, flags: Container[str]) -> None:
    """In a new linear model of one value, a category or a flag that lies beyond `REACH` starts at its rows' mean."""
    (name,) = network.outputs
    weights, bias = network[name].weights.copy(), network[name].bias
    errors, cells = task.targets[:, 0] - bias, _cells(network, task)
    for place, source in enumerate(network[name].sources):
        is_look_up = source in network.neurons
        values = cells.get(network[source].sources[0] if is_look_up else source)
        if values is None or not (is_look_up or source in flags):
            continue
        levels, rows = np.unique(values, return_inverse=True)
        means = np.bincount(rows, task.weights * errors) / np.bincount(rows, task.weights)
        far = np.where(np.abs(means) > REACH, means, 0)
        if is_look_up:
            far[levels < 0] = 0
            entries = network[source].weights.copy()
            entries[levels[far != 0].astype(np.intp)] = far[far != 0]
            network.update(source, weights=entries)
        elif len(levels) == 2:  # a flag may be constant in a fold
            weights[place] = np.diff(far)[0] / np.diff(levels)[0]
            bias += far[0] - weights[place] * levels[0]
        else:
            continue
        errors = errors - far[rows]
    network.update(name, weights=weights, bias=bias)


def with_average_unseen(network: Network, snapshot: Snapshot, task: Task) -> Snapshot:
    """The same function on these rows, in which an unseen category is an average row's.

    Where every row has an entry, only the penalty says what 0 stands for: the mean of the categories, however rare.
    """
    neurons, means, cells = dict(snapshot.neurons), {}, _cells(network, task)
    for name, neuron in snapshot.neurons.items():
        values = cells.get(neuron.sources[0]) if neuron.look_up and neuron.role == "look-up" else None
        if values is not None and 0 <= values.min() <= values.max() < len(neuron.weights):
            means[name] = np.average(neuron.weights[values.astype(np.intp)], weights=task.weights)
            neurons[name] = replace(neuron, weights=neuron.weights - means[name])
    for name, neuron in snapshot.neurons.items():
        if not means.keys().isdisjoint(neuron.sources):
            shift = neuron.weights @ [means.get(source, 0.0) for source in neuron.sources]
            neurons[name] = replace(neuron, bias=neuron.bias + float(shift))
    return replace(snapshot, neurons=neurons)


def _cells(network: Network, task: Task) -> dict[str, Array]:
    """Each input's value in each row, unless it has several, as words do."""
    spans = network.spans(network.inputs)
    return {name: task.inputs[:, span.start] for name, span in spans if span.stop - span.start == 1}

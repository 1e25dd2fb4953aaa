"""The plain path's edits to the graph: its outputs, new hidden units within the budget, and dropping idle ones."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Neuron, Task
from neurogrow.toolkit import Array

SAMPLE = 1000
"""New units are scaled to this many rows."""
FIRST_SHARE = 0.1
"""The size of a new unit's output weights. At 0 its other weights would have no gradient, and only decay."""
BOLD_STEEPNESS = 2
IDLE_LOSS = 0.2
"""A unit is idle if the summed log loss would rise by less than this without it."""
MIN_CURVATURE = 0.01
"""Even a row that the network is sure of objects to a change in its fields."""
NORM_BYTES = 40
"""With a budget of fewer bytes than this for each input, ‖x‖² would take the place of several units."""
JUDGES = 20_000
"""Idle units are found on at most this many rows."""


def output_neurons(network: Network, task: Task) -> dict[str, Neuron]:
    """The outputs that suit the task, with no sources yet."""
    activation = network.activation("softmax" if task.one_of_many else "logistic" if task.has_labels else "linear")
    output = Neuron(activation, group="classes" if task.one_of_many else None, role="output")
    return {network.new_name("output"): output for _ in range(task.n_outputs)}


def add_outputs(network: Network, task: Task) -> bool:
    """Add the linear model. If that does not fit in the budget, add only its biases, and return False."""
    fits = task.n_outputs * (network.width(*network.inputs) + 1) <= network.budget.max_parameters
    sources = tuple(network.inputs) if fits else ()
    weights = np.zeros(network.width(*sources))
    outputs = {
        name: replace(each, sources=sources, weights=weights) for name, each in output_neurons(network, task).items()
    }
    network.add_neurons(outputs)
    network.set_outputs(list(outputs))
    return fits


def add_units(
    network: Network, task: Task, wanted: int, rng: Generator, *, plateau: bool = False, bold: bool = False
) -> None:
    """Add up to `wanted` random units, relu and tanh in turn, or on a `plateau` all tanh.

    The first ones replace the linear model's edges. They start almost linear, through the rows' mean. `bold` ones
    are steeper, and pass through random rows.
    """
    kinds = ["tanh"] if plateau else ["relu", "tanh"]
    sources, signals = network.inputs, task.inputs[rng.permutation(len(task))[:SAMPLE]]
    norms = np.square(signals).sum(axis=1)
    cramped = (network.budget.max_bytes or np.inf) < NORM_BYTES * signals.shape[1]
    if task.has_labels and not cramped and norms.std() > 1e-6 * norms.mean():  # with ‖x‖², a unit can enclose a class
        sources, signals = [*sources, network.add_squared_norm()], np.column_stack([signals, norms])

    outputs = {name: network[name] for name in network.outputs}
    budget, cost = network.budget, signals.shape[1] + 1 + len(outputs)
    spare = budget.max_parameters - network.n_parameters
    linear_edges = 0 if network.hidden else network.n_parameters - len(outputs)
    count = min(wanted, budget.max_neurons - network.n_neurons, (spare + linear_edges) // cost)
    if count < 1:
        budget.check(network.n_neurons + 1, network.n_parameters - linear_edges + cost)
    if linear_edges and (count == wanted or count * cost > spare):  # a layer that is cut short may need them
        outputs = {name: replace(output, sources=(), weights=np.empty(0)) for name, output in outputs.items()}

    weights = rng.normal(size=(count, signals.shape[1])) / np.sqrt(task.inputs.shape[1])
    weights /= np.maximum(signals.std(axis=0), 1)
    weights *= BOLD_STEEPNESS if bold else 1
    anchors = signals[rng.integers(len(signals), size=count)] if bold else signals.mean(axis=0)
    biases = -np.vecdot(weights, anchors)
    activations = [network.activation(kind) for kind in kinds]
    units = {
        network.new_name("hidden"): Neuron(activations[n % len(kinds)], tuple(sources), row, bias, role="hidden")
        for n, (row, bias) in enumerate(zip(weights, biases, strict=True))
    }
    shares = rng.choice([-FIRST_SHARE, FIRST_SHARE], size=(len(outputs), count)) / np.sqrt(len(outputs))
    network.edit(_most_that_fit(network, units, outputs, shares))


def _most_that_fit(
    network: Network, units: dict[str, Neuron], outputs: dict[str, Neuron], shares: Array
) -> dict[str, Neuron]:
    """The edit that joins the first units to the outputs: as many as the budget's bytes hold, and at least one."""
    before = network.snapshot()

    def edit(count: int) -> dict[str, Neuron]:
        joined = dict(list(units.items())[:count])
        return joined | {
            name: replace(output, sources=(*output.sources, *joined), weights=np.append(output.weights, share[:count]))
            for (name, output), share in zip(outputs.items(), shares, strict=True)
        }

    def too_many(count: int) -> bool:
        return not network.budget.holds_bytes(replace(before, neurons={**before.neurons, **edit(count)}))

    return edit(1 + bisect_left(range(2, len(units) + 1), True, key=too_many))


def drop_idle_units(network: Network, task: Task, rng: Generator) -> None:
    """Drop, one by one, each unit whose work the outputs can get from their other sources by least squares."""
    outputs = {name: network[name] for name in network.outputs}
    sources, *others = {output.sources for output in outputs.values()}
    graph = network.graph
    columns = {
        1 + span.start: name
        for name, span in network.spans(sources)
        if name in network.neurons and network[name].role == "hidden" and graph.out_degree(name) == len(outputs)
    }
    if others or not columns:
        return
    rows = task if len(task) <= JUDGES else task.subset(rng.permutation(len(task))[:JUDGES])
    if task.has_labels:
        shares = rows.outputs(network)
        curvature = (shares * (1 - shares)).max(axis=1) + MIN_CURVATURE
    else:
        curvature = np.full(len(rows), 1 / max(rows.error(network), 1e-12))
    signals = rows.augmented(network, sources)
    hessian = (signals.T * (curvature * rows.weights * len(task) / len(rows))) @ signals
    inverse = np.linalg.inv(hessian + 1e-7 * hessian[0, 0] * np.eye(len(hessian)))
    weights = np.array([np.append(output.bias, output.weights) for output in outputs.values()]).T

    dropped: dict[int, str] = {}
    while len(columns) > 1:
        places = list(columns)
        rises = np.square(weights[places]).sum(axis=1) / inverse.diagonal()[places] / 2
        if rises.min() > IDLE_LOSS:
            break
        place = places[rises.argmin()]
        stand_ins = inverse[:, place] / inverse[place, place]
        weights, inverse = weights - np.outer(stand_ins, weights[place]), inverse - np.outer(stand_ins, inverse[place])
        dropped[place] = columns.pop(place)
    kept = tuple(name for name in sources if name not in dropped.values())
    thinned = {
        name: replace(output, sources=kept, weights=own[1:], bias=own[0])
        for (name, output), own in zip(outputs.items(), np.delete(weights, list(dropped), axis=0).T, strict=True)
    }
    network.edit(thinned, remove=dropped.values())

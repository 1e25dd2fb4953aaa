"""Merging stacked linear layers."""

from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Neuron, Refiner, Task
from neurogrow.toolkit import Array, Proposals, Units

MAX_WRITTEN = 10
"""A matrix with more rows or columns is shown by its shape alone."""


class Collapse(Refiner):
    """Merge hidden linear layers into the neurons that they feed, by multiplying the weight matrices.

    The network computes the same function as before, and never has more parameters: a narrow layer between two
    wide ones is left, since the product would be larger than its factors.
    """

    name = "collapse"
    goal = "size"
    preserves_function = True

    def objection(self, units: Units | None, exact: bool) -> str | None:
        return None if units == "smooth" else "threshold networks and trees have no linear layers"

    def refine(self, network: Network, task: Task, rng: Generator) -> Proposals:
        neurons = network.n_neurons
        while any(_merge(network, layer, readers) for readers, layer in _linear_layers(network).items()):
            pass
        if network.n_neurons < neurons:
            yield network
        if _linear_layers(network):
            return "merging its linear layers would add parameters"
        return "there is no hidden linear layer that feeds only weighted sums"

    def describe(self, before: Network, after: Network) -> str:
        merged = f"merged {before.n_neurons - after.n_neurons} of the {len(before.hidden)} hidden neurons away"
        factors = _factors(before, after)
        if len(factors) < 2:
            return merged
        names = [f"W{number}" for number in range(len(factors), 0, -1)]
        matrices = dict(zip(names, factors, strict=True)) | {"W": reduce(np.matmul, factors)}
        return "\n".join(
            [f"{merged}, by the product W = {' · '.join(names)}", *map(_written, matrices, matrices.values())]
        )


def _factors(before: Network, after: Network) -> list[Array]:
    """The weight matrices of the last neurons that were rewired, and of the merged layers below them, in turn."""
    sources = {name: neuron.sources for name, neuron in before.neurons.items()}
    rewired = [name for name, neuron in after.neurons.items() if neuron.sources != sources[name]]
    layer = [name for name in rewired if sources[name] == sources[rewired[-1]]]
    factors = []
    while len({sources[name] for name in layer}) == 1:
        factors.append(np.array([before[name].weights for name in layer]))
        layer = list(sources[layer[0]])
        if any(name in after for name in layer):
            return factors if all(name in after for name in layer) else []
    return []  # a connection skips a layer, so it is no plain product


def _written(name: str, matrix: Array) -> str:
    rows = matrix if max(matrix.shape) <= MAX_WRITTEN else ()
    lines = ["".join(f" {weight:z8.3f}" for weight in row) for row in rows]
    return "\n".join([f"{name} ({matrix.shape[0]}×{matrix.shape[1]})", *lines])


def _linear_layers(network: Network) -> dict[frozenset[str], list[str]]:
    """The hidden linear neurons that can be merged, grouped by the neurons that they feed."""
    graph, linear = network.graph, network.activation("linear")
    layers: dict[frozenset[str], list[str]] = {}
    for name in network.hidden:
        neuron, readers = network[name], frozenset(graph.successors(name))
        summed = all(network[reader].is_sum and network[reader].gate != name for reader in readers)
        if neuron.activation == linear and neuron.is_sum and neuron.gate is None and summed:
            layers.setdefault(readers, []).append(name)
    return layers


def _merge(network: Network, layer: list[str], readers: frozenset[str]) -> bool:
    """Put the layer's sums in its place, unless that adds parameters. Returns whether it was done."""
    merged = {name: _substituted(network, network[name], set(layer)) for name in sorted(readers)}
    if sum(n.n_parameters for n in merged.values()) > sum(network[n].n_parameters for n in (*layer, *readers)):
        return False
    network.edit(merged, remove=layer)
    return True


def _substituted(network: Network, reader: Neuron, layer: set[str]) -> Neuron:
    weights: dict[str, Array] = {}
    bias = reader.bias
    for source, span in network.spans(reader.sources):
        terms = {source: reader.weights[span]}
        if source in layer:
            inner, factor = network[source], reader.weights[span.start]
            terms = {name: factor * inner.weights[part] for name, part in network.spans(inner.sources)}
            bias += factor * inner.bias
        for name, term in terms.items():
            weights[name] = weights.get(name, 0) + term
    return replace(reader, sources=tuple(weights), weights=np.concatenate([[], *weights.values()]), bias=bias)

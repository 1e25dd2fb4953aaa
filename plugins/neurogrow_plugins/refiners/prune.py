"""Removing the neurons and edges that do not help."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import networkx as nx
import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Neuron, Refiner, Task, lbfgs
from neurogrow.toolkit import Array, Mask, Proposals, Units, settle_threshold
from neurogrow_plugins.criteria._curvature import MAX_PARAMETERS, Curvature


class Prune(Refiner):
    """Remove the edges, input columns and neurons that do not help, as far as held-out rows allow.

    A smooth network loses its least salient weights by Optimal Brain Surgeon (Hassibi and Stork 1993), and is
    retrained after each round. A threshold network loses whatever can go without adding a training error.
    """

    name = "prune"
    goal = "size"

    tolerance: float = Field(
        0.0, ge=0, description="The fraction of itself by which the held-out error may rise: 0.1 lets 20 % become 22 %."
    )
    share: float = Field(0.2, gt=0, lt=1, description="The share of the remaining edges that each round takes on.")
    epochs: int = Field(30, ge=0, description="For smooth units: iterations of L-BFGS after each round.")

    @property
    def error_tolerance(self) -> float:
        return self.tolerance

    def objection(self, units: Units | None, exact: bool) -> str | None:
        return None if units else "it needs a network trained by a rule; a tree is pruned by its own strategy"

    def refine(self, network: Network, task: Task, rng: Generator) -> Proposals:
        if sum(neuron.n_parameters for neuron in network.neurons.values() if not neuron.look_up) > MAX_PARAMETERS:
            return f"it takes networks of at most {MAX_PARAMETERS:,} parameters"
        if not _retrained(network):
            return "every neuron is frozen"
        if network.differentiable:
            for _ in _optimal_brain_surgeon(network, task, self.share, self.epochs):
                yield _tidied(network, task)
        else:
            network = _unbundled(network)
            for _ in self._try_cuts(network, task):
                yield _settled(_tidied(network, task), task)
        return "every edge is needed"

    def describe(self, before: Network, after: Network) -> str:
        graph, columns = after.graph, after.width(*after.inputs)
        read = after.width(*(name for name in after.inputs if graph.out_degree(name)))
        hidden = f"{len(after.hidden)} of {len(before.hidden)} hidden neurons, " if before.hidden else ""
        return f"kept {hidden}{_edges(after):,} of {_edges(before):,} edges and {read} of {columns} inputs"

    def _try_cuts(self, network: Network, task: Task) -> Iterator[None]:
        """With no gradient to go by, try each hidden neuron and then each edge, the weakest first."""
        errors = task.error(network)

        def attempt(source: str, readers: Sequence[str]) -> None:
            nonlocal errors
            kept = {name: network[name] for name in readers}
            network.edit({name: _without(network, task, name, source) for name in readers})
            if (now := task.error(network)) <= errors:
                errors = now
            else:
                network.edit(kept)

        for name in reversed(network.hidden):
            if readers := _readers(network, name):
                attempt(name, readers)
        network.remove_unused()
        yield
        edges = sorted(_strengths(network, task))
        size = math.ceil(self.share * len(edges)) or 1
        for start in range(0, len(edges), size):
            for _, source, reader in edges[start : start + size]:
                attempt(source, [reader])
            yield


def _unbundled(network: Network) -> Network:
    """A copy in which each column of the inputs is a node of its own, but for the bundles that look-ups read."""
    copy, whole = network.copy(), {neuron.sources[0] for neuron in network.neurons.values() if neuron.look_up}
    widths = [[copy.width(name)] if name in whole else [1] * copy.width(name) for name in copy.inputs]
    copy.split_inputs([width for own in widths for width in own])
    copy.budget = network.budget
    return copy


def _editable(neuron: Neuron) -> bool:
    """Whether its edges can be cut one by one."""
    return neuron.is_sum and not neuron.frozen and len(neuron.sources) == len(neuron.weights)


def _retrained(network: Network) -> list[str]:
    """Look-ups stay as they are: each entry rests on few rows, and would be overfitted."""
    return [name for name, neuron in network.neurons.items() if not neuron.frozen and not neuron.look_up]


def _edges(network: Network) -> int:
    return sum(network.width(*neuron.sources) for neuron in network.neurons.values())


def _readers(network: Network, name: str) -> list[str]:
    """The neurons that it feeds, if it can be taken out of them all."""
    readers = list(network.graph.successors(name))
    return readers if all(_editable(network[other]) and network[other].gate != name for other in readers) else []


def _without(network: Network, task: Task, name: str, source: str) -> Neuron:
    """The neuron with the mean of one source in its bias, in place of the edge."""
    neuron, place = network[name], network[name].sources.index(source)
    mean = np.average(task.signals(network, [source])[:, 0], weights=task.weights)
    sources = neuron.sources[:place] + neuron.sources[place + 1 :]
    bias = neuron.bias + neuron.weights[place] * mean
    return replace(neuron, sources=sources, weights=np.delete(neuron.weights, place), bias=bias)


def _strengths(network: Network, task: Task) -> Iterator[tuple[float, str, str]]:
    """Each edge's share in the spread of its neuron's field, with its two ends."""
    for name, neuron in network.neurons.items():
        if _editable(neuron):
            shares = np.abs(neuron.weights) * task.signals(network, neuron.sources).std(axis=0)
            shares /= np.linalg.norm(shares) or 1
            yield from ((float(share), source, name) for share, source in zip(shares, neuron.sources, strict=True))


def _in_order(network: Network) -> list[str]:
    neurons = network.neurons
    return [name for name in nx.topological_sort(network.graph) if name in neurons]


def _tidied(network: Network, task: Task) -> Network:
    """The same function without edges of weight 0, and without the neurons that are constant or feed nothing."""
    network = _unbundled(network)
    sparse = {}
    for name, neuron in network.neurons.items():
        if _editable(neuron):
            kept = np.flatnonzero(neuron.weights)
            sparse[name] = replace(neuron, sources=tuple(neuron.sources[n] for n in kept), weights=neuron.weights[kept])
    network.edit(sparse)
    for name in _in_order(network):
        if not network[name].parents and network[name].group is None:
            network.edit({reader: _without(network, task, reader, name) for reader in _readers(network, name)})
    network.remove_unused()
    return network


def _settled(network: Network, task: Task) -> Network:
    """A cut may have left a row on a threshold, where rounding could flip it."""
    for name in _in_order(network):
        if (neuron := network[name]).activation.threshold and _editable(neuron):
            weights = settle_threshold(task.augmented(network, neuron.sources), np.append(neuron.bias, neuron.weights))
            network.set_weights(name, weights[1:], weights[0])
    return network


def _optimal_brain_surgeon(network: Network, task: Task, share: float, epochs: int) -> Iterator[None]:
    """Each round sets a share of the remaining weights to 0 for good, retrains the others, and yields."""
    curvature = Curvature(network, task, _retrained(network))
    function, values = curvature.function, curvature.objective.start
    alive = np.ones(len(values), dtype=bool)

    def objective(point: Array) -> tuple[float, Array]:
        network.budget.check()
        loss, gradient = curvature.objective(point)
        return loss, gradient * alive

    while (cuttable := function.is_weight & alive).any():
        # Curves are held still. Growing one would seem to make up for its edge, at any size down to 0.
        moving, adjusted = np.flatnonzero(alive & ~function.is_height), values.copy()
        inverse, count = curvature.inverse(values, moving)[0], math.ceil(share * cuttable.sum())
        alive[moving], adjusted[moving] = _cut(values[moving], inverse, cuttable[moving], count)
        # The adjustment trusts a quadratic model, which fails far from the minimum or in a flat direction.
        values = lbfgs(objective, min(values * alive, adjusted * alive, key=lambda point: objective(point)[0]), epochs)
        curvature.objective.write(values)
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

"""The graph of a folded network: its nodes in layers, and the weights that each of its edges stands for."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

import networkx as nx

from neurogrow.views.diagram.folding import Folding

MAX_BREADTH, MAX_READABLE_SPANS = 26, 330
"""More nodes in a layer fit no page, and more edges cannot be told apart."""


@dataclass
class Bundle:
    """The connections from one node to another."""

    weights: dict[tuple[Hashable, Hashable], float | None] = field(default_factory=dict)
    """By source and target. None for an edge that has knots or a centre instead."""
    gate: bool = False

    @property
    def one_to_one(self) -> bool:
        sources, targets = map(set, zip(*self.weights, strict=True))
        return 1 < len(self.weights) == len(sources) == len(targets)


class Wiring:
    """In a tree of daughters, every neuron reads all the inputs, so these are left out."""

    def __init__(self, folding: Folding) -> None:
        self.inputs_inside = bool(folding.corrects)
        self.members = folding.members()
        node_of = {member: key for key, members in self.members.items() for member in members}
        self.inputs = [key for key, members in self.members.items() if members[0] not in folding.neurons]
        self.bundles: dict[tuple[Hashable, Hashable], Bundle] = {}
        for name, neuron in folding.neurons.items():
            for place, source in enumerate(folding.captions.keys_of(neuron)):
                # A distance unit's weights on the inputs are told by its radius.
                summed = neuron.is_sum or (self.inputs_inside and source in folding.neurons and neuron.weights.size)
                bundle = self.bundles.setdefault((node_of[source], node_of[name]), Bundle())
                bundle.weights[source, name] = float(neuron.weights[place]) if summed else None
            for gate in folding.captions.places.get(neuron.gate, [neuron.gate]) if neuron.gate else ():
                self.bundles.setdefault((node_of[gate], node_of[name]), Bundle()).gate = True
        for key in self.inputs if self.inputs_inside else ():
            del self.members[key]
        self.bundles = {(a, b): each for (a, b), each in self.bundles.items() if a != b and a in self.members}
        self.graph: nx.DiGraph[Hashable] = nx.DiGraph(list(self.bundles))
        self.graph.add_nodes_from(self.members)

    def single_weights(self) -> dict[tuple[Hashable, Hashable], float]:
        """The weights between nodes that are no blocks."""
        singles = {ends: bundle.weights.get(ends) for ends, bundle in self.bundles.items()}
        return {ends: weight for ends, weight in singles.items() if weight is not None}

    def layers(self) -> dict[Hashable, int]:
        """The inputs are in layer 0, and every other node is as late as it can be."""
        backwards = list(nx.topological_generations(self.graph.reverse().subgraph(self.members.keys() - self.inputs)))
        layers = {key: len(backwards) - height for height, keys in enumerate(backwards) for key in keys}
        return {key: layers.get(key, 0) for key in self.members}

    def spans(self) -> int:
        """The edges, each counted for every layer that it crosses."""
        layers = self.layers()
        return sum(layers[target] - layers[source] for source, target in self.bundles)

    def skips_layers(self) -> bool:
        """Whether some edge passes a layer, however the nodes are ranked."""
        earliest = {key: n for n, keys in enumerate(nx.topological_generations(self.graph)) for key in keys}
        return all(any(rank[b] - rank[a] > 1 for a, b in self.bundles) for rank in (earliest, self.layers()))

    def is_readable(self, max_spans: int) -> bool:
        if not nx.is_directed_acyclic_graph(self.graph):
            return False
        breadth = max(Counter(self.layers().values()).values(), default=0)
        return breadth <= MAX_BREADTH and self.spans() <= min(max_spans, MAX_READABLE_SPANS)

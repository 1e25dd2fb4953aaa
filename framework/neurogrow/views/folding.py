"""Deciding which neurons a diagram draws singly, and which it folds into blocks."""

import heapq
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import networkx as nx

from neurogrow.network.network import Network

MOST_NODES = 48
MOST_COLUMNS = 14
MOST_INPUTS = 36
MOST_EDGE_SPANS = 400
"""Edges, each counted once for every layer that it crosses: what makes a diagram unreadable."""
MOST_TREE_NODES = 26
MOST_SIBLINGS = 8


@dataclass
class Folding:
    """`block` maps each folded neuron to a key that it shares with the rest of its block."""

    network: Network
    block: dict[str, Hashable] = field(default_factory=dict)
    inputs_folded: bool = False
    owner: dict[str, str | None] = field(default_factory=dict)
    """The one output that a neuron serves, or None if it serves several."""
    height: dict[str, int] = field(default_factory=dict)
    """The most edges from a node to an output."""
    in_trees: set[str] = field(default_factory=set)
    answers_at_leaves: bool = False
    """Whether the network is one tree, whose outputs are not drawn: each leaf shows its answer instead."""

    @cached_property
    def in_lanes(self) -> bool:
        """Whether each output has a subnetwork of its own."""
        owners = [
            {self.owner[name] for name in self.block if self.block[name] == key} for key in set(self.block.values())
        ]
        apart = all(self.owner[name] is not None for name in self.network.neurons)
        return apart and not self.in_trees and bool(self.network.hidden) and all(len(found) == 1 for found in owners)

    def drawn_as(self, name: str) -> Hashable:
        return self.block.get(name, name)

    def links(self) -> Iterator[tuple[str, str]]:
        """The weighted edges to draw. Those that a gated neuron shares with its gate's group are left to the legend."""
        neurons = self.network.neurons
        read = {(neuron.group or name, neuron.sources) for name, neuron in neurons.items()}
        for name, neuron in neurons.items():
            if self.answers_at_leaves and name not in self.in_trees:
                continue
            if neuron.gate is None or (neurons[neuron.gate].group or neuron.gate, neuron.sources) not in read:
                yield from ((source, name) for source in neuron.sources)


def fold(network: Network) -> Folding:
    """Fold as little as will make the diagram readable: first trees, then inputs, layers, depths and classes."""
    folding = Folding(network)
    _measure(folding)
    _fold_trees(folding)
    folding.inputs_folded = network.width(*network.inputs) > (4 if folding.in_trees else MOST_INPUTS)
    neurons, outputs, owner, height = network.neurons, set(network.outputs), folding.owner, folding.height
    hidden = [name for name in neurons if name not in outputs and name not in folding.in_trees]
    top: dict[str | None, int] = {}
    for name in hidden:
        top[owner[name]] = max(top.get(owner[name], 0), height[name])
    links = [*folding.links(), *((neuron.gate, name) for name, neuron in neurons.items() if neuron.gate)]

    def gather(names: list[str], key: Callable[[str], Hashable], fewest: int = 2) -> Callable[[], None]:
        def apply() -> None:
            keys = {name: key(name) for name in names}
            sizes = Counter(keys.values())
            folding.block |= {name: key for name, key in keys.items() if key is not None and sizes[key] >= fewest}

        return apply

    def fold_inputs(beyond: int) -> Callable[[], None]:
        def apply() -> None:
            folding.inputs_folded |= network.width(*network.inputs) > beyond

        return apply

    def layer(name: str) -> Hashable:
        return "layer", owner[name], height[name], neurons[name].role, neurons[name].activation.name

    def middle(margin: int) -> Callable[[str], Hashable]:
        return lambda name: ("middle", owner[name]) if margin < height[name] <= top[owner[name]] - margin else None

    steps = [
        fold_inputs(8),
        gather(hidden, layer, 13),
        fold_inputs(2),
        gather(hidden, layer, 3),
        gather(hidden, middle(3)),
        gather(hidden, middle(2)),
        gather(hidden, middle(1)),
        gather(hidden, lambda name: ("branch", owner[name])),
        gather(hidden, lambda name: ("hidden",)),
        gather(network.outputs, lambda name: ("outputs",)),
        gather(list(folding.in_trees), lambda name: ("trees",)),
        gather(list(neurons), lambda name: ("all",)),
    ]
    for step in steps:
        if _fits(folding, links):
            break
        step()
    return folding


def _measure(folding: Folding) -> None:
    network = folding.network
    graph, outputs = network.graph, set(network.outputs)
    for name in reversed(list(nx.topological_sort(graph))):
        after = list(graph.successors(name))
        folding.height[name] = max((folding.height[other] + 1 for other in after), default=0)
        owners = {folding.owner[other] for other in after} | ({name} & outputs)
        folding.owner[name] = owners.pop() if len(owners) == 1 and len(outputs) > 1 else None


def _fits(folding: Folding, links: list[tuple[str, str]]) -> bool:
    network, drawn_as = folding.network, folding.drawn_as
    nodes = {drawn_as(name) for name in (folding.in_trees if folding.answers_at_leaves else network.neurons)}
    if len(nodes) > MOST_NODES:
        return False
    inputs = set(network.inputs)
    edges = {(drawn_as(source), drawn_as(target)) for source, target in links}
    graph: nx.DiGraph[Hashable] = nx.DiGraph((a, b) for a, b in edges if a != b)
    if not nx.is_directed_acyclic_graph(graph):
        return False
    rank = {node: depth for depth, nodes in enumerate(nx.topological_generations(graph)) for node in nodes}
    spans = 0.0
    for source, target in graph.edges:
        copies: float = 1
        if isinstance(source, str) and source in inputs:
            copies = 1 / len(inputs) if folding.inputs_folded else network.width(source)
        spans += copies * (rank[target] - rank[source])
    return spans <= MOST_EDGE_SPANS and max(rank.values(), default=0) <= MOST_COLUMNS + MOST_TREE_NODES * bool(
        folding.in_trees
    )


def _fold_trees(folding: Folding) -> None:
    """Show the top of each tree of gates, opening the largest branches first. The rest hang in blocks."""
    neurons = folding.network.neurons
    below: dict[str, list[str]] = {}
    for name, neuron in neurons.items():
        if neuron.gate is not None:
            below.setdefault(neuron.gate, []).append(name)
    branching = {neurons[gate].group or gate for gate in below if neurons[gate].gate is None}
    roots: dict[str, list[str]] = {}
    for name, neuron in neurons.items():
        if (neuron.group or name) in branching:
            roots.setdefault(neuron.group or name, []).append(name)
    outputs = set(folding.network.outputs)

    def subtree(names: list[str]) -> list[str]:
        found = list(names)
        for name in found:
            found += below.get(name, ())
        return [name for name in found if name not in outputs]

    def hide(names: list[str], key: Hashable) -> None:
        if len(members := subtree(names)) > 1:
            folding.block |= dict.fromkeys(members, key)

    folding.in_trees = set(subtree([name for names in roots.values() for name in names]))
    rest = neurons.keys() - folding.in_trees
    from_tree = all(folding.in_trees.issuperset(neurons[name].sources) for name in rest)
    folding.answers_at_leaves = len(roots) == 1 and rest == outputs and from_tree
    if len(roots) > 3 and len(folding.in_trees) > MOST_TREE_NODES:
        for number, names in enumerate(roots.values()):
            hide(names, ("tree", min(number, MOST_SIBLINGS - 1)))
        return
    shown = 0
    waiting: list[tuple[int, str]] = []

    def show(siblings: list[str]) -> None:
        nonlocal shown
        sized = sorted((-len(subtree([name])), name) for name in siblings)
        if len(sized) > MOST_SIBLINGS and len(folding.in_trees) > MOST_TREE_NODES:
            hide([name for _, name in sized[MOST_SIBLINGS - 1 :]], ("siblings", siblings[0]))
            sized, shown = sized[: MOST_SIBLINGS - 1], shown + 1
        shown += len(sized)
        for entry in sized:
            if entry[1] in below:
                heapq.heappush(waiting, entry)

    for names in roots.values():
        show(names)
    while waiting:
        name = heapq.heappop(waiting)[1]
        if len(folding.in_trees) <= MOST_TREE_NODES or shown + min(len(below[name]), MOST_SIBLINGS) <= MOST_TREE_NODES:
            show(below[name])
        else:
            hide([name], ("subtree", name))

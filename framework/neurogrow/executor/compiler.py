"""Compiling a network to a plan."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import networkx as nx
import numpy as np

from neurogrow.arrays import Index
from neurogrow.errors import NetworkError, listing
from neurogrow.executor.plan import Layer, Plan, Tree
from neurogrow.executor.trees import Branching, find_trees
from neurogrow.network.graph import find_cycle, without_collecting
from neurogrow.network.network import Network
from neurogrow.network.neuron import Neuron, groups_of

MIN_DENSITY = 0.05
"""A matrix product wastes less on zeros than a layer for each neuron would on overhead, down to about this density."""
Unit = tuple[str, str]
"""What must run as one: ("neuron", its name), ("group", its name) or ("tree", its root group)."""

_plans: WeakKeyDictionary[Network, tuple[object, Plan]] = WeakKeyDictionary()


def plan_of(network: Network) -> Plan:
    """The whole network's plan, compiled again only when an edit has reached its outputs."""
    state = [(name, network.revision(name)) for name in network.outputs]
    if (compiled := _plans.get(network)) is None or compiled[0] != state:
        compiled = _plans[network] = state, compile_plan(network)
    return compiled[1]


@without_collecting()
def compile_plan(
    network: Network,
    outputs: Sequence[str] | None = None,
    *,
    known: Collection[str] | None = None,
    trees: bool = True,
) -> Plan:
    """Plan the work that `outputs` (by default the network's) need.

    The plan's inputs are the network's or, given `known`, those of the known nodes that it reads.
    Without `trees`, every neuron gets a slot, as the backward pass needs.
    """
    outputs = network.outputs if outputs is None else outputs
    if not outputs:
        raise NetworkError("the network has no outputs; call set_outputs")
    needed = network.upstream(outputs, set(network.inputs) if known is None else known)
    neurons = {name: neuron for name, neuron in network.neurons.items() if name in needed}
    derived = {name: given.norm_of for name, given in network.derived_inputs.items() if name in needed}
    if known is None:
        inputs = network.inputs
    else:
        parents = (*derived.values(), *(neuron.parents for neuron in neurons.values()), outputs)
        inputs = list(dict.fromkeys(name for names in parents for name in names if name not in needed))
    groups = _groups(neurons)
    forest = find_trees(neurons, groups, set(outputs)) if trees else {}

    layout = _Layout(network, inputs)
    for name, sources in derived.items():
        layout.add_norm(name, sources)
    for generation in _generations(neurons, forest):
        alike: dict[Hashable, list[str]] = {}
        for kind, name in generation:
            if kind == "tree":
                layout.add_tree(forest[name], neurons)
            elif kind == "group":
                layout.add_layer(groups[name], neurons)
            elif neurons[name].knots is not None or neurons[name].look_up:
                layout.add_table(name, neurons[name])
            else:
                neuron = neurons[name]
                in_trees = frozenset(layout.partial_sums.get(name, {}))
                alike.setdefault((in_trees, neuron.activation, neuron.gate, neuron.is_sum), []).append(name)
        for names in alike.values():
            for layer in _layers(network, names, layout.in_trees):
                layout.add_layer(layer, neurons)
    n_inputs = network.width(*inputs)
    return Plan(tuple(inputs), n_inputs, layout.size, tuple(layout.stages), layout.of(outputs), layout.slots)


def _layers(network: Network, names: list[str], in_trees: set[str]) -> list[list[str]]:
    """Like neurons run as one matrix if they read the same sources, or are sums that fill enough of it."""
    by_sources: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        by_sources.setdefault(network[name].sources, []).append(name)
    by_reads: dict[frozenset[str], list[str]] = {}
    for sources, same in by_sources.items():
        by_reads.setdefault(frozenset(sources) - in_trees, []).extend(same)
    edges = sum(network.width(*reads) * len(same) for reads, same in by_reads.items())
    all_reads = frozenset[str]().union(*by_reads)
    overlap, entries = sum(map(len, by_reads)) > len(all_reads), network.width(*all_reads) * len(names)
    is_dense = overlap and edges >= MIN_DENSITY * entries
    return [names] if network[names[0]].is_sum and is_dense else list(by_reads.values())


def _groups(neurons: Mapping[str, Neuron]) -> dict[str, list[str]]:
    groups = groups_of(neurons)
    for group, members in groups.items():
        first = neurons[members[0]]
        for name in members[1:]:
            neuron = neurons[name]
            alike = first.gate == neuron.gate and (first.centre is None) == (neuron.centre is None)
            if not (alike and (first.activation is neuron.activation or first.activation == neuron.activation)):
                raise NetworkError(
                    f"{members[0]!r} and {name!r} compete in the group {group!r}, so they need the "
                    "same activation and gate, and either both or neither must have a centre"
                )
    return groups


def _generations(neurons: Mapping[str, Neuron], forest: Mapping[str, Branching]) -> list[list[Unit]]:
    unit = {name: ("neuron", name) if n.group is None else ("group", n.group) for name, n in neurons.items()}
    inside = {name: ("tree", root) for root, tree in forest.items() for name in tree.nodes}
    unit |= inside
    reads = dict.fromkeys((unit[name], n.sources if name in inside else n.parents) for name, n in neurons.items())
    order = {each: number for number, each in enumerate(dict.fromkeys(unit.values()))}
    if all(unit.keys().isdisjoint(parents) for _, parents in reads):  # as after most edits during growth
        return [list(order)] if order else []
    # A node between the units and each distinct set of parents saves a dense layer its many edges.
    edges: list[tuple[Any, Any]] = [(frozenset(parents), own) for own, parents in reads]
    for parents in {parents for parents, _ in edges}:
        edges += [(unit[parent], parents) for parent in unit.keys() & parents]
    graph: nx.DiGraph[Any] = nx.DiGraph()
    graph.add_edges_from(edges)
    try:
        layers = list(nx.topological_generations(graph))[1::2]
    except nx.NetworkXUnfeasible:
        units = [node for node in find_cycle(edges) if isinstance(node, tuple)]
        groups = listing(repr(name) for kind, name in units if kind != "neuron")
        raise NetworkError(f"the group {groups} depends on its own members") from None
    return [sorted(layer, key=order.__getitem__) for layer in layers]


class _Layout:
    """Hands out slots, and gathers neurons' weights into stages."""

    def __init__(self, network: Network, inputs: Sequence[str]) -> None:
        self.slots = dict(network.spans(inputs))
        self.size = network.width(*inputs)
        self.stages: list[Layer | Tree] = []
        self.in_trees: set[str] = set()
        self.partial_sums: dict[str, list[int]] = {}
        """For a neuron that reads trees, the slots that hold their partial sums of its field."""

    def of(self, names: Iterable[str]) -> Index:
        spans = (self.slots[name] for name in names)
        return np.array([slot for span in spans for slot in range(span.start, span.stop)], dtype=np.intp)

    def add_norm(self, name: str, inputs: Sequence[str]) -> None:
        sources = self.of(inputs)
        ones = np.ones((1, len(sources)))
        slots = self._take([name])
        self.stages.append(Layer(sources, slots, ones, np.zeros(1), 0 * ones, (name,), None, None, ()))

    def add_table(self, name: str, neuron: Neuron) -> None:
        """A curve or a look-up."""
        gate = None if neuron.gate is None else self.slots[neuron.gate].start
        stage = self.of(neuron.sources), self._take([name]), neuron.weights[None], np.array([neuron.bias]), None
        columns = (np.arange(neuron.weights.size),)
        self.stages.append(Layer(*stage, (name,), neuron.activation, gate, columns, neuron.knots, neuron.look_up))

    def add_layer(self, names: Sequence[str], neurons: Mapping[str, Neuron]) -> None:
        members = [neurons[name] for name in names]
        distinct = {neuron.sources for neuron in members}
        direct = {names: self.of(n for n in names if n not in self.in_trees) for names in distinct}
        shares = [np.array(self.partial_sums.get(name, ()), dtype=np.intp) for name in names]
        sources = np.unique(np.concatenate([*direct.values(), *shares]))
        places = {names: np.searchsorted(sources, slots) for names, slots in direct.items()}
        weights = np.zeros((len(members), len(sources)))
        centres = None if members[0].centre is None else np.zeros_like(weights)
        for row, (neuron, share) in enumerate(zip(members, shares, strict=True)):
            own = neuron.weights
            if share.size:
                weights[row, np.searchsorted(sources, share)] = 1
                outside = [name not in self.in_trees for name in neuron.sources]
                own = own[np.repeat(outside, self._widths(neuron.sources))]
            weights[row, places[neuron.sources]] = own if own.size else 1
            if centres is not None:
                centres[row, places[neuron.sources]] = neuron.centre
        first = members[0]
        gate = None if first.gate is None else self.slots[first.gate].start
        bias = np.array([neuron.bias for neuron in members])
        columns = tuple(places[neuron.sources] for neuron in members)
        slots = self._take(names)
        self.stages.append(Layer(sources, slots, weights, bias, centres, tuple(names), first.activation, gate, columns))

    def add_tree(self, tree: Branching, neurons: Mapping[str, Neuron]) -> None:
        nodes = [neurons[tree.nodes[0]], *(neurons[name] for name in tree.nodes)]
        sources = self.of(tree.sources)
        ones, zeros = np.ones(len(sources)), np.zeros(len(sources))
        weights = np.array([node.weights if node.weights.size else ones if node.sources else zeros for node in nodes])
        centres = None
        if nodes[0].centre is not None:
            centres = np.array([node.centre if node.sources else zeros for node in nodes])
        number = {name: n for n, name in enumerate(tree.nodes, start=1)}
        payload = np.zeros((len(nodes), len(tree.readers)))
        self.in_trees.update(tree.nodes)
        for column, name in enumerate(tree.readers):
            reader = neurons[name]
            starts = np.cumsum([0, *self._widths(reader.sources)])
            mine = [position for position, source in enumerate(reader.sources) if source in number]
            payload[[number[reader.sources[position]] for position in mine], column] = reader.weights[starts[mine]]
            self.partial_sums.setdefault(name, []).append(self.size + column)
        slots = slice(self.size, self.size + len(tree.readers))
        self.size = slots.stop
        bias = np.array([node.bias for node in nodes])
        first, count = np.array(tree.first, dtype=np.intp), np.array(tree.count, dtype=np.intp)
        self.stages.append(Tree(sources, slots, weights, bias, centres, first, count, payload, tree.depth))

    def _widths(self, names: Sequence[str]) -> list[int]:
        return [span.stop - span.start if (span := self.slots.get(name)) else 1 for name in names]

    def _take(self, names: Sequence[str]) -> slice:
        start = self.size
        self.slots.update({name: slice(slot, slot + 1) for slot, name in enumerate(names, start)})
        self.size += len(names)
        return slice(start, self.size)

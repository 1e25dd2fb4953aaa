"""The networkx graph of a network, with attributes that only the network can write."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import networkx as nx

from neurogrow.arrays import Array
from neurogrow.errors import NetworkError
from neurogrow.network.neuron import Input, Neuron

Divide = Callable[[Sequence[str], Array], list[Any]]
"""Divides a vector among its sources."""


class Attributes(dict[str, Any]):
    """Those of a node or an edge. A write would not reach the neuron, so it is refused. Copies are plain dicts."""

    __slots__ = ()

    def _refuse(self, *_: Any) -> NoReturn:
        raise NetworkError("`network.graph` is read-only; change weights with `set_weights`, or edit `graph.copy()`")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = _refuse

    def update(self, given: Any = (), /, **more: Any) -> None:
        if given or more:  # networkx itself calls this, with nothing, for each new node and edge
            self._refuse()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Topology(nx.DiGraph):  # type: ignore[type-arg]
    node_attr_dict_factory = edge_attr_dict_factory = Attributes


def show_input(graph: "nx.DiGraph[str]", name: str, given: Input) -> None:
    graph.add_node(name)
    graph.add_edges_from((source, name) for source in given.norm_of)
    dict.update(graph.nodes[name], input=given)


@contextmanager
def without_collecting() -> Iterator[None]:
    """A large graph is many small containers, none of them garbage. Python would walk all its objects for them."""
    if was_collecting := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


@without_collecting()
def show_neurons(graph: "nx.DiGraph[str]", neurons: Mapping[str, Neuron], divide: Divide) -> None:
    """Make these nodes, and the edges into them, agree with their neurons."""
    nodes, parents = graph.nodes, graph.pred
    rewired = [
        name for name in neurons if name not in graph or _wiring(nodes[name]["neuron"]) != _wiring(neurons[name])
    ]
    graph.add_nodes_from(rewired)
    graph.remove_edges_from([(parent, name) for name in rewired for parent in graph.predecessors(name)])
    graph.add_edges_from((parent, name) for name in rewired for parent in neurons[name].parents)
    for name, neuron in neurons.items():
        dict.update(nodes[name], neuron=neuron)
        _show_weights(parents[name], neuron, divide)


def _show_weights(edges: Mapping[str, Any], neuron: Neuron, divide: Divide) -> None:
    sources = neuron.sources
    if neuron.gate is not None:
        dict.update(edges[neuron.gate], gate=True)
    if neuron.look_up:
        dict.update(edges[sources[0]], entries=neuron.weights)
        return
    if neuron.knots is not None:
        dict.update(edges[sources[0]], knots=neuron.knots, heights=neuron.weights)
        return
    for key, vector in ("weight", neuron.weights), ("centre", neuron.centre):
        if vector is not None and vector.size:
            for source, part in zip(sources, divide(sources, vector), strict=True):
                dict.__setitem__(edges[source], key, part)


def _wiring(neuron: Neuron) -> tuple[object, ...]:
    """Equal for two neurons whose edges differ only in their numbers."""
    vectors = neuron.centre is None, neuron.knots is None, neuron.look_up, not neuron.weights.size
    return neuron.sources, neuron.gate, vectors


def find_cycle(edges: Iterable[tuple[Any, Any]]) -> list[Any]:
    """The nodes of one cycle among these edges; empty if there is none."""
    graph: nx.DiGraph[Any] = nx.DiGraph()
    graph.add_edges_from(edges)
    return [] if nx.is_directed_acyclic_graph(graph) else [edge[0] for edge in nx.find_cycle(graph)]


def describe_cycle(cycle: Sequence[str]) -> str:
    return f"the neurons form a cycle: {' -> '.join([*cycle, cycle[0]])}"

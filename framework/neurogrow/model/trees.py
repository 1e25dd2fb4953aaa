"""Reading a network as a tree: its branches, what each node answers, the rows that reach it, and its prototypes."""

from __future__ import annotations

import heapq
from collections.abc import Sequence

import networkx as nx
import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.components.activation import Winner, first_best
from neurogrow.data.rows import Rows
from neurogrow.errors import NetworkError
from neurogrow.executor.field import field_of
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.network.neuron import Neuron

Branches = dict[str | None, list[str]]
"""The children of each node that has any. The root is no neuron, and its key is None."""
MAX_NODES = 128


def branches_of(network: Network) -> Branches:
    """Empty unless siblings compete for their parent's rows on all the inputs, and the outputs only sum the nodes."""
    inputs, nodes = tuple(network.inputs), network.neurons
    outputs = [nodes.pop(name) for name in network.outputs]
    branches: Branches = {}
    groups: dict[str | None, str | None] = {}
    for name, node in nodes.items():
        competes = isinstance(node.activation, Winner) and groups.setdefault(node.gate, node.group) == node.group
        if not competes or node.sources not in (inputs, ()):
            return {}
        branches.setdefault(node.gate, []).append(name)
    sums_nodes = all(
        output.is_sum and output.gate is None and all(source in nodes for source in output.sources)
        for output in outputs
    )
    return branches if sums_nodes and all(gate is None or gate in nodes for gate in branches) else {}


def fields_at(network: Network, nodes: Sequence[str]) -> Array:
    """The outputs' fields for a row that ends at each node, (nodes, outputs). Parents must come before children."""
    neurons, places = network.neurons, {name: place for place, name in enumerate(nodes)}
    fields, outputs = np.zeros((len(nodes), len(network.outputs))), [neurons[name] for name in network.outputs]
    for column, output in enumerate(outputs):
        for source, span in network.spans(output.sources):
            if source in places:
                fields[places[source], column] = output.weights[span.start]
    for name, place in places.items():
        if name in neurons and (parent := neurons[name].gate) in places:
            fields[place] += fields[places[parent]]
    fields += [output.bias for output in outputs]
    return fields


def count_reach(network: Network, rows: Rows) -> dict[str, int]:
    """The rows that each node wins, for about `MAX_NODES` nodes. Empty unless the network is one tree."""
    branches = branches_of(network)
    if not branches:
        return {}
    inputs = rows.in_order().inputs
    reach: dict[str, int] = {}
    waiting: list[tuple[int, str, Index]] = []

    def divide(children: list[str], arrived: Index) -> None:
        seen = inputs[arrived]
        winners = first_best(np.column_stack([_score(network[child], seen) for child in children]))
        for number, child in enumerate(children):
            won = arrived[winners == number]
            reach[child] = len(won)
            if child in branches:
                heapq.heappush(waiting, (-len(won), child, won))

    divide(branches[None], np.arange(len(inputs)))
    while waiting and len(reach) < MAX_NODES:
        _, busiest, arrived = heapq.heappop(waiting)
        divide(branches[busiest], arrived)
    return reach


def _score(node: Neuron, inputs: Array) -> Array:
    """What the node competes with: its sum, or minus its distance."""
    field = field_of(node, inputs if node.sources else inputs[:, :0])
    return field if node.centre is None else -field


def hierarchy(model: Model) -> nx.DiGraph[str]:
    """The model's prototypes, each with an edge to those that it gates, below one node that stands for all rows.

    That node's name is `tree.graph["root"]`. Each node has a `centre` in the encoded space (the root has
    None: it is no neuron) and a `cluster`: the one that all rows below it get, or None if they get several
    or the model is not a clustering.
    """
    network = model.network
    inputs = tuple(network.inputs)
    prototypes = {
        name: neuron
        for name, neuron in network.neurons.items()
        if neuron.centre is not None and isinstance(neuron.activation, Winner) and neuron.sources == inputs
    }
    if not prototypes and model.encoding.task != "clustering":
        raise NetworkError("this model has no hierarchy: none of its neurons is a competing prototype")
    root = "all"
    while root in network:
        root += "_"
    tree: nx.DiGraph[str] = nx.DiGraph(root=root)
    tree.add_node(root, centre=None, cluster=None)
    tree.add_nodes_from((name, {"centre": neuron.centre, "cluster": None}) for name, neuron in prototypes.items())
    tree.add_edges_from((n.gate if n.gate in prototypes else root, name) for name, n in prototypes.items())
    if model.encoding.task == "clustering":
        _label_clusters(tree, network)
    return tree


def _label_clusters(tree: nx.DiGraph[str], network: Network) -> None:
    """A leaf's cluster is the output that its path from the root makes largest."""
    nodes = list(nx.topological_sort(tree))
    winners = first_best(fields_at(network, nodes)).tolist()
    for name, winner in zip(reversed(nodes), reversed(winners), strict=True):
        below = {tree.nodes[child]["cluster"] for child in tree[name]} or {winner}
        tree.nodes[name]["cluster"] = below.pop() if len(below) == 1 else None

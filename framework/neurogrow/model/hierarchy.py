"""Reading a tree of prototypes back out of a network's gates."""

from __future__ import annotations

import networkx as nx
import numpy as np

from neurogrow.components.activation import Winner, first_best
from neurogrow.errors import NetworkError
from neurogrow.model.model import Model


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
        _label(tree, model)
    return tree


def _label(tree: nx.DiGraph[str], model: Model) -> None:
    """A leaf's cluster is the output that its path from the root makes largest."""
    network, root = model.network, tree.graph["root"]
    place = {name: number for number, name in enumerate(tree)}
    fields = np.zeros((len(tree), len(network.outputs)))
    for column, output in enumerate(map(network.__getitem__, network.outputs)):
        fields[place[root], column] = output.bias
        for source, span in network.spans(output.sources):
            if source in place:
                fields[place[source], column] = output.weights[span.start]
    edges = list(nx.bfs_edges(tree, root))
    for parent, child in edges:
        fields[place[child]] += fields[place[parent]]
    winners = first_best(fields).tolist()
    for name in reversed([root, *(child for _, child in edges)]):
        below = {tree.nodes[child]["cluster"] for child in tree[name]} or {winners[place[name]]}
        tree.nodes[name]["cluster"] = below.pop() if len(below) == 1 else None

"""Fitting prototype trees into a budget, and into a network."""

from collections.abc import Sequence

import numpy as np

from neurogrow import Network, Neuron
from neurogrow.toolkit import Array, Winner
from neurogrow_plugins.strategies.trees._partition import Limit, Partition, Room, sum_over_leaves
from neurogrow_plugins.strategies.trees._sgnt_tree import PrototypeTree


def pruned(tree: PrototypeTree, price: float, room: Room) -> tuple[PrototypeTree, Limit | None]:
    """The subtree that is worth `price` a node, in one pattern's mean error, and any limit that cut it further."""
    width = len(tree.metric) + len(_stored_metric(tree))
    fan_out = np.maximum(np.count_nonzero(tree.answers, axis=1), tree.answers.shape[1] == 0)

    def excess(shape: Partition) -> Limit | None:
        return room.excess(len(shape) - 1, (len(shape) - 1) * width, int(fan_out[shape.origin[shape.leaves]].sum()))

    shape, limit = tree.shape.pruned(tree.errors, price * tree.errors[0] / len(tree.shape.home), excess)
    return tree.cut_to(shape), limit


def narrowed(tree: PrototypeTree, room: Room) -> PrototypeTree:
    """If the root's children alone would pass the budget, the lightest give their rows to the others."""
    width, outputs = len(tree.metric) + len(_stored_metric(tree)), max(tree.answers.shape[1], 1)
    children = np.flatnonzero(tree.shape.parent == 0)
    count = len(children)
    while count > 2 and room.excess(count, count * width, count * outputs):
        count -= 1
    if count == len(children):
        return tree
    lightest = np.zeros(len(tree.shape), dtype=bool)
    lightest[children[np.argsort(-tree.mass[children], kind="stable")[count:]]] = True
    return tree.without(lightest[tree.shape.highest(lightest)])


def install(network: Network, trees: Sequence[PrototypeTree], answers: Sequence[Array]) -> None:
    """Add the trees in one edit. The outputs average `answers`, (leaves, outputs) for each tree, over the trees.

    The root has no competitor, so it needs no neuron. Node n of a tree is `node<n>`, and its children compete in
    the group of that name.
    """
    winner, sources = Winner(), tuple(network.inputs)
    neurons: dict[str, Neuron] = {}
    named = []
    for number, (tree, answer) in enumerate(zip(trees, answers, strict=True), 1):
        stem = network.prefix + (f"tree{number}.node" if len(trees) > 1 else "node")
        names = [f"{stem}{node}" for node in range(len(tree.shape))]
        roles = np.where(np.diff(tree.shape.first_child), "branch", "prototype").tolist()
        metric, centres = _stored_metric(tree), tree.centres.view()
        metric.flags.writeable = centres.flags.writeable = False
        for name, above, centre, role in zip(
            names[1:], tree.shape.parent[1:].tolist(), centres[1:], roles[1:], strict=True
        ):
            neurons[name] = Neuron(
                winner, sources, metric, 0.0, centre, names[above] if above else None, names[above], role
            )
        named.append((tree.shape, names, answer))
    outputs = sum_over_leaves(network, named)
    network.add_neurons(neurons | outputs)
    network.set_outputs(list(outputs))


def _stored_metric(tree: PrototypeTree) -> Array:
    return np.empty(0) if (tree.metric == 1).all() else tree.metric.copy()

"""Fitting trees into a budget, and into a network."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from neurogrow import Network, Neuron, limits
from neurogrow.toolkit import Array, Index, Winner
from neurogrow_plugins.strategies.trees._partition import Limit, Partition


class Room:
    """What one tree may take of a network's budget, once the outputs have had theirs."""

    def __init__(self, network: Network, outputs: int, trees: int = 1) -> None:
        self.neurons = (network.budget.max_neurons - outputs) // trees
        self.parameters = (network.budget.max_parameters - outputs) // trees
        self.saved = (limits.PARAMETERS - outputs) // trees
        """A saved model names the leaf beside each output weight, so towards its limit those count twice."""

    def excess(self, neurons: int, parameters: int, output_weights: int) -> Limit | None:
        """The limit that such a tree would pass, if any. `parameters` are its nodes' own."""
        if neurons > self.neurons:
            return "max_neurons"
        total = parameters + output_weights
        return "max_parameters" if total > self.parameters or total + output_weights > self.saved else None

    def pruned(
        self, tree: Partition, errors: Array, price: float, sizes: Index, answers: Array
    ) -> tuple[Partition, Limit | None]:
        """`Partition.pruned` to fit. `sizes` are the nodes' parameters. A leaf with no answers feeds one cluster."""
        fan_out = np.maximum(np.count_nonzero(answers, axis=1), answers.shape[1] == 0)

        def excess(shape: Partition) -> Limit | None:
            return self.excess(len(shape) - 1, sizes[shape.origin[1:]].sum(), fan_out[shape.origin[shape.leaves]].sum())

        return tree.pruned(errors, price, excess)


class NamedTree(NamedTuple):
    shape: Partition
    names: Sequence[str]
    units: Iterable[tuple[tuple[str, ...], Array, float, Array | None]]
    """Each node's sources, weights, bias and centre. The root has no competitor, so it has none, and no neuron."""
    answers: Array
    """(leaves, outputs)."""


def install(network: Network, trees: Sequence[NamedTree], leaf_role: str) -> None:
    """Make the network these trees, under outputs that average their answers, in one edit.

    A node's children compete in the group of its name. A leaf feeds only the outputs to which it adds something, and
    a lone root is a bias.
    """
    winner, linear, neurons = Winner(), network.activation("linear"), {}
    leaves, shares, bias = [], [trees[0].answers[:0]], np.zeros(trees[0].answers.shape[1])
    for shape, names, units, answers in trees:
        roles = np.where(np.diff(shape.first_child), "branch", leaf_role).tolist()
        for name, above, unit, role in zip(names[1:], shape.parent[1:].tolist(), units, roles[1:], strict=True):
            neurons[name] = Neuron(winner, *unit, names[above] if above else None, names[above], role)
        if len(shape) == 1:
            bias += answers[0] / len(trees)
        else:
            leaves += [names[leaf] for leaf in shape.leaves.tolist()]
            shares.append(answers / len(trees))
    sources, outputs = np.array(leaves, dtype=object), {}
    for number, column in enumerate(np.vstack(shares).T):
        fed = column != 0
        output = Neuron(linear, tuple(sources[fed]), column[fed], bias[number], role="output")
        outputs[f"{network.prefix}output{number + 1}"] = output
    network.edit(neurons | outputs, remove=network.neurons)
    network.set_outputs(list(outputs))

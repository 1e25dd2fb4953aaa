"""A tree over the training rows, held in arrays: how it is pruned, and how it enters a network."""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from neurogrow import Network, Neuron, limits
from neurogrow.toolkit import Array, Index, Mask
from neurogrow_plugins.strategies.trees import _partition_kernel as sweeps

Limit: TypeAlias = Literal["max_neurons", "max_parameters"]

BISECTIONS = 20


@dataclass(frozen=True, eq=False)
class Partition:
    """Node 0 is the root. Nodes are numbered breadth first, so siblings are neighbours."""

    parent: Index
    home: Index
    """Each row's leaf."""
    origin: Index
    """Each node's number in the tree that this one was made from."""

    @classmethod
    def of(cls, parent: Index, home: Index) -> "Partition":
        """From nodes in any order after the root. Empty nodes and the parents of only children are dropped."""
        origin, above = sweeps.renumber(parent, home)
        number = np.empty(len(parent), dtype=np.intp)
        number[origin] = np.arange(len(origin))
        return cls(above, number[home], origin)

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def first_child(self) -> Index:
        """The children of node n are `first_child[n] : first_child[n + 1]`."""
        return np.searchsorted(self.parent, np.arange(len(self) + 1))

    @cached_property
    def leaves(self) -> Index:
        return np.flatnonzero(np.diff(self.first_child) == 0)

    def totals(self, values: Array, weights: Array) -> Array:
        """For each node, the weighted sum of `values`, (rows, columns), over the rows below it."""
        return sweeps.totals(self.parent, self.home, np.ascontiguousarray(values), np.ascontiguousarray(weights))

    def mass(self, weights: Array) -> Array:
        return self.totals(np.ones((len(weights), 1)), weights)[:, 0]

    def means(self, values: Array, weights: Array) -> Array:
        means = self.totals(values, weights)
        means /= self.mass(weights)[:, None]
        return means

    def scatter(self, values: Array, weights: Array) -> Array:
        """For each node, the weighted sum of its rows' squared distances from their mean."""
        sums = self.totals(values, weights)
        squares = self.mass(weights * np.einsum("ij,ij->i", values, values))
        return np.asarray(np.maximum(squares - np.einsum("ij,ij->i", sums, sums) / self.mass(weights), 0))

    def uniform(self, kinds: Index) -> Mask:
        """The nodes whose rows are all of one kind."""
        sample = np.zeros(len(self), dtype=np.intp)
        sample[self.home] = kinds
        mixed = np.zeros(len(self), dtype=bool)
        mixed[self.home[kinds != sample[self.home]]] = True
        # Where leaves of different kinds first meet, some child's mean kind is not its parent's.
        means = self.means(kinds[:, None].astype(float), np.ones(len(kinds)))[:, 0]
        mixed[self.parent[1:][means[1:] != means[self.parent[1:]]]] = True
        return ~self.above(mixed)

    def above(self, marked: Mask) -> Mask:
        """The marked nodes and their ancestors."""
        nodes = np.flatnonzero(marked)
        return sweeps.totals(self.parent, nodes, np.ones((len(nodes), 1)), np.ones(len(nodes)))[:, 0] > 0

    def highest(self, marked: Mask) -> Index:
        """Each node's highest marked ancestor, or else the node itself."""
        return sweeps.highest(self.parent, marked)

    def collapsed(self, marked: Mask) -> "Partition":
        """The tree in which the marked nodes are leaves."""
        return self.of(self.parent, self.highest(marked)[self.home])

    def pruned(
        self, errors: Array, price: float, excess: Callable[["Partition"], Limit | None]
    ) -> tuple["Partition", Limit | None]:
        """Cost-complexity pruning (Breiman et al. 1984): the subtree with the least errors + price·nodes.

        `errors` are each node's as a leaf. If `excess` names a limit that this subtree passes, the price
        rises until it does not, and that limit is returned too.
        """

        def stops(price: float) -> Mask:
            return sweeps.not_worth_splitting(self.parent, errors, price)

        wanted = self.collapsed(stops(price)) if price else replace(self, origin=np.arange(len(self)))
        if not (limit := excess(wanted)):
            return wanted, None
        high = float(errors[0]) or 1.0
        low = max(price, 1e-12 * high)
        for _ in range(BISECTIONS):
            middle = (low * high) ** 0.5
            low, high = (middle, high) if excess(self.collapsed(stops(middle))) else (low, middle)
        # The next cheaper subtree can be far larger, so the room left is filled with its top levels.
        small, large, numbers = stops(high), stops(low), np.arange(len(self))
        small = small[self.highest(small)]

        def opened(count: int) -> Partition:
            return self.collapsed(np.where(numbers < count, large, small))

        return opened(bisect(range(1, len(self)), False, key=lambda count: bool(excess(opened(count))))), limit


@dataclass(frozen=True)
class Room:
    """What one tree may take of a network's budget, once the outputs have had theirs."""

    neurons: int
    parameters: int
    saved: int
    """A saved model names the leaf beside each output weight, so towards its limit those count twice."""

    @classmethod
    def of(cls, network: Network, outputs: int, trees: int = 1) -> "Room":
        budget = network.budget
        return cls(
            *((most - outputs) // trees for most in (budget.max_neurons, budget.max_parameters, limits.PARAMETERS))
        )

    def excess(self, neurons: int, parameters: int, output_weights: int) -> Limit | None:
        """The limit that such a tree would pass, if any. `parameters` are its nodes' own."""
        if neurons > self.neurons:
            return "max_neurons"
        total = parameters + output_weights
        return "max_parameters" if total > self.parameters or total + output_weights > self.saved else None


def sum_over_leaves(network: Network, trees: Sequence[tuple[Partition, Sequence[str], Array]]) -> dict[str, Neuron]:
    """Outputs that average the trees' answers. Each tree has its nodes' names and its answers, (leaves, outputs).

    A leaf feeds only the outputs to which it adds something. A root has no neuron, so a lone root is a bias.
    """
    sources, shares, bias = [], [trees[0][2][:0]], np.zeros(trees[0][2].shape[1])
    for shape, names, answers in trees:
        if len(shape) == 1:
            bias += answers[0] / len(trees)
        else:
            sources += [names[leaf] for leaf in shape.leaves.tolist()]
            shares.append(answers / len(trees))
    linear, leaves, outputs = network.activation("linear"), np.array(sources, dtype=object), {}
    for number, column in enumerate(np.vstack(shares).T):
        fed = column != 0
        neuron = Neuron(linear, tuple(leaves[fed]), column[fed], bias[number], role="output")
        outputs[f"{network.prefix}output{number + 1}"] = neuron
    return outputs

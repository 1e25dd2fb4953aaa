"""A tree over the training rows, held in arrays: how it is pruned, and how it enters a network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neurogrow import Array, Index, Mask, Network, Neuron, limits
from neurogrow_plugins.strategies import _partition_kernel as sweeps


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
        ones, values = np.ones(len(kinds)), kinds.astype(float)
        sample = np.zeros(len(self))
        sample[self.home] = values
        rows, sums = self.mass(ones), self.mass(values)
        mixed = self.mass((values != sample[self.home]).astype(float)) > 0
        # A node is mixed if a leaf below it is, or if some node below it has another mean than its parent.
        differs = np.append(False, sums[1:] / rows[1:] != (sums / rows)[self.parent[1:]])
        mixed[self.parent[differs]] = True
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

    def pruned(self, errors: Array, price: float, fits: Callable[["Partition"], bool]) -> "Partition":
        """Cost-complexity pruning (Breiman et al. 1984): the subtree with the least errors + price·nodes.

        `errors` are each node's as a leaf. The price rises until the subtree `fits`, or is only the root.
        """
        # Slightly unequal prices let equally useful branches go one by one, not all at once.
        shares = np.linspace(1, 1.001, len(self))

        def at(price: float) -> Partition:
            return self.collapsed(sweeps.not_worth_splitting(self.parent, errors, price * shares))

        best = at(price) if price else self.collapsed(np.zeros(len(self), dtype=bool))
        if fits(best):
            return best
        high = float(errors[0]) or 1.0
        low, best = max(price, 1e-12 * high), at(high)
        for _ in range(28):
            middle = (low * high) ** 0.5
            if fits(trial := at(middle)):
                high, best = middle, trial
            else:
                low = middle
        return best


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

    def holds(self, neurons: int, parameters: int, output_weights: int) -> bool:
        total = parameters + output_weights
        return neurons <= self.neurons and total <= self.parameters and total + output_weights <= self.saved


def sum_over_leaves(network: Network, leaves: Sequence[str], answers: Array, bias: Array) -> dict[str, Neuron]:
    """An output for each column of `answers`, (leaves, outputs), fed by the leaves that add something to it."""
    linear, names = network.activation("linear"), np.array(leaves, dtype=object)
    return {
        f"{network.prefix}output{number}": Neuron(
            linear, tuple(names[column != 0]), column[column != 0], base, role="output"
        )
        for number, (column, base) in enumerate(zip(answers.T, bias, strict=True), 1)
    }

"""A tree over the training rows, held in arrays, and how it is pruned."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from neurogrow import kernel
from neurogrow.toolkit import Array, Index, Mask

Limit: TypeAlias = Literal["max_neurons", "max_parameters"]

BISECTIONS = 20


@dataclass(frozen=True, eq=False)
class Partition:
    """Node 0 is the root, whose parent is -1. Nodes are numbered breadth first, so siblings are neighbours."""

    parent: Index
    home: Index
    """Each row's leaf."""
    origin: Index
    """Each node's number in the tree that this one was made from."""

    @classmethod
    def of(cls, parent: Index, home: Index) -> "Partition":
        """From nodes in any order after the root. Empty nodes and the parents of only children are dropped."""
        origin, above = _renumber(parent, home)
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
        return _totals(self.parent, self.home, np.ascontiguousarray(values), np.ascontiguousarray(weights))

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
        return _totals(self.parent, nodes, np.ones((len(nodes), 1)), np.ones(len(nodes)))[:, 0] > 0

    def highest(self, marked: Mask) -> Index:
        """Each node's highest marked ancestor, or else the node itself."""
        return _highest(self.parent, marked)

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
            return _not_worth_splitting(self.parent, errors, price)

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


@kernel
def _renumber(parent: Index, home: Index) -> tuple[Index, Index]:
    """The old numbers, breadth first, of the nodes that stay, and their new parents.

    A node with no row below it goes, and an only child's parent gives way to it.
    """
    size = len(parent)
    eldest, younger = np.full(size, -1), np.full(size, -1)
    filled = np.full(size, 0)
    for node in home:
        while node >= 0 and not filled[node]:
            filled[node] = 1
            node = parent[node]
    for node in range(size - 1, 0, -1):
        if filled[node]:
            younger[node], eldest[parent[node]] = eldest[parent[node]], node
    old, above = np.full(size, 0), np.full(size, -1)
    done, found = 0, 1
    while done < found:
        while eldest[old[done]] >= 0 and younger[eldest[old[done]]] < 0:
            old[done] = eldest[old[done]]
        child = eldest[old[done]]
        while child >= 0:
            old[found], above[found] = child, done
            found += 1
            child = younger[child]
        done += 1
    return old[:found], above[:found]


@kernel
def _totals(parent: Index, home: Index, values: Array, weights: Array) -> Array:
    """The weighted sums of the rows' values below each node. Here and below, parents precede children."""
    sums = np.zeros((len(parent), values.shape[1]))
    for row in range(len(home)):
        for i in range(values.shape[1]):
            sums[home[row], i] += weights[row] * values[row, i]
    for node in range(len(parent) - 1, 0, -1):
        for i in range(values.shape[1]):
            sums[parent[node], i] += sums[node, i]
    return sums


@kernel
def _highest(parent: Index, marked: Mask) -> Index:
    """Each node's highest marked ancestor, or else the node itself."""
    top = np.full(len(parent), 0)
    for node in range(1, len(parent)):
        above = top[parent[node]]
        top[node] = above if marked[above] else node
    return top


@kernel
def _not_worth_splitting(parent: Index, errors: Array, price: float) -> Mask:
    """The leaves of the subtree with the least errors + price·nodes, and the nodes that would be, if reached."""
    below, inner = np.zeros(len(parent)), np.full(len(parent), False)
    stop = np.full(len(parent), True)
    for node in range(len(parent) - 1, -1, -1):
        stop[node] = not inner[node] or errors[node] <= below[node]
        if node:
            below[parent[node]] += price + (errors[node] if stop[node] else below[node])
            inner[parent[node]] = True
    return stop

"""Sweeps over a tree's nodes. `parent[0]` is -1, and `home` gives each row's leaf."""

import numpy as np

from neurogrow import kernel
from neurogrow.toolkit import Array, Index, Mask


@kernel
def renumber(parent: Index, home: Index) -> tuple[Index, Index]:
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
def totals(parent: Index, home: Index, values: Array, weights: Array) -> Array:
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
def highest(parent: Index, marked: Mask) -> Index:
    """Each node's highest marked ancestor, or else the node itself."""
    top = np.full(len(parent), 0)
    for node in range(1, len(parent)):
        above = top[parent[node]]
        top[node] = above if marked[above] else node
    return top


@kernel
def not_worth_splitting(parent: Index, errors: Array, price: float) -> Mask:
    """The leaves of the subtree with the least errors + price·nodes, and the nodes that would be, if reached."""
    below, inner = np.zeros(len(parent)), np.full(len(parent), False)
    stop = np.full(len(parent), True)
    for node in range(len(parent) - 1, -1, -1):
        stop[node] = not inner[node] or errors[node] <= below[node]
        if node:
            below[parent[node]] += price + (errors[node] if stop[node] else below[node])
            inner[parent[node]] = True
    return stop

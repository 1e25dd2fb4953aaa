"""Running a tree at the cost of its depth."""

import numpy as np

from neurogrow.arrays import Array
from neurogrow.components.activation import TIE_TOLERANCE
from neurogrow.executor.plan import Tree


def descend(tree: Tree, signals: Array) -> Array:
    """Send all rows down the tree together, a level at a time, and sum the payloads on their paths."""
    total = np.zeros((len(signals), tree.payload.shape[1]))
    rows = np.arange(len(signals))
    at = np.zeros(len(signals), dtype=np.intp)
    while len(rows):
        count = tree.count[at]
        starts = np.cumsum(count) - count
        rivals = np.arange(count.sum()) + np.repeat(tree.first[at] - starts, count)
        seen = signals[np.repeat(rows, count)]
        if tree.centres is not None:
            seen = np.square(seen - tree.centres[rivals])
        score = np.einsum("ij,ij->i", seen, tree.weights[rivals]) + tree.bias[rivals]
        if tree.centres is not None:
            score = -score
        best = np.maximum.reduceat(score, starts)
        beaten = score < np.repeat(best - TIE_TOLERANCE * np.abs(best), count)
        at = np.minimum.reduceat(np.where(beaten, len(tree.count), rivals), starts)
        total[rows] += tree.payload[at]
        going = tree.count[at] > 0
        rows, at = rows[going], at[going]
    return total

"""Running a tree at the cost of its depth."""

from weakref import WeakKeyDictionary

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.components.activation import TIE_TOLERANCE
from neurogrow.executor.field import fields
from neurogrow.executor.plan import Tree

BLOCK_VALUES = 1 << 16
"""A level's rows compete in pieces that gather about this many weights, which stay in the processor's cache."""

_descents: WeakKeyDictionary[Tree, "_Descent"] = WeakKeyDictionary()


def descend(tree: Tree, signals: Array) -> Array:
    """Send all rows down the tree together, a level at a time, and sum the payloads on their paths."""
    if (descent := _descents.get(tree)) is None:
        descent = _descents[tree] = _Descent(tree)
    return descent.run(np.ascontiguousarray(signals, dtype=np.float64))


class _Descent:
    """What is worked out once for a tree, so that no call costs its size."""

    def __init__(self, tree: Tree) -> None:
        self.first, self.count = tree.first, tree.count
        self.weights, self.centres = tree.weights, tree.centres
        self.bias = tree.bias if tree.bias.any() else None
        self.metric = tree.weights[:1] if (tree.weights == tree.weights[0]).all() else None
        """The weights, if all nodes have the same, as the prototypes of one tree do."""
        self.sums = tree.payload.copy()
        """The sum of the payloads on the path to each node."""
        level = np.zeros(1, dtype=np.intp)
        while len(level):
            above, level = np.repeat(level, self.count[level]), self._children(level)[0]
            self.sums[level] += self.sums[above]

    def run(self, signals: Array) -> Array:
        at = np.zeros(len(signals), dtype=np.intp)
        rows = np.arange(len(signals))
        while len(rows):
            nodes = at[rows]
            pieces = 1 + self.count[nodes].sum() * signals.shape[1] // BLOCK_VALUES
            size = -(-len(rows) // pieces)
            for start in range(0, len(rows), size):
                piece = rows[start : start + size]
                at[piece] = self._winners(nodes[start : start + size], signals.take(piece, axis=0))
            rows = rows[self.count[at[rows]] > 0]
        return self.sums.take(at, axis=0)

    def _children(self, nodes: Index) -> tuple[Index, Index]:
        """The nodes' children in one list, and where each node's begin."""
        count = self.count[nodes]
        starts = count.cumsum() - count
        children = (self.first[nodes] - starts).repeat(count)
        children += np.arange(len(children))
        return children, starts

    def _winners(self, nodes: Index, signals: Array) -> Index:
        """For each row, the child of its node that wins: the first that ties with the best."""
        count, (children, starts) = self.count[nodes], self._children(nodes)
        weights = self.weights.take(children, axis=0)[:, None] if self.metric is None else self.metric
        centres = None if self.centres is None else self.centres.take(children, axis=0)[:, None]
        bias = 0.0 if self.bias is None else self.bias[children, None]
        field = fields(signals.repeat(count, axis=0), weights, bias, centres, None)[:, 0]
        score = field if centres is None else -field
        best = np.maximum.reduceat(score, starts)
        children[score < (best - TIE_TOLERANCE * np.abs(best)).repeat(count)] = len(self.count)
        return np.minimum.reduceat(children, starts)

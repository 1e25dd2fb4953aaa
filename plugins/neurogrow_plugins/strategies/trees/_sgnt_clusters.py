"""Cutting a prototype tree into clusters."""

import numpy as np

from neurogrow.toolkit import Array, Index
from neurogrow_plugins.strategies.trees._sgnt_tree import PrototypeTree

SPARE_BRANCHES = 60
MAX_CHOSEN_CLUSTERS = 20


def cut(tree: PrototypeTree, clusters: int | None) -> Array:
    """Each leaf's cluster, one-hot, the heaviest first. There are fewer clusters only if there are fewer leaves.

    The tree is cut into more branches than clusters, since a node near the root can straddle two clusters.
    Ward's method (1963) then joins the branches.
    """
    shape = tree.shape
    branches = _branches(tree, max(clusters or 0, MAX_CHOSEN_CLUSTERS) + SPARE_BRANCHES)
    mass = tree.mass[branches]
    joins = _ward(tree.centres[branches] * tree.metric**0.5, mass, clusters or 1)
    if clusters is None:
        joins = joins[: len(branches) - _best_count(tree, [cost for _, _, cost in joins])]
    group = np.arange(len(branches))
    for kept, absorbed, _ in joins:
        group[group == absorbed] = kept
    rank = np.argsort(np.argsort(-np.bincount(group, mass), kind="stable"))
    cluster = np.full(len(shape), -1)
    cluster[branches] = rank[group]
    of_leaves = cluster[shape.highest(cluster >= 0)[shape.leaves]]
    return np.eye(cluster.max() + 1).take(of_leaves, axis=0)


def _branches(tree: PrototypeTree, count: int) -> Index:
    """Open the most scattered node, again and again, until there are `count` branches or only leaves."""
    first, branches = tree.shape.first_child, [0]
    while len(branches) < count and (inner := [node for node in branches if first[node] < first[node + 1]]):
        widest = inner[int(tree.errors[inner].argmax())]
        branches.remove(widest)
        branches += range(first[widest], first[widest + 1])
    return np.array(branches)


def _ward(centres: Array, mass: Array, until: int) -> list[tuple[int, int, float]]:
    """The joins in order, down to `until` groups: the group kept, the one absorbed, and the rise in scatter."""
    centres, mass, gone = centres.copy(), mass.copy(), np.zeros(len(mass), dtype=bool)

    def rises(group: int) -> Array:
        rise = np.square(centres - centres[group]).sum(axis=1) * mass * mass[group] / (mass + mass[group])
        rise[gone] = rise[group] = np.inf
        return np.asarray(rise)

    costs, joins = np.array([rises(group) for group in range(len(mass))]), []
    for _ in range(len(mass) - until):
        kept, absorbed = divmod(int(costs.argmin()), len(mass))
        joins.append((kept, absorbed, float(costs[kept, absorbed])))
        mass[kept] += mass[absorbed]
        centres[kept] += mass[absorbed] / mass[kept] * (centres[absorbed] - centres[kept])
        gone[absorbed] = True
        costs[kept] = costs[:, kept] = rises(kept)
        costs[absorbed] = costs[:, absorbed] = np.inf
    return joins


def _best_count(tree: PrototypeTree, rises: list[float]) -> int:
    """The number of clusters with the best variance ratio (Caliński and Harabasz 1974)."""
    patterns = len(tree.patterns.inputs)
    between = np.cumsum(rises[::-1])[: min(MAX_CHOSEN_CLUSTERS, patterns // 2) - 1]
    if not len(between):
        return min(2, len(rises) + 1)
    counts = np.arange(2, len(between) + 2)
    within = np.maximum(tree.errors[0] - between, 1e-12 * tree.errors[0])
    return int(counts[(between / (counts - 1) / within * (patterns - counts)).argmax()])

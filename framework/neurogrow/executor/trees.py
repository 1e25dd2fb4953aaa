"""Recognising the groups of a network that form a decision tree, and running that at the cost of its depth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.components.activation import TIE_TOLERANCE, Winner
from neurogrow.executor.field import fields
from neurogrow.executor.plan import Tree
from neurogrow.network.neuron import Neuron

BLOCK_VALUES = 1 << 16
"""A level's rows compete in pieces that gather about this many weights, which stay in the processor's cache."""


@dataclass(frozen=True)
class Branching:
    """A tree's shape in the numbering of `Tree`, where `nodes[0]` is node 1."""

    nodes: list[str]
    sources: tuple[str, ...]
    first: list[int]
    count: list[int]
    depth: int
    readers: list[str]


def find_trees(
    neurons: Mapping[str, Neuron], groups: Mapping[str, Sequence[str]], wanted: set[str]
) -> dict[str, Branching]:
    """The trees, by root group. Gated neurons of any other shape run as ordinary layers.

    A tree's nodes all read the same sources (a constant reads none), each gates at most one group, and their outputs go
    only into weighted sums outside any tree.
    """
    gated: dict[str, set[str | None]] = {}
    for neuron in neurons.values():
        if neuron.gate is not None:
            gated.setdefault(neuron.gate, set()).add(neuron.group)
    if not gated:
        return {}
    readers: dict[str, list[str]] = {}
    for name, neuron in neurons.items():
        for source in neuron.sources:
            readers.setdefault(source, []).append(name)
    branching = {neurons[name].group for name in gated if name in neurons} - {None}

    def plain_sum(neuron: Neuron) -> bool:
        return neuron.is_sum and neuron.gate is None and neuron.group not in branching

    def tree_from(root: str) -> Branching | None:
        nodes = list(groups[root])
        sources: tuple[str, ...] = ()
        distances = neurons[nodes[0]].centre is not None
        first, count, depths = [1], [len(nodes)], [1] * len(nodes)
        for position, name in enumerate(nodes):  # breadth first: the list grows as it is read
            node, below = neurons[name], gated.get(name, set())
            sources = sources or node.sources
            alike = (node.centre is not None) == distances and (node.sources == sources or not node.sources)
            if not (alike and isinstance(node.activation, Winner)) or name in wanted:
                return None
            if len(below) > 1 or None in below:
                return None
            children = [child for group in below if group is not None for child in groups[group]]
            first.append(len(nodes) + 1 if children else 0)
            count.append(len(children))
            nodes += children
            depths += [depths[position] + 1] * len(children)
        reading = list(dict.fromkeys(reader for name in nodes for reader in readers.get(name, ())))
        if not all(plain_sum(neurons[name]) for name in reading):
            return None
        return Branching(nodes, sources, first, count, depths[-1], reading)

    roots = (group for group, members in groups.items() if group in branching and neurons[members[0]].gate is None)
    return {root: tree for root in roots if (tree := tree_from(root))}


def descend(tree: Tree, signals: Array) -> Array:
    """Send all rows down the tree together, a level at a time, and sum the payloads on their paths."""
    signals = np.ascontiguousarray(signals, dtype=np.float64)
    at = np.zeros(len(signals), dtype=np.intp)
    rows = np.arange(len(signals))
    while len(rows):
        nodes = at[rows]
        pieces = 1 + tree.count[nodes].sum() * signals.shape[1] // BLOCK_VALUES
        size = -(-len(rows) // pieces)
        for start in range(0, len(rows), size):
            piece = rows[start : start + size]
            at[piece] = _winners(tree, nodes[start : start + size], signals.take(piece, axis=0))
        rows = rows[tree.count[at[rows]] > 0]
    return tree.path_sums.take(at, axis=0)


def _winners(tree: Tree, nodes: Index, signals: Array) -> Index:
    """For each row, the child of its node that wins: the first that ties with the best."""
    count, (children, starts) = tree.count[nodes], tree.children(nodes)
    weights = tree.weights[:1] if tree.shares_weights else tree.weights.take(children, axis=0)[:, None]
    centres = None if tree.centres is None else tree.centres.take(children, axis=0)[:, None]
    field = fields(signals.repeat(count, axis=0), weights, tree.bias.take(children)[:, None], centres, None)[:, 0]
    score = field if centres is None else -field
    best = np.maximum.reduceat(score, starts)
    children[score < (best - TIE_TOLERANCE * np.abs(best)).repeat(count)] = len(tree.count)
    return np.minimum.reduceat(children, starts)

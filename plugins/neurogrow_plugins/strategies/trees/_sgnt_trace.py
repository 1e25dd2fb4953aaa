"""Growing and reshaping a prototype tree, and telling a trace of each change.

While rows are inserted, nodes are numbered as they are made, from the root's 0. Reshaping numbers them anew, so
from then on a node goes by the rows below it.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from neurogrow import Network, Task
from neurogrow.toolkit import Array, Index
from neurogrow_plugins.strategies.trees._network import install
from neurogrow_plugins.strategies.trees._sgnt_tree import Patterns, PrototypeTree


@dataclass(frozen=True)
class TreeTrace:
    """Each method gives the changed tree, and tells of it only if someone listens."""

    network: Network
    task: Task
    tree: int | None
    """Its number, in an ensemble."""

    def generated(self, patterns: Patterns, metric: Array, max_children: int, order: Index) -> PrototypeTree:
        def preview(count: int) -> Network:
            seen = order[:count]
            some = Patterns(patterns.inputs[seen], patterns.targets[seen], patterns.weights[seen], patterns.kinds[seen])
            tree = PrototypeTree.generated(some, metric, max_children, np.arange(count))
            network = Network({name: self.network.width(name) for name in self.network.inputs}, self.network.registry)
            install(network, [tree.named(network, "node")], "prototype")
            return network

        def tell_insertions(log: Array) -> None:
            self._tell("root", row=patterns.numbers[order[0]], inputs=patterns.inputs[order[0]])
            size, centres, children = 1, {0: patterns.inputs[order[0]]}, defaultdict[int, list[int]](list)
            ends = np.flatnonzero(log[:, 2] == 0) + 1  # a row's last update is the root's
            for count, updates in enumerate(np.split(log, ends)[:-1], 2):
                row, new_size, winner = updates[0, :3].astype(int).tolist()
                inputs, path = patterns.inputs[row], updates[::-1, 2].astype(int).tolist()
                distances = [
                    {f"node {n}": np.sqrt(np.square(centres[n] - inputs) @ metric) for n in (node, *children[node])}
                    for node in path
                    if children[node] or not node
                ]
                full = [node for node in path if len(children[node]) >= max_children]
                self._tell(
                    "insertion",
                    preview=None if self.tree else partial(preview, count),
                    row=patterns.numbers[row],
                    inputs=inputs,
                    distances=distances,
                    **{"too_full_to_win": full} if full else {},
                    winner=winner,
                    **{"copy_of_winner": size} if new_size - size == 2 else {},
                    leaf=new_size - 1,
                    centres=[{"node": int(update[2]), "centre": update[3:]} for update in updates],
                )
                centres |= {size: centres[winner], new_size - 1: inputs}
                centres |= {int(update[2]): update[3:] for update in updates}
                children[winner] += range(size, new_size)
                size = new_size

        watch = tell_insertions if self.task.trace else None
        return PrototypeTree.generated(patterns, metric, max_children, order, watch)

    def balanced_vertically(self, tree: PrototypeTree) -> PrototypeTree:
        parent = tree.shape.parent
        for node in tree.rising if self.task.trace else ():
            above = {"parent": tree.centres[parent[node]], "grandparent": tree.centres[parent[parent[node]]]}
            self._tell("moved up", **_node(tree, node), **above)
        return tree.balanced_vertically()

    def balanced_horizontally(self, tree: PrototypeTree) -> PrototypeTree:
        after = tree.balanced_horizontally()
        for node in np.flatnonzero(after.shape.origin >= len(tree.shape)) if self.task.trace else ():
            pair = range(*after.shape.first_child[node : node + 2])
            self._tell("paired", siblings=[_node(after, child) for child in pair], centre=after.centres[node])
        return after

    def pruned(self, before: PrototypeTree, after: PrototypeTree, why: str) -> PrototypeTree:
        """`after` is `before` with some branches collapsed into leaves."""
        for leaf in after.shape.leaves if self.task.trace else ():
            if np.ptp(before.shape.home[after.shape.home == leaf]):
                self._tell("pruned", why=why, **_node(after, leaf))
        return after

    def regrouped(self, before: PrototypeTree, after: PrototypeTree, why: str) -> PrototypeTree:
        """`after` has sent some rows to other leaves."""
        if self.task.trace:
            old, new = ([_node(tree, leaf) for leaf in tree.shape.leaves] for tree in (before, after))
            known = {tuple(leaf["rows"]) for leaf in old}
            if changed := [leaf for leaf in new if tuple(leaf["rows"]) not in known]:
                self._tell("regrouped", why=why, leaves_before=len(old), leaves=len(new), new_leaves=changed)
        return after

    def _tell(self, event: str, **facts: Any) -> None:
        assert self.task.trace
        self.task.trace(event, **{"tree": self.tree} if self.tree else {}, **facts)


def _node(tree: PrototypeTree, node: int) -> dict[str, Any]:
    below = tree.shape.highest(np.arange(len(tree.shape)) == node)[tree.shape.home] == node
    return {"rows": sorted(tree.patterns.numbers[below].tolist()), "centre": tree.centres[node]}

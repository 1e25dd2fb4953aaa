"""One self-generating neural tree, and the ways to reshape it. A node is always the mean of the rows below it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Task
from neurogrow.toolkit import Array, Index, Mask, distinct_rows
from neurogrow_plugins.strategies.trees import _sgnt_kernel as loops
from neurogrow_plugins.strategies.trees._network import NamedTree, Room
from neurogrow_plugins.strategies.trees._partition import Limit, Partition

SETTLING_ROUNDS = 1000


@dataclass(frozen=True, eq=False)
class Patterns:
    """A task's distinct inputs, each with the mean of its targets. Patterns of one kind have equal targets."""

    inputs: Array
    targets: Array
    weights: Array
    kinds: Index
    numbers: Index = field(default_factory=lambda: np.empty(0, np.intp))
    """In a trace, their rows' numbers in the table."""

    @classmethod
    def of(cls, task: Task) -> Self:
        task = task if task.weights.all() else task.subset(task.weights > 0)
        first, number = distinct_rows(task.inputs)
        weights, targets = np.bincount(number, task.weights).astype(float), task.targets[first]
        repeated = len(first) < len(task)
        if repeated:
            targets = np.zeros_like(targets)
            np.add.at(targets, number, task.targets * (task.weights / weights[number])[:, None])
        if task.has_labels and not repeated:
            kinds = task.classes[first]
        else:
            kinds = distinct_rows(targets)[1] if task.n_outputs else np.arange(len(first))
        numbers = task.row_numbers[first] if task.trace else task.row_numbers
        return cls(np.ascontiguousarray(task.inputs[first], dtype=float), targets, weights, kinds, numbers)

    def relevance(self) -> Array:
        """Each input's squared correlation with the targets, summed over them; the mean is 1, and none is 0."""
        shares = self.weights / self.weights.sum()
        inputs, targets = self.inputs - shares @ self.inputs, self.targets - shares @ self.targets
        spreads = np.outer(shares @ np.square(inputs), shares @ np.square(targets))
        squares = (np.square(inputs.T @ (shares[:, None] * targets)) / np.maximum(spreads, 1e-300)).sum(axis=1)
        squares += 1e-3 * squares.mean() + 1e-12
        return np.asarray(squares / squares.mean())


@dataclass(frozen=True, eq=False)
class PrototypeTree:
    patterns: Patterns
    metric: Array
    """The attribute weights."""
    shape: Partition
    centres: Array

    @classmethod
    def of(cls, patterns: Patterns, metric: Array, parent: Index, home: Index) -> Self:
        shape = Partition.of(parent, home)
        return cls(patterns, metric, shape, shape.means(patterns.inputs, patterns.weights))

    @classmethod
    def generated(
        cls,
        patterns: Patterns,
        metric: Array,
        max_children: int,
        order: Index,
        watch: Callable[[Array], None] | None = None,
    ) -> Self:
        """One pass over the patterns, which leaves each in a leaf of its own. `watch` gets the log of its updates."""
        generate = partial(loops.generate, patterns.inputs, patterns.weights, metric, order, max_children)
        parent, home, updates = generate(np.empty((0, 0)))
        if watch:
            generate(log := np.empty((updates, 3 + len(metric))))  # only now is its length known
            watch(log)
        return cls.of(patterns, metric, parent, home)

    @cached_property
    def answers(self) -> Array:
        """Each node's mean targets: for classes, their shares."""
        return self.shape.means(self.patterns.targets, self.patterns.weights)

    @cached_property
    def mass(self) -> Array:
        return self.shape.mass(self.patterns.weights)

    @cached_property
    def errors(self) -> Array:
        """Each node's squared error as a leaf: of the targets or, if there are none, of the inputs."""
        rows = self.patterns
        return self.shape.scatter(rows.targets if rows.targets.size else rows.inputs * self.metric**0.5, rows.weights)

    @cached_property
    def stored_metric(self) -> Array:
        """A neuron with no weights counts all its inputs equally."""
        return np.empty(0) if (self.metric == 1).all() else self.metric.copy()

    def named(self, network: Network, stem: str, answers: Array | None = None) -> NamedTree:
        """Node n is `stem` and n. By default each leaf gives its own answers."""
        sources, metric, centres = tuple(network.inputs), self.stored_metric, self.centres.view()
        metric.flags.writeable = centres.flags.writeable = False  # so that the neurons share them
        names = [f"{network.prefix}{stem}{node}" for node in range(len(self.shape))]
        units = ((sources, metric, 0.0, centre) for centre in centres[1:])
        return NamedTree(self.shape, names, units, self.answers[self.shape.leaves] if answers is None else answers)

    def pruned(self, price: float, room: Room) -> tuple[Self, Limit | None]:
        """The subtree that is worth `price` a node, in one pattern's mean error, and any limit that cut it further."""
        sizes = np.full(len(self.shape), len(self.metric) + len(self.stored_metric))
        price = price * self.errors[0] / len(self.shape.home)
        shape, limit = room.pruned(self.shape, self.errors, price, sizes, self.answers)
        return self.cut_to(shape), limit

    def narrowed(self, room: Room) -> Self:
        """If the root's children alone would pass the budget, the lightest give their rows to the others."""
        width, outputs = len(self.metric) + len(self.stored_metric), max(self.answers.shape[1], 1)
        children = np.flatnonzero(self.shape.parent == 0)
        count = len(children)
        while count > 2 and room.excess(count, count * width, count * outputs):
            count -= 1
        if count == len(children):
            return self
        lightest = np.zeros(len(self.shape), dtype=bool)
        lightest[children[np.argsort(-self.mass[children], kind="stable")[count:]]] = True
        return self.without(lightest[self.shape.highest(lightest)])

    def reshaped(self, parent: Index, home: Index) -> Self:
        return self.of(self.patterns, self.metric, parent, home)

    def cut_to(self, subtree: Partition) -> Self:
        return replace(self, shape=subtree, centres=self.centres[subtree.origin])

    def collapsed(self, nodes: Mask) -> Self:
        return self.cut_to(self.shape.collapsed(nodes))

    @cached_property
    def rising(self) -> Index:
        """The nodes that are nearer to their grandparent than to their parent."""
        parent = self.shape.parent
        nodes = np.flatnonzero(parent > 0)
        near, far = (
            np.square(self.centres[nodes] - self.centres[up[nodes]]) @ self.metric for up in (parent, parent[parent])
        )
        return np.asarray(nodes[far < near])

    def balanced_vertically(self) -> Self:
        """Each `rising` node moves up beside its parent."""
        moved = self.shape.parent.copy()
        moved[self.rising] = moved[moved[self.rising]]
        return self.reshaped(moved, self.shape.home)

    def balanced_horizontally(self) -> Self:
        """Two siblings that are nearer to each other than to their parent are grouped under a new node."""
        parent = loops.pair_siblings(self.shape.parent, self.shape.first_child, self.centres, self.metric)
        return self.reshaped(parent, self.shape.home)

    def presented_again(self) -> Self:
        """The patterns descend once more; branches that none enters are cut, and mixed leaves split."""
        return self.reshaped(*self._present(1)[:2])

    def settled(self) -> Self:
        """Presented until no pattern moves: each is then in the leaf that prediction takes it to, with its own kind."""
        parent, home, centres = self._present(SETTLING_ROUNDS)
        centres[0] = self.centres[0]
        # Means summed in another order could round differently, and send a pattern elsewhere.
        shape = Partition.of(parent, home)
        return replace(self, shape=shape, centres=centres[shape.origin])

    def _present(self, rounds: int) -> tuple[Index, Index, Array]:
        rows, first = self.patterns, self.shape.first_child
        return loops.present_again(first, self.centres, rows.inputs, rows.weights, self.metric, rows.kinds, rounds)

    def without(self, nodes: Mask) -> Self:
        """Remove nodes but not rows: a node's children move up, and a leaf's rows join the nearest leaves that stay."""
        shape, kept = self.shape, ~nodes
        kept[0] = True
        parent, home, alive = shape.parent.copy(), shape.home.copy(), shape.above(kept)
        loops.rehome(parent, shape.first_child, self.centres, alive, self.patterns.inputs, self.metric, home)
        while (orphans := np.flatnonzero(~kept[parent[1:]]) + 1).size:
            parent[orphans] = parent[parent[orphans]]
        return self.reshaped(parent, home)

    def anonymous(self, min_rows: int, rng: Generator) -> Self:
        """The tree without the prototypes that stand for too few patterns, or that coincide with one.

        Their rows stay in the tree. If they were dropped, a parent's mean less its children's would give them away.
        """
        inputs = self.patterns.inputs
        direction = rng.uniform(1, 2, inputs.shape[1])
        marks = np.sort(inputs @ direction)
        tree = self
        while True:
            own, slack = tree.centres @ direction, 1e-12 * (np.abs(tree.centres) @ direction + 1)
            copies = np.searchsorted(marks, own - slack) < np.searchsorted(marks, own + slack)
            revealing = copies | (tree.shape.mass(np.ones(len(inputs))) < min_rows)
            if not revealing[1:].any():
                return tree
            tree = tree.without(revealing)

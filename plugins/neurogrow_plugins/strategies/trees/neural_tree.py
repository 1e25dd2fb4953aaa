"""The neural tree network (Sankar and Mammone 1991, 1993)."""

import heapq
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Neuron, Rule, Steps, Strategy, Task, ThresholdRule, TrainingError
from neurogrow.toolkit import Array, BudgetReached, Index, Winner
from neurogrow_plugins.strategies.trees._neural_tree_nodes import divide
from neurogrow_plugins.strategies.trees._partition import Limit, Partition, Room, sum_over_leaves

OVERGROWTH = 2
"""The tree may grow to this many times the budget before it is pruned back."""


class NeuralTree(Strategy):
    """A pruned decision tree with a layer of perceptrons in each node (Sankar and Mammone 1991).

    Each step halves the price of a node, and gives the subtree with the least errors + price·nodes.
    Every node divides its rows, so with `exact` and enough budget no row is wrong.
    """

    name = "neural-tree"
    two_class = False
    default_rule = "l1"
    max_neurons = 2000
    patience = 6
    roles: ClassVar[Mapping[str, str]] = {
        "branch": "hands the rows that it wins to its children",
        "leaf": "answers for the rows that it wins",
        "output": "the answer of the winning leaf",
    }

    max_depth: int | None = Field(None, ge=1, description="The most decisions on the way to a leaf. Default: no limit.")

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        if not isinstance(rule, ThresholdRule):
            raise TrainingError(f"neural-tree trains its nodes by a rule's `fit`, which {rule.name} does not have")
        tree = PerceptronTree(task, self.max_depth)
        row = float(task.weights.mean())
        price = 0.0 if task.exact else tree.errors[0] / (2 * len(np.unique(task.classes)))
        while True:
            # A division adds two nodes or more, so it cannot pay where the errors cost less than that.
            while tree.worst_leaf_error > 2 * price and len(tree.parent) <= OVERGROWTH * network.budget.max_neurons:
                network.budget.check()
                tree.divide_worst_leaf(rule, rng)
            limit = tree.install(network, price)
            yield None
            if limit:
                raise BudgetReached(limit)
            if not price:
                return f"the tree has reached max_depth, {self.max_depth}" if self.max_depth else "the tree is complete"
            price = price / 2 if price > row / 2 else 0.0


class PerceptronTree:
    """Node 0 is the root. Every other node is a unit, which competes with its siblings for its parent's rows."""

    def __init__(self, task: Task, max_depth: int | None) -> None:
        self.task, self.max_depth = task, max_depth
        self.parent: list[int] = []
        self.units: list[Array] = []
        self.errors: list[float] = []
        """The weight of the rows that each node gets wrong as a leaf."""
        self.home = np.zeros(len(task), dtype=np.intp)
        self._mixed: list[tuple[float, int, int, Index]] = []
        self._add(-1, np.zeros(1 + task.inputs.shape[1]), np.arange(len(task)), 0)

    @property
    def worst_leaf_error(self) -> float:
        """The errors of the worst leaf that may yet be divided, or 0."""
        return -self._mixed[0][0] if self._mixed else 0.0

    def divide_worst_leaf(self, rule: ThresholdRule, rng: Generator) -> None:
        _, node, depth, rows = heapq.heappop(self._mixed)
        units, winners = divide(self.task, rows, rule, rng)
        for number, unit in enumerate(units if len(units) > 1 else ()):
            self._add(node, unit, rows[winners == number], depth + 1)

    def install(self, network: Network, price: float) -> Limit | None:
        """Make the network the subtree that is worth `price` a node. Returns the limit that cut it further, if any."""
        task, grown = self.task, Partition.of(np.array(self.parent), self.home)
        units, errors = np.array(self.units)[grown.origin], np.array(self.errors)[grown.origin]
        answers, room = grown.means(task.targets, task.weights), Room.of(network, task.n_outputs)
        sizes = np.where(units[:, 1:].any(axis=1), units.shape[1], 1)

        def excess(shape: Partition) -> Limit | None:
            output_weights = np.count_nonzero(answers[shape.origin[shape.leaves]])
            return room.excess(len(shape) - 1, int(sizes[shape.origin[1:]].sum()), int(output_weights))

        shape, limit = grown.pruned(errors, price, excess)
        # Names follow the order of growth, so a node keeps its name from step to step.
        names = [f"{network.prefix}node{number}" for number in grown.origin[shape.origin]]
        winner, neurons, leaves = Winner(), {}, set(shape.leaves.tolist())
        for node, (above, unit) in enumerate(zip(shape.parent[1:], units[shape.origin[1:]], strict=True), 1):
            sources, weights = (tuple(network.inputs), unit[1:]) if unit[1:].any() else ((), unit[:0])
            gate, role = names[above] if above else None, "leaf" if node in leaves else "branch"
            neurons[names[node]] = Neuron(winner, sources, weights, unit[0], None, gate, names[above], role)
        outputs = sum_over_leaves(network, [(shape, names, answers[shape.origin[shape.leaves]])])
        network.edit(neurons | outputs, remove=network.neurons)
        network.set_outputs(list(outputs))
        return limit

    def _add(self, parent: int, unit: Array, rows: Index, depth: int) -> None:
        node, shares = len(self.parent), np.bincount(self.task.classes[rows], self.task.weights[rows])
        self.home[rows] = node
        self.parent.append(parent)
        self.units.append(unit)
        self.errors.append(float(np.sort(shares)[:-1].sum()))
        if self.errors[node] and depth != self.max_depth:
            heapq.heappush(self._mixed, (-self.errors[node], node, depth, rows))

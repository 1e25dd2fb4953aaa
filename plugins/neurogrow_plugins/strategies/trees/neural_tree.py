"""The neural tree network (Sankar and Mammone 1991, 1993)."""

import heapq

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task, ThresholdRule, TrainingError
from neurogrow.toolkit import TIE_TOLERANCE, Array, BudgetReached, Index, Mask, settle_threshold
from neurogrow_plugins.strategies.trees._network import NamedTree, Room, install
from neurogrow_plugins.strategies.trees._partition import Limit, Partition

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
    roles = {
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
            if task.trace:
                task.trace("pruning", price=price, grown=len(tree.parent) - 1, kept=len(network.hidden))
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
        if self.task.trace and len(units) > 1:
            numbers, first = self.task.row_numbers[rows], len(self.parent)
            children = [{"node": first + n, "rows": np.sort(numbers[winners == n])} for n in range(len(units))]
            self.task.trace("division", node=node, children=children)
        for number, unit in enumerate(units if len(units) > 1 else ()):
            self._add(node, unit, rows[winners == number], depth + 1)

    def install(self, network: Network, price: float) -> Limit | None:
        """Make the network the subtree that is worth `price` a node. Returns the limit that cut it further, if any."""
        task, grown = self.task, Partition.of(np.array(self.parent), self.home)
        units, errors = np.array(self.units)[grown.origin], np.array(self.errors)[grown.origin]
        answers, sizes = grown.means(task.targets, task.weights), np.where(units[:, 1:].any(axis=1), units.shape[1], 1)
        shape, limit = Room(network, task.n_outputs).pruned(grown, errors, price, sizes, answers)
        # Names follow the order of growth, so a node keeps its name from step to step.
        names = [f"{network.prefix}node{number}" for number in grown.origin[shape.origin]]
        kept = [
            (tuple(network.inputs), unit[1:], unit[0], None) if unit[1:].any() else ((), unit[:0], unit[0], None)
            for unit in units[shape.origin[1:]]
        ]
        install(network, [NamedTree(shape, names, kept, answers[shape.origin[shape.leaves]])], "leaf")
        return limit

    def _add(self, parent: int, unit: Array, rows: Index, depth: int) -> None:
        node, shares = len(self.parent), np.bincount(self.task.classes[rows], self.task.weights[rows])
        self.home[rows] = node
        self.parent.append(parent)
        self.units.append(unit)
        self.errors.append(float(np.sort(shares)[:-1].sum()))
        if self.errors[node] and depth != self.max_depth:
            heapq.heappush(self._mixed, (-self.errors[node], node, depth, rows))


def divide(task: Task, rows: Index, rule: ThresholdRule, rng: Generator) -> tuple[Array, Index]:
    """The children's bias and weights, (children, 1 + inputs), and the child that wins each row.

    Each class among the rows has a unit, and a unit that wins no row is dropped. If training does not
    divide the rows, one input does. There is only one child if all their inputs are equal.
    """
    weights, classes = task.weights[rows], task.classes[rows]
    inputs = np.column_stack([np.ones(len(rows)), task.inputs[rows]])
    centre = np.append(0, np.average(inputs[:, 1:], axis=0, weights=weights))
    # Every node sees its rows centred and of one size, however small its corner of the space.
    scale = np.full(len(centre), np.sqrt(np.square(inputs - centre)[:, 1:].mean()) or 1)
    scale[0] = 1
    centred = (inputs - centre) / scale
    present = np.unique(classes)

    def train(job: tuple[int, Generator]) -> Array:
        return rule.fit(centred, np.where(classes == job[0], 1.0, -1.0), weights, np.zeros(len(centre)), job[1])

    taught = present[1:] if len(present) == 2 else present
    units = np.array(task.map(train, zip(taught, rng.spawn(len(taught)), strict=True))) / scale
    units[:, 0] -= units @ centre
    return _contest(inputs, units) or _cut(inputs, classes == present[0])


def _contest(inputs: Array, units: Array) -> tuple[Array, Index] | None:
    """The units that win a row, and each row's winner; None if one wins all, or rounding could change a winner."""
    if len(units) == 1:
        units = np.array([settle_threshold(inputs, units[0]), np.zeros(units.shape[1])])
    else:
        # Unequal nudges break the exact ties of whole-number weights.
        units[:, 0] -= 1e-6 * np.abs(inputs @ units.T).mean() * np.sqrt(np.arange(len(units)))
    fields = inputs @ units.T
    second, best = np.partition(fields, -2, axis=1)[:, -2:].T
    doubt = 2 * TIE_TOLERANCE * np.abs(best) + 1e-13 * (np.abs(inputs) @ np.abs(units).max(axis=0))
    used, winners = np.unique(fields.argmax(axis=1), return_inverse=True)
    return (units[used], winners) if len(used) > 1 and (best - second > doubt).all() else None


def _cut(inputs: Array, side: Mask) -> tuple[Array, Index]:
    """Halve the rows along the input that best tells `side` from the rest. One input's sign is never rounded away."""
    units, ranges = np.zeros((2, inputs.shape[1])), np.ptp(inputs, axis=0)
    if not ranges.any():
        return units[:1], np.zeros(len(inputs), dtype=np.intp)
    varying = np.flatnonzero(ranges)
    contrast = np.abs(inputs[side].mean(axis=0) - inputs[~side].mean(axis=0))[varying] / ranges[varying]
    column = varying[contrast.argmax()]
    values = np.sort(inputs[:, column])
    gaps = np.flatnonzero(np.diff(values))
    low, high = values[gaps[np.abs(gaps + 1 - len(values) / 2).argmin()] :][:2]
    threshold = max((low + high) / 2, np.nextafter(low, high))
    units[0, 0], units[0, column] = -threshold, 1
    return units, (inputs[:, column] < threshold).astype(np.intp)

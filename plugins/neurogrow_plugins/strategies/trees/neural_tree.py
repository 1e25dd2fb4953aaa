"""The neural tree network (Sankar and Mammone 1991, 1993)."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task, ThresholdRule, TrainingError
from neurogrow.toolkit import BudgetReached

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
        from neurogrow_plugins.strategies.trees._neural_tree import PerceptronTree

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

"""The method: widen, train, prune, and go on from what is left."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Rule, Steps, Task
from neurogrow.toolkit import Budget, Snapshot
from neurogrow_plugins.rules.evidence import WEIGHT_DECAY, Evidence
from neurogrow_plugins.strategies.widen._columns import Columns
from neurogrow_plugins.strategies.widen._draft import Draft
from neurogrow_plugins.strategies.widen._pruning import without_clips, without_weakest, without_zeros

FIRST_WIDTH, WIDENING = 24, 1.63
"""The first hidden layer's width at each step: 24, 39, 64 and so on. The second has half of that."""
LOOSENING = 0.45
"""The factor on the penalties at each step: rows that pay for a wider network also bear a looser one."""
LAST_STEP = 3
PLATEAU = 0.9
BOLD = 2.0
TEST = {}


@dataclass
class Growth:
    network: Network
    task: Task
    rule: Rule
    rng: Generator
    curves: bool

    def __post_init__(self) -> None:
        self._columns = Columns(self.network, self.task)

    def steps(self) -> Steps:
        draft = self._draft()
        draft.add_linear_model(self.task)
        if self.curves and self._columns.knots:
            if TEST.get("linear", True):
                draft.neurons = self._trained(draft.network(), 0, effort=0.3, saliency=0.0).neurons
            draft.add_additive_model()
        self._learn(draft, 0, effort=TEST.get("e0", 0.6))
        yield None
        sample = self.task.thinned(2000)
        before, stalled = _variance(sample), 0
        for step in count(1):
            if step > LAST_STEP and not self.task.exact:
                break
            error = sample.squared_error(self.network)
            stalled, before = stalled + 1 if error > PLATEAU * _variance(sample) else 0, error
            width = round(FIRST_WIDTH * WIDENING ** (step - 1))
            draft = self._draft()
            if TEST.get("readd", True):
                draft.add_linear_model(self.task)
                if self.curves:
                    draft.add_additive_model()
            draft.add_layers([width, width // 2], self.curves, TEST.get("steep", 2.0) * (BOLD if stalled else 1))
            self._learn(draft, step + 2 * stalled, effort=TEST.get("e1", 1.0) * (2 if stalled else 1))
            yield None
        return "the widest network has been tried"

    def finish(self, step: int) -> None:
        draft = self._draft()
        draft.reconnect()
        if TEST.get("readd_final", False):
            draft.add_linear_model(self.task)
            if self.curves:
                draft.add_additive_model()
        self._learn(draft, step, effort=TEST.get("ef", 1.0))

    def _draft(self) -> Draft:
        draft = Draft(self.network, self._columns, self.rng)
        draft.refine_tables()
        return draft

    def _learn(self, draft: Draft, step: int, effort: float) -> None:
        """Train and prune the draft, again and again if the budget calls for that, and make it the network."""
        network, budget = self._trained(draft.network(), step, effort), self.network.budget
        pruned = without_zeros(network.snapshot())
        while (room := _room(budget, pruned)) < 1 and pruned.n_parameters > len(pruned.outputs):
            network.restore(without_clips(pruned))
            if (excess := network.n_neurons - budget.max_neurons) > 0:
                network.restore(without_weakest(network, self.task, min(excess, network.n_neurons // 3 + 1)))
                room = 1
            pruned = without_zeros(self._trained(network, step + 1, 0.4, keep=np.clip(room, 0.4, 1)).snapshot())
        self.network.restore(pruned)

    def _trained(self, network: Network, step: int, effort: float, **options: Any) -> Network:
        (rule,) = self.rule.with_decays([WEIGHT_DECAY * TEST.get("wd", 1.0) * LOOSENING ** max(step - 1, 0)])
        if isinstance(rule, Evidence):
            rule = rule.model_copy(
                update={
                    "epochs": effort * rule.epochs,
                    "dropout": rule.dropout * TEST.get("dl", 1.0) ** max(step - 1, 0),
                    **TEST.get("rule", {}),
                    **options,
                }
            )
        names = [name for name, unit in network.neurons.items() if unit.activation.differentiable and not unit.frozen]
        rule.train(network, names, self.task, self.rng)
        return network


def _room(budget: Budget, snapshot: Snapshot) -> float:
    """The share of a network that the budget holds."""
    room = min(budget.max_neurons / len(snapshot.neurons), budget.max_parameters / snapshot.n_parameters)
    if room < 1 or budget.max_bytes is None or budget.bytes_of is None:
        return room
    return budget.max_bytes / budget.bytes_of(snapshot)


def _variance(task: Task) -> float:
    mean = np.average(task.targets, axis=0, weights=task.weights)
    return float(np.average(np.square(task.targets - mean).sum(axis=1), weights=task.weights))

"""How a curved network is trained: Adam with dropout, under penalties that follow the noise."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Objective, SmoothRule, Task, adam
from neurogrow.toolkit import Array, Watch, shuffled_rounds

DECAY, SPARSITY = 5.0, 0.25
"""The L2 and L1 penalties on each weight and rise, against the summed log loss."""
ADDITIVE_SPARSITY = 1.0
"""The L1 penalty on the rises of a curve that goes straight to an output, where no dropout steadies it."""
DROPOUT = 0.12
SMOOTHING = 0.01
"""The share of each label that is spread over all classes, so that a mislabelled row cannot cost without bound.

It is spread by their base rates. Equal shares would overstate a rare class.
"""
SAMPLE = 20_000
"""The error rate that limits the smoothing is measured on at most this many rows."""
RATE, BATCH = 0.022, 256
PASSES, MIN_STEPS, MAX_STEPS = 50, 1000, 16_000
ROUNDS = 25
"""The steps are taken in this many rounds, after each of which the rate and the estimate of the noise change."""
SETTLING = 0.25
"""After pruning, training goes on for this share of the steps, at this share of the rate."""

CRAMPED = 0.2
"""The share of the penalties and the dropout that is left where a budget prunes."""


class Annealing(SmoothRule):
    firmness: float
    effort: float = 1.0
    """The factor on the number of steps."""
    rate: float = RATE

    def settling(self) -> Self:
        return self.model_copy(update={"effort": SETTLING * self.effort, "rate": SETTLING * self.rate})

    def cramped(self) -> Self:
        """For a network that a budget keeps small. It has little room to overfit, and much to learn anew."""
        return self.model_copy(update={"firmness": CRAMPED * self.firmness, "effort": self.effort / 2})

    def train_all(self, network: Network, task: Task, rng: Generator) -> None:
        if task.has_labels:
            wrong = task.thinned(SAMPLE).error(network)
            spread = min(SMOOTHING, wrong / 3)  # where few rows are wrong, few are mislabelled
            base_rates = np.einsum("i,ij->j", task.weights, task.targets) / task.weights.sum()
            task = task.with_targets(task.targets * (1 - spread) + spread * base_rates)
        self.train(network, [name for name, neuron in network.neurons.items() if not neuron.frozen], task, rng)

    def objective(self, network: Network, neurons: Sequence[str], task: Task) -> Objective:
        decay = DECAY * self.firmness
        objective = Objective(network, neurons, task, weight_decay=decay, dropout=DROPOUT * self.firmness)
        objective.sparsity[objective.decay > 0] = SPARSITY * self.firmness / task.weights.sum()
        read_by_outputs = {source for name in network.outputs for source in network[name].sources}
        for name, rises in objective.function.curves.items():
            if name in read_by_outputs:
                objective.sparsity[rises] = ADDITIVE_SPARSITY / task.weights.sum()
        return objective

    def minimise(self, objective: Objective, watch: Watch, rng: Generator) -> Array:
        rows = len(objective)
        batch = int(np.clip(rows // 128 * 32, 32, BATCH))
        steps = self.effort * np.clip(PASSES * rows / batch, MIN_STEPS, MAX_STEPS)
        done = (np.arange(ROUNDS) + 0.5) / ROUNDS
        rates = self.rate * np.minimum(np.minimum(15 * done, 2 - 2 * done), 1)  # up, level, then down to 0
        penalties = np.array([objective.decay, objective.sparsity])

        def scale_penalties(factor: float) -> None:
            objective.decay[:], objective.sparsity[:] = penalties * factor
            objective.weight_decay = DECAY * self.firmness * factor  # which the network keeps, for refiners

        def follow_noise(loss: float, parameters: Array) -> bool:
            """A squared error is a log loss once it is divided by the noise's variance."""
            if objective.probability is None:
                variance = 2 * max(loss - objective.penalty(parameters), 1e-6) / objective.targets.shape[1]
                scale_penalties(variance)
            return watch(loss, parameters)

        if objective.probability is None:
            scale_penalties(0.1)
        rounds = shuffled_rounds(objective, ROUNDS, int(np.ceil(steps / ROUNDS)), batch, rng)
        return adam(rounds, objective.start, rates, follow_noise)

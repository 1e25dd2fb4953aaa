"""Adam under penalties that are learned as it goes, by the evidence framework (MacKay 1992), and that prunes."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Diverged, Network, Objective, SmoothRule, Task, lbfgs
from neurogrow.toolkit import Array, Descent, Deviance, Mask, Watch, shuffled_rounds
from neurogrow_plugins.rules._monotone import Monotone
from neurogrow_plugins.rules._prior import Prior

WEIGHT_DECAY = 2.5
"""The L2 penalty on a hidden or output unit's weights, against the summed log loss. The others are multiples of it."""
DROPOUT = 0.1
UPDATES_A_ROUND = 25
"""The penalties are learned, and the rate is set, between rounds."""
MIN_UPDATES, MAX_UPDATES = 500, 16_000
"""In ten epochs. A short table needs as many updates as any other, and a very long one gains little from more."""
MIN_BATCH, MAX_BATCH = 32, 160
"""Between these a batch is a quarter of the rows."""
RISE, FALL = 1 / 15, 0.4
"""The rate rises from 0 over the first of these parts of the updates, and falls to 0 over the last."""
WARM_UP = 0.4
"""The penalties rise from 0 over this part of the updates, so that a new unit can find work before it is charged."""
PRUNINGS = {0.6: 1 / 3, 0.8: 1.0}
"""After each of these parts of the updates it prunes, at this part of the price."""
NOISE_PRIOR = 0.1
"""The noise is taken to be as if this many more rows were wholly unexplained, so that an exact fit keeps a penalty."""
SAMPLE_ROWS, TAIL_ROWS = 1000, 20_000
SMOOTHING = 0.0005
"""Labels move this part of the way to the base rates, so that no row drives a field to infinity."""
POLISHED_ROWS, MIN_POLISH, MAX_POLISH = 50_000, 10, 300
"""L-BFGS reads this many rows in all, if that gives it enough iterations. Adam alone cannot undo collinear columns."""


class Evidence(SmoothRule):
    """Adam with dropout, which learns each column's penalty and prunes as it goes (MacKay 1992; LeCun et al. 1990).

    The loss is a log likelihood, so one scale of penalties serves every task. A pruned parameter is set to 0.
    """

    name = "evidence"
    synonyms = ("ard", "bayesian")

    epochs: float = Field(10, gt=0, description="Passes over the rows. A short table gets more, and a long one fewer.")
    learning_rate: float = Field(0.025, gt=0, description="Adam's rate, which is level and then falls to 0.")
    weight_decay: float | None = Field(
        None, ge=0, description="The scale of all penalties. Default: the strategy's, else 2.5."
    )
    dropout: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="The share of hidden units that each row loses. Default: the strategy's, else 0.1.",
    )
    saliency: float = Field(0.45, ge=0, description="A parameter stays if it saves this many average rows' loss.")
    keep: float = Field(1.0, gt=0, le=1, description="The largest share of the parameters that stay.")
    hold: bool = Field(False, description="Whether what has been learned stays: only parameters that are 0 learn.")

    @property
    def decay(self) -> float:
        return WEIGHT_DECAY if self.weight_decay is None else self.weight_decay

    def objective(self, network: Network, neurons: Sequence[str], task: Task) -> Objective:
        if task.exact:
            return Objective(network, neurons, task, weight_decay=self.decay)
        if task.has_labels:
            base_rates = task.weights @ task.targets / task.weights.sum()
            task = task.with_targets(task.targets + SMOOTHING * (base_rates - task.targets))
        dropout = DROPOUT if self.dropout is None else self.dropout
        return Objective(network, neurons, task, weight_decay=self.decay, dropout=dropout)

    def minimise(self, objective: Objective, watch: Watch, rng: Generator) -> Array:
        rows, effort = len(objective), self.epochs / 10
        batch = int(np.clip(rows // 4 // MIN_BATCH * MIN_BATCH, MIN_BATCH, MAX_BATCH))
        updates = effort * np.clip(10 * rows / batch, MIN_UPDATES, MAX_UPDATES)
        rounds = max(round(updates / UPDATES_A_ROUND), 5)
        prunings = {round(part * rounds): share for part, share in PRUNINGS.items() if self.saliency or self.keep < 1}

        parameters, adam = objective.start.copy(), Descent.of(objective.start, adaptive=True)
        prior, monotone = Prior(objective, self.decay, self.hold), Monotone(objective)
        adam.pace[:], adam.signs[:] = prior.is_learned, monotone.signs
        monotone.project(parameters)
        sample = objective.part(slice(None, None, rows // SAMPLE_ROWS + 1))
        tails = _tail_factor(objective)
        variance = _noise_variance(objective, tails * (sample(parameters)[0] - sample.penalty(parameters)))
        for done, batches in enumerate(shuffled_rounds(objective, rounds, UPDATES_A_ROUND, batch, rng), 1):
            progress = (done - 0.5) / rounds
            prior.apply(variance * min(progress / WARM_UP, 1))
            rate = self.learning_rate * min(progress / RISE, 1, (1 - progress) / FALL)
            loss = adam.run(batches, parameters, rate) / len(batches)
            Diverged.check(done, loss, parameters, lambda: np.inf)
            error = tails * max(loss - objective.penalty(parameters), 0.0)
            variance = _noise_variance(objective, error)
            curvature = adam.second_moments() * batch * prior.rows / variance**2
            if not objective.task.exact:
                prior.learn(parameters, curvature * (adam.pace > 0))
            if share := prunings.get(done):
                price = share * self.saliency * error / variance
                pruned = prior.least_salient(parameters, curvature, price, self.keep**share)
                parameters[pruned] = adam.pace[pruned] = 0
            monotone.project(parameters)
            if watch(loss, parameters):
                break
        else:
            if objective.probability is None or objective.task.exact:
                free = (adam.pace > 0) & ~monotone.is_bound
                parameters = _polished(objective, parameters, free, int(effort * POLISHED_ROWS / rows))
        objective.weight_decay = self.decay * variance  # which the network keeps, for criteria and refiners
        return parameters


def _tail_factor(objective: Objective) -> float:
    """A mean deviance understates the noise of rare or long-tailed amounts, by this factor."""
    if not isinstance(loss := objective.task.loss, Deviance):
        return 1.0
    task = objective.task.thinned(TAIL_ROWS)
    outputs = task.outputs(objective.network)
    deviance = 2 * task.loss_of(outputs) / task.n_outputs
    return max(loss.dispersion(outputs, task.targets, task.weights) / deviance, 1.0) if deviance else 1.0


def _noise_variance(objective: Objective, error: float) -> float:
    """A squared error is a log loss once it is divided by this. For labels it is 1."""
    if objective.probability is not None:
        return 1.0
    return 2 * max(error, 0) / objective.task.n_outputs + NOISE_PRIOR / len(objective)


def _polished(objective: Objective, parameters: Array, alive: Mask, iterations: int) -> Array:
    """At the nearest minimum, with the pruned parameters held at 0."""

    def held(point: Array) -> tuple[float, Array]:
        value, gradient = objective(point)
        return value, gradient * alive

    if iterations < MIN_POLISH:
        return parameters
    objective.sparsity[:] = 0  # which is not smooth, and has done its work
    return lbfgs(held, parameters, min(iterations, MAX_POLISH), 1e-5)

"""Adam under penalties that are learned as it goes, by the evidence framework (MacKay 1992), and that prunes."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.optimize import isotonic_regression

from neurogrow import Diverged, Network, Objective, SmoothRule, Task, lbfgs
from neurogrow.toolkit import Array, Descent, Watch, shuffled_rounds

WEIGHT_DECAY = 2.5
"""The L2 penalty on a hidden or output unit's weights, against the summed log loss. The others are multiples of it."""
SPARSITY = 0.04
"""The L1 penalty on those weights."""
FIRST_PENALTY = {"curve": 2.0, "look-up": 1.2, "linear": 0.8}
"""Where each kind of learned penalty starts."""
PRIOR_WEIGHT = 0.4
"""A column's penalty is drawn towards the others' as if by this many well-determined parameters."""
POOLING = 0.8
"""How far that prior follows the other columns, from 0 to 1."""
DAMPING = 0.4
"""A penalty moves this part of the way to its new estimate in each round, in logarithms."""
UPDATES_A_ROUND = 25
MIN_UPDATES, MAX_UPDATES = 500, 16_000
MAX_BATCH = 160
CURVE_PACE = 1.0
"""Each of a curve's parameters is met by few rows, so it learns faster."""
WARM_UP = 0.4
"""The penalties rise from 0 over this part of the updates, so that a new unit can find work before it is charged."""
PRUNING = 0.6, 0.8
"""After these parts of the updates it prunes, at a third of the price and then at all of it."""
SMOOTHING = 0.002
TEST = {}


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
    dropout: float = Field(0.1, ge=0, lt=1, description="The share of the hidden units that each row loses.")
    saliency: float = Field(0.15, ge=0, description="What a parameter must take off the summed log loss to stay.")
    keep: float = Field(1.0, gt=0, le=1, description="The largest share of the parameters that stay.")

    @property
    def decay(self) -> float:
        return WEIGHT_DECAY if self.weight_decay is None else self.weight_decay

    def objective(self, network: Network, neurons: Sequence[str], task: Task) -> Objective:
        if task.has_labels and SMOOTHING:
            base_rates = task.weights @ task.targets / task.weights.sum()
            task = task.with_targets(task.targets + SMOOTHING * (base_rates - task.targets))
        return Objective(network, neurons, task, weight_decay=self.decay, dropout=self.dropout)

    def minimise(self, objective: Objective, watch: Watch, rng: Generator) -> Array:
        rows = len(objective)
        batch = int(np.clip(rows // TEST.get("div", 128) * 32, 32, MAX_BATCH))
        updates = self.epochs / 10 * np.clip(10 * rows / batch, MIN_UPDATES, MAX_UPDATES)
        rounds = max(round(updates / UPDATES_A_ROUND), 5)
        parameters, adam = objective.start.copy(), Descent.of(objective.start, adaptive=True)
        prior = _Prior(objective, self.decay)
        adam.pace[:] = prior.pace
        noise = _Noise(objective, parameters)
        prunings = {round(part * rounds): (n + 1) / len(PRUNING) for n, part in enumerate(PRUNING)}
        for done, batches in enumerate(shuffled_rounds(objective, rounds, UPDATES_A_ROUND, batch, rng)):
            progress = (done + 0.5) / rounds
            prior.apply(noise.variance * min(progress / WARM_UP, 1))
            rate = self.learning_rate * min(TEST.get("up", 15) * progress, 1, TEST.get("down", 2.5) * (1 - progress))
            loss = adam.run(batches, parameters, rate) / len(batches)
            Diverged.check(done + 1, loss, parameters, lambda: np.inf)
            noise.follow(loss - objective.penalty(parameters))
            curvature = adam.second_moments() * batch * prior.rows / noise.variance**2
            noise.determined = prior.learn(parameters, curvature, adam.pace > 0)
            if (part := prunings.get(done + 1)) and (self.saliency or self.keep < 1):
                pruned = prior.least_salient(parameters, curvature, self.saliency * part**1.6, self.keep**part)
                parameters[pruned] = adam.pace[pruned] = 0
            if watch(loss, parameters):
                break
        if (
            objective.probability is None
            and (iterations := min(int(TEST.get("polish", 50000) * self.epochs / 10 / rows), 300)) >= 10
        ):
            objective.sparsity[:] = 0
            alive = adam.pace > 0

            def held(p):
                value, gradient = objective(p)
                return value, gradient * alive

            parameters = lbfgs(held, parameters, iterations, 1e-5)
        objective.weight_decay = self.decay * noise.variance  # which the network keeps, for criteria and refiners
        return parameters


class _Noise:
    """A squared error is a log loss once it is divided by the noise's variance. For labels that is 1."""

    def __init__(self, objective: Objective, parameters: Array) -> None:
        self._objective, self.variance, self.determined = objective, 1.0, 0.0
        if objective.probability is None:
            sample = np.arange(0, len(objective), len(objective) // 1000 + 1)
            self.follow(objective(parameters, sample)[0] - objective.penalty(parameters))

    def follow(self, loss: float) -> None:
        if self._objective.probability is None:
            values = self._objective.task.weights.sum() * self._objective.targets.shape[1]
            spare = max(1 - TEST.get("dof", 0) * self.determined / values, 0.25)
            self.variance = 2 * max(loss, 1e-7) / self._objective.targets.shape[1] / spare


class _Prior:
    """The L2 penalty of each parameter. Those of one column's linear weights, curves or look-ups are learned."""

    def __init__(self, objective: Objective, decay: float) -> None:
        self._objective, self.rows = objective, float(objective.task.weights.sum())
        function, network = objective.function, objective.network
        outputs = set(network.outputs)
        direct = {source for name in outputs for source in network[name].sources}
        direct_slots = [function.plan.slots[name].start for name in direct & function.curves.keys()]
        groups: dict[tuple[Hashable, int], int] = {}
        """Numbered from 1 by their family and their column. The parameters of group 0 keep a fixed penalty."""
        group, held = np.zeros(len(function.store), np.intp), np.zeros(len(function.store), bool)
        for layer, (own, *_), (redundant, *_) in zip(function.layers, *map(function.split, (group, held)), strict=True):
            if layer.names[0] in function.curves:
                family = "look-up" if layer.look_up else "curve", layer.names[0] in direct
                own[:] = groups.setdefault((family, layer.sources[0]), len(groups) + 1)
            elif layer.names[0] in outputs and layer.is_sum:
                for place, slot in enumerate(layer.sources[layer.sources < function.plan.n_inputs]):
                    own[:, place] = groups.setdefault((("linear", True), slot), len(groups) + 1)
                redundant[:, np.isin(layer.sources, direct_slots)] = len(outputs) == 1  # a curve has its own scale
        self._group, held = group[function.free], held[function.free]
        families = [family for family, _ in groups]
        self._family = np.array([list(dict.fromkeys(families)).index(family) for family in families], np.intp)
        self._penalised = (function.is_weight | function.is_height) & ~held
        self._first = decay * np.array([1, *(FIRST_PENALTY[kind] for kind, _ in families)])[self._group]
        self._first *= self._penalised
        self._sparsity = SPARSITY * self._first * (self._group == 0)
        self._factors = np.ones(len(groups) + 1)
        self._look_ups = [span for name, span in function.curves.items() if network[name].look_up]
        self.pace = np.where(function.is_height, CURVE_PACE, 1.0) * ~held

    @property
    def _penalties(self) -> Array:
        return self._first * self._factors[self._group]

    def apply(self, scale: float) -> None:
        self._objective.decay[:] = self._penalties * (scale / self.rows)
        self._objective.sparsity[:] = self._sparsity * (scale / self.rows)

    def learn(self, parameters: Array, curvature: Array, alive: Array) -> float:
        """Move each factor towards γ / Σ penalty·w², where γ counts the parameters that the rows determine."""
        size = len(self._factors)
        determined = np.bincount(self._group, alive * curvature / (curvature + self._penalties + 1e-300), size)
        if size > 1 and DAMPING:
            squares = np.bincount(self._group, self._first * np.square(parameters), size)[1:]
            logs = np.log(self._factors[1:])
            typical = np.exp(POOLING * np.bincount(self._family, logs) / np.bincount(self._family))[self._family]
            estimates = (determined[1:] + PRIOR_WEIGHT) / (squares + PRIOR_WEIGHT / typical)
            self._factors[1:] = np.exp(logs + DAMPING * (np.log(estimates) - logs))
        return float(determined.sum())

    def least_salient(self, parameters: Array, curvature: Array, price: float, keep: float) -> Array:
        """Optimal Brain Damage: the parameters whose loss would raise the summed log loss least, to second order."""
        saliency = (curvature + TEST.get("floor", 1.0) * self._first) * np.square(parameters) / 2
        for span in self._look_ups:  # only the last entries can be left out of a table
            saliency[span] = isotonic_regression(saliency[span], increasing=False).x
        if keep < 1 and (counted := self._penalised & (np.abs(self._objective.start) > 1e-9)).any():
            price = max(price, np.quantile(saliency[counted], 1 - keep, method="lower") * (1 + 1e-9))
        return self._penalised & (saliency <= price)

"""Cascade-correlation (Fahlman and Lebiere 1990)."""

from collections.abc import Sequence
from functools import partial

import networkx as nx
import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Activation, Network, Rule, Steps, Strategy, Task, TrainingError, quickprop
from neurogrow.toolkit import Array, Budget, Stopping, Variants
from neurogrow_plugins.strategies.fixed import Fixed, randomise

MIN_DECAY = 1e-4
"""Just enough to keep the output weights finite once the classes are separated."""
DECAYS = (10.0, 1.0, 0.1, MIN_DECAY)
NO_ERROR = 1e-3
"""Errors this small, in standard deviations of a target, are not worth a unit."""
LEARNING_RATE = 10.0
"""Divided by the fan-in, as in Fahlman's program."""
PATIENCE, TOLERANCE = 12, 0.02
"""A pool has stagnated when so many epochs have not raised its best score by this fraction."""
VARIANCE_FLOOR = 0.05
"""Added to a candidate's variance, so that one which barely moves cannot score well."""
MIN_THREADED_VALUES = 100_000
"""From this many signal values on, an epoch is long enough for threads to pay."""
BATCH_CANDIDATES = 4


class Pool:
    """Candidates climb S = Σ_o |Σ_p (V_p − V̄)(E_po − Ē_o)|, divided by the spreads of V and of E.

    `signals` is (rows, 1 + fan-in) with a first column of ones, and is overwritten. `errors` is (rows, outputs).
    Single precision is ample for choosing a direction, and twice as fast.
    """

    def __init__(self, signals: Array, errors: Array, row_weights: Array, decay: float, budget: Budget) -> None:
        sample_weights = row_weights / row_weights.sum()
        errors = errors - sample_weights @ errors
        errors /= np.sqrt(sample_weights @ np.square(errors).sum(axis=1))
        # Declared inputs come in any units, and quickprop's steps assume a common scale.
        self._mean = np.append(0, sample_weights @ signals[:, 1:])
        signals -= self._mean
        self._scale = np.maximum(np.sqrt(np.einsum("p,pi,pi->i", sample_weights, signals, signals)), 1)
        signals /= self._scale
        self._signals: Array = signals.astype(np.float32, order="F")
        self._errors: Array = (errors * sample_weights[:, None]).astype(np.float32)
        self._sample_weights: Array = sample_weights.astype(np.float32)
        self._decay = np.append(0, np.full(signals.shape[1] - 1, decay / row_weights.sum()))
        self._budget = budget
        self.large = signals.size >= MIN_THREADED_VALUES

    def draw(self, count: int, rng: Generator) -> Array:
        """Random starting weights, a row for each candidate."""
        width = self._signals.shape[1]
        return np.asarray(rng.uniform(-3, 3, (count, width)) / np.sqrt(width))

    def batches(self, starts: Array) -> list[Array]:
        """The candidates in groups that are worth a thread each."""
        return np.array_split(starts, -(-len(starts) // BATCH_CANDIDATES) if self.large else 1)

    def train(self, activation: Activation, starts: Array, epochs: int) -> tuple[float, Array]:
        """The score and the weights, bias first, of the best of these candidates after quickprop."""

        def objective(weights: Array) -> tuple[float, Array]:
            self._budget.check()
            scores, gradients = self.score(activation, weights)
            return -scores.max(), -gradients

        rate = LEARNING_RATE / starts.shape[1]
        found = quickprop(objective, starts, epochs, rate, patience=PATIENCE, tolerance=TOLERANCE)
        scores = self.score(activation, found)[0]
        weights = found[scores.argmax()] / self._scale
        weights[0] -= weights @ self._mean
        return float(scores.max()), weights

    def score(self, activation: Activation, weights: Array) -> tuple[Array, Array]:
        """Each candidate's correlation with the errors, less its weight penalty, and the gradient of that."""
        # Unlike `np.dot`, `@` keeps the GIL when its result is small, however long the sums are.
        field = (weights.astype(np.float32) @ self._signals.T).T
        value = activation.value(field)
        centred = value.T - np.dot(self._sample_weights, value)[:, None]
        weighted = centred * self._sample_weights
        spread = np.sqrt(np.vecdot(weighted, centred) + VARIANCE_FLOOR)[:, None]
        covariance = np.dot(centred, self._errors)
        correlation = np.abs(covariance).sum(axis=1, keepdims=True) / spread
        slope = np.dot(np.sign(covariance), self._errors.T) - correlation / spread * weighted
        gradient = np.dot(activation.backward(field, value, slope.T).T, self._signals) / spread
        pull = self._decay * weights
        return correlation[:, 0] - 0.5 * np.vecdot(pull, weights), gradient - pull


class Cascade(Strategy):
    """Add units one by one, each fed by all before it and tuned to the error left (Fahlman and Lebiere 1990).

    The paper proves no convergence. A new unit enters with output weights of 0, so at one weight decay
    a rule that only descends never lets the training objective rise.
    """

    name = "cascade"
    synonyms = ("cascade-correlation", "cascor")
    tasks = Fixed.tasks
    two_class = False
    units = "smooth"
    default_rule = {"name": "backprop", "optimizer": "lbfgs", "epochs": 50}
    resumes = True
    roles = {"cascade": "tuned to the error left before it, then frozen"}

    candidates: int = Field(8, ge=1, le=1000, description="How many units compete for each place.")
    activations: str | list[str] = Field(
        "tanh", min_length=1, description="The candidates' activation, or several, which share the pool evenly."
    )
    epochs: int = Field(200, ge=1, description="The most quickprop epochs for a pool; it stops when it stagnates.")
    candidate_decay: float | None = Field(
        None, ge=0, description="The pull of candidates' weights towards 0. Default: 1, or 0 in an exact fit."
    )

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        kinds = self._kinds(network)
        self.outline(network, task, rule)
        outputs = _trainable_outputs(network)
        blank = randomise(network, [name for name in network.hidden if not network[name].frozen], rng)
        yield _trainings(network, [*blank, *outputs], task, rule, rng)

        after = {later for name in network.outputs for later in nx.descendants(network.graph, name)}
        sources = [*network.inputs, *(name for name in network.hidden if name not in after)]
        decay = float(not task.exact) if self.candidate_decay is None else self.candidate_decay
        while True:
            network.budget.check(network.n_neurons + 1)
            errors = (task.outputs(network) - task.targets)[:, np.isin(network.outputs, outputs)]
            if np.ptp(errors, axis=0).max() < NO_ERROR:
                return "no error is left for a new unit to follow"
            pool = Pool(task.augmented(network, sources), errors, task.weights, decay, network.budget)
            activation, weights = self._best_candidate(pool, sources, kinds, task, rng)
            del pool  # it holds a copy of every signal
            unit = network.add_neuron(activation, sources, weights=weights[1:], bias=weights[0], role="cascade")
            for output in outputs:
                network.connect(unit, output)
            sources.append(unit)
            yield _trainings(network, outputs, task, rule, rng)

    def check(self, network: Network, task: Task, rule: Rule) -> None:
        self._kinds(network)
        rule.check(network, _trainable_outputs(network), task)

    def stopping(self) -> Stopping:
        return Stopping(min_gain=0.005)

    def outline(self, network: Network, task: Task, rule: Rule) -> None:
        Fixed().outline(network, task, rule)

    def _kinds(self, network: Network) -> list[Activation]:
        names = [self.activations] if isinstance(self.activations, str) else self.activations
        kinds = [network.activation(name) for name in names]
        for kind in kinds:
            if kind.joint or not kind.differentiable:
                raise TrainingError(
                    f"strategy.activations: a candidate needs a derivative of its own, and {kind.name} has none"
                )
        return kinds

    def _best_candidate(
        self, pool: Pool, sources: Sequence[str], kinds: Sequence[Activation], task: Task, rng: Generator
    ) -> tuple[Activation, Array]:
        """Batches of like candidates train independently. How they are formed does not depend on `jobs`."""
        starts = pool.draw(max(self.candidates, len(kinds)), rng)
        batches = [(kind, batch) for n, kind in enumerate(kinds) for batch in pool.batches(starts[n :: len(kinds)])]
        each = task.map if pool.large else lambda work, items: list(map(work, items))
        results = each(lambda batch: pool.train(batch[0], batch[1], self.epochs), batches)
        winner = max(range(len(batches)), key=lambda n: results[n][0])
        if task.trace:
            score, weights = results[winner]
            facts = {"activation": batches[winner][0].name, "score": score, "bias": weights[0], "weights": weights[1:]}
            task.trace("candidate", best_of=len(starts), sources=sources, **facts)
        return batches[winner][0], results[winner][1]


def _trainable_outputs(network: Network) -> list[str]:
    outputs = [name for name in network.outputs if not network[name].frozen and network[name].is_sum]
    if not outputs:
        raise TrainingError("cascade needs an output that is a weighted sum and is not frozen")
    return outputs


def _trainings(network: Network, neurons: Sequence[str], task: Task, rule: Rule, rng: Generator) -> Variants:
    """Ways to train the outputs. A rule that leaves its weight decay open is offered several."""
    rules = rule.with_decays([MIN_DECAY] if task.exact else [network.weight_decay] if task.seen else DECAYS)
    # A generator each, so that the choice gives the same result whether or not the others were tried.
    return [
        partial(each.train, network, neurons, task, own) for each, own in zip(rules, rng.spawn(len(rules)), strict=True)
    ]

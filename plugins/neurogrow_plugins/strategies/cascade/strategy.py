"""Cascade-correlation (Fahlman and Lebiere 1990)."""

from collections.abc import Sequence
from functools import partial

import networkx as nx
import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Activation, Network, Rule, Steps, Strategy, Task, TrainingError
from neurogrow.toolkit import Array, Stopping, Variants
from neurogrow_plugins.strategies.cascade._pool import Pool
from neurogrow_plugins.strategies.fixed import Fixed, randomise

MIN_DECAY = 1e-4
"""Just enough to keep the output weights finite once the classes are separated."""
DECAYS = (10.0, 1.0, 0.1, MIN_DECAY)
NO_ERROR = 1e-3
"""Errors this small, in standard deviations of a target, are not worth a unit."""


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
    default_rule = {"name": "backprop", "optimizer": "lbfgs", "epochs": 50}  # noqa: RUF012
    resumes = True
    roles = {"cascade": "tuned to the error left before it, then frozen"}  # noqa: RUF012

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

"""The base of the rules that minimise the objective, and how they report each row."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow.arrays import Array, Index
from neurogrow.components.hooks import Epoch, Presentation
from neurogrow.components.rule import Rule
from neurogrow.data.task import Task
from neurogrow.gradient.objective import Objective
from neurogrow.gradient.optimisers import Watch
from neurogrow.network.budget import BudgetReached
from neurogrow.network.network import Network
from neurogrow.network.neuron import Neuron

WEIGHT_DECAY = 0.0001


class SmoothRule(Rule):
    """A rule that follows the gradient. Implement `minimise`; `train` does the rest."""

    weight_decay: float | None = Field(
        None, ge=0, description="The pull of weights, but not biases, towards 0. Default: the strategy's, else 0.0001."
    )

    @abstractmethod
    def minimise(self, objective: Objective, watch: Watch, rng: Generator) -> Array:
        """The best parameters found, from `objective.start`.

        Call `watch(loss, parameters)` after each epoch, and stop if it says so. If training is interrupted or the
        time runs out, the network keeps the parameters that were last watched.
        """

    def objective(self, network: Network, neurons: Sequence[str], task: Task) -> Objective:
        """Override this to choose the objective's other options."""
        return Objective(network, neurons, task, weight_decay=self.decay)

    @property
    def decay(self) -> float:
        """`weight_decay`, or its default."""
        return WEIGHT_DECAY if self.weight_decay is None else self.weight_decay

    def with_decays(self, decays: Sequence[float]) -> list[Self]:
        if self.weight_decay is not None:
            return [self]
        return [self.model_copy(update={"weight_decay": decay}) for decay in decays]

    def check(self, network: Network, neurons: Sequence[str], task: Task) -> None:
        self.objective(network, neurons, task)

    def train(self, network: Network, neurons: Sequence[str], task: Task, rng: Generator) -> None:
        objective = self.objective(network, neurons, task)
        if not objective.start.size:
            return
        monitor, latest, epochs = self._monitor, objective.start, 0
        if monitor.on_row:
            objective = TracedObjective(objective, monitor.on_row)

        def look() -> dict[str, Neuron]:
            objective.write(latest)
            return {name: network[name] for name in neurons}

        def watch(loss: float, parameters: Array) -> bool:
            nonlocal latest, epochs
            latest, epochs = parameters.copy(), epochs + 1
            if isinstance(objective, TracedObjective):
                objective.stepped(latest)
            network.budget.check()
            if monitor.listens:
                is_halved = not (objective.probability or task.loss)
                error = float(2 * loss if is_halved else loss)
                if monitor.report(Epoch(epochs, lambda: error, look)):
                    return True
            return self.time_is_up()

        try:
            found = self.minimise(objective, watch, rng)
        except (BudgetReached, KeyboardInterrupt):
            objective.write(latest)
            raise
        objective.write(found)
        network.budget.check()  # a step that was cut short does not count as whole


class TracedObjective(Objective):
    """The same objective, whose batches report their rows as the optimiser comes to them.

    A row's new weights are known once the optimiser has stepped: at the next batch, or else at `stepped`.
    """

    def __init__(self, objective: Objective, on_row: Callable[[Presentation], object]) -> None:
        vars(self).update(vars(objective))
        self._on_row, self._epoch = on_row, 0
        self._unseen: set[int] = set()
        self._last: Presentation | None = None

    def batches(self, order: Index, size: int, rng: Generator | None = None) -> Any:
        starts = range(0, len(order), size)
        self._epoch, self._unseen = self._epoch + 1, set(starts)
        return [partial(self._learn, start, order[start : start + size]) for start in starts]

    def stepped(self, parameters: Array) -> None:
        if self._last:
            self._on_row(replace(self._last, after=self.function.by_neuron(parameters)))
        self._last = None

    def _learn(self, start: int, rows: Index, parameters: Array) -> tuple[float, Array]:
        if start in self._unseen:  # the check for divergence may ask for a batch again
            self._unseen.remove(start)
            for row in rows.tolist():
                self.stepped(parameters)
                self._last = self._present(row, parameters)
        return self(parameters, rows)

    def _present(self, row: int, parameters: Array) -> Presentation:
        slopes = self.function.by_neuron(self(parameters, np.array([row]))[1])
        deltas = {name: 0.0 - float(slope[0]) for name, slope in slopes.items()}  # a bias's input is 1
        computed = [name for layer in self.function.layers for name in layer.names]
        done, slots = self.function.forward(parameters, self.inputs[[row]]), self.function.plan.slots
        sums = {name: float(done.fields[0, slots[name].start]) for name in computed}
        outputs = {name: float(done.values[0, slots[name].start]) for name in computed}
        return Presentation(self._epoch, row, sums, outputs, self.function.by_neuron(parameters), {}, deltas)

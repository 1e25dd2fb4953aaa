"""The base of the rules that minimise the objective."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

from numpy.random import Generator
from pydantic import Field

from neurogrow.arrays import Array
from neurogrow.components.hooks import Epoch
from neurogrow.components.rule import Rule
from neurogrow.data.task import Task
from neurogrow.gradient.objective import Objective
from neurogrow.gradient.optimisers import Watch
from neurogrow.gradient.tracing import TracedObjective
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
            objective = TracedObjective(objective, neurons, monitor.on_row)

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
                error = float(loss if objective.probability else 2 * loss)  # a squared loss is half the error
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

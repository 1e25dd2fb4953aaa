"""What the criteria share that add a penalty for size to the training error."""

import math
from abc import abstractmethod
from typing import Literal

from pydantic import Field

from neurogrow import Criterion, Network, Task
from neurogrow.toolkit import Units
from neurogrow_plugins.criteria._curvature import MAX_PARAMETERS, Curvature

SATURATED = 1 - 1e-6
"""From this p/n on the network can fit any targets. An effective p only approaches n."""


class Penalised(Criterion):
    """A criterion that needs derivatives, and no held-out rows."""

    def objection(self, units: Units | None) -> str | None:
        if units == "smooth":
            return None
        return "it needs derivatives, which threshold units and trees do not have; use validation"

    def most_parameters(self, units: Units | None) -> int | None:
        return MAX_PARAMETERS if units == "smooth" else None

    def charged_parameters(self, network: Network, task: Task) -> float:
        return Curvature(network, task).effective_parameters()


class Inflated(Penalised):
    """The squared error times a factor that grows with p/n. It can count p where there are no derivatives."""

    parameters: Literal["effective", "counted"] | None = Field(
        None,
        description="Whether p allows for weight decay, or is the number of weights and biases. "
        "Default: effective where the units have derivatives.",
    )

    @abstractmethod
    def factor(self, share: float) -> float:
        """The factor for p/n = `share`, which is below 1."""

    def score(self, network: Network, task: Task) -> float:
        share = self.charged_parameters(network, task) / observations(task)
        return task.squared_error(network) * self.factor(share) if share < SATURATED else math.inf

    def objection(self, units: Units | None) -> str | None:
        return super().objection(units) if self.parameters == "effective" else None

    def most_parameters(self, units: Units | None) -> int | None:
        return None if self.parameters == "counted" else super().most_parameters(units)

    def charged_parameters(self, network: Network, task: Task) -> float:
        if self.parameters == "counted" or (self.parameters is None and not network.differentiable):
            return network.n_parameters
        return super().charged_parameters(network, task)


def observations(task: Task) -> float:
    """The number of target values that are free to vary: a row of weight 2 counts twice."""
    return float(task.weights.sum()) * (task.n_outputs - task.one_of_many)

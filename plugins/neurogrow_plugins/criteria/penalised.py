"""The criteria that add a penalty for size to the training error, and hold no rows out."""

import math
from abc import abstractmethod
from typing import Literal

from pydantic import Field

from neurogrow import Criterion, Network, Task, TrainingError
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
    def factor(self, ratio: float) -> float:
        """The factor for p/n = `ratio`, which is below 1."""

    def score(self, network: Network, task: Task) -> float:
        ratio = self.charged_parameters(network, task) / observations(task)
        return task.squared_error(network) * self.factor(ratio) if ratio < SATURATED else math.inf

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
    if task.loss:
        raise TrainingError(f"this criterion is for squared errors, not the {task.loss.name} loss; use validation")
    return float(task.weights.sum()) * (task.n_outputs - task.one_of_many)


class FinalPredictionError(Inflated):
    """Final prediction error, MSE·(1 + p/n)/(1 − p/n), with no held-out rows (Akaike 1970).

    It is unbiased for a correct linear model with no weight decay and noise of one variance.
    """

    name = "fpe"

    def factor(self, ratio: float) -> float:
        return (1 + ratio) / (1 - ratio)


class GeneralisedCrossValidation(Inflated):
    """Generalised cross-validation, MSE/(1 − p/n)², with no held-out rows (Craven and Wahba 1979).

    For ridge regression it is the leave-one-out error with each row's leverage replaced by their mean.
    """

    name = "gcv"

    def factor(self, ratio: float) -> float:
        return 1 / (1 - ratio) ** 2


class GeneralisedPredictionError(Penalised):
    """Generalised prediction error, MSE + 2σ²·p/n with the effective p under weight decay (Moody 1992).

    The noise variance σ² is estimated as SSE/(n − p). It needs smooth units, and no held-out rows.
    """

    name = "gpe"

    def score(self, network: Network, task: Task) -> float:
        error, p, n = task.squared_error(network), self.charged_parameters(network, task), observations(task)
        if p >= SATURATED * n:
            return math.inf
        noise = error * n / (n - p)
        return error + 2 * noise * p / n


class NetworkInformationCriterion(Penalised):
    """Network information criterion, mean(d) + tr(G·Q⁻¹)/n (Murata, Yoshizawa and Amari 1994).

    d is a row's squared error, or twice its cross-entropy, with its share of the weight decay. G is the mean of
    ∇d·∇dᵀ and Q the mean Hessian of d. The noise may differ from row to row, but the networks compared must be
    nested. It needs smooth units, and no held-out rows.
    """

    name = "nic"

    def score(self, network: Network, task: Task) -> float:
        curvature = Curvature(network, task)
        if curvature.effective_parameters() >= SATURATED * observations(task):
            return math.inf  # the residuals, and with them G, would say nothing about the noise
        mean_objective = curvature.objective(curvature.objective.start)[0]
        return 2 * (mean_objective + curvature.sandwich() / float(task.weights.sum()))  # d is twice the objective

"""Moody's generalised prediction error."""

import math

from neurogrow import Network, Task
from neurogrow_plugins.criteria._penalised import SATURATED, Penalised, observations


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

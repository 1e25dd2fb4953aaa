"""The network information criterion."""

import math

from neurogrow import Network, Task
from neurogrow_plugins.criteria._curvature import Curvature
from neurogrow_plugins.criteria._penalised import SATURATED, Penalised, observations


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

"""Generalised cross-validation."""

from neurogrow_plugins.criteria._penalised import Inflated


class GeneralisedCrossValidation(Inflated):
    """Generalised cross-validation, MSE/(1 − p/n)², with no held-out rows (Craven and Wahba 1979).

    For ridge regression it is the leave-one-out error with each row's leverage replaced by their mean.
    """

    name = "gcv"

    def factor(self, share: float) -> float:
        return 1 / (1 - share) ** 2

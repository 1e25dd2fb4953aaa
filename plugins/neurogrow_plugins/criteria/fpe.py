"""Akaike's final prediction error."""

from neurogrow_plugins.criteria._penalised import Inflated


class FinalPredictionError(Inflated):
    """Final prediction error, MSE·(1 + p/n)/(1 − p/n), with no held-out rows (Akaike 1970).

    It is unbiased for a correct linear model with no weight decay and noise of one variance.
    """

    name = "fpe"

    def factor(self, share: float) -> float:
        return (1 + share) / (1 - share)

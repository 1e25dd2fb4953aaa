"""Activations that give one of two values, the higher where the field is >= 0."""

from neurogrow import Activation, Array


class Step(Activation):
    """1 where the field is >= 0, else 0."""

    name = "step"
    threshold = True

    def value(self, field: Array) -> Array:
        return (field >= 0).astype(field.dtype)


class Sign(Activation):
    """+1 where the field is >= 0, else −1."""

    name = "sign"
    threshold = True
    levels = (-1.0, 1.0)

    def value(self, field: Array) -> Array:
        return 2 * (field >= 0).astype(field.dtype) - 1

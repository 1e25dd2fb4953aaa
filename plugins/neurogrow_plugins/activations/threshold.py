"""Activations that give one of two values, the higher where the field is >= 0."""

from neurogrow import Activation
from neurogrow.toolkit import Array, OnnxOperators


class Heaviside(Activation):
    """1 where the field is >= 0, else 0."""

    name = "step"
    synonyms = ("threshold", "heaviside", "hardlim", "binary", "perceptron")
    threshold = True

    def value(self, field: Array) -> Array:
        return (field >= 0).astype(field.dtype)

    def c_form(self) -> str:
        return "x >= 0"

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        return op.Where(op.GreaterOrEqual(x, 0), 1, 0)

    def sql_form(self, x: str) -> str:
        return f"CASE WHEN {x} >= 0 THEN 1 ELSE 0 END"


class Sign(Activation):
    """+1 where the field is >= 0, else −1."""

    name = "sign"
    synonyms = ("signum", "sgn", "hardlims", "bipolar")
    threshold = True
    levels = (-1.0, 1.0)

    def value(self, field: Array) -> Array:
        return 2 * (field >= 0).astype(field.dtype) - 1

    def c_form(self) -> str:
        return "x >= 0 ? 1 : -1"

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        return op.Where(op.GreaterOrEqual(x, 0), 1, -1)

    def sql_form(self, x: str) -> str:
        return f"CASE WHEN {x} >= 0 THEN 1 ELSE -1 END"

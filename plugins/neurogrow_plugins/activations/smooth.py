"""Activations with a derivative."""

import numpy as np
from pydantic import Field

from neurogrow import Activation
from neurogrow.toolkit import Array, OnnxOperators, Shape, sql_exp


class Linear(Activation):
    """The field itself."""

    name = "linear"
    synonyms = ("identity", "purelin", "none")

    def value(self, field: Array) -> Array:
        return field

    def derivative(self, field: Array, value: Array) -> Array:
        return np.ones_like(field)

    def shape(self) -> Shape:
        return Shape("linear")

    def c_form(self) -> str:
        return "x"

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        return x

    def sql_form(self, x: str) -> str:
        return x


class Logistic(Activation):
    """1 / (1 + exp(−slope·field))."""

    name = "logistic"
    synonyms = ("sigmoid", "logsig")

    slope: float = Field(1.0, gt=0, description="How steep it is.")

    def value(self, field: Array) -> Array:
        with np.errstate(over="ignore", under="ignore"):  # infinity and 0 give the right answers
            return np.asarray(1 / (1 + np.exp(-self.slope * field)))

    def derivative(self, field: Array, value: Array) -> Array:
        return self.slope * value * (1 - value)

    def cross_entropy(self, field: Array, targets: Array) -> tuple[Array, Array]:
        logit = self.slope * field
        return (np.logaddexp(0, logit) - targets * logit).sum(axis=1), self.slope * (self.value(field) - targets)

    def shape(self) -> Shape:
        return Shape("sigmoid", self.slope)

    def c_form(self) -> str:
        return f"1 / (1 + exp({-self.slope} * x))"

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        # Sigmoid rounds small outputs to 0, and one of them may still have to open a gate or win.
        return op.Reciprocal(op.Add(1, op.Exp(op.Mul(-self.slope, x))))

    def sql_form(self, x: str) -> str:
        return f"1 / (1 + {sql_exp(f'{-self.slope} * {x}')})"


class Tanh(Activation):
    """The hyperbolic tangent, from −1 to 1."""

    name = "tanh"
    synonyms = ("tansig", "bipolar-sigmoid")
    levels = (-1.0, 1.0)

    def value(self, field: Array) -> Array:
        return np.tanh(field)

    def derivative(self, field: Array, value: Array) -> Array:
        return 1 - value * value

    def cross_entropy(self, field: Array, targets: Array) -> tuple[Array, Array]:
        return Logistic(slope=2).cross_entropy(field, targets)

    def shape(self) -> Shape:
        return Shape("sigmoid", 2.0)

    def c_form(self) -> str:
        # Faster than libm's tanh, and within a few roundings of it. Near 0 the formula would lose the sign.
        return "fabs(x) < 1e-5 ? x : copysign(1 - 2 / (1 + exp(2 * fabs(x))), x)"

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        return op.Tanh(x)

    def sql_form(self, x: str) -> str:
        return f"tanh({x})"


class Relu(Activation):
    """The field where it is positive, else 0."""

    name = "relu"

    def value(self, field: Array) -> Array:
        return np.maximum(field, 0)

    def derivative(self, field: Array, value: Array) -> Array:
        return (field > 0).astype(field.dtype)

    def shape(self) -> Shape:
        return Shape("relu")

    def c_form(self) -> str:
        return "x > 0 ? x : 0"

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        return op.Relu(x)

    def sql_form(self, x: str) -> str:
        return f"CASE WHEN {x} > 0 THEN {x} ELSE 0 END"


class Silu(Activation):
    """field·logistic(field): a smooth `relu` (Hendrycks and Gimpel 2016)."""

    name = "silu"
    synonyms = ("swish",)

    def value(self, field: Array) -> Array:
        value = np.negative(field)
        with np.errstate(over="ignore", under="ignore"):  # infinity and 0 give the right answers
            np.exp(value, out=value)
        value += 1
        return np.divide(field, value, out=value)

    def derivative(self, field: Array, value: Array) -> Array:
        chance = Logistic().value(field)
        return chance + value * (1 - chance)

    def shape(self) -> Shape:
        return Shape("silu")

    def c_form(self) -> str:
        return "x / (1 + exp(-x))"

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        return op.Div(x, op.Add(1, op.Exp(op.Neg(x))))

    def sql_form(self, x: str) -> str:
        return f"{x} / (1 + {sql_exp(f'-{x}')})"


class Exp(Activation):
    """exp(field): the output of a log link, for counts and amounts."""

    name = "exp"
    synonyms = ("exponential",)

    def value(self, field: Array) -> Array:
        with np.errstate(over="ignore", under="ignore"):
            return np.exp(field)

    def derivative(self, field: Array, value: Array) -> Array:
        return value

    def shape(self) -> Shape:
        return Shape("exp")

    def c_form(self) -> str:
        return "exp(x)"

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        return op.Exp(x)

    def sql_form(self, x: str) -> str:
        return sql_exp(x)


class Gaussian(Activation):
    """exp(−field²/2); in a distance unit, whose field is a square already, exp(−|field|/2)."""

    name = "gaussian"
    synonyms = ("rbf", "radial")

    squared: bool = Field(False, description="Whether the field is a square already. Distance units set this.")

    def value(self, field: Array) -> Array:
        return np.exp(-0.5 * (np.abs(field) if self.squared else field * field))

    def derivative(self, field: Array, value: Array) -> Array:
        return -value * (0.5 * np.sign(field) if self.squared else field)

    def on_distance(self) -> Activation:
        return self if self.squared else Gaussian(squared=True)

    def shape(self) -> Shape | None:
        return None if self.squared else Shape("gaussian")

    def c_form(self) -> str:
        return "exp(-0.5 * fabs(x))" if self.squared else "exp(-0.5 * x * x)"

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        return op.Exp(op.Mul(-0.5, op.Abs(x) if self.squared else op.Mul(x, x)))

    def sql_form(self, x: str) -> str:
        return sql_exp(f"-0.5 * abs({x})" if self.squared else f"-0.5 * {x} * {x}")


class Softmax(Activation):
    """Probabilities over the neuron's group: exp(field) divided by the group's sum of it."""

    name = "softmax"
    joint = True

    def value(self, field: Array) -> Array:
        value = field - field.max(axis=1, keepdims=True)
        np.exp(value, out=value)
        value /= value.sum(axis=1, keepdims=True)
        return np.asarray(value)

    def backward(self, field: Array, value: Array, upstream: Array) -> Array:
        return np.asarray(value * (upstream - (upstream * value).sum(axis=1, keepdims=True)))

    def cross_entropy(self, field: Array, targets: Array) -> tuple[Array, Array]:
        shifted = field - field.max(axis=1, keepdims=True)
        logs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        return -(targets * logs).sum(axis=1), np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets

    def shape(self) -> Shape:
        return Shape("softmax")

    def c_form(self) -> str:
        return """
            real top = x[0], sum = 0;
            for (i = 1; i < n; i++) top = x[i] > top ? x[i] : top;
            for (i = 0; i < n; i++) sum += x[i] = exp(x[i] - top);
            for (i = 0; i < n; i++) x[i] /= sum;
        """

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        return op.Softmax(x, axis=1)

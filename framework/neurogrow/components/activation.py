"""Activations: the functions that turn a neuron's field into its output."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.components.base import Component

TIE_TOLERANCE = 1e-9
"""A competitor within this fraction of the best field ties with it, and the first of those wins."""
Form: TypeAlias = Literal["c_form", "onnx_form", "sql_form"]


class OnnxOperators(Protocol):
    """The operators of ONNX opset 17, as methods that take and give tensors' names: `op.Max(x, 0)`.

    A Python number stands for a constant in the export's precision, and a NumPy array of integers
    for an integer constant. Keywords are the operator's attributes.
    """

    def __getattr__(self, operator: str) -> Callable[..., str]: ...

    def first_best(self, scores: str) -> str:
        """The column that wins each row, (rows, 1)."""


class Shape(NamedTuple):
    """A function that the compiled objective knows. A sigmoid rises from the activation's lower level to 1."""

    name: Literal["linear", "sigmoid", "relu", "silu", "exp", "gaussian", "softmax"]
    """Which function it is."""
    steepness: float = 1.0
    """For a sigmoid, the factor on its field."""


class Activation(Component):
    """The function from a neuron's field to its output. Arrays are (rows, neurons), and methods keep their dtype."""

    kind = "activation"

    levels: ClassVar[tuple[float, float]] = (0.0, 1.0)
    """The outputs that stand for "no" and "yes"."""
    threshold: ClassVar[bool] = False
    """Whether it gives only those two levels, the second where the field is >= 0."""
    joint: ClassVar[bool] = False
    """Whether it acts on a whole competing group at once."""

    @abstractmethod
    def value(self, field: Array) -> Array:
        """The output. It must not change `field`."""

    def derivative(self, field: Array, value: Array) -> Array:
        """d value / d field. Leave it out if there is none."""
        raise NotImplementedError

    def backward(self, field: Array, value: Array, upstream: Array) -> Array:
        """d loss / d field from d loss / d value. Only a joint activation needs its own."""
        return upstream * self.derivative(field, value)

    def cross_entropy(self, field: Array, targets: Array) -> tuple[Array, Array]:
        """Each row's cross-entropy against 0/1 targets, and its slope by the field.

        Only activations whose output can be read as a probability have one.
        """
        raise NotImplementedError

    def c_form(self) -> str:
        """`value` as a C expression in the field `x`. Write it for `double`; a float32 export adapts it.

        A joint activation gives statements that overwrite the fields `x[0]` to `x[n - 1]`. They may use the
        type `real`, the counter `i` and the function `first_best(x, n)`.
        """
        raise NotImplementedError

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        """`value` in ONNX operators, from the tensor of fields `x`."""
        raise NotImplementedError

    def sql_form(self, x: str) -> str:
        """`value` as an SQL expression in the column of fields `x`. Use `sql_exp` for the exponential."""
        raise NotImplementedError

    def shape(self) -> Shape | None:
        """The known function that it equals, if any. A network of such activations trains compiled."""
        return None

    @property
    def known_shape(self) -> Shape | None:
        """`shape`, unless a subclass has changed the maths since that was declared."""
        maths = {"shape", "value", "derivative", "backward", "cross_entropy"}
        own = next(vars(owner) for owner in type(self).__mro__ if vars(owner).keys() & maths)
        return self.shape() if "shape" in own else None

    @property
    def is_linear(self) -> bool:
        """Whether its output is known to equal its field."""
        return (shape := self.known_shape) is not None and shape.name == "linear"

    def has_form(self, form: Form) -> bool:
        """Whether it has that form. A subclass with a `value` of its own does not inherit one."""
        own = next(vars(owner) for owner in type(self).__mro__ if vars(owner).keys() & {form, "value"})
        return form in own and own[form] is not vars(Activation)[form]

    def on_distance(self) -> Activation:
        """The form that this activation takes in a distance unit, whose field is already a square."""
        return self

    @property
    def differentiable(self) -> bool:
        """Whether it has a derivative."""
        own = type(self)
        return own.derivative is not Activation.derivative or own.backward is not Activation.backward

    @property
    def probabilistic(self) -> bool:
        """Whether it has a cross-entropy."""
        return type(self).cross_entropy is not Activation.cross_entropy


def first_best(scores: Array) -> Index:
    """The column that wins each row: the first that ties with the largest."""
    best = scores.max(axis=1, keepdims=True)
    return np.asarray((scores >= best - TIE_TOLERANCE * np.abs(best)).argmax(axis=1))


def sql_clip(x: str, low: float | str, high: float | str) -> str:
    """In SQL, the nearest value from `low` to `high`. The engines disagree on `least` and `greatest`."""
    return f"CASE WHEN {x} < {low} THEN {low} WHEN {x} > {high} THEN {high} ELSE {x} END"


def sql_exp(x: str) -> str:
    """In SQL, exp(x) for x from −300 to 300: PostgreSQL stops at an overflow or underflow, here or in a product."""
    return f"exp({sql_clip(x, -300, 300)})"


class Winner(Activation):
    """1 for the neuron that wins its group (the largest sum, or the smallest distance), 0 for the rest."""

    name = "winner"
    joint = True

    def value(self, field: Array) -> Array:
        won = np.zeros_like(field)
        won[np.arange(len(field)), first_best(field)] = 1
        return won

    def c_form(self) -> str:
        return "const int best = first_best(x, n);\nfor (i = 0; i < n; i++) x[i] = i == best;"

    def onnx_form(self, op: OnnxOperators, x: str) -> str:
        columns = op.Range(np.int64(0), op.Gather(op.Shape(x), np.int64(1)), np.int64(1))
        return op.Where(op.Equal(op.first_best(x), columns), 1, 0)

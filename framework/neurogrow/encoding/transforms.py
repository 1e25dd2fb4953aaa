"""The few operations out of which every input is made. Each is plain data, with its NumPy form and its exports.

`c_form` is a statement on the variable `x`, with a place for each field. `onnx_form` is given the fields of
several alike transforms, each as an array with an entry for each column of `x`. NaN stands for a missing cell.
`sql_template` is an expression with places for the fields and for `x`, which is NULL for a missing cell.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from neurogrow.arrays import Array
from neurogrow.components.activation import OnnxOperators, sql_clip
from neurogrow.components.base import Strict, Tagged

Positive: TypeAlias = Annotated[float, Field(gt=0)]


class _Transform(Tagged):
    tag = "op"
    c_form: ClassVar[str]
    sql_template: ClassVar[str]

    def sql_form(self, x: str) -> str:
        return self.sql_template.format(x=x, **dict(self))


class Fill(_Transform):
    """`value` in place of a missing one."""

    op: Literal["fill"] = "fill"
    value: float
    c_form = "if (isnan(x)) x = {value};"
    sql_template = "coalesce({x}, {value})"

    def apply(self, x: Array) -> Array:
        missing = np.isnan(x)
        return np.where(missing, self.value, x) if missing.any() else x

    @staticmethod
    def onnx_form(op: OnnxOperators, x: str, value: Array) -> str:
        return op.Where(op.IsNaN(x), value, x)


class Clip(_Transform):
    """The nearest value from `low` to `high`."""

    op: Literal["clip"] = "clip"
    low: float
    high: float
    c_form = "x = x < {low} ? {low} : x > {high} ? {high} : x;"
    sql_template = sql_clip("{x}", "{low}", "{high}")

    def apply(self, x: Array) -> Array:
        raised = np.maximum(x, self.low)
        return np.minimum(raised, self.high, out=raised)

    @staticmethod
    def onnx_form(op: OnnxOperators, x: str, low: Array, high: Array) -> str:
        return op.Where(op.Less(x, low), low, op.Where(op.Greater(x, high), high, x))


class Standardise(_Transform):
    """(x − offset) / scale."""

    op: Literal["standardise"] = "standardise"
    offset: float = 0.0
    scale: Positive = 1.0
    c_form = "x = (x - {offset}) / {scale};"
    sql_template = "({x} - {offset}) / {scale}"

    def apply(self, x: Array) -> Array:
        centred = x - self.offset
        centred /= self.scale
        return centred

    @staticmethod
    def onnx_form(op: OnnxOperators, x: str, offset: Array, scale: Array) -> str:
        return op.Div(op.Sub(x, offset), scale)


class SignedLog(_Transform):
    """sign(x)·log(1 + |x|)."""

    op: Literal["signed_log"] = "signed_log"
    c_form = "x = copysign(log1p(fabs(x)), x);"
    sql_template = "sign({x}) * ln(1 + abs({x}))"

    def apply(self, x: Array) -> Array:
        return np.asarray(np.sign(x) * np.log1p(np.abs(x)))

    @staticmethod
    def onnx_form(op: OnnxOperators, x: str) -> str:
        return op.Mul(op.Sign(x), op.Log(op.Add(1, op.Abs(x))))


class Log(_Transform):
    """The natural logarithm."""

    op: Literal["log"] = "log"
    c_form = "x = log(x);"
    sql_template = "ln(CASE WHEN {x} > 0 THEN {x} END)"

    def apply(self, x: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(x)

    @staticmethod
    def onnx_form(op: OnnxOperators, x: str) -> str:
        return op.Log(x)


class Wrap(_Transform):
    """The remainder after division by `period`, which is never negative."""

    op: Literal["wrap"] = "wrap"
    period: Positive
    c_form = "x -= {period} * floor(x / {period});"
    sql_template = "{x} - {period} * floor({x} / {period})"

    def apply(self, x: Array) -> Array:
        return x - self.period * np.floor(x / self.period)

    @staticmethod
    def onnx_form(op: OnnxOperators, x: str, period: Array) -> str:
        return op.Mod(op.Add(op.Mod(x, period, fmod=1), period), period, fmod=1)


class Sine(_Transform):
    """sin(2π·(x / period + phase)). A phase of 0.25 gives the cosine."""

    op: Literal["sine"] = "sine"
    period: Positive
    phase: float = 0.0
    c_form = "x = sin(6.283185307179586 * (fmod(x, {period}) / {period} + {phase}));"
    sql_template = "sin(6.283185307179586 * ({x} / {period} + {phase}))"

    def apply(self, x: Array) -> Array:
        return np.sin(math.tau * (np.fmod(x, self.period) / self.period + self.phase))

    @staticmethod
    def onnx_form(op: OnnxOperators, x: str, period: Array, phase: Array) -> str:
        return op.Sin(op.Mul(math.tau, op.Add(op.Div(op.Mod(x, period, fmod=1), period), phase)))


class IsMissing(_Transform):
    """1 if the value is missing, else 0."""

    op: Literal["is_missing"] = "is_missing"
    c_form = "x = isnan(x) ? 1.0 : 0.0;"
    sql_template = "CASE WHEN {x} IS NULL THEN 1 ELSE 0 END"

    def apply(self, x: Array) -> Array:
        return np.isnan(x).astype(float)

    @staticmethod
    def onnx_form(op: OnnxOperators, x: str) -> str:
        return op.Where(op.IsNaN(x), 1, 0)


class Indicator(_Transform):
    """1 if the value, rounded down, is `number`, else 0."""

    op: Literal["indicator"] = "indicator"
    number: int = Field(ge=0, lt=2**24)
    c_form = "x = floor(x) == {number} ? 1.0 : 0.0;"
    sql_template = "CASE floor({x}) WHEN {number} THEN 1 ELSE 0 END"

    def apply(self, x: Array) -> Array:
        return np.asarray(np.floor(x) == self.number, dtype=float)

    @staticmethod
    def onnx_form(op: OnnxOperators, x: str, number: Array) -> str:
        return op.Where(op.And(op.GreaterOrEqual(x, number), op.Less(x, op.Add(number, 1))), 1, 0)


class LookUp(_Transform):
    """`values[x]`, with x rounded down; `other` if there is no such entry."""

    op: Literal["look_up"] = "look_up"
    values: list[float] = Field(min_length=1)
    other: float = 0.0
    c_form = "x = x >= 0 && x < (int)(sizeof {values} / sizeof *{values}) ? {values}[(int)x] : {other};"

    def apply(self, x: Array) -> Array:
        listed = (x >= 0) & (x < len(self.values))
        return np.where(listed, np.take(self.values, np.where(listed, x, 0).astype(np.intp)), self.other)

    @staticmethod
    def onnx_form(op: OnnxOperators, x: str, values: Array, other: Array | float = 0.0) -> str:
        listed = op.And(op.GreaterOrEqual(x, 0), op.Less(x, len(values)))
        return op.Where(listed, op.Gather(values, op.Cast(op.Where(listed, x, 0), to=_ONNX_INT64)), other)

    def sql_form(self, x: str) -> str:
        entries = " ".join(f"WHEN {place} THEN {value}" for place, value in enumerate(self.values))
        return f"CASE floor({x}) {entries} ELSE {self.other} END"


_ONNX_INT64 = 7

Transform: TypeAlias = Annotated[
    Fill | Clip | Standardise | SignedLog | Log | Wrap | Sine | IsMissing | Indicator | LookUp,
    Field(discriminator="op"),
]


class Feature(Strict):
    """One input of a network: a column's raw number, put through `transforms` in order."""

    name: str
    transforms: list[Transform]
    entries: int = Field(0, ge=0)
    """If not 0, the input is an index among this many entries, or −1 for none."""
    word: int | None = Field(None, ge=0)
    """If given, the raw number is that of the text's first, second or later known word, counted from 0."""

    def apply(self, raw: Array) -> Array:
        return apply_all(self.transforms, raw)


def apply_all(chain: Iterable[Transform], raw: Array) -> Array:
    for transform in chain:
        raw = transform.apply(raw)
    return raw


def alike(chains: Iterable[Sequence[Transform]]) -> list[list[int]]:
    """The chains' places, in groups that differ only in their single numbers, so that one piece of code serves each."""
    groups: dict[Hashable, list[int]] = {}
    for place, chain in enumerate(chains):
        operations = tuple(tuple(step.values) if isinstance(step, LookUp) else step.op for step in chain)
        groups.setdefault(operations, []).append(place)
    return list(groups.values())


def fields_of(same: Sequence[Transform]) -> dict[str, NDArray[Any]]:
    """The fields of a group's transforms at one step: an entry for each or, for a list, the shared list."""
    return {
        field: np.array(value if isinstance(value, list) else [getattr(step, field) for step in same])
        for field, value in same[0]
        if field != "op"
    }


def cycle(name: str, period: float) -> list[Feature]:
    """A sine and a cosine, so that the end of a period lies beside its start. Both are 0 for a missing cell."""
    return [
        Feature(name=f"{name} ({wave})", transforms=[Sine(period=period, phase=phase), Fill(value=0.0)])
        for wave, phase in (("sin", 0.0), ("cos", 0.25))
    ]

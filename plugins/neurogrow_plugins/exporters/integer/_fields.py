"""A neuron's field in integers. Its range follows from its sources' ranges, so no row can overflow it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from neurogrow import OutputError
from neurogrow.toolkit import Array
from neurogrow_plugins.exporters.integer._curves import line_through
from neurogrow_plugins.exporters.integer._format import Format, Signal, doubled_to, shift_between

MAX_RUN = 15
MAX_GAIN = 255


class Encoded(NamedTuple):
    record: bytes
    low: int
    high: int


class Field(ABC):
    """It can be given on the scale `finest`, or on that times any power of two."""

    kind: ClassVar[str]
    reads: ClassVar[str] = "v"
    """The array that its kernel is given: the values, or the row."""
    finest: float
    low: float
    high: float

    @property
    def bound(self) -> float:
        return max(-self.low, self.high)

    @abstractmethod
    def encode(self, scale: float) -> Encoded: ...


class Terms(Field):
    """A bias and a term for each source, added on the scale `finest` and then shifted."""

    form: Format
    places: list[int]
    terms: list[bytes]
    weights: Array
    """As rounding has left them."""
    bias: int
    ends: tuple[float, float]
    """The range of the terms' total."""

    def encode(self, scale: float) -> Encoded:
        form, shift = self.form, shift_between(self.finest, scale)
        if shift > form.bits("wide") - 3:  # nothing of it is left
            return Encoded(form.pack("wide", 0) + self._empty_body() + bytes(1), 0, 0)
        bias = self.bias + (1 << shift >> 1)
        record = form.pack("wide", bias) + self._body() + form.pack("byte", shift)
        return Encoded(record, *(math.floor((bias + end) / 2**shift) for end in self.ends))

    def _settle(self, bias: float, least: Array, greatest: Array) -> bool:
        """Take the bias and each term's range. Returns whether every partial sum fits."""
        self.bias, self.ends = math.floor(bias), (float(least.sum()), float(greatest.sum()))
        self.low, self.high = ((self.bias + end) * self.finest for end in self.ends)
        return bool(abs(bias) + np.maximum(-least, greatest).sum() <= self.form.most("wide"))

    def _empty_body(self) -> bytes:
        return self.form.pack("place", 0) + bytes(1)

    def _body(self) -> bytes:
        terms = dict(sorted(zip(self.places, self.terms, strict=True)))
        here = next(iter(terms), 0)
        packed, head = bytearray(self.form.pack("place", here)), None
        for place, term in terms.items():
            if head is None or place > here or packed[head] & MAX_RUN == MAX_RUN:
                leaps, skipped = divmod(place - here, MAX_RUN)
                packed += bytes([MAX_RUN << 4] * leaps + [skipped << 4])
                head = len(packed) - 1
            packed[head] += 1
            packed += term
            here = place + 1
        return bytes(packed) + b"\0"


class SumField(Terms):
    kind = "sum"

    def __init__(self, sources: Sequence[Signal], weights: Array, bias: float, form: Format, base: float) -> None:
        """`finest` will be `base` times a power of two."""
        self.form, self.places = form, [source.place for source in sources]
        _, scales, lows, highs, zeros = _columns(sources)
        products = weights * scales
        self.finest = doubled_to(
            max(np.abs(products).max(initial=0) / form.most("weight"), abs(bias) / form.most("wide")), base
        )
        while True:
            whole = np.round(products / self.finest)
            # The bias makes up for the rounding where every source is 0, which for an input is its mean.
            own_bias = bias / self.finest + whole @ (zeros / scales)
            ends = np.array([whole * lows, whole * highs])
            if self._settle(_snapped(own_bias, self.finest), ends.min(axis=0), ends.max(axis=0)):
                break
            self.finest *= 2
        self.terms = [form.pack("weight", weight) for weight in whole]
        self.weights = whole * self.finest / scales


class DistanceField(Terms):
    """Each term is a square, with its weight's sign: of its source times the root of its weight, less a centre."""

    kind = "distance"

    def __init__(self, sources: Sequence[Signal], weights: Array, centres: Array, bias: float, form: Format) -> None:
        self.form, self.places = form, [source.place for source in sources]
        _, scales, lows, highs, zeros = _columns(sources)
        down = 2**form.weight_bits
        roots = np.sign(weights) * np.sqrt(np.abs(weights)) * scales * down
        unit = doubled_to(
            max(np.abs(roots).max(initial=0) / form.most("weight"), math.sqrt(abs(bias) / form.most("wide")), 1e-50)
        )
        while True:
            factors, self.finest = np.round(roots / unit), unit * unit
            middles = np.floor(factors * (centres - zeros) / scales / down)
            near, far = np.sort([np.floor(factors * end / down) - middles for end in (lows, highs)], axis=0)
            narrow = np.abs([near, far, middles]).max(initial=0) <= form.most("value")
            squares = np.sign(factors) * np.array([np.clip(0, near, far) ** 2, np.maximum(near**2, far**2)])
            if self._settle(bias / self.finest, squares.min(axis=0), squares.max(axis=0)) and narrow:
                break
            unit *= 2
        self.terms = [form.pack("weight", w) + form.pack("value", c) for w, c in zip(factors, middles, strict=True)]
        self.weights = np.sign(factors) * np.square(factors * unit / scales / down)


class Indices(NamedTuple):
    """A look-up's source: `width` readings from the place `column`. A missing one is the index `gap`."""

    column: int
    width: int
    gap: int


class LookUpField(Terms):
    """Each entry has a weight's bits, and they share a gain of one byte."""

    kind, reads = "entries", "row"

    def __init__(self, indices: Indices, entries: Array, bias: float, form: Format) -> None:
        self.form, self.indices = form, indices
        step = np.abs(entries).max() / form.most("weight")
        self.finest = doubled_to(max(step / MAX_GAIN, 2 * abs(bias) / form.most("wide"), 1e-50))
        self.gain = max(math.ceil(step / self.finest), 1)
        self.entries = np.round(entries / (self.gain * self.finest))
        self.weights = self.entries * self.gain * self.finest
        least, greatest = (np.full(indices.width, self.gain * end(self.entries, initial=0)) for end in (np.min, np.max))
        self._settle(bias / self.finest, least, greatest)

    def _empty_body(self) -> bytes:
        return self.form.pack("place", 0, 0, 0) + bytes(2)

    def _body(self) -> bytes:
        form, (column, width, gap), size = self.form, self.indices, len(self.entries)
        head = form.pack("place", column, size, gap if 0 <= gap < size else size) + form.pack("byte", width, self.gain)
        return head + self.entries.astype(f"<i{form.weight_bits // 8}").tobytes()


class CurveField(Field):
    kind = "curve"

    def __init__(self, source: Signal, knots: Array, heights: Array, form: Format) -> None:
        self.form, self.source = form, source
        self.knots = np.unique(np.round((knots - source.zero) / source.scale).clip(source.low, source.high))
        self.heights = np.interp(self.knots * source.scale + source.zero, knots, heights)
        self.low, self.high = float(self.heights.min()), float(self.heights.max())
        self.finest = doubled_to(1.1 * form.scale_for(self.bound, summed=False))

    def encode(self, scale: float) -> Encoded:
        line = line_through(self.knots, self.heights / scale, self.form)
        return Encoded(self.form.pack("place", self.source.place) + line.record, *line.range_over(*self.knots[[0, -1]]))


def best_base(products: Array, form: Format, exact_for: str | None = None) -> float:
    """A scale on which these weights, times their sources' scales, are whole numbers; or else one that they fill.

    Given the name of a neuron that must be exact, there is no second choice.
    """
    sizes, most = np.abs(products[products != 0]), form.most("weight")
    if not len(sizes):
        return 1.0
    bases = sizes.min() / np.arange(1, 1 + int(most * sizes.min() / sizes.max() + 1e-9))
    for size in np.unique(sizes):
        bases = bases[np.abs(size / bases - np.round(size / bases)) < 1e-9]
        if not len(bases):
            break
    else:
        return float(bases[0])
    if exact_for is not None:
        raise OutputError(
            f"the whole weights of the neuron {exact_for!r} are too large to stay exact in {form.precision}"
        )
    return float(sizes.max() / most) * (1 + 1e-12)


def _columns(sources: Sequence[Signal]) -> Array:
    return np.array(sources, dtype=float).reshape(-1, len(Signal._fields)).T


def _snapped(number: float, scale: float) -> float:
    """Division by a scale that is no power of two may leave a whole number just short of itself."""
    return number if math.frexp(scale)[0] == 0.5 else round(number, 7)

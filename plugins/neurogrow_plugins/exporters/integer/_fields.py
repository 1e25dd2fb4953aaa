"""A neuron's field in integers. Its range follows from its sources' ranges, so no row can overflow it."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from neurogrow.toolkit import Array
from neurogrow_plugins.exporters.integer._curves import line_through
from neurogrow_plugins.exporters.integer._format import Format, Signal, doubled_to

MAX_RUN = 15
MAX_GAIN = 255


class Field(NamedTuple):
    """It can be given on the scale `finest`, or on that times any power of two."""

    call: str
    """The C expression that computes it from its record."""
    finest: float
    low: float
    high: float
    weights: Array
    """As rounding has left them."""
    encode: Callable[[float], tuple[bytes, int, int]]
    """Gives its record for a scale, and its range on that scale."""


def sum_field(sources: Sequence[Signal], weights: Array, bias: float, form: Format, base: float) -> Field:
    """`finest` will be `base` times a power of two."""
    scales, lows, highs, zeros, _ = _columns(sources)
    products = weights * scales
    finest = doubled_to(max(np.abs(products).max(initial=0) / form.most("weight"), abs(bias) / form.most("wide")), base)
    while True:
        whole = np.round(products / finest)
        # The bias makes up for the rounding where every source is 0, which for an input is its mean.
        own_bias = _snapped(bias / finest + whole @ (zeros / scales), finest)
        if _fits(own_bias, ends := np.array([whole * lows, whole * highs]), form):
            break
        finest *= 2
    body = _runs(sources, [form.pack("weight", weight) for weight in whole], form)
    return _terms("sum(&p, v)", finest, own_bias, ends, body, whole * finest / scales, form)


def distance_field(sources: Sequence[Signal], weights: Array, centres: Array, bias: float, form: Format) -> Field:
    """Each term is a square, with its weight's sign: of its source times the root of its weight, less a centre."""
    scales, lows, highs, zeros, _ = _columns(sources)
    down = 2**form.weight_bits
    roots = np.sign(weights) * np.sqrt(np.abs(weights)) * scales * down
    least = max(np.abs(roots).max(initial=0) / form.most("weight"), math.sqrt(abs(bias) / form.most("wide")), 1e-50)
    unit = doubled_to(least)
    while True:
        factors = np.round(roots / unit)
        middles = np.floor(factors * (centres - zeros) / scales / down)
        near, far = np.sort([np.floor(factors * end / down) - middles for end in (lows, highs)], axis=0)
        squares = np.sign(factors) * np.array([np.clip(0, near, far) ** 2, np.maximum(near**2, far**2)])
        if _fits(bias / unit**2, squares, form) and np.abs([near, far, middles]).max(initial=0) <= form.most("value"):
            break
        unit *= 2
    terms = [form.pack("weight", w) + form.pack("value", c) for w, c in zip(factors, middles, strict=True)]
    rounded = np.sign(factors) * np.square(factors * unit / scales / down)
    return _terms("distance(&p, v)", unit**2, bias / unit**2, squares, _runs(sources, terms, form), rounded, form)


def look_up_field(column: int, width: int, gap: int, entries: Array, bias: float, form: Format) -> Field:
    """It reads `width` readings from the place `column`, and a missing one is the index `gap`.

    Each entry has a weight's bits, and they share a gain of one byte.
    """
    step, size = np.abs(entries).max() / form.most("weight"), len(entries)
    finest = doubled_to(max(step / MAX_GAIN, 2 * abs(bias) / form.most("wide"), 1e-50))
    gain = max(math.ceil(step / finest), 1)
    whole = np.round(entries / (gain * finest))
    ends = np.outer([whole.min(initial=0), whole.max(initial=0)], np.full(width, gain))
    body = form.pack("place", column, size, gap if 0 <= gap < size else size) + form.pack("byte", width, gain)
    body += whole.astype(f"<i{form.weight_bits // 8}").tobytes()
    return _terms("entries(&p, row)", finest, bias / finest, ends, body, whole * gain * finest, form)


def curve_field(source: Signal, knots: Array, weights: Array, bias: float, form: Format) -> Field:
    """Its heights are rounded no more than its values are, so `weights` stay as they are."""
    whole = np.unique(np.round((knots - source.zero) / source.scale).clip(source.low, source.high))
    heights = np.interp(whole * source.scale + source.zero, knots, weights + bias)

    def encode(scale: float) -> tuple[bytes, int, int]:
        line = line_through(whole, heights / scale, form)
        return form.pack("place", source.place) + line.record, *line.range_over(*whole[[0, -1]])

    finest = doubled_to(1.1 * form.scale_for(np.abs(heights).max(), summed=False))
    return Field("curve(&p, v)", finest, heights.min(), heights.max(), weights, encode)


def best_base(products: Array, form: Format) -> tuple[float, bool]:
    """A scale on which these weights, times their sources' scales, are whole, and True; or one that they fill."""
    sizes, most = np.abs(products[products != 0]), form.most("weight")
    if not len(sizes):
        return 1.0, True
    bases = sizes.min() / np.arange(1, 1 + int(most * sizes.min() / sizes.max() + 1e-9))
    for size in np.unique(sizes):
        bases = bases[np.abs(size / bases - np.round(size / bases)) < 1e-9]
        if not len(bases):
            return float(sizes.max() / most) * (1 + 1e-12), False
    return float(bases[0]), True


def _terms(call: str, finest: float, bias: float, ends: Array, body: bytes, weights: Array, form: Format) -> Field:
    """A bias and some terms, added on the scale `finest` and then shifted. `ends` are the terms' ranges, (2, terms)."""
    low, high = float(ends.min(axis=0).sum()), float(ends.max(axis=0).sum())

    def encode(scale: float) -> tuple[bytes, int, int]:
        shift = min(round(math.log2(scale / finest)), form.bits("wide") - 1)  # at which nothing is left
        start = math.floor(bias) + (1 << shift >> 1)
        record = form.pack("wide", start) + body + form.pack("byte", shift)
        return record, (start + int(low)) >> shift, (start + int(high)) >> shift

    return Field(call, finest, (math.floor(bias) + low) * finest, (math.floor(bias) + high) * finest, weights, encode)


def _fits(bias: float, ends: Array, form: Format) -> bool:
    """Whether every partial sum does."""
    return bool(abs(bias) + np.abs(ends).max(axis=0).sum() <= form.most("wide"))


def _runs(sources: Sequence[Signal], terms: Sequence[bytes], form: Format) -> bytes:
    """The terms in the order of their sources' places, with a byte before each run of neighbours."""
    by_place = sorted(zip((source.place for source in sources), terms, strict=True))
    here = by_place[0][0] if by_place else 0
    packed, head = bytearray(form.pack("place", here)), None
    for place, term in by_place:
        if head is None or place > here or packed[head] & MAX_RUN == MAX_RUN:
            leaps, skipped = divmod(place - here, MAX_RUN)
            packed += bytes([MAX_RUN << 4] * leaps + [skipped << 4])
            head = len(packed) - 1
        packed[head] += 1
        packed += term
        here = place + 1
    return bytes(packed) + b"\0"


def _columns(sources: Sequence[Signal]) -> Array:
    return np.array(sources, dtype=float).reshape(-1, len(Signal._fields)).T


def _snapped(number: float, scale: float) -> float:
    """Division by a scale that is no power of two may leave a whole number just short of itself."""
    return number if math.frexp(scale)[0] == 0.5 else round(number, 7)

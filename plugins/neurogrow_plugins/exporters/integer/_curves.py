"""Broken lines in integers. They serve curves, smooth activations, logarithms and cycles alike."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from neurogrow import Activation, OutputError
from neurogrow.toolkit import Array, Shape
from neurogrow_plugins.exporters.integer._format import Format, doubled_to

GRID = 1 << 15
MAX_PIECES = 255
MIN_TOLERANCE = 2.0**-13
USUAL_REACH = 120.0
"""A built-in activation is tabulated this far, or a power of two times as far, so that neurons share a table."""


class Polyline(NamedTuple):
    """A record, with the knots and heights that the C function makes of it."""

    record: bytes
    knots: Array
    heights: Array

    def range_over(self, low: float, high: float) -> tuple[int, int]:
        heights = np.interp(np.r_[low, high, self.knots.clip(low, high)], self.knots, self.heights)
        return int(np.floor(heights.min())), int(np.floor(heights.max()))


def line_through(knots: Array, heights: Array, form: Format) -> Polyline:
    """The knots are whole and rising. Each slope makes up for the rounding of those before it."""
    most, widths, start = form.most("value"), np.diff(knots), round(heights[0])
    steepest = ((np.abs(np.diff(heights)) + 1) / widths).max(initial=1e-9)
    shift = int(np.clip(np.floor(np.log2(most / steepest)), 0, form.bits("value") - 2))
    record = form.pack("value", knots[0], start) + form.pack("byte", shift) + form.pack("place", len(widths))
    rise, reached = 0, [float(start)]
    for width, height in zip(widths.astype(int).tolist(), heights[1:].tolist(), strict=True):
        wanted = (height + 0.5 - start) * 2**shift  # the C rounds down
        slope = min(max(round((wanted - rise) / width), -most), most)
        rise += slope * width
        reached.append(start + rise / 2**shift)
        record += form.pack("value", width, slope)
    if np.abs(reached).max() > most:
        raise OutputError(f"a curve is too steep for {form.precision}")
    return Polyline(record, knots, np.array(reached))


def line_along(
    function: Callable[[Array], Array], low: int, high: int, tolerance: float, form: Format, share: float = 0.0
) -> Polyline:
    """Few pieces that stay near the function, at the whole numbers from `low` to `high`.

    They may be off by the tolerance, or by this `share` of the function's value if that is more.
    """
    grid = np.unique(np.linspace(low, high, GRID).round())
    heights = function(grid)
    tolerances = np.maximum(tolerance, share * np.abs(heights))
    while len(kept := _corners(grid, heights, tolerances)) > MAX_PIECES:
        tolerances *= 4
    return line_through(grid[kept], heights[kept], form)


def _corners(grid: Array, heights: Array, tolerances: Array) -> list[int]:
    """From each corner, the next is the farthest point whose chord stays within the tolerance of all on the way."""
    kept = [0]
    while (start := kept[-1]) < len(grid) - 1 and len(kept) <= MAX_PIECES:
        runs, rises = grid[start + 1 :] - grid[start], heights[start + 1 :] - heights[start]
        least = np.maximum.accumulate((rises - tolerances[start + 1 :]) / runs)
        greatest = np.minimum.accumulate((rises + tolerances[start + 1 :]) / runs)
        outside = (rises / runs < least) | (rises / runs > greatest)
        kept.append(start + (int(outside.argmax()) if outside.any() else len(runs)))
    return kept


def tabulate(activation: Activation, bound: float, finest: float, form: Format) -> tuple[Polyline, float, float]:
    """Any activation's line for fields up to ±`bound`, with the scales of its fields, from `finest` up, and values."""
    reach = doubled_to(max(bound, USUAL_REACH), USUAL_REACH) if activation.known_shape else max(1.01 * bound, 1e-9)
    return _tabulate(activation, reach, max(finest, 2.0 ** -(form.weight_bits + 2) * min(reach, 1)), form)


@lru_cache(maxsize=64)
def _tabulate(activation: Activation, reach: float, finest: float, form: Format) -> tuple[Polyline, float, float]:
    is_exponential = activation.known_shape == Shape("exp")
    ceiling = form.max_exponential if is_exponential else np.inf

    def value(fields: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.minimum(activation.value(fields[:, None])[:, 0], ceiling)

    fields = np.sinh(np.linspace(-1, 1, GRID) * np.arcsinh(reach))  # closest where an activation bends
    values = value(fields)
    if not np.isfinite(values).all():
        raise OutputError(f"the activation {activation.name!r} is not finite for every field up to ±{reach:.3g}")
    scale = doubled_to(form.scale_for(np.abs(values).max(), summed=True))
    past_first, before_last = (np.abs(values - end) > scale / 4 for end in values[[0, -1]])
    low, high = fields[max(past_first.argmax() - 1, 0)], fields[-max(before_last[::-1].argmax(), 1)]
    field_scale = doubled_to(max(finest, max(-low, high, low, -high) / form.most("value")))
    ends = int(np.floor(low / field_scale)), int(np.ceil(high / field_scale))
    tolerance = max(1, MIN_TOLERANCE * min(np.abs(values).max(), 1) / scale)
    share = tolerance * scale if is_exponential else 0.0
    return line_along(lambda x: value(x * field_scale) / scale, *ends, tolerance, form, share), field_scale, scale

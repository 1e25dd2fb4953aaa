"""Running a curve on many rows."""

import numpy as np

from neurogrow.arrays import Array

FEW_VALUES, MAX_KNOTS = 600, 255
"""With fewer values or more knots, `np.interp` is the quicker."""


def interpolate(values: Array, knots: Array, heights: Array) -> Array:
    """`np.interp`, four times as fast: counting the knots below a value vectorises, and a binary search does not."""
    if len(values) < FEW_VALUES or len(knots) > MAX_KNOTS:
        return np.asarray(np.interp(values, knots, heights))
    result = values.clip(knots[0], knots[-1], dtype=float)
    passed = (result >= knots[1:, None]).view(np.uint8)
    knot = passed.sum(axis=0, dtype=np.uint8).astype(np.intp)
    result -= knots.take(knot)
    result *= slopes_after(knots, heights).take(knot)
    result += heights.take(knot)
    return result


def slopes_after(knots: Array, heights: Array) -> Array:
    """The slope to the right of each knot. Past the last it is 0."""
    slopes = np.zeros(len(knots))
    slopes[:-1] = (heights[1:] - heights[:-1]) / (knots[1:] - knots[:-1])
    return slopes


def places_among(knots: Array, values: Array) -> Array:
    """Where each value lies, counted in knots: 2.5 is half way from the third to the fourth."""
    return interpolate(values, knots, np.arange(len(knots), dtype=float))

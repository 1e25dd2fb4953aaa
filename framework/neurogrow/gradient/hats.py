"""A curve's parameters: the heights of its ends, and a *hat* for each knot between (the Faber–Schauder basis).

A hat is the knot's distance from the line between its two parents, which halve the curve again and again. Hats are
nearly independent, so a penalty on them keeps a curve straight where the rows say nothing, and a knot whose hat is 0
can go.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogrow.arrays import Array

ROUGHNESS = 0.45
"""A hat's height is its parameter times its part of the knots to this power. 0.5 would be Brownian motion."""
HAT = np.dtype([("knot", np.intp), ("left", np.intp), ("right", np.intp), ("along", float), ("scale", float)])
"""The places of a knot and its parents, how far it lies from the left to the right one, and the hat's scale."""


class Hats:
    """Those of several curves, each given as its first place in a vector of parameters, and its knots."""

    def __init__(self, curves: Iterable[tuple[int, Array]]) -> None:
        tables, depths = [np.empty(0, HAT)], [np.empty(0, np.intp)]
        for start, knots in curves:
            knot, left, right, depth = _halvings(len(knots))
            table = np.empty(len(knot), HAT)
            table["knot"], table["left"], table["right"] = start + knot, start + left, start + right
            table["along"] = (knots[knot] - knots[left]) / (knots[right] - knots[left])
            table["scale"] = ((right - left) / (len(knots) - 1)) ** ROUGHNESS
            tables.append(table)
            depths.append(depth)
        depth = np.concatenate(depths)
        self.table = np.concatenate(tables)[np.argsort(depth, kind="stable")]
        """Parents come before their children."""
        self._levels = np.split(self.table, np.cumsum(np.bincount(depth))[:-1])

    def to_heights(self, parameters: Array) -> Array:
        """Of one vector, or of each row."""
        heights = parameters.copy()
        for hats in self._levels:
            heights[..., hats["knot"]] = _line(heights, hats) + hats["scale"] * heights[..., hats["knot"]]
        return heights

    def from_heights(self, heights: Array) -> Array:
        parameters, hats = heights.copy(), self.table
        parameters[hats["knot"]] = (heights[hats["knot"]] - _line(heights, hats)) / hats["scale"]
        return parameters

    def chain(self, slopes: Array) -> Array:
        """Turn slopes by the heights, or each row of them, into slopes by the parameters, in place."""
        for hats in reversed(self._levels):
            own = slopes[..., hats["knot"]]
            slopes[..., hats["left"]] += (1 - hats["along"]) * own
            slopes[..., hats["right"]] += hats["along"] * own
            slopes[..., hats["knot"]] = hats["scale"] * own
        return slopes


def _line(heights: Array, hats: NDArray[Any]) -> Array:
    return np.asarray((1 - hats["along"]) * heights[..., hats["left"]] + hats["along"] * heights[..., hats["right"]])


@cache
def _halvings(knots: int) -> NDArray[np.intp]:
    """Four rows: each inner knot, its left and right parents, and its depth."""
    found, stretches = [], [(0, knots - 1, 0)]
    while stretches:
        left, right, depth = stretches.pop()
        if right - left > 1:
            middle = (left + right) // 2
            found.append((middle, left, right, depth))
            stretches += [(left, middle, depth + 1), (middle, right, depth + 1)]
    return np.array(found, dtype=np.intp).reshape(-1, 4).T

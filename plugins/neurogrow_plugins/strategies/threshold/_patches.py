"""Units that are sure to correct an error, for when the rule finds none that does.

A patch is a region that holds some `wanted` rows and no `barred` one. The convergence proofs use a
patch around a single row; these are the best of several tries, and so hold as many as they can.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Activation, Neuron, Strategy, Task
from neurogrow.toolkit import Array, Mask

TRIES = 20
CLEARANCE = 1e-9
"""A boundary needs a gap between the rows of this share of their fields, so that rounding flips none."""
TOO_CLOSE = "the rows that are still wrong lie too close to rows of another class to be told apart"
STALLED = "it stalled: the rule found no unit that lowers the error, and `patches` is off"


class ThresholdStrategy(Strategy):
    """What the strategies that grow threshold units until none errs have in common."""

    default_rule = "minimerror"

    patches: bool = Field(
        True,
        description="Whether a unit is constructed where the rule finds none that helps. "
        "`false` runs the algorithm as published, which may stall.",
    )

    @property
    def dead_end(self) -> str:
        """Why growth ends when no unit can be found."""
        return TOO_CLOSE if self.patches else STALLED


@dataclass(frozen=True)
class Patch:
    """`units` are summing or distance units. The region is where the first fires and the second, if any, does not."""

    units: list[Neuron]
    inside: Mask
    gain: float
    """The weight of the wanted rows inside."""


def find_ball(
    task: Task, sources: list[str], activation: Activation, wanted: Mask, barred: Mask, rng: Generator, *, flat: bool
) -> Patch | None:
    """A ball around a wanted row. It is a distance unit, which parts rows however close they are.

    With `flat`, for two-valued inputs, it is the plane that cuts the same corner off their cube.
    Its centre would publish that row, so unless the fit is exact it moves to the mean of several.
    """
    from scipy.spatial.distance import cdist

    inputs = task.inputs
    if flat:
        low, high = inputs.min(axis=0), inputs.max(axis=0)
        inputs = (inputs > low).astype(float)

    def widest(centre: Array) -> tuple[Array, float, Mask]:
        distances = cdist(centre[None], inputs, "sqeuclidean")[0]
        outer = distances[barred].min(initial=2 * distances.max() + 1)
        return distances, outer, distances < outer * (1 - CLEARANCE)

    best = None
    for seed in rng.permutation(np.flatnonzero(wanted))[:TRIES]:
        distances, outer, inside = widest(centre := inputs[seed])
        if not task.exact and inside.any():
            distances, outer, inside = widest(centre := inputs[inside].mean(axis=0))
            if inside.sum() < 2 or distances.min() <= CLEARANCE * outer:
                continue
        gain = float(task.weights[wanted & inside].sum())
        if gain > (best.gain if best else 0):
            radius = (distances[inside].max() + distances[~inside].min(initial=outer)) / 2
            if flat:
                slopes = np.divide(2 * centre - 1, high - low, out=np.zeros(len(low)), where=high > low)
                unit = Neuron(activation, tuple(sources), slopes, radius - centre @ centre - slopes @ low, role="patch")
            else:
                weights = -np.ones(inputs.shape[1])
                unit = Neuron(activation, tuple(sources), weights, radius, centre=centre, role="patch")
            best = Patch([unit], inside, gain)
    return best


def find_slab(
    task: Task, sources: list[str], activation: Activation, wanted: Mask, barred: Mask, rng: Generator
) -> Patch | None:
    """The space between two parallel planes, or beyond one, in a random direction."""
    best, best_worth = None, 0.0
    reach = np.abs(task.inputs).max(axis=0)
    for direction in rng.normal(size=(TRIES, task.inputs.shape[1])):
        heights = task.inputs @ direction
        order = np.argsort(heights)
        ranked = heights[order]
        # Rows with no clear gap between them form a clump, which a plane must not divide.
        starts = np.flatnonzero(np.diff(ranked, prepend=-np.inf) > CLEARANCE * (reach @ np.abs(direction)))
        blocked = np.logical_or.reduceat(barred[order], starts)
        stretch = np.cumsum(blocked)
        gains = np.bincount(stretch, np.add.reduceat((task.weights * wanted)[order], starts) * ~blocked)
        worth = gains / 2
        worth[[0, -1]] = gains[[0, -1]]  # at either end one plane is enough
        if worth.max() > best_worth:
            best_worth, chosen = worth.max(), worth.argmax()
            clumps = np.flatnonzero((stretch == chosen) & ~blocked)
            first, last = np.append(starts, len(ranked))[[clumps[0], clumps[-1] + 1]]
            planes = [
                (direction, -ranked[edge - 1 : edge + 1].mean()) for edge in (first, last) if 0 < edge < len(ranked)
            ]
            if first == 0:
                planes = [(-normal, -bias) for normal, bias in planes]
            units = [Neuron(activation, tuple(sources), normal, bias, role="patch") for normal, bias in planes]
            if units:
                best = Patch(units, (heights >= ranked[first]) & (heights <= ranked[last - 1]), float(gains[chosen]))
    return best

"""Keeping a network monotone in some of its inputs, by projection (Sill 1997).

Every neuron that depends on such an input is made to rise as the outputs should. Under activations that rise, it is
enough that its curves run the right way and that each edge from another such neuron has the right sign.
"""

from typing import NamedTuple

import numpy as np

from neurogrow import Objective
from neurogrow.toolkit import Array


class BoundCurve(NamedTuple):
    span: slice
    direction: int
    knots: Array
    trend: int | None
    """If the one output adds it to a linear weight on the same column: that weight's place among the parameters."""


class Monotone:
    def __init__(self, objective: Objective) -> None:
        function, network, wanted = objective.function, objective.network, objective.task.monotone
        directions = {name: wanted[span.start] for name, span in network.spans(network.inputs) if span.start in wanted}
        for name in network.downstream(directions) - directions.keys():
            neuron = network[name]
            directions[name] = directions[neuron.sources[0]] if neuron.frozen else 1  # a frozen curve is a clip
        of_slots, signs = np.zeros(function.plan.n_slots), np.zeros(len(function.store))
        for name in directions.keys() & function.plan.slots.keys():
            of_slots[function.plan.slots[name]] = directions[name]
        for layer, (weights, *_) in zip(function.layers, function.split(signs), strict=True):
            if layer.is_sum:
                weights[:] = of_slots[layer.sources]
        self.signs: Array = signs[function.free]
        """For each parameter: the sign that it must have, or 0."""
        self.is_bound = self.signs != 0
        """Whether it has a sign to keep, or belongs to a curve that has a direction."""
        self._hats, self._curves = objective.hats, []
        for name, span in function.curves.items():
            curve = network[name]
            if curve.knots is not None and (direction := directions.get(curve.sources[0])):
                self._curves.append(BoundCurve(span, direction, curve.knots, _trend_beside(objective, name)))
                self.is_bound[span] = True

    def project(self, parameters: Array) -> None:
        """Move the parameters to the nearest that are allowed.

        A curve and a trend are projected as their sum, or the trend would forbid a level stretch. The trend then keeps
        no more than the sum's least slope, so that each is monotone by itself, however an export rounds them.
        """
        parameters[parameters * self.signs < 0] = 0
        if not self._curves:
            return
        from scipy.optimize import isotonic_regression

        heights = self._hats.to_heights(parameters)
        for span, direction, knots, trend in self._curves:
            slope = 0.0 if trend is None else direction * heights[trend]
            rising = isotonic_regression(direction * heights[span] + slope * knots).x
            if trend is not None:
                slope = min(slope, (np.diff(rising) / np.diff(knots)).min())
                heights[trend] = direction * slope
            heights[span] = direction * (rising - slope * knots)
        parameters[self.is_bound] = self._hats.from_heights(heights)[self.is_bound]


def _trend_beside(objective: Objective, curve: str) -> int | None:
    function, network = objective.function, objective.network
    (column,), (output, *others) = network[curve].sources, network.outputs
    if others or not {curve, column} <= set(network[output].sources):
        return None
    places = function.split(np.arange(len(function.store)))[-1][0][0]  # of the output's weights
    place = places[function.layers[-1].sources.searchsorted(function.plan.slots[column].start)]
    return int(function.free.searchsorted(place))

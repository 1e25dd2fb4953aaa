"""Keeping a network monotone in some of its inputs, by projection (Sill 1997).

Every neuron that depends on such an input is made to rise as the outputs should. Under activations that rise, it is
enough that its curves run the right way and that each edge from another such neuron has the right sign.
"""

import numpy as np

from neurogrow import Objective
from neurogrow.toolkit import Array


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
            if direction := directions.get(network[name].sources[0]):
                self._curves.append((span, direction > 0))
                self.is_bound[span] = True

    def project(self, parameters: Array) -> None:
        """Move the parameters to the nearest that are allowed."""
        from scipy.optimize import isotonic_regression

        if self._curves:
            heights = self._hats.to_heights(parameters)
            for span, rises in self._curves:
                heights[span] = isotonic_regression(heights[span], increasing=rises).x
            parameters[self.is_bound] = self._hats.from_heights(heights)[self.is_bound]
        parameters[parameters * self.signs < 0] = 0

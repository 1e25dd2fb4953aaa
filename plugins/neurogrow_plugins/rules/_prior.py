"""The penalties of the rule `evidence`: how they are learned, and what they say a parameter is worth."""

from collections.abc import Hashable

import numpy as np

from neurogrow import Objective
from neurogrow.toolkit import Array, Index, Mask

SPARSITY = 0.04
"""The L1 penalty on a hidden or output unit's weights, over their L2 penalty."""
FIRST_PENALTY = {"curve": 2.0, "look-up": 1.2, "linear": 0.8, "edge": 1.0}
"""Where each kind of learned penalty starts, over that L2 penalty."""
PRIOR_WEIGHT = 0.4
"""A column's penalty is drawn towards the others' as if by this many well-determined parameters."""
POOLING = 0.8
"""How far that prior follows the other columns, from 0 to 1."""
EDGE_LENIENCY = 0.6
"""Edges get this part of their estimated penalty. Dropout and L1 shrink them too, which would pass for idleness."""
DAMPING = 0.4
"""A penalty moves this part of the way to its new estimate in each round, in logarithms."""
ROUNDING = 1e-9


class Prior:
    """The L2 penalty of each parameter.

    A *group* shares one learned factor: a column's linear weights, its edges to hidden units, its curves or look-ups
    that the outputs read, or those that hidden units read. The groups of one kind are a *family*. Group 0 is the rest,
    whose factor stays 1.
    """

    def __init__(self, objective: Objective, decay: float, hold: bool) -> None:
        function, network = objective.function, objective.network
        self._objective, self.rows = objective, float(objective.task.weights.sum())
        self._group, held, families = _groups(objective)
        self._family = np.unique([f"{kind} {direct}" for kind, direct in families], return_inverse=True)[1]
        self._in_use = np.abs(objective.start) > ROUNDING
        self.is_learned = ~(held | (hold & self._in_use))
        self._penalised = (function.is_weight | function.is_height) & self.is_learned
        first = decay * np.array([1, *(FIRST_PENALTY[kind] for kind, _ in families)])
        self._first = first[self._group] * self._penalised
        self._is_edge = np.array([kind == "edge" for kind, _ in families], dtype=bool)
        self._sparsity = SPARSITY * self._first * np.append(True, self._is_edge)[self._group]
        self._factors = np.ones(len(first))
        self._look_ups = [span for name, span in function.curves.items() if network[name].look_up]

    @property
    def _penalties(self) -> Array:
        return np.asarray(self._first * self._factors[self._group])

    def apply(self, scale: float) -> None:
        self._objective.decay[:] = self._penalties * (scale / self.rows)
        self._objective.sparsity[:] = self._sparsity * (scale / self.rows)

    def learn(self, parameters: Array, curvature: Array) -> None:
        """Move each factor towards γ / Σ penalty·w², where γ counts the parameters that the rows determine."""
        if (size := len(self._factors)) == 1:
            return
        determined = np.bincount(self._group, curvature / (curvature + self._penalties + 1e-300), size)[1:]
        squares = np.bincount(self._group, self._first * np.square(parameters), size)[1:]
        logs = np.log(self._factors[1:])
        typical = np.exp(POOLING * np.bincount(self._family, logs) / np.bincount(self._family))[self._family]
        estimates = (determined + PRIOR_WEIGHT) / (squares + PRIOR_WEIGHT / typical)
        estimates[self._is_edge] *= EDGE_LENIENCY
        self._factors[1:] = np.exp(logs + DAMPING * (np.log(estimates) - logs))

    def least_salient(self, parameters: Array, curvature: Array, price: float, keep: float) -> Mask:
        """Optimal Brain Damage: the parameters whose loss would raise the summed log loss least, to second order."""
        from scipy.optimize import isotonic_regression

        saliency = (curvature + self._first) * np.square(parameters) / 2
        for span in self._look_ups:  # only the last entries can be left out of a table
            saliency[span] = isotonic_regression(saliency[span], increasing=False).x
        if keep < 1 and (counted := self._penalised & self._in_use).any():
            price = max(price, np.quantile(saliency[counted], 1 - keep, method="lower") * (1 + 1e-9))
        return np.asarray(self._penalised & (saliency <= price))


def _groups(objective: Objective) -> tuple[Index, Mask, list[tuple[str, bool]]]:
    """Each parameter's group; whether it is held; and each group's kind, and whether the outputs read it."""
    function, network = objective.function, objective.network
    outputs, spans = set(network.outputs), dict(network.spans(network.inputs))
    direct = {source for name in outputs for source in network[name].sources}
    direct_slots = [function.plan.slots[name].start for name in direct & function.curves.keys()]
    clips = {function.plan.slots[name].start for name, n in network.neurons.items() if n.frozen and n.knots is not None}
    exposures = [
        function.plan.slots[name].start for name, span in spans.items() if span.start == objective.task.exposure
    ]
    numbers: dict[tuple[str, bool, Hashable], int] = {}
    group, held = np.zeros(len(function.store), np.intp), np.zeros(len(function.store), bool)
    for layer, (own, *_), (stays, *_) in zip(function.layers, *map(function.split, (group, held)), strict=True):
        if (name := layer.names[0]) in function.curves:
            kind = "look-up" if layer.look_up else "curve"
            own[:] = numbers.setdefault((kind, name in direct, layer.sources[0]), len(numbers) + 1)
            if layer.look_up:  # an entry that no row names keeps what earlier rows taught it
                named = objective.task.inputs[:, spans[network[name].sources[0]]].astype(np.intp)
                stays[:] = ~np.isin(np.arange(stays.size), named)
        elif layer.is_sum:
            is_output = name in outputs
            kind = "linear" if is_output else "edge"
            for place, slot in enumerate(layer.sources):
                if slot in exposures:
                    stays[:, place] = True
                elif slot < function.plan.n_inputs or slot in clips:
                    own[:, place] = numbers.setdefault((kind, is_output, slot), len(numbers) + 1)
            if is_output:  # a curve has its own scale
                stays[:, np.isin(layer.sources, direct_slots)] = len(outputs) == 1
    return group[function.free], held[function.free], [(kind, is_direct) for kind, is_direct, _ in numbers]

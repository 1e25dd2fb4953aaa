"""Neurons' outputs on fixed rows, remembered so that a step of growth costs only what it changes."""

from collections.abc import Sequence

import numpy as np

from neurogrow.arrays import Array
from neurogrow.executor.compiler import compile_plan
from neurogrow.executor.forward import run
from neurogrow.network.network import Network

MOST_VALUES = 20_000_000
"""A computation larger than this keeps only the outputs that were asked for."""


class Activity:
    def __init__(self, inputs: Array) -> None:
        self._inputs = inputs
        self._kept: dict[str, tuple[object, Array]] = {}

    def values(self, network: Network, names: Sequence[str]) -> list[Array]:
        """Each node's output, (rows, its width). The arrays are shared: do not change them."""
        self._kept = {name: kept for name, kept in self._kept.items() if kept[0] is network.revision(name)}
        known = {name: self._inputs[:, span] for name, span in network.spans(network.inputs)}
        known |= {name: values for name, (_, values) in self._kept.items()}
        if stale := [name for name in names if name not in known]:
            plan = compile_plan(network, stale, known=known)
            computed = [name for name in plan.slots if name not in known]
            if len(computed) * len(self._inputs) > MOST_VALUES:
                computed = stale
            given = [known[name] for name in plan.inputs] or [self._inputs[:, :0]]
            slots = np.array([plan.slots[name].start for name in computed])
            result = run(plan, given[0] if len(given) == 1 else np.hstack(given), slots)
            for column, name in enumerate(computed):
                known[name] = result[:, [column]]
                self._kept[name] = network.revision(name), known[name]
        return [known[name] for name in names]

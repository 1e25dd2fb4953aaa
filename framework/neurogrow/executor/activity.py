"""Neurons' outputs on fixed rows, remembered so that a step of growth costs only what it changes."""

from collections.abc import Sequence

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.executor.compiler import compile_plan, plan_of
from neurogrow.executor.forward import run
from neurogrow.executor.plan import Plan
from neurogrow.network.network import Network
from neurogrow.parallel import map_on_threads

MAX_VALUES = 1_000_000
"""A computation larger than this keeps only the outputs that were asked for."""
BLOCK_ROWS = 1 << 14


class ActivationCache:
    """The outputs of nodes on fixed rows, each kept until an edit reaches it."""

    def __init__(self, inputs: Array) -> None:
        self.inputs = inputs
        self._kept: dict[str, tuple[object, Array]] = {}

    def values(self, network: Network, names: Sequence[str], jobs: int = 1) -> list[Array]:
        """Each node's output, (rows, its width). The arrays are shared: do not change them."""
        self._kept = {name: kept for name, kept in self._kept.items() if kept[0] is network.revision(name)}
        known = {name: self.inputs[:, span] for name, span in network.spans(network.inputs)}
        known |= {name: values for name, (_, values) in self._kept.items()}
        if stale := [name for name in names if name not in known]:
            if stale == network.outputs and not self._kept:
                plan = plan_of(network)
                given = [self.inputs[:, : plan.n_inputs]]
            else:
                plan = compile_plan(network, stale, known=known)
                given = [known[name] for name in plan.inputs] or [self.inputs[:, :0]]
            computed = [name for name in plan.slots if name not in known]
            if len(computed) * len(self.inputs) > MAX_VALUES:
                computed = stale
            result = self._run(plan, given, np.array([plan.slots[name].start for name in computed]), jobs)
            for column, name in enumerate(computed):
                known[name] = result[:, column : column + 1].copy()
                self._kept[name] = network.revision(name), known[name]
        return [known[name] for name in names]

    def _run(self, plan: Plan, given: Sequence[Array], slots: Index, jobs: int) -> Array:
        """A block of rows at a time, so that a long table's columns are not all copied to stand side by side."""

        def run_block(start: int) -> Array:
            blocks = [values[start : start + BLOCK_ROWS] for values in given]
            return run(plan, blocks[0] if len(blocks) == 1 else np.hstack(blocks), slots)

        results = map_on_threads(run_block, range(0, len(self.inputs) or 1, BLOCK_ROWS), jobs)
        return results[0] if len(results) == 1 else np.concatenate(results)

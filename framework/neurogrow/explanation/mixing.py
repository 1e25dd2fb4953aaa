"""Running a network on rows whose columns come from different rows, without working out each column's curves again."""

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.encoding.encoding import Encoding
from neurogrow.executor.forward import run, run_stage
from neurogrow.executor.plan import Layer, Plan, Tree

NONE, SEVERAL = -1, -2
"""For a slot that depends on no column, or on more than one."""


class Mixer:
    """To move a column from one row to another, copy its `own` slots and ask for the `outputs`."""

    def __init__(self, plan: Plan, encoding: Encoding) -> None:
        self.plan = plan
        self.joint: list[Layer | Tree] = []
        """The stages that depend on several columns."""
        self.additive = True
        """Whether each output is a sum of functions of one column each."""
        owners = np.full(plan.n_slots, NONE)
        for place, span in enumerate(encoding.spans.values()):
            owners[span] = place
        for stage in plan.stages:
            owners[stage.slots] = _owners(stage, owners)
            if SEVERAL in owners[stage.slots]:
                self.joint.append(stage)
                self.additive &= _adds_up(stage, owners)
        needed = np.unique(np.concatenate([plan.outputs, *map(slots_read_by, self.joint)]))
        own = {name: needed[owners[needed] == place] for place, name in enumerate(encoding.spans)}
        self.own = {name: slots for name, slots in own.items() if slots.size}
        """For each column that the network reads, the slots that depend on it alone."""

    def values(self, inputs: Array) -> Array:
        """All slots, (rows, slots)."""
        return run(self.plan, inputs, np.arange(self.plan.n_slots))

    def outputs(self, values: Array) -> Array:
        for stage in self.joint:
            run_stage(stage, values)
        return values[:, self.plan.outputs]

    def outputs_with(self, values: Array, others: Array, *columns: str) -> Array:
        """The outputs if these columns had the cells of the `others`."""
        slots = np.concatenate([self.own[name] for name in columns])
        kept = values[:, slots]
        values[:, slots] = others[:, slots]
        outputs = self.outputs(values)
        values[:, slots] = kept
        return outputs


def slots_read_by(stage: Layer | Tree) -> Index:
    if isinstance(stage, Layer) and stage.gate is not None:
        return np.append(stage.sources, stage.gate)
    return stage.sources


def _owners(stage: Layer | Tree, owners: Index) -> list[int]:
    """The column of each of the stage's slots or, unless its neurons are sums of their own, of them all."""
    read = [owners[slots_read_by(stage)]]
    competes = isinstance(stage, Tree) or (stage.activation and stage.activation.joint)
    if isinstance(stage, Layer) and stage.is_sum and stage.gate is None and not competes:
        read = [read[0][weights != 0] for weights in stage.weights]
    found = (set(each.tolist()) - {NONE} for each in read)
    return [SEVERAL if len(columns) > 1 else min(columns, default=NONE) for columns in found]


def _adds_up(stage: Layer | Tree, owners: Index) -> bool:
    if isinstance(stage, Tree) or stage.gate is not None or (stage.activation and not stage.activation.is_linear):
        return False
    return stage.is_sum or SEVERAL not in owners[stage.sources]

"""The forward pass."""

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.errors import DataError
from neurogrow.executor.field import fields
from neurogrow.executor.plan import Layer, Plan, Tree, as_slice
from neurogrow.executor.trees import descend

BLOCK_VALUES, STAGE_VALUES = 1 << 20, 1 << 15
"""The most slot values in a block of rows, and the most that its mean stage fills, which stay in the cache."""
FEW_ROWS = 16
"""Up to this many rows go through a `Bank`."""


def run(plan: Plan, inputs: Array, slots: Index | None = None) -> Array:
    """The plan's outputs (or the given slots) for `inputs`, (rows, plan.n_inputs), in their precision."""
    if inputs.ndim != 2 or inputs.shape[1] != plan.n_inputs:
        raise DataError(f"the network takes rows of {plan.n_inputs} values, not an array of shape {inputs.shape}")
    slots = plan.outputs if slots is None else slots
    dtype = np.float32 if inputs.dtype == np.float32 else np.float64
    stage_width = (plan.n_slots - plan.n_inputs) // (len(plan.stages) or 1)
    size = max(256, min(BLOCK_VALUES // plan.n_slots, STAGE_VALUES // (stage_width or 1)))
    result: Array = np.empty((len(inputs), len(slots)), dtype, order="F")
    buffer: Array = np.empty((min(size, len(inputs)), plan.n_slots), dtype, order="F")
    wanted = as_slice(slots)
    bank, stages = plan._banked if len(inputs) <= FEW_ROWS else (None, plan.stages)
    in_place = not bank and plan._has_input_stage and (slots >= plan.n_inputs).all()
    for start in range(0, len(inputs), size):
        block: Array = inputs[start : start + size].astype(dtype, copy=False)
        values = buffer[: len(block)]
        if not in_place:
            values[:, : plan.n_inputs] = block
        if bank:
            bank.fill(values)
        given = block if in_place else values
        for stage in stages:
            run_stage(stage, values, given)
            given = values
        result[start : start + size] = values[:, wanted]
    return result


def run_stage(stage: Layer | Tree, values: Array, given: Array | None = None) -> tuple[Index | slice, Array]:
    """Fill the stage's slots in `values`, (rows, slots). Its sources are there too, unless they are `given`.

    Returns the rows that it ran on, and its activation's argument.
    """
    rows: Index | slice = slice(None)
    signals = (values if given is None else given)[:, stage.reads]
    if isinstance(stage, Tree):
        values[:, stage.slots] = field = descend(stage, signals)
        return rows, field
    if stage.gate is not None:
        rows = np.flatnonzero(values[:, stage.gate] > 0)
        signals = signals[rows]
        values[:, stage.slots] = 0
    field = fields(signals, stage.weights, stage.bias, stage.centres, stage.knots, stage.look_up)
    if stage.centres is not None and stage.activation and stage.activation.joint:
        field = -field
    values[rows, stage.slots] = field if stage.activation is None else stage.activation.value(field)
    return rows, field


class Pass:
    """A forward pass over all rows at once, in single precision if they are, which keeps what a backward one needs."""

    def __init__(self, plan: Plan, inputs: Array) -> None:
        dtype = np.float32 if inputs.dtype == np.float32 else np.float64
        self.values: Array = np.empty((len(inputs), plan.n_slots), dtype, order="F")
        self.values[:, : plan.n_inputs] = inputs
        self.fields = np.empty_like(self.values)
        """Like `values`, (rows, slots): what each neuron's activation was given. The inputs' slots mean nothing."""
        self.rows: list[Index | slice] = []
        """Those that each stage ran on."""
        self.dropped: dict[int, tuple[Array, Array]] = {}
        """By the number of each layer under dropout: its values before that, and its mask."""

    def run(self, stage: Layer | Tree) -> tuple[Index | slice, slice]:
        """Run the next stage. Returns the rows and the slots that it filled."""
        rows, field = run_stage(stage, self.values)
        if not isinstance(rows, slice):
            self.fields[:, stage.slots] = 0
        self.fields[rows, stage.slots] = field
        self.rows.append(rows)
        return rows, stage.slots

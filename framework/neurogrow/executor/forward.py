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


def run_stage(stage: Layer | Tree, values: Array, given: Array | None = None) -> None:
    """Fill the stage's slots in `values`, (rows, slots). Its sources are there too, unless they are `given`."""
    if isinstance(stage, Tree):
        values[:, stage.slots] = descend(stage, (values if given is None else given)[:, stage.reads])
    else:
        fire(stage, values, given)


def fire(layer: Layer, values: Array, given: Array | None = None) -> tuple[Index | slice, Array]:
    """Fill the layer's slots in `values`. Returns the rows that it ran on, and its activation's argument."""
    rows: Index | slice = slice(None)
    signals = (values if given is None else given)[:, layer.reads]
    if layer.gate is not None:
        rows = np.flatnonzero(values[:, layer.gate] > 0)
        signals = signals[rows]
        values[:, layer.slots] = 0
    field = fields(signals, layer.weights, layer.bias, layer.centres, layer.knots, layer.look_up)
    if layer.activation is None:
        values[rows, layer.slots] = field
        return rows, field
    if layer.activation.joint and layer.centres is not None:
        field = -field
    values[rows, layer.slots] = layer.activation.value(field)
    return rows, field

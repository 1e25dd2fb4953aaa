"""The forward pass."""

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.errors import DataError
from neurogrow.executor.curves import interpolate
from neurogrow.executor.descent import descend
from neurogrow.executor.plan import Layer, Plan, Tree, as_slice

BLOCK_VALUES = 1 << 19
"""Rows go through in blocks of about this many slot values, which stay in the processor's cache."""


def run(plan: Plan, inputs: Array, slots: Index | None = None) -> Array:
    """The plan's outputs (or the given slots) for `inputs`, (rows, plan.n_inputs), in their precision."""
    if inputs.ndim != 2 or inputs.shape[1] != plan.n_inputs:
        raise DataError(f"the network takes rows of {plan.n_inputs} values, not an array of shape {inputs.shape}")
    slots = plan.outputs if slots is None else slots
    dtype = np.float32 if inputs.dtype == np.float32 else np.float64
    if len(inputs) == 1 and dtype is np.float64:
        return _run_one_row(plan, inputs)[:, slots]
    size = max(256, BLOCK_VALUES // plan.n_slots)
    result = np.empty((len(inputs), len(slots)), dtype, order="F")
    buffer: Array = np.empty((min(size, len(inputs)), plan.n_slots), dtype, order="F")
    wanted = as_slice(slots)
    in_place = plan.reads_inputs_apart and slots.min() >= plan.n_inputs
    for start in range(0, len(inputs), size):
        block: Array = np.asarray(inputs[start : start + size], dtype)
        values = buffer[: len(block)]
        if not in_place:
            values[:, : plan.n_inputs] = block
        for stage in plan.stages:
            signals = (block if in_place and stage.reach <= plan.n_inputs else values)[:, stage.reads]
            _fill(stage, signals, values)
        result[start : start + size] = values[:, wanted]
    return result.astype(dtype, copy=False)


def _run_one_row(plan: Plan, inputs: Array) -> Array:
    """The values of all slots."""
    values = np.empty((1, plan.n_slots))
    values[:, : plan.n_inputs] = inputs
    gathered, others = plan.for_one_row
    for each in gathered:
        each.fire(values[0])
    for stage in others:
        _fill(stage, values[:, stage.reads], values)
    return values


def _fill(stage: Layer | Tree, signals: Array, values: Array) -> None:
    if isinstance(stage, Tree):
        values[:, stage.slots] = descend(stage, np.ascontiguousarray(signals))
    else:
        fire(stage, signals, values)


def fields(stage: Layer, signals: Array) -> Array:
    """The fields of a layer, (rows, neurons), from the values of its sources."""
    weights = stage.weights.astype(signals.dtype, copy=False)
    total: Array
    if stage.knots is not None:
        total = interpolate(signals[:, 0], stage.knots, stage.weights[0]).astype(signals.dtype, copy=False)[:, None]
    elif stage.centres is None:
        total = (weights @ signals.T).T
    else:
        # Differences, not the expanded square, which loses the small distances that decide a winner.
        total = np.empty((len(signals), len(weights)), signals.dtype, order="F")
        for unit, centre in enumerate(stage.centres.astype(signals.dtype, copy=False)):
            total[:, unit] = np.square(signals - centre) @ weights[unit]
    total += stage.bias.astype(signals.dtype, copy=False)
    return total


def fire(layer: Layer, signals: Array, values: Array) -> tuple[Index | slice, Array]:
    """Fill the layer's slots from its `signals`. Returns the rows that it ran on, and its activation's argument."""
    rows: Index | slice = slice(None)
    if layer.gate is not None:
        rows = np.flatnonzero(values[:, layer.gate] > 0)
        signals = signals[rows]
        values[:, layer.slots] = 0
    field = fields(layer, signals)
    if layer.activation is None:
        values[rows, layer.slots] = field
        return rows, field
    if layer.activation.joint and layer.centres is not None:
        field = -field
    values[rows, layer.slots] = layer.activation.value(field)
    return rows, field

"""Laying a plan and its rows out for the compiled passes."""

from typing import Any, cast

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from neurogrow.arrays import Array, Index, Single, copy_across
from neurogrow.components.activation import Activation
from neurogrow.encoding.losses import Deviance, Pinball, TargetLoss
from neurogrow.executor.backward import Differentiable
from neurogrow.executor.field import places_among
from neurogrow.executor.plan import Layer
from neurogrow.gradient import activations
from neurogrow.gradient.hats import Hats
from neurogrow.gradient.passes import BLOCK, MASKS
from neurogrow.gradient.steps import NO_UPDATE, descend
from neurogrow.kernels import CompileError, Kernel

LAYER = np.dtype(
    [
        ("shape", np.intp),
        ("steepness", np.float64),
        ("low", np.float64),
        ("slot", np.intp),
        ("size", np.intp),
        ("sources", np.intp),  # where its sources, and then its own slots, begin in the list of all
        ("fan_in", np.intp),
        ("inputs", np.intp),  # how many of its sources are inputs
        ("knots", np.intp),  # 0 unless it is a curve, whose source is then each row's place among the knots
        ("entries", np.intp),  # 0 unless it is a look-up
        ("weights", np.intp),  # where they begin in the store
        ("biases", np.intp),
        ("hidden", np.intp),
    ]
)
HAT = np.dtype([("knot", "u4"), ("left", "u4"), ("right", "u4"), ("along", "f4"), ("scale", "f4")])
CACHE_LINE = 64


def compile_program(
    function: Differentiable, loss: Activation | TargetLoss | None, hats: Hats, decay: Array, sparsity: Array
) -> tuple[Any, ...] | None:
    """The `program` that `passes.evaluate` takes; None if a layer has no compiled form, or if numba cannot compile."""
    if not all(_has_compiled_form(layer, function) for layer in function.layers):
        return None
    program = _lay_out(function, loss, hats, decay, sparsity)
    no_data, no_mask = (np.empty((0, 0), np.float32), False, 0, 0, 0), np.empty(0, np.float32)
    try:  # on no rows
        cast("Kernel", descend).compiled(NO_UPDATE, program, no_data, no_mask, np.arange(0), 1, decay, decay, 0.0)
    except CompileError:
        return None
    return program


def _has_compiled_form(layer: Layer, function: Differentiable) -> bool:
    """Whether it is an ungated sum or look-up, or a trained curve of an input, under an activation of a known shape."""
    on_input = layer.knots is not None and layer.sources[0] < function.plan.n_inputs and function.trains(layer)
    known = layer.activation is not None and layer.activation.known_shape is not None
    return (layer.is_sum or layer.look_up or on_input) and layer.gate is None and known


def _lay_out(
    function: Differentiable, loss: Activation | TargetLoss | None, hats: Hats, decay: Array, sparsity: Array
) -> tuple[Any, ...]:
    """A program holds scratch memory, so it serves one thread."""
    plan, places = function.plan, {key: place for place, key in enumerate(_distinct_curves(function))}
    outputs, layers, offset = set(plan.outputs.tolist()), [], 0
    sources: list[int] = []
    for layer in function.layers:
        assert layer.activation and layer.activation.known_shape
        shape, own = layer.activation.known_shape, range(layer.slots.start, layer.slots.stop)
        reads = layer.sources.tolist() if layer.knots is None else [plan.n_slots + places[_curve_key(layer)]]
        wiring = own.start, len(own), len(sources), len(reads), int(layer.sources.searchsorted(plan.n_inputs))
        size = layer.weights.size
        storage = size * (layer.knots is not None), size * layer.look_up, offset, offset + size
        activation = activations.SHAPES.index(shape.name), shape.steepness, layer.activation.levels[0]
        layers.append((*activation, *wiring, *storage, outputs.isdisjoint(own)))
        sources += [*reads, *own]
        offset += layer.weights.size + len(own)

    with np.errstate(over="ignore"):  # an infinite weight is reported as divergence
        weights = function.store.astype(np.float32)
    depth = plan.n_slots + len(places) + len(outputs) + 3
    graph = np.array(layers, LAYER), np.array(sources, np.intp), plan.outputs, *_loss_code(loss)
    memory = weights, np.zeros_like(weights), _aligned(4 * depth * BLOCK), np.zeros(1, np.intp)
    return *graph, function.free.astype(np.uintp), _in_store(hats, function.free), decay, sparsity, *memory


def lay_out_rows(
    function: Differentiable, inputs: Array, targets: Array, weights: Array, by_column: bool
) -> tuple[Any, ...]:
    """The `data` that `passes.evaluate` takes: `by_column` for passes over all rows, by row for random batches.

    Its table holds the inputs, each row's place among each curve's knots, the targets, and the row's weight.
    """
    curves, n_inputs = _distinct_curves(function), inputs.shape[1]
    table = np.empty(
        (len(inputs), n_inputs + len(curves) + targets.shape[1] + 1), np.float32, "F" if by_column else "C"
    )
    with np.errstate(over="ignore"):
        copy_across(inputs, table[:, :n_inputs])
        copy_across(targets, table[:, n_inputs + len(curves) : -1])
    for column, ((source, _), knots) in enumerate(curves.items(), n_inputs):
        table[:, column] = places_among(knots, inputs[:, source])
    table[:, -1] = weights
    return table.T if by_column else table, by_column, n_inputs, function.plan.n_slots, len(curves)


def dropout_mask(function: Differentiable, share: float, rng: Generator) -> Single:
    """One long mask, of which each layer and block takes another stretch."""
    size = MASKS + BLOCK * max(len(layer.names) for layer in function.layers)
    return np.asarray((rng.random(size, np.float32) >= share) / np.float32(1 - share))


def _distinct_curves(function: Differentiable) -> dict[tuple[int, bytes], Array]:
    """Curves with one source and the same knots share the rows' places."""
    return {_curve_key(layer): layer.knots for layer in function.layers if layer.knots is not None}


def _in_store(hats: Hats, free: Index) -> NDArray[Any]:
    """Their table in single precision, with places in the store."""
    table = np.empty(len(hats.table), HAT)
    for key in HAT.names or ():
        table[key] = free[hats.table[key]] if HAT[key] == np.uint32 else hats.table[key]
    return table


def _curve_key(layer: Layer) -> tuple[int, bytes]:
    assert layer.knots is not None
    return int(layer.sources[0]), layer.knots.tobytes()


def _loss_code(loss: Activation | TargetLoss | None) -> tuple[int, float]:
    """An activation stands for its cross-entropy, and None for the squared error."""
    if isinstance(loss, Pinball):
        return activations.PINBALL, loss.quantile
    if isinstance(loss, Deviance):
        return activations.DEVIANCE, loss.power
    if loss is None or (shape := loss.known_shape) is None:
        return activations.SQUARED, 1.0
    return activations.JOINT_CROSS_ENTROPY if loss.joint else activations.CROSS_ENTROPY, float(shape.steepness)


def _aligned(size: int) -> Single:
    memory = np.zeros(size + CACHE_LINE, np.float32)
    start = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[start : start + size]

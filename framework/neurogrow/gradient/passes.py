"""The objective's compiled passes, forward and backward, over any layers of weighted sums, curves and look-ups.

All is in single precision, a block of rows at a time. Values are laid out (slots, rows), so that every inner loop
runs over rows and vectorises. `program.py` lays a plan out for these kernels.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurogrow.arrays import Array, Index, Single
from neurogrow.gradient.activations import (
    CROSS_ENTROPY,
    LINEAR,
    SOFTMAX,
    ZERO,
    activate,
    compare,
    softmax,
    softmax_back,
)
from neurogrow.gradient.simd import WIDTH, add_gradient, add_sums
from neurogrow.kernels import subroutine

Records: TypeAlias = NDArray[Any]

BLOCK = 256
"""Rows go through in blocks of this many, which stay in the processor's cache."""
MASKS = 4093
"""How many places a layer's dropout mask may start at, in one long random mask. It is prime, so all take turns."""


@subroutine
def evaluate(program: Any, data: Any, mask: Single, rows: Index, parameters: Array, gradient: Array) -> float:
    """The objective on these rows. Its gradient is written to `gradient`."""
    layers, sources, outputs, loss, setting, free, hats, decay, sparsity, weights, sums, scratch, turn = program
    table, by_column, n_inputs, n_slots, n_curves = data
    for i in range(len(parameters)):
        # A dead unit's weights must not fade into denormal numbers, which are very slow.
        weights[free[i]] = parameters[i] if abs(parameters[i]) > 1e-15 else 0.0
    for i in range(len(sums)):
        sums[i] = ZERO
    for hat in hats:
        line = weights[hat.left] + hat.along * (weights[hat.right] - weights[hat.left])
        weights[hat.knot] = line + hat.scale * weights[hat.knot]

    total, n_columns = 0.0, n_inputs + n_curves + len(outputs) + 1
    depth = n_slots + n_columns - n_inputs + 2
    for first in range(0, len(rows), BLOCK):
        block = rows[first : first + BLOCK]
        padded = (len(block) + WIDTH - 1) // WIDTH * WIDTH
        work = scratch[: 4 * depth * padded].reshape(4, depth, padded)
        values, fields, derivatives, slopes = work[0], work[1], work[2], work[3]
        errors, spare = values[n_slots + n_curves :], values[depth - 2 :]
        _load(table, by_column, block, 0, n_inputs, values)
        _load(table, by_column, block, n_inputs, n_columns, values[n_slots:])
        _forward(layers, sources, weights, values, fields, derivatives, spare, mask, turn)
        total += compare(loss, setting, outputs, values, fields, errors, spare)
        by_field = loss >= CROSS_ENTROPY
        _backward(layers, sources, weights, values, derivatives, slopes, errors, spare, outputs, by_field, sums)

    for hat in hats[::-1]:
        slope = sums[hat.knot]
        sums[hat.left] += slope - hat.along * slope
        sums[hat.right] += hat.along * slope
        sums[hat.knot] = hat.scale * slope
    for i in range(len(parameters)):
        gradient[i] = sums[free[i]]
    total /= len(rows)
    for i in range(len(parameters)):
        value = parameters[i]
        pull = sparsity[i] if value > 0 else -sparsity[i] if value < 0 else 0.0
        total += (0.5 * decay[i] * value + pull) * value
        gradient[i] = gradient[i] / len(rows) + decay[i] * value + pull
    return total


@subroutine
def _load(table: Single, by_column: bool, rows: Index, first: int, stop: int, into: Single) -> None:
    """Some columns of these rows, which are consecutive if it is stored `by_column`. Rows of padding weigh 0."""
    start = np.uintp(first)
    for i in range(stop - first):
        if by_column:
            for p in range(len(rows)):
                into[i, p] = table[first + i, np.uintp(rows[0] + p)]
        for p in range(len(rows), into.shape[1]):
            into[i, p] = ZERO
    if not by_column:
        for p in range(len(rows)):
            row = np.uintp(rows[p])
            for i in range(stop - first):
                into[i, p] = table[row, start + np.uintp(i)]


@subroutine
def _forward(
    layers: Records,
    sources: Index,
    weights: Single,
    values: Single,
    fields: Single,
    derivatives: Single,
    spare: Single,
    mask: Single,
    turn: Index,
) -> None:
    rows = values.shape[1]
    flat_values, flat_fields, flat_derivs = values.reshape(-1), fields.reshape(-1), derivatives.reshape(-1)
    for layer in layers:
        field = values if layer.shape == LINEAR else fields
        for unit in range(layer.size):
            bias, slot = weights[layer.biases + unit], layer.slot + unit
            for p in range(rows):
                field[slot, p] = bias
        if layer.knots:
            place, heights, slot = sources[layer.sources], np.uintp(layer.weights), layer.slot
            for p in range(rows):
                knot = np.uint32(values[place, p])
                below, above = weights[heights + knot], weights[heights + knot + np.uintp(1)]
                field[slot, p] += below + (values[place, p] - np.float32(knot)) * (above - below)
        elif layer.entries:
            entries, slot = np.uintp(layer.weights), layer.slot
            for source in _wiring(layer, sources)[0]:
                for p in range(rows):
                    index = values[source, p]
                    if 0 <= index < layer.entries:
                        field[slot, p] += weights[entries + np.uint32(index)]
        else:
            reads, own = _wiring(layer, sources)
            add_sums(weights[layer.weights :], layer.fan_in, 1, values, reads, field, own)

        first, stop = layer.slot * rows, (layer.slot + layer.size) * rows
        if layer.shape == SOFTMAX:
            softmax(layer.slot, layer.slot + layer.size, fields, values, spare)
        elif layer.shape != LINEAR:
            value, derivative = flat_values[first:stop], flat_derivs[first:stop]
            activate(layer.shape, layer.steepness, layer.low, flat_fields[first:stop], value, derivative)
            if layer.hidden and len(mask):
                turn[0] = (turn[0] + 1237) % MASKS
                _multiply(mask[turn[0] :], value)
                _multiply(mask[turn[0] :], derivative)


@subroutine
def _backward(
    layers: Records,
    sources: Index,
    weights: Single,
    values: Single,
    derivatives: Single,
    slopes: Single,
    errors: Single,
    spare: Single,
    outputs: Index,
    by_field: bool,
    sums: Single,
) -> None:
    """Add the gradient to `sums`. `errors` are the loss's slopes by the outputs or, `by_field`, by their fields."""
    rows, flat_slopes, flat_derivs = values.shape[1], slopes.reshape(-1), derivatives.reshape(-1)
    of_neurons = flat_slopes[layers[0].slot * rows : (layers[-1].slot + layers[-1].size) * rows]
    for i in range(len(of_neurons)):
        of_neurons[i] = ZERO
    for number in range(len(layers) - 1, -1, -1):
        layer = layers[number]
        first, stop = layer.slot, layer.slot + layer.size
        if not by_field:
            _add_errors(errors, outputs, first, stop, slopes)
        has_slopes = number < len(layers) - 1 or not by_field  # nothing reads the last layer
        if has_slopes and layer.shape == SOFTMAX:
            softmax_back(first, stop, values, slopes, spare)
        elif has_slopes and layer.shape != LINEAR:
            _multiply(flat_derivs[first * rows :], flat_slopes[first * rows : stop * rows])
        if by_field:
            _add_errors(errors, outputs, first, stop, slopes)

        if layer.knots:
            place, heights = sources[layer.sources], np.uintp(layer.weights)
            for p in range(rows):
                knot, slope = np.uint32(values[place, p]), slopes[first, p]
                above = (values[place, p] - np.float32(knot)) * slope
                sums[heights + knot] += slope - above
                sums[heights + knot + np.uintp(1)] += above
            continue
        if layer.entries:
            entries = np.uintp(layer.weights)
            for source in _wiring(layer, sources)[0]:
                for p in range(rows):
                    index = values[source, p]
                    if 0 <= index < layer.entries:
                        sums[entries + np.uint32(index)] += slopes[first, p]
            continue
        for unit in range(layer.size):
            total = ZERO
            for p in range(rows):
                total += slopes[first + unit, p]
            sums[layer.biases + unit] += total
        reads, own = _wiring(layer, sources)
        add_gradient(slopes, own, values, reads, sums[layer.weights :])
        to_neurons = weights[layer.weights + layer.inputs :]  # the inputs come first, and need no slopes
        add_sums(to_neurons, 1, layer.fan_in, slopes, own, slopes, reads[layer.inputs :])


@subroutine
def _wiring(layer: Any, sources: Index) -> tuple[Index, Index]:
    """The slots that a layer reads, and its own."""
    middle = layer.sources + layer.fan_in
    return sources[layer.sources : middle], sources[middle : middle + layer.size]


@subroutine
def _add_errors(errors: Single, outputs: Index, first: int, stop: int, slopes: Single) -> None:
    for n in range(len(outputs)):
        slot = outputs[n]
        if first <= slot < stop:
            for p in range(slopes.shape[1]):
                slopes[slot, p] += errors[n, p]


@subroutine
def _multiply(factors: Single, into: Single) -> None:
    for i in range(len(into)):
        into[i] *= factors[i]

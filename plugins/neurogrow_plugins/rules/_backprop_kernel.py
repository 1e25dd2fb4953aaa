"""Backpropagation's loop over the batches, for layers of weighted sums with the built-in activations.

Values are laid out (slots, rows), so that a layer is one matrix product and its activation one vectorised loop.
They are in single precision, whose rounding is far below the noise of a batch; the optimiser works in double.
"""

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurogrow import Array, Diverged, Index, kernel
from neurogrow_plugins.activations.smooth import Gaussian, Linear, Logistic, Relu, Softmax, Tanh
from neurogrow_plugins.rules._backprop_loss import Loss

Single: TypeAlias = NDArray[np.float32]

LINEAR, LOGISTIC, TANH, RELU, GAUSSIAN, SOFTMAX = range(6)
CODES: dict[type, int] = {
    Linear: LINEAR,
    Logistic: LOGISTIC,
    Tanh: TANH,
    Relu: RELU,
    Gaussian: GAUSSIAN,
    Softmax: SOFTMAX,
}
LAYER = np.dtype(
    [
        ("code", np.intp),
        ("steepness", np.float64),
        ("slot", np.intp),
        ("size", np.intp),
        ("first_source", np.intp),  # in the list of all layers' sources
        ("fan_in", np.intp),
        ("offset", np.intp),  # of its weights in the store; the biases follow
    ]
)
SQUARED, CROSS_ENTROPY, JOINT_CROSS_ENTROPY = range(3)
BLOCK = 128
"""A larger batch goes through in blocks of this many rows, which stay in the processor's cache."""
TAYLOR = tuple(1 / math.factorial(n) for n in range(9, -1, -1))


def covers(loss: Loss) -> bool:
    """Whether the kernel can run this plan. A subclass may change the maths, so types must match exactly."""
    return all(
        type(layer.activation) in CODES
        and not getattr(layer.activation, "squared", False)
        and layer.centres is None
        and layer.gate is None
        and layer.sources.size > 0
        for layer in loss.function.layers
    )


def descend(loss: Loss, orders: Iterable[Index], size: int, rates: Iterable[float], momentum: float | None) -> Array:
    """What `neurogrow.sgd` or, with no momentum, `neurogrow.adam` finds on batches of `size` rows in each order."""
    function, start = loss.function, loss.function.parameters
    store, layers = function.store, np.empty(len(function.layers), LAYER)
    first_source = offset = 0
    for number, layer in enumerate(function.layers):
        code = CODES[type(layer.activation)]
        steepness = 2.0 if code == TANH else getattr(layer.activation, "slope", 1.0)
        units, fan_in = layer.weights.shape
        layers[number] = code, steepness, layer.slots.start, units, first_source, fan_in, offset
        first_source, offset = first_source + fan_in, offset + units * (fan_in + 1)
    sources = np.concatenate([layer.sources for layer in function.layers])
    kind = SQUARED if loss.probability is None else JOINT_CROSS_ENTROPY if loss.probability.joint else CROSS_ENTROPY
    steepness = 2.0 if type(loss.probability) is Tanh else getattr(loss.probability, "slope", 1.0)
    # One array type for every caller, so that the kernel is compiled once.
    data = [np.require(array, np.float32, ["C", "W"]) for array in (loss.inputs, loss.targets, loss.weights)]
    free, decay, mean, square = np.zeros((4, len(store)))
    free[function.free], decay[function.free] = 1, loss.decay
    scratch = np.empty((5, min(size, BLOCK) * function.plan.n_slots), np.float32)
    problem = layers, sources, function.plan.outputs, kind, steepness, *data
    state = free, decay, mean, square, scratch
    batches = -(-len(loss.inputs) // size)

    def starting_loss() -> float:
        reached = store.copy()
        with np.errstate(all="ignore"):
            value = loss(start)[0]
        store[:] = reached
        return value

    for done, (order, rate) in enumerate(zip(orders, rates, strict=False)):
        total = _epoch(store, problem, state, order, size, rate, momentum is None, momentum or 0.0, done * batches)
        Diverged.check(done + 1, total / batches, store, starting_loss)
    return function.parameters


@kernel(fastmath=True)
def _epoch(
    store: Array,
    problem: Any,
    state: Any,
    order: Index,
    size: int,
    rate: float,
    adam: bool,
    momentum: float,
    steps: int,
) -> float:
    """Take a step for each batch, changing `store` in place, and sum the batches' losses."""
    layers, sources, outputs, kind, steepness, inputs, targets, row_weights = problem
    free, decay, mean, square, scratch = state
    weights, gradient = np.empty(len(store), np.float32), np.empty(len(store))
    n_slots = layers[-1].slot + layers[-1].size
    total = 0.0
    for begin in range(0, len(order), size):
        end = min(begin + size, len(order))
        for i in range(len(store)):
            # A dead unit's weights and moments must not fade into denormal numbers, which are very slow.
            gradient[i] = decay[i] * store[i] + 1e-100
            total += 0.5 * gradient[i] * store[i]
            weights[i] = store[i] if abs(store[i]) > 1e-20 else 0.0
        for first in range(begin, end, BLOCK):
            rows = order[first : min(first + BLOCK, end)]
            n = len(rows)
            values = scratch[0, : n_slots * n].reshape(n_slots, n)
            fields = scratch[1, : n_slots * n].reshape(n_slots, n)
            upstream = scratch[2, : n_slots * n].reshape(n_slots, n)
            deltas = scratch[3, : n_slots * n].reshape(n_slots, n)
            spare = scratch[4, : n_slots * n].reshape(n_slots, n)
            _gather(inputs, rows, values)
            _forward(weights, layers, sources, values, fields, spare)
            _gather(targets, rows, spare)
            shares = row_weights[rows]
            for p in range(n):
                shares[p] /= end - begin
            total += _compare(kind, steepness, outputs, spare, shares, values, fields, upstream, deltas)
            _backward(weights, layers, sources, values, fields, upstream, deltas, spare, gradient)

        steps += 1
        if adam:
            unbiased = rate * math.sqrt(1 - 0.999 ** float(steps)) / (1 - 0.9 ** float(steps))
            for i in range(len(store)):
                mean[i] = 0.9 * mean[i] + 0.1 * gradient[i]
                square[i] = 0.999 * square[i] + 0.001 * gradient[i] * gradient[i]
                store[i] -= free[i] * unbiased * mean[i] / (math.sqrt(square[i]) + 1e-8)
        else:
            for i in range(len(store)):
                mean[i] = momentum * mean[i] - rate * gradient[i]
                store[i] += free[i] * mean[i]
    return total


@kernel
def _gather(table: Single, rows: Index, into: Single) -> None:
    for p in range(len(rows)):
        row = rows[p]
        for i in range(table.shape[1]):
            into[i, p] = table[row, i]


@kernel(fastmath=True)
def _compare(
    kind: int,
    steepness: float,
    outputs: Index,
    targets: Single,
    shares: Single,
    values: Single,
    fields: Single,
    upstream: Single,
    deltas: Single,
) -> float:
    """The rows' loss. Its slopes go to `upstream` if they are by the values, to `deltas` if by the fields."""
    n, total = len(shares), 0.0
    upstream.fill(0.0)
    deltas.fill(0.0)
    for o in range(len(outputs)):
        slot = outputs[o]
        value, field, target = values[slot], fields[slot], targets[o]
        if kind == SQUARED:
            for p in range(n):
                upstream[slot, p] = shares[p] * (value[p] - target[p])
                total += 0.5 * shares[p] * (value[p] - target[p]) ** 2
        elif kind == CROSS_ENTROPY:
            for p in range(n):
                logit = steepness * field[p]
                odds = _exp_minus(abs(logit))
                deltas[slot, p] = shares[p] * steepness * ((1 if logit >= 0 else odds) / (1 + odds) - target[p])
                total += shares[p] * (max(logit, 0.0) + math.log(1 + odds) - target[p] * logit)
        else:
            for p in range(n):
                deltas[slot, p] = shares[p] * (value[p] - target[p])
                total -= shares[p] * target[p] * field[p]
    if kind == JOINT_CROSS_ENTROPY:  # log Σ exp(field), from the best output, which cannot underflow
        top, likeliest = np.full(n, -np.inf, np.float32), np.zeros(n, np.float32)
        for slot in outputs:
            value, field = values[slot], fields[slot]
            for p in range(n):
                top[p], likeliest[p] = max(top[p], field[p]), max(likeliest[p], value[p])
        for p in range(n):
            total += shares[p] * (top[p] - math.log(likeliest[p]))
    return total


@kernel(fastmath=True)
def _forward(
    store: Single, layers: NDArray[Any], sources: Index, values: Single, fields: Single, spare: Single
) -> None:
    n = values.shape[1]
    for layer in layers:
        units, split = layer.size, layer.offset + layer.size * layer.fan_in
        field, value = fields[layer.slot : layer.slot + units], values[layer.slot : layer.slot + units]
        signals = _signals(values, sources[layer.first_source : layer.first_source + layer.fan_in], spare)
        np.dot(store[layer.offset : split].reshape(units, layer.fan_in), signals, field)
        for u in range(units):
            bias = store[split + u]
            for p in range(n):
                field[u, p] += bias
        f, v, steepness = field.ravel(), value.ravel(), layer.steepness
        if layer.code == SOFTMAX:
            top, total = spare[0], spare[1]
            for p in range(n):
                top[p], total[p] = field[0, p], 0
            for u in range(units):
                for p in range(n):
                    top[p] = field[u, p] if field[u, p] > top[p] else top[p]
            for u in range(units):
                for p in range(n):
                    value[u, p] = _exp_minus(top[p] - field[u, p])
                    total[p] += value[u, p]
            for u in range(units):
                for p in range(n):
                    value[u, p] /= total[p]
        elif layer.code == GAUSSIAN:
            for i in range(len(f)):
                v[i] = _exp_minus(0.5 * f[i] * f[i])
        elif layer.code == RELU:
            for i in range(len(f)):
                v[i] = f[i] if f[i] > 0 else np.float32(0)
        elif layer.code == LINEAR:
            for i in range(len(f)):
                v[i] = f[i]
        else:
            low = -1.0 if layer.code == TANH else 0.0
            for i in range(len(f)):
                odds = _exp_minus(steepness * abs(f[i]))
                v[i] = low + (1 - low) * (1 if f[i] >= 0 else odds) / (1 + odds)


@kernel(fastmath=True)
def _backward(
    store: Single,
    layers: NDArray[Any],
    sources: Index,
    values: Single,
    fields: Single,
    upstream: Single,
    deltas: Single,
    spare: Single,
    gradient: Array,
) -> None:
    """Add to `gradient`, given the loss's slopes by the values (`upstream`) and by the fields (`deltas`)."""
    n, n_inputs = values.shape[1], layers[0].slot
    for number in range(len(layers) - 1, -1, -1):
        layer = layers[number]
        units, fan_in, split = layer.size, layer.fan_in, layer.offset + layer.size * layer.fan_in
        own = slice(layer.slot, layer.slot + units)
        value, up, delta = values[own], upstream[own], deltas[own]
        f, v, g, d = fields[own].ravel(), value.ravel(), up.ravel(), delta.ravel()
        if layer.code == SOFTMAX:
            mean = spare[0]
            for p in range(n):
                mean[p] = 0.0
            for u in range(units):
                for p in range(n):
                    mean[p] += up[u, p] * value[u, p]
            for u in range(units):
                for p in range(n):
                    delta[u, p] += value[u, p] * (up[u, p] - mean[p])
        elif layer.code == GAUSSIAN:
            for i in range(len(d)):
                d[i] -= g[i] * f[i] * v[i]
        elif layer.code == RELU:
            for i in range(len(d)):
                d[i] += g[i] * (f[i] > 0)
        elif layer.code == LINEAR:
            for i in range(len(d)):
                d[i] += g[i]
        else:
            low = -1.0 if layer.code == TANH else 0.0
            gain = layer.steepness / (1 - low)
            for i in range(len(d)):
                d[i] += g[i] * gain * (v[i] - low) * (1 - v[i])

        reads = sources[layer.first_source : layer.first_source + fan_in]
        by_weight, into = np.dot(delta, _signals(values, reads, spare).T).ravel(), gradient[layer.offset : split]
        for i in range(len(into)):
            into[i] += by_weight[i]
        for u in range(units):
            total = np.float32(0)
            for p in range(n):
                total += delta[u, p]
            gradient[split + u] += total
        if reads[-1] >= n_inputs:
            back = np.dot(store[layer.offset : split].reshape(units, fan_in).T, delta, spare[:fan_in])
            for i in range(fan_in):
                if reads[i] >= n_inputs:
                    slopes = upstream[reads[i]]
                    for p in range(n):
                        slopes[p] += back[i, p]


@kernel
def _signals(values: Single, reads: Index, spare: Single) -> Single:
    """The rows of `values` that a layer reads, copied to `spare` only if they are not consecutive."""
    if reads[-1] - reads[0] == len(reads) - 1:
        return values[reads[0] : reads[-1] + 1]
    for i in range(len(reads)):
        for p in range(values.shape[1]):
            spare[i, p] = values[reads[i], p]
    return spare[: len(reads)]


@kernel(fastmath=True)
def _exp_minus(x: float) -> float:
    """exp(−x) for x >= 0, to single precision. Unlike a call to the C library, this vectorises."""
    r = -(x if x < 32.0 else 32.0) / 64
    series = 0.0
    for coefficient in TAYLOR:
        series = series * r + coefficient
    for _ in range(6):
        series *= series
    return series

"""L-BFGS on a network with one hidden layer, in single precision.

A parameter vector holds `first`, (hidden + outputs, columns), each neuron's weights on the columns of the
data, and then `second`, (outputs, hidden). The last column of the data is all ones, for the biases.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neurogrow import Array, Mask, kernel

Floats: TypeAlias = NDArray[np.float32]

SQUARED, LOGISTIC, SOFTMAX = range(3)
BLOCK = 256
"""Rows go through in blocks of this many, which stay in the processor's cache."""
MEMORY, WINDOW, BACKTRACKS = 10, 5, 20
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
TAYLOR = tuple(np.float32(1 / math.factorial(n)) for n in range(6, -1, -1))


class Problem(NamedTuple):
    columns: Floats
    targets: Floats
    """(outputs, rows)."""
    row_weights: Floats
    is_relu: Mask
    """For each hidden unit; the others are tanh."""
    loss: int
    decay: Floats
    free: Floats
    """Like `decay`, for each parameter: 1 if it may change, else 0."""


class State(NamedTuple):
    """All that the descent remembers, so that it can be paused between iterations."""

    parameters: Floats
    gradient: Floats
    moves: Floats
    changes: Floats
    """The latest changes of the gradient, one for each of `moves`."""
    losses: Array
    """At the start, and after each iteration."""
    pairs: NDArray[np.int64]
    """One number: how many moves have been remembered."""


def begin(problem: Problem, start: Floats, iterations: int) -> State:
    moves, changes = np.zeros((2, MEMORY, len(start)), np.float32)
    state = State(start, np.empty_like(start), moves, changes, np.empty(iterations + 1), np.zeros(1, np.int64))
    state.losses[0] = objective(problem, start, state.gradient)
    return state


@kernel(fastmath=True)
def descend(problem: Problem, state: State, first: int, last: int, tolerance: float) -> bool:
    """Do these iterations (Liu and Nocedal 1989), and say whether the loss has stopped falling."""
    parameters, gradient, moves, changes, losses, pairs = state
    direction, trial, new_gradient = np.empty_like(gradient), np.empty_like(gradient), np.empty_like(gradient)
    for done in range(first, last):
        _two_loops(gradient, moves, changes, pairs[0], direction)
        slope, step, loss = _dot(gradient, direction), 1.0, np.inf
        if not slope < 0:
            return True
        for _ in range(BACKTRACKS):
            for i in range(len(trial)):
                value = parameters[i] + np.float32(step) * direction[i]
                trial[i] = value if abs(value) > 1e-12 else ZERO  # denormal numbers are very slow
            loss = objective(problem, trial, new_gradient)
            if loss <= losses[done] + 1e-4 * step * slope:
                break
            lowest = -slope * step / (2 * (loss - losses[done] - slope * step))  # of the parabola through both ends
            step *= min(lowest, 0.5) if lowest > 0.1 else 0.1
        if not loss < losses[done]:
            return True

        move, change = moves[pairs[0] % MEMORY], changes[pairs[0] % MEMORY]
        for i in range(len(trial)):
            move[i], change[i] = trial[i] - parameters[i], new_gradient[i] - gradient[i]
            parameters[i], gradient[i] = trial[i], new_gradient[i]
        pairs[0] = pairs[0] + 1 if _dot(move, change) > 1e-20 else 0  # without curvature, start afresh
        losses[done + 1] = loss
        if done + 1 >= WINDOW and losses[done + 1 - WINDOW] - loss < tolerance * loss:
            return True
    return False


@kernel(fastmath=True)
def _two_loops(gradient: Floats, moves: Floats, changes: Floats, pairs: int, direction: Floats) -> None:
    """Set `direction` to minus the gradient times the remembered inverse curvature."""
    oldest, shares, curvatures = max(pairs - MEMORY, 0), np.empty(MEMORY), np.empty(MEMORY)
    for i in range(len(gradient)):
        direction[i] = -gradient[i]
    for pair in range(pairs - 1, oldest - 1, -1):
        j = pair % MEMORY
        curvatures[j] = _dot(moves[j], changes[j])
        shares[j] = _dot(moves[j], direction) / curvatures[j]
        _add(-shares[j], changes[j], direction)
    j = (pairs - 1) % MEMORY
    scale = curvatures[j] / _dot(changes[j], changes[j]) if pairs else 1 / np.sqrt(_dot(gradient, gradient))
    for i in range(len(direction)):
        direction[i] *= np.float32(scale)
    for pair in range(oldest, pairs):
        j = pair % MEMORY
        _add(shares[j] - _dot(changes[j], direction) / curvatures[j], moves[j], direction)


@kernel(fastmath=True)
def objective(problem: Problem, parameters: Floats, gradient: Floats) -> float:
    """The weighted loss plus the penalty. Its gradient is written to `gradient`."""
    columns, targets, row_weights, is_relu, loss, decay, free = problem
    hidden, outputs = len(is_relu), len(targets)
    split = (hidden + outputs) * columns.shape[1]
    first = parameters[:split].reshape(hidden + outputs, columns.shape[1])
    second = parameters[split:].reshape(outputs, hidden)
    for i in range(len(parameters)):
        gradient[i] = decay[i] * parameters[i]
    total = 0.5 * _dot(gradient, parameters)
    for start in range(0, len(columns), BLOCK):
        block = columns[start : start + BLOCK]
        fields = np.dot(first, block.T)
        values, errors = fields[:hidden], fields[hidden:]
        for unit in range(hidden):
            _activate(is_relu[unit], values[unit])
        if hidden:
            _add(1.0, np.dot(second, values).ravel(), errors.ravel())
        total += _compare(loss, errors, targets, start, row_weights[start : start + BLOCK])
        if hidden:
            _add(1.0, np.dot(errors, values.T).ravel(), gradient[split:])
            upstream = np.dot(second.T, errors)
            for unit in range(hidden):
                _pass_back(is_relu[unit], values[unit], upstream[unit])
        _add(1.0, np.dot(fields, block).ravel(), gradient[:split])
    for i in range(len(parameters)):
        gradient[i] *= free[i]
    return total


@kernel(fastmath=True)
def _activate(is_relu: bool, fields: Floats) -> None:
    if is_relu:
        for p in range(len(fields)):
            fields[p] = fields[p] if fields[p] > 0 else ZERO
    else:
        for p in range(len(fields)):
            odds = _exp_minus(abs(fields[p] + fields[p]))
            fields[p] = (ONE - odds if fields[p] > 0 else odds - ONE) / (ONE + odds)


@kernel(fastmath=True)
def _pass_back(is_relu: bool, values: Floats, upstream: Floats) -> None:
    """Replace a unit's values by the loss's slopes by its field."""
    if is_relu:
        for p in range(len(values)):
            values[p] = upstream[p] * (ONE if values[p] > 0 else ZERO)
    else:
        for p in range(len(values)):
            values[p] = upstream[p] * (ONE - values[p] * values[p])


@kernel(fastmath=True)
def _compare(loss: int, fields: Floats, targets: Floats, start: int, weights: Floats) -> float:
    """The loss of the rows from `start` on. The outputs' `fields` are replaced by its slopes."""
    rows, total = len(weights), ZERO
    top, sums = np.empty(rows, np.float32), np.empty(rows, np.float32)
    if loss == SOFTMAX:
        for p in range(rows):
            top[p], sums[p] = fields[0, p], ZERO
        for output in range(len(fields)):
            for p in range(rows):
                top[p] = fields[output, p] if fields[output, p] > top[p] else top[p]
    for output in range(len(fields)):
        field, target = fields[output], targets[output, start : start + rows]
        if loss == SQUARED:
            for p in range(rows):
                error = field[p] - target[p]
                total += HALF * weights[p] * error * error
                field[p] = weights[p] * error
        elif loss == LOGISTIC:
            for p in range(rows):
                odds = _exp_minus(abs(field[p]))
                total += weights[p] * ((field[p] if field[p] > 0 else ZERO) - target[p] * field[p])
                sums[p] = ONE + odds
                field[p] = weights[p] * ((ONE if field[p] > 0 else odds) / sums[p] - target[p])
            total += _weighted_logs(weights, sums)
        else:
            for p in range(rows):
                total += weights[p] * target[p] * (top[p] - field[p])
                field[p] = _exp_minus(top[p] - field[p])
                sums[p] += field[p]
    if loss == SOFTMAX:
        total += _weighted_logs(weights, sums)
        for output in range(len(fields)):
            field, target = fields[output], targets[output, start : start + rows]
            for p in range(rows):
                field[p] = weights[p] * (field[p] / sums[p] - target[p])
    return np.float64(total)


@kernel(fastmath=True)
def _exp_minus(x: np.float32) -> np.float32:
    """exp(−x) for x >= 0, as the 32nd power of a Taylor series, which vectorises where the C library's would not."""
    small, value = (x if x < np.float32(30) else np.float32(30)) * np.float32(-1 / 32), ZERO
    for coefficient in TAYLOR:
        value = value * small + coefficient
    for _ in range(5):
        value *= value
    return value


@kernel(fastmath=True)
def _weighted_logs(weights: Floats, values: Floats) -> np.float32:
    total = ZERO
    for p in range(len(values)):
        total += weights[p] * np.log(values[p])
    return total


@kernel(fastmath=True)
def _dot(left: Floats, right: Floats) -> float:
    total = ZERO
    for i in range(len(left)):
        total += left[i] * right[i]
    return np.float64(total)


@kernel(fastmath=True)
def _add(factor: float, source: Floats, into: Floats) -> None:
    for i in range(len(source)):
        into[i] += np.float32(factor) * source[i]

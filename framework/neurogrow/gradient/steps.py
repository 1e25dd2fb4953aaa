"""The optimisers' compiled arithmetic."""

import math
from typing import Any

import numpy as np

from neurogrow.arrays import Array, Index, Single
from neurogrow.gradient.passes import evaluate
from neurogrow.kernels import kernel, subroutine

ADAM_DECAYS = (0.9, 0.999)
ADAM_EPSILON = 1e-8
NO_UPDATE = False, 0.0, *np.empty((5, 0))
"""The optimiser's state with which `descend` only evaluates."""


@kernel(fastmath=True)
def descend(
    method: Any,
    program: Any,
    data: Any,
    mask: Single,
    order: Index,
    size: int,
    parameters: Array,
    gradient: Array,
    rate: float,
) -> float:
    """A `step` for each batch of `size` rows. Returns the sum of the batches' losses, and leaves the last `gradient`.

    With the method `NO_UPDATE` it only evaluates. A second kernel for that would compile the passes a second time.
    """
    total = 0.0
    for first in range(0, len(order), size):
        total += evaluate(program, data, mask, order[first : first + size], parameters, gradient)
        if len(method[-1]):
            step(method, parameters, gradient, rate)
    return total


@kernel(fastmath=True)
def step(method: Any, parameters: Array, gradient: Array, rate: float) -> None:
    """Move the parameters by Adam or by momentum. `method` is an `optimisers.Descent` as a plain tuple."""
    adaptive, momentum, pace, signs, mean, square, taken = method
    taken[0] += 1
    first, second = ADAM_DECAYS
    if adaptive:
        unbiased = rate * math.sqrt(1 - second ** taken[0]) / (1 - first ** taken[0])
        for i in range(len(parameters)):
            slope = gradient[i] + 1e-100  # a dead unit's moments must not fade into slow, denormal numbers
            mean[i] = first * mean[i] + (1 - first) * slope
            square[i] = second * square[i] + (1 - second) * slope * slope
            parameters[i] -= unbiased * pace[i] * mean[i] / (math.sqrt(square[i]) + ADAM_EPSILON)
    else:
        for i in range(len(parameters)):
            mean[i] = momentum * mean[i] - rate * pace[i] * (gradient[i] + 1e-100)
            parameters[i] += mean[i]
    for i in range(len(parameters)):
        parameters[i] = 0.0 if parameters[i] * signs[i] < 0 else parameters[i]


@kernel(fastmath=True)
def quasi_newton(direction: Array, moves: Array, changes: Array, pairs: int, spare: Array) -> None:
    """Multiply `direction` by the inverse curvature, by Nocedal's two loops over a ring of `pairs` entries."""
    memory = len(moves)
    oldest, factors, curvatures = max(pairs - memory, 0), spare[0], spare[1]
    for pair in range(pairs - 1, oldest - 1, -1):
        j = pair % memory
        curvatures[j] = _dot(moves[j], changes[j])
        factors[j] = _dot(moves[j], direction) / curvatures[j]
        _add(-factors[j], changes[j], direction)
    j = (pairs - 1) % memory
    scale = curvatures[j] / _dot(changes[j], changes[j]) if pairs else 1 / np.sqrt(_dot(direction, direction))
    for i in range(len(direction)):
        direction[i] *= scale
    for pair in range(oldest, pairs):
        j = pair % memory
        _add(factors[j] - _dot(changes[j], direction) / curvatures[j], moves[j], direction)


@subroutine
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@subroutine
def _add(factor: float, source: Array, into: Array) -> None:
    for i in range(len(source)):
        into[i] += factor * source[i]

"""Minimerror's descent."""

import math

import numpy as np
from numpy.typing import NDArray

from neurogrow import kernel
from neurogrow.toolkit import Array, Index

MOMENTUM = 0.9
NEGLIGIBLE = 1e-20
"""A smaller portion of the pull is none, and does not become a slow, denormal number."""


@kernel(fastmath=True)
def anneal(
    batches: NDArray[np.float32],
    shares: Array,
    state: Array,
    ends: Index,
    noted: Array,
    temperatures: Array,
    asymmetry: float,
    rate: float,
) -> None:
    """Take the steps from the first of `ends` to the last, each at its temperature T₊, and note the weights at each.

    `state` holds the weights and their velocity. The weights are kept at length 1, so that a field is a stability.
    `batches` is (batches, inputs, rows), each row already times its target, and `shares` is (batches, rows). Reading
    the batches takes most of the time, so they are in single precision.
    """
    n_inputs, n_rows = batches.shape[1:]
    weights, velocity, stage = state[0], state[1], 0
    stability, pull, portion = np.empty(n_rows, np.float32), np.empty(n_rows), np.empty(n_rows, np.float32)
    for step in range(ends[0], ends[-1]):
        patterns, share = batches[step % len(batches)], shares[step % len(batches)]
        for row in range(n_rows):
            stability[row] = 0
        for i in range(n_inputs):
            weight = np.float32(weights[i])
            for row in range(n_rows):
                stability[row] += weight * patterns[i, row]
        right, wrong = 0.5 / temperatures[step], 0.5 / (asymmetry * temperatures[step])
        total = 1e-300
        for row in range(n_rows):
            z = min((stability[row] * (right if stability[row] > 0 else wrong)) ** 2, 1e8)
            cosh = 1 + z * (1 / 2 + z * (1 / 24 + z * (1 / 720 + z / 40320)))  # unlike math.cosh, this vectorises
            pull[row] = share[row] / (cosh * cosh)
            total += pull[row]
        for row in range(n_rows):
            portion[row] = pull[row] / total if pull[row] > NEGLIGIBLE * total else 0
        size, length = rate * min(temperatures[step], 1.0), 0.0
        for i in range(n_inputs):
            slope = np.float32(0)
            for row in range(n_rows):
                slope += portion[row] * patterns[i, row]
            velocity[i] = MOMENTUM * velocity[i] + size * slope
            weights[i] += velocity[i]
            length += weights[i] ** 2
        for i in range(n_inputs):
            weights[i] /= math.sqrt(length)
        if step + 1 == ends[stage + 1]:
            for i in range(n_inputs):
                noted[stage, i] = weights[i]
            stage += 1

"""Minimerror (Gordon and Grempel 1995; Torres Moreno and Gordon 1998)."""

import math
from functools import lru_cache
from typing import Annotated, Literal, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr

from neurogrow import ThresholdRule, kernel
from neurogrow.toolkit import Array, Index
from neurogrow_plugins.rules._ratchet import fewest_errors

START_TEMPERATURE = 10.0
"""Far above any stability, so that the descent starts from Hebb's rule."""
STEPS, FAST_STEPS = 1000, 300
PRESETS: dict[str, dict[str, object]] = {
    "fast": {"epochs": None, "asymmetries": [6.0]},
    "soft-margin": {"final_temperature": 0.2, "asymmetries": [1.0]},
}
BATCH_ROWS = 1024
NOTED, MIN_STAGE = 30, 20
"""The weights are noted this many times on the way down, but with this many steps between."""
MOMENTUM = 0.9
NEGLIGIBLE = 1e-20
"""A smaller portion of the pull is none, and does not become a slow, denormal number."""


class Minimerror(ThresholdRule):
    """Descend a smoothed count of the errors while it cools towards the true count (Gordon and Grempel 1995).

    The cost is ½ Σ [1 − tanh(γ/2T)], where the stability γ is a row's signed distance from the plane.
    It finds few errors and, where there are none, a wide margin. The result is never worse than the
    starting weights.
    """

    name = "minimerror"

    epochs: int | None = Field(
        None,
        ge=1,
        description="The passes over the rows in each descent, with a step for every 1,024 rows. "
        "Default: 1,000 steps, but at least 3 epochs.",
    )
    learning_rate: float = Field(0.3, gt=0, le=1, description="The size of a step, as a share of the temperature.")
    final_temperature: float = Field(
        0.001,
        gt=0,
        le=START_TEMPERATURE,
        description="Where cooling ends. A warmer end gives up rows for a wider margin.",
    )
    asymmetries: list[Annotated[float, Field(ge=1)]] = Field(
        [2.0, 6.0, 20.0],
        min_length=1,
        description="How many times warmer the wrong rows are than the right ones. Each value gets a descent.",
    )
    _steps: int = PrivateAttr(STEPS)

    def preset(self, name: Literal["fast", "soft-margin"]) -> Self:
        usual, changes = Minimerror(), PRESETS[name]
        if any(getattr(self, option) != getattr(usual, option) for option in changes):
            return self  # the user has chosen
        changed = self.model_copy(update=changes)
        changed._steps = FAST_STEPS if name == "fast" else STEPS
        return changed

    def fit(self, inputs: Array, targets: Array, row_weights: Array, start: Array, rng: Generator) -> Array:
        sample_weights = row_weights / row_weights.sum()
        mean = np.append(0.0, sample_weights @ inputs[:, 1:])
        patterns = inputs - mean
        spread = np.sqrt(np.einsum("i,ij,ij->j", sample_weights, patterns, patterns))
        spread[spread <= 1e-12 * np.abs(mean)] = np.inf  # a constant input gets no weight
        patterns *= targets[:, None]
        patterns /= spread

        n_batches = -(-len(inputs) // BATCH_ROWS)
        shape = n_batches, -(-len(inputs) // n_batches)
        order = rng.permutation(len(inputs)).take(np.arange(shape[0] * shape[1]), mode="wrap").reshape(shape)
        batches = patterns.take(order, axis=0).transpose(0, 2, 1).astype(np.float32, order="C")
        batch_weights = sample_weights[order]
        steps = self.epochs * n_batches if self.epochs else max(self._steps, 3 * n_batches)
        temperatures, ends = _schedule(steps, self.final_temperature)
        hebb = sample_weights @ patterns

        watch = self.watch(inputs, targets, row_weights)
        together = 1 if watch.listens or self.monitor.deadline else len(ends) - 1

        def descend(number: int, asymmetry: float) -> tuple[Array, bool]:
            """The weights noted on the way, in the inputs' own units, and whether it was told to stop."""
            weights = hebb + rng.normal(0, 0.01, len(start)) * np.isfinite(spread)  # on parity, Hebb's sum is 0
            state, noted = np.array([weights, np.zeros(len(start))]), np.empty((len(ends) - 1, len(start)))
            for first in range(0, len(noted), together):
                stages, planes = ends[first : first + together + 1], noted[first : first + together]
                anneal(batches, batch_weights, state, stages, planes, temperatures, asymmetry, self.learning_rate)
                planes /= spread
                planes[:, 0] -= np.vecdot(planes, mean)
                if watch((number * steps + int(stages[-1])) / n_batches, planes[-1]):
                    return noted[: first + together], True
            return noted, False

        candidates: list[Array] = []
        for number, asymmetry in enumerate(self.asymmetries):
            noted, stopped = descend(number, asymmetry)
            # Ties go to the last: the first asymmetry at its coldest, which has the widest margin.
            candidates.insert(0, noted)
            if stopped:
                break
        return fewest_errors(np.concatenate([start[None], *candidates]), inputs, targets, row_weights)


@lru_cache(maxsize=16)
def _schedule(steps: int, final_temperature: float) -> tuple[Array, Index]:
    """Each step's temperature, and the steps, from 0 on, after which the weights are noted."""
    ends = np.linspace(0, steps, min(NOTED, -(-steps // MIN_STAGE)) + 1).astype(np.intp)
    return np.geomspace(START_TEMPERATURE, final_temperature, steps), ends


@kernel(fastmath=True)
def anneal(
    batches: NDArray[np.float32],
    sample_weights: Array,
    state: Array,
    ends: Index,
    noted: Array,
    temperatures: Array,
    asymmetry: float,
    rate: float,
) -> None:
    """Take the steps from the first of `ends` to the last, each at its temperature T₊, and note the weights at each.

    `state` holds the weights and their velocity. The weights are kept at length 1, so that a field is a stability.
    `batches` is (batches, inputs, rows), each row already times its target, and `sample_weights` is (batches, rows).
    Reading the batches takes most of the time, so they are in single precision.
    """
    n_inputs, n_rows = batches.shape[1:]
    weights, velocity, stage = state[0], state[1], 0
    stability, pull, portion = np.empty(n_rows, np.float32), np.empty(n_rows), np.empty(n_rows, np.float32)
    for step in range(ends[0], ends[-1]):
        patterns, batch_weights = batches[step % len(batches)], sample_weights[step % len(batches)]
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
            pull[row] = batch_weights[row] / (cosh * cosh)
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

"""The perceptron's δ-rule (Rosenblatt 1958), and the pocket algorithm with ratchet (Gallant 1990).

In their loops, a correction is a row's ±1 target times its weight.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import ThresholdRule, kernel
from neurogrow.toolkit import Array, Index
from neurogrow_plugins.rules._ratchet import usual_epochs

FEW_ROWS = 64
"""Up to this many rows the ratchet counts at every new record, as published. With more, once an epoch."""
DRAWS_AT_ONCE = 20_000
STATE = np.dtype(
    [
        ("run", float),  # of the perceptron's right answers, by weight
        ("record", float),  # the run to beat
        ("noted", bool),  # whether the perceptron's weights have been the candidate
        ("waiting", bool),  # whether the candidate is still to be counted
        ("draws", int),  # since the last count
        ("errors", float),  # of the pocket
        ("pocket_run", float),
    ],
    align=True,
)
TIE = 1e-13
"""A sum or a weight that cancels to this share of its terms is 0, as it is on paper."""
NEAR_TIE = 1e-6
"""Only a sum this small is worth that check."""


class Delta(ThresholdRule):
    """After each mistake, w += rate·(target − output)·x (Rosenblatt 1958).

    It finds a separating line whenever there is one. When there is none it never settles, and
    leaves the weights of its last epoch.
    """

    name = "delta"
    synonyms = ("perceptron", "rosenblatt", "delta-rule")

    epochs: int = Field(100, ge=1, description="The most passes over the rows; one with no mistake ends it.")
    learning_rate: float = Field(0.5, gt=0, le=1, description="The size of a correction.")
    falling: bool = Field(False, description="Whether the rate falls linearly towards 0 over the epochs.")
    shuffle: bool | None = Field(
        None, description="Whether the rows come in one random order. Default: yes, but not on a hand-written network."
    )

    def on_paper(self) -> Self:
        return self.model_copy(update={"shuffle": bool(self.shuffle)})

    def fit(self, inputs: Array, targets: Array, row_weights: Array, start: Array, rng: Generator) -> Array:
        watch, weights = self.watch(inputs, targets, row_weights), start.copy()
        order = np.arange(len(inputs)) if self.shuffle is False else rng.permutation(len(inputs))
        inputs, corrections = inputs.take(order, axis=0), (targets * row_weights / row_weights.mean())[order]

        def traced(number: int, rate: float) -> int:
            mistakes = 0
            for place, row in enumerate(order.tolist()):
                before = weights.copy()
                mistakes += delta_epoch(inputs[place : place + 1], corrections[place : place + 1], weights, rate)
                watch.shown(number, row, before, weights)
            return mistakes

        for done in range(self.epochs):
            rate = self.learning_rate * (1 - done / self.epochs if self.falling else 1)
            mistakes = traced(done + 1, rate) if watch.traces else delta_epoch(inputs, corrections, weights, rate)
            if watch(done + 1, weights, mistakes / len(inputs)) or not mistakes:
                break
        return weights


class Pocket(ThresholdRule):
    """Run a perceptron on random rows, and keep the weights that err least (Gallant 1990).

    Weights with a record run of right answers go into the pocket if the ratchet finds that they err
    less on all rows. Separable rows are separated in finite time. On others, the result is never
    worse than the starting weights.
    """

    name = "pocket"
    synonyms = ("ratchet", "gallant")

    epochs: int | None = Field(
        None,
        ge=1,
        description="The most draws, as a multiple of the rows. Default: 100,000 draws, but from 10 to 1,000 epochs.",
    )

    def fit(self, inputs: Array, targets: Array, row_weights: Array, start: Array, rng: Generator) -> Array:
        watch, rows = self.watch(inputs, targets, row_weights), len(inputs)
        weights, corrections = start.copy(), targets * row_weights / row_weights.mean()
        held, state = np.tile(start, (2, 1)), np.zeros(1, STATE)
        pocket, errors = held[0], state["errors"]
        errors[0] = count_errors(inputs, corrections, start, np.inf)
        gap = 0 if rows <= FEW_ROWS else rows

        def traced(epoch: int, draws: Index) -> None:
            for place, row in enumerate(draws.tolist()):
                before, least = weights.copy(), errors[0]
                present(inputs, corrections, draws[place : place + 1], weights, held, state, gap)
                watch.shown(epoch, row, before, weights, pocket if errors[0] < least else None)
                if not errors[0]:
                    break

        for epoch, draws in _draws(self.epochs or usual_epochs(rows), rows, watch.listens, rng):
            if watch.traces:
                traced(epoch, draws)
            else:
                present(inputs, corrections, draws, weights, held, state, gap)
            if watch(epoch, pocket, errors[0] / rows) or not errors[0]:
                break
        return np.array(pocket)


def _draws(epochs: int, rows: int, one_by_one: bool, rng: Generator) -> Iterator[tuple[int, Index]]:
    """Random rows for one epoch or for several, with the last one's number. They are the same rows either way."""
    together = max(DRAWS_AT_ONCE // rows, 1)
    for done in range(0, epochs, together):
        block = rng.integers(rows, size=(min(together, epochs - done), rows))
        yield from enumerate(block, done + 1) if one_by_one else [(done + len(block), block.ravel())]


@kernel(fastmath=True)
def delta_epoch(inputs: Array, corrections: Array, weights: Array, rate: float) -> int:
    """The δ-rule: update `weights` in place, and count the mistakes."""
    mistakes = 0
    for row in range(len(inputs)):
        if _fires(inputs, row, weights) != (corrections[row] > 0):
            mistakes += 1
            _correct(inputs, row, weights, rate * corrections[row])
    return mistakes


@kernel(fastmath=True)
def present(inputs: Array, corrections: Array, draws: Index, weights: Array, held: Array, state: Any, gap: int) -> None:
    """The pocket: show the drawn rows to the perceptron `weights`, until the pocket makes no error.

    `held` is the pocket, and then the candidate for it: the weights with the longest run since the ratchet last
    counted, which it does at most every `gap` draws. `state` is one record of `STATE`.
    """
    now = state[0]
    for row in draws:
        if _fires(inputs, row, weights) == (corrections[row] > 0):
            now["run"] += abs(corrections[row])
            if now["run"] > now["record"] and not now["noted"]:
                for i in range(len(weights)):
                    held[1, i] = weights[i]
                now["noted"] = now["waiting"] = True
            if now["noted"] and now["waiting"]:
                now["record"] = now["run"]
        else:
            _correct(inputs, row, weights, corrections[row])
            now["run"], now["noted"] = 0.0, False
        now["draws"] += 1
        if now["waiting"] and now["draws"] >= gap:
            errors = count_errors(inputs, corrections, held[1], now["errors"])
            if errors < now["errors"]:
                for i in range(len(weights)):
                    held[0, i] = held[1, i]
                now["errors"], now["pocket_run"] = errors, now["record"]
            now["waiting"], now["draws"] = False, 0
            now["record"] = 0.0 if gap else now["pocket_run"]
            if now["errors"] == 0:
                return


@kernel(fastmath=True)
def count_errors(inputs: Array, corrections: Array, weights: Array, enough: float) -> float:
    """The weight of the wrong rows. Counting ends once there are `enough`."""
    errors = 0.0
    for row in range(len(inputs)):
        errors += abs(corrections[row]) * (_fires(inputs, row, weights) != (corrections[row] > 0))
        if errors >= enough:
            break
    return errors


@kernel(fastmath=True)
def _fires(inputs: Array, row: int, weights: Array) -> bool:
    field = 0.0
    for i in range(len(weights)):
        field += weights[i] * inputs[row, i]
    if abs(field) > NEAR_TIE:
        return field > 0
    size = 0.0
    for i in range(len(weights)):
        size += abs(weights[i] * inputs[row, i])
    return field >= -TIE * size


@kernel(fastmath=True)
def _correct(inputs: Array, row: int, weights: Array, step: float) -> None:
    for i in range(len(weights)):
        change = step * inputs[row, i]
        moved = weights[i] + change
        weights[i] = moved if abs(moved) > TIE * abs(change) else 0.0

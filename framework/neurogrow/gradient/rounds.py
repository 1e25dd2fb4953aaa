"""Shuffled rows for a descent in batches, in rounds of a fixed number of updates."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.random import Generator

from neurogrow.gradient.objective import LONG, Batches, Objective


def shuffled_rounds(objective: Objective, rounds: int, updates: int, size: int, rng: Generator) -> Iterator[Batches]:
    """Epochs for an optimiser, each of `updates` batches of `size` rows, however many rows there are.

    A long table is learned a part at a time, so that only one part need be laid out for the compiled passes.
    """
    n_parts = -(-len(objective) // (2 * LONG))
    if n_parts == 1:
        yield from islice(_endless(objective, updates, size, rng), rounds)
        return
    rounds_a_part = -(-len(objective) // (n_parts * updates * size))
    for turn, done in enumerate(range(0, rounds, rounds_a_part)):
        part = objective.part(slice(turn % n_parts, None, n_parts))
        yield from islice(_endless(part, updates, size, rng), min(rounds_a_part, rounds - done))


def _endless(objective: Objective, updates: int, size: int, rng: Generator) -> Iterator[Batches]:
    """Passes over the rows, each in a new order, in rounds of one length."""
    rows, length, waiting = len(objective), updates * size, np.empty(0, dtype=np.intp)
    while True:
        if (passes := -(-(length - len(waiting)) // rows)) > 0:
            orders = rng.permuted(np.tile(np.arange(rows), (passes, 1)), axis=1)
            waiting = np.concatenate([waiting, orders.ravel()])
        yield objective.batches(waiting[:length], size, rng)
        waiting = waiting[length:]

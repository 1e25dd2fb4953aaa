"""Shuffled rows for a descent in batches, in rounds of a fixed number of steps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby, islice

import numpy as np
from numpy.random import Generator

from neurogrow.arrays import Array
from neurogrow.gradient.objective import LONG, Batches, Objective

SHARDS = 2
"""It does not follow the number of cores, which would then change the model."""
WINDOW = 40
"""The steps that each shard takes between two averagings."""
REPEATS = 4
"""A part is passed over about this often in its turn: enough to pay for laying it out, too seldom to overfit it."""


@dataclass(frozen=True)
class LocalSgdShards:
    """Series of batches that are descended side by side, and averaged every few steps: local SGD (Stich 2019)."""

    shards: list[Batches]

    def __len__(self) -> int:
        return sum(map(len, self.shards))

    def __iter__(self) -> Iterator[partial[tuple[float, Array]]]:
        return chain(*self.shards)

    def windows(self) -> Iterator[list[Batches]]:
        rows = WINDOW * self.shards[0].size
        for first in range(0, len(self.shards[0].order), rows):
            yield [replace(shard, order=shard.order[first : first + rows]) for shard in self.shards]


def shuffled_rounds(
    objective: Objective, rounds: int, steps: int, size: int, rng: Generator
) -> Iterator[Batches | LocalSgdShards]:
    """The epochs for `sgd` or `adam`, each of `steps` batches of `size` rows, however many rows there are.

    A long table is learned a part at a time, which stays in the processor's cache, and in two shards.
    """
    if len(objective) <= LONG or objective.program is None:
        yield from islice(_endless(objective, steps, size, rng), rounds)
        return
    turns = min(-(-len(objective) // (SHARDS * LONG)), rounds)
    visits = int(np.clip(rounds * steps * size * turns // (REPEATS * len(objective)), turns, rounds))
    for turn, its_rounds in groupby(number * visits // rounds % turns for number in range(rounds)):
        parts = [objective.part(slice(turn * SHARDS + shard, None, turns * SHARDS)) for shard in range(SHARDS)]
        shards = [
            _endless(part, -(-steps // SHARDS), size, own) for part, own in zip(parts, rng.spawn(SHARDS), strict=True)
        ]
        for _ in its_rounds:
            yield LocalSgdShards(objective.task.map(next, shards))


def _endless(objective: Objective, steps: int, size: int, rng: Generator) -> Iterator[Batches]:
    """Passes over the rows, each in a new order, in rounds of one length."""
    rows, length, waiting = len(objective), steps * size, np.empty(0, dtype=np.intp)
    while True:
        passes = -(-(length - len(waiting)) // rows)
        waiting = np.concatenate([waiting, *(rng.permutation(rows) for _ in range(passes))])
        yield objective.batches(waiting[:length], size, rng)
        waiting = waiting[length:]

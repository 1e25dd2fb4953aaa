"""Boolean functions: as complete truth tables, or on random rings of bits."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from neurogrow import Dataset

MEAN_CLUMPS = 1.5
"""This makes the two classes about equally common."""


def _all_inputs(bits: int) -> dict[str, NDArray[np.int64]]:
    """Every combination, with x1 changing fastest."""
    return {f"x{bit + 1}": (np.arange(2**bits) >> bit) & 1 for bit in range(bits)}


class Boolean(Dataset):
    """The truth table of a Boolean function of the inputs x1, x2, ..."""

    name = "boolean"
    synonyms = ("and", "or", "nand", "nor", "xor", "majority", "symmetry")

    function: Literal["and", "or", "nand", "nor", "xor", "majority", "symmetry", "random"] = Field(
        "xor", description="`symmetry` asks whether the bits read the same backwards."
    )
    bits: int = Field(2, ge=1, le=16, description="The number of inputs.")

    def columns(self, rng: Generator) -> Mapping[str, ArrayLike]:
        inputs = _all_inputs(self.bits)
        rows = np.column_stack(list(inputs.values()))
        ones = rows.sum(axis=1)
        truth = {
            "and": ones == self.bits,
            "or": ones > 0,
            "nand": ones < self.bits,
            "nor": ones == 0,
            "xor": ones % 2,
            "majority": 2 * ones > self.bits,
            "symmetry": (rows == rows[:, ::-1]).all(axis=1),
            "random": rng.permutation(len(rows)) % 2,
        }
        return inputs | {"y": truth[self.function].astype(int)}


class Parity(Dataset):
    """Whether an odd number of the bits is 1: the classic hard case for threshold units."""

    name = "parity"

    bits: int = Field(4, ge=1, le=16, description="The number of inputs.")

    def columns(self, rng: Generator) -> Mapping[str, ArrayLike]:
        return Boolean(function="xor", bits=self.bits).columns(rng)


class HalfAdder(Dataset):
    """Two Boolean targets: the sum and the carry of two bits."""

    name = "half-adder"
    task = "multilabel"
    n_targets = 2

    def columns(self, rng: Generator) -> Mapping[str, ArrayLike]:
        a, b = _all_inputs(2).values()
        return {"a": a, "b": b, "sum": a ^ b, "carry": a & b}


class Clumps(Dataset):
    """Whether a ring of bits has two or more clumps of ones: a classic test of generalisation."""

    name = "clumps"

    bits: int = Field(25, ge=6, le=100, description="The number of bits in the ring.")
    patterns: int = Field(600, ge=2, le=100_000, description="The number of rings drawn; some may repeat.")

    def columns(self, rng: Generator) -> Mapping[str, ArrayLike]:
        # A clump has two edges, and a ring closes only if the number of its edges is even.
        edges = np.zeros((self.patterns, self.bits), dtype=bool)
        unclosed = np.ones(self.patterns, dtype=bool)
        while unclosed.any():
            edges[unclosed] = rng.random((unclosed.sum(), self.bits)) < 2 * MEAN_CLUMPS / self.bits
            unclosed = edges.sum(axis=1) % 2 == 1
        rings = (edges.cumsum(axis=1) + rng.integers(2, size=(self.patterns, 1))) % 2
        return {f"x{bit}": column for bit, column in enumerate(rings.T, 1)} | {
            "y": (edges.sum(axis=1) >= 4).astype(int)
        }

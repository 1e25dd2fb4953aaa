"""The problem of two or more clumps."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import Field

from neurogrow import Dataset

MEAN_CLUMPS = 1.5
"""This makes the two classes about equally common."""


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

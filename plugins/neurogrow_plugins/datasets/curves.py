"""Problems with one or two real inputs, which can be plotted."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import Field

from neurogrow import Dataset


class Spirals(Dataset):
    """Two interlocked spirals of three turns each (Wieland's benchmark)."""

    name = "spirals"
    synonyms = ("two-spirals",)

    points: int = Field(97, ge=2, le=1_000_000, description="The number of points on each spiral.")
    noise: float = Field(0.0, ge=0, description="The standard deviation of the noise on each coordinate.")

    def columns(self, rng: Generator) -> Mapping[str, ArrayLike]:
        i = np.linspace(0, 96, self.points)
        angle, radius = i * np.pi / 16, 6.5 * (104 - i) / 104
        arm = np.column_stack([radius * np.sin(angle), radius * np.cos(angle)])
        x, y = (np.vstack([arm, -arm]) + rng.normal(0, self.noise, (2 * self.points, 2))).T
        return {"x": x, "y": y, "spiral": np.repeat(["A", "B"], self.points)}


class Checkerboard(Dataset):
    """Random points on a board of black and white squares."""

    name = "checkerboard"
    synonyms = ("chessboard",)

    squares: int = Field(4, ge=2, le=100, description="The number of squares along each side.")
    points: int = Field(1000, ge=10, le=1_000_000, description="The number of points.")

    def columns(self, rng: Generator) -> Mapping[str, ArrayLike]:
        x, y = rng.uniform(0, self.squares, (2, self.points))
        return {"x": x, "y": y, "colour": np.where((x // 1 + y // 1) % 2, "white", "black")}


class SineWave(Dataset):
    """Regression: one period of a sine, with noise."""

    name = "sine"
    task = "regression"

    points: int = Field(200, ge=2, le=1_000_000, description="The number of points.")
    noise: float = Field(0.1, ge=0, description="The standard deviation of the noise on the target.")

    def columns(self, rng: Generator) -> Mapping[str, ArrayLike]:
        x = np.sort(rng.uniform(-np.pi, np.pi, self.points))
        return {"x": x, "y": np.sin(x) + rng.normal(0, self.noise, self.points)}


class Saddle(Dataset):
    """Regression: exp(sin πx + y²) on the square from −1 to 1, which is a curve of a sum of curves."""

    name = "saddle"
    task = "regression"

    points: int = Field(1000, ge=10, le=1_000_000, description="The number of points.")
    noise: float = Field(0.0, ge=0, description="The standard deviation of the noise on the target.")

    def columns(self, rng: Generator) -> Mapping[str, ArrayLike]:
        x, y = rng.uniform(-1, 1, (2, self.points))
        return {"x": x, "y": y, "z": np.exp(np.sin(np.pi * x) + y**2) + rng.normal(0, self.noise, self.points)}

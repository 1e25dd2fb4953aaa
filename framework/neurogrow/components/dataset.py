"""Data sets: tables that a spec can ask for by name."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from numpy.random import Generator
from numpy.typing import ArrayLike

from neurogrow.components.base import Component, TaskKind


class Dataset(Component):
    """A table that a spec can ask for by name."""

    kind = "dataset"

    task: ClassVar[TaskKind] = "classification"
    """What is to be learned from it."""
    n_targets: ClassVar[int] = 1
    """How many of its last columns are targets."""

    @abstractmethod
    def columns(self, rng: Generator) -> Mapping[str, ArrayLike]:
        """The table's columns by name, the targets last."""

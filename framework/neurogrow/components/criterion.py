"""Criteria: the score by which the loop chooses a network's size."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

from numpy.random import Generator

from neurogrow.components.base import Component
from neurogrow.components.rule import Units

if TYPE_CHECKING:
    from neurogrow.data.task import Task
    from neurogrow.network.network import Network


class Criterion(Component):
    kind = "criterion"

    def split(self, task: Task, rng: Generator) -> list[tuple[Task, Task]]:
        """Pairs of training and held-out rows. With none, the score is taken on the training rows."""
        return []

    @abstractmethod
    def score(self, network: Network, task: Task) -> float:
        """An estimate of the error per row; lower is better."""

    def objection(self, units: Units | None) -> str | None:
        """Why it has no meaning for networks of such units (None: set without a rule), if it has none."""
        return None

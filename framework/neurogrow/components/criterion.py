"""Criteria: the score by which the loop chooses a network's size."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

from numpy.random import Generator

from neurogrow.components.base import Component
from neurogrow.components.rule import Units

if TYPE_CHECKING:
    from neurogrow.data.rows import Fold, Rows
    from neurogrow.data.task import Task
    from neurogrow.network.network import Network


class Criterion(Component):
    """The score by which a network's size is chosen."""

    kind = "criterion"

    def split(self, rows: Rows, rng: Generator) -> list[Fold]:
        """Folds from `rows.split` or `rows.fold`. With none, the score is taken on the training rows."""
        return []

    @abstractmethod
    def score(self, network: Network, task: Task) -> float:
        """An estimate of the error per row; lower is better."""

    def objection(self, units: Units | None) -> str | None:
        """Why it has no meaning for networks of such units (None: set without a rule), if it has none."""
        return None

    def most_parameters(self, units: Units | None) -> int | None:
        """The largest network of such units that it can score, if there is a limit. Growth ends there."""
        return None

    def charged_parameters(self, network: Network, task: Task) -> float | None:
        """The number of parameters that the network behaves as if it had, if the criterion has such a notion."""
        return None

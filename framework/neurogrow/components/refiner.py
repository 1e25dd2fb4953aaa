"""Refiners: what is done to a network once it has grown."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

from numpy.random import Generator

from neurogrow.components.base import Component

if TYPE_CHECKING:
    from neurogrow.data.task import Task
    from neurogrow.network.network import Network


class Refiner(Component):
    kind = "refiner"

    @abstractmethod
    def refine(self, network: Network, task: Task, rng: Generator) -> None:
        """Edit the grown network in place."""

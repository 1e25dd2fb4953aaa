"""Refiners: what is done to a network once it has grown. Whether the result is kept is not their business."""

from __future__ import annotations

from abc import abstractmethod
from collections import abc
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Literal, TypeAlias

from numpy.random import Generator

from neurogrow.components.base import Component
from neurogrow.components.rule import Units

if TYPE_CHECKING:
    from neurogrow.data.task import Task
    from neurogrow.network.network import Network

Proposals: TypeAlias = abc.Generator["Network", None, str | None]


class Refiner(Component):
    """A way to change a grown network, which proposes replacements for it."""

    kind = "refiner"

    goal: ClassVar[Literal["accuracy", "size"]] = "accuracy"
    """Which proposal wins among those that do no harm: the most accurate, or the smallest."""
    preserves_function: ClassVar[bool] = False
    """Whether its proposals compute the same function as before, so that any rows can judge them."""
    output_units: ClassVar[Units | None] = None
    """The kind of neuron in its proposals, if that is not the kind it was given."""
    roles: ClassVar[Mapping[str, str]] = {}
    """What each role that it gives its neurons means, for a diagram's legend."""

    @abstractmethod
    def refine(self, network: Network, task: Task, rng: Generator) -> Proposals:
        """Yield each network that could replace this one. To end, return, with the reason if there was none.

        `network` is a copy, which may be edited and yielded many times. The same call is made on each
        fold of the rows, so the n-th proposal should mean the same on all of them.
        """

    @property
    def error_tolerance(self) -> float:
        """The fraction by which the user lets the held-out error rise."""
        return 0.0

    def describe(self, before: Network, after: Network) -> str:
        """What it did, to follow its name in a note to the user. Any further lines are printed below the note."""
        return "changed the network"

    def objection(self, units: Units | None, exact: bool) -> str | None:
        """Why it cannot follow growth with such units (None: set without a rule), if it cannot."""
        return None

    def input_layer(self, network: Network, task: Task) -> Network | None:
        """A layer of sign units on this empty network's inputs, if the strategy is to grow on their outputs instead."""
        return None

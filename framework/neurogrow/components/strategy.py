"""Strategies: how a network grows. When it stops is the growth loop's business."""

from __future__ import annotations

from abc import abstractmethod
from collections import abc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

from numpy.random import Generator

from neurogrow.components.base import Component, TaskKind
from neurogrow.components.rule import Rule, Units
from neurogrow.notes import Note

if TYPE_CHECKING:
    from neurogrow.data.task import Task
    from neurogrow.network.network import Network

Variants: TypeAlias = Sequence[Callable[[], object]]
Steps: TypeAlias = abc.Generator[Variants | None, int, str | None]


@dataclass(frozen=True)
class Stopping:
    """What else a strategy has to say about when its growth ends. The defaults suit the classic ones."""

    holds_out: bool = True
    """Whether its steps are scored on held-out rows unasked. If not, its last step is the result."""
    at_zero_errors: bool = True
    """Whether nothing is left to do once no training row is wrong."""
    min_gain: float = 0.0
    """The fraction by which a later step must lower the best score to replace it."""


class Strategy(Component):
    """The class variables describe the algorithm to the loop. Their defaults suit the classic ones."""

    kind = "strategy"

    tasks: ClassVar[frozenset[TaskKind]] = frozenset({"classification", "multilabel"})
    """The kinds of task that it can learn."""
    two_class: ClassVar[bool] = True
    """Whether `grow` learns one yes-or-no output. If so it is run once for each class or target,
    and it never meets equal inputs with different labels."""
    units: ClassVar[Units | Literal["either"] | None] = "threshold"
    """The kind of neuron that it asks its rule to train; None if it uses no rule."""
    default_rule: ClassVar[str | Mapping[str, Any] | None] = None
    """A rule as a spec would give it; None for the usual rule of such units."""
    max_neurons: ClassVar[int] = 100
    """The default budget; for a two-class strategy, the budget of each class."""
    patience: ClassVar[int] = 5
    """How many steps without a better score end the search."""
    grows: ClassVar[bool] = True
    """Whether it adds neurons. If not, the rule's epochs are all that happens: they make the learning curve,
    `max_error` ends them, and they can be traced."""
    resumes: ClassVar[bool] = False
    """Whether it can start from a declared or saved network."""
    embeds: ClassVar[bool] = False
    """Whether it embeds the columns itself, by curves and look-ups. A category then reaches it as an index and a
    text as the indices of its words (see `Task.layout`), and a new number may lie well beyond the training range."""
    honours: ClassVar[frozenset[Literal["loss", "monotone", "exposure"]]] = frozenset()
    """Which of these fields of a `Task` it keeps to. A task with any other is refused."""
    roles: ClassVar[Mapping[str, str]] = {}
    """What each role that it gives its neurons means, for a diagram's legend."""

    @abstractmethod
    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        """Edit the network, and yield each time it is complete and usable.

        To let the loop choose, yield several functions that each finish the step in their own way.
        It tries each from the same state, keeps the best, and sends back its index. When it repeats
        the run on all rows, it calls only the one chosen. To end early, return, with the reason.
        """

    def finish(self, network: Network, task: Task, rule: Rule, rng: Generator, step: int) -> None:
        """Override this to go on from a fold's network on all rows, in place of taking the chosen steps again.

        The network is that of `grow`'s `step`, counted from 0. So that it can go on, the folds share one encoding.
        """
        raise NotImplementedError

    @property
    def finishes(self) -> bool:
        """Whether it has a `finish` of its own."""
        return type(self).finish is not Strategy.finish

    def stopping(self) -> Stopping:
        """What else it has to say about when its growth ends."""
        return Stopping()

    def outline(self, network: Network, task: Task, rule: Rule) -> None:
        """Complete a declared network without training it, so that it can be drawn."""

    def check(self, network: Network, task: Task, rule: Rule) -> None:
        """Raise a `TrainingError` if it could not start. `validate` calls this too, so it trains nothing.

        The network is an outlined copy, and may be edited.
        """

    def notes(self, network: Network, exact: bool) -> list[Note]:
        """What the user should be told about the finished network."""
        return []

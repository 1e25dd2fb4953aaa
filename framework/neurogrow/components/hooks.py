"""The pluggy hooks. A plugin that implements none offers every component that it defines."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

import pluggy

from neurogrow.components.base import Component

if TYPE_CHECKING:
    from neurogrow.arrays import Array
    from neurogrow.network.network import Network
    from neurogrow.network.neuron import Neuron

hookspec = pluggy.HookspecMarker("neurogrow")
hookimpl = pluggy.HookimplMarker("neurogrow")


@dataclass(frozen=True)
class Progress:
    """One finished step of growth. With folds, the figures are their means."""

    phase: Literal["search", "final"]
    """Whether the size is being chosen, or the final network grown."""
    step: int
    """Its number, counted from 1."""
    neurons: float
    """The network's size."""
    max_neurons: int
    """The budget."""
    error: float
    """The share of wrong rows, or the mean squared error of the encoded targets."""
    held_out: bool
    """Whether `error` is on held-out rows."""


@dataclass(frozen=True)
class Epoch:
    """One finished pass of a rule over its rows. Read it at once: `error` and `neurons` are worked out on demand."""

    number: float
    """Counted from 1 in each training. A rule that cools in stages may report between whole epochs."""
    _measure: Callable[[], float] = field(repr=False)
    _look: "Callable[[], Mapping[str, Neuron]]" = field(repr=False)
    unit: str | None = None
    """The neuron in training, if the rule takes a layer one by one."""

    @cached_property
    def error(self) -> float:
        """A threshold unit's share of wrong rows; a smooth rule's cross-entropy or mean squared error."""
        return self._measure()

    @cached_property
    def neurons(self) -> "Mapping[str, Neuron]":
        """The neurons in training, as they now stand. A unit that is not yet in the network is not among them."""
        return self._look()


@dataclass(frozen=True)
class Presentation:
    """One row shown to a rule. Each mapping is by neuron, and weights have the bias first."""

    epoch: int
    """Counted from 1."""
    row: int
    """Its place in the task."""
    sums: Mapping[str, float]
    """The neurons' fields on this row."""
    outputs: Mapping[str, float]
    """Their outputs."""
    before: "Mapping[str, Array]"
    """The weights that met the row."""
    after: "Mapping[str, Array]"
    """The weights that it left."""
    deltas: Mapping[str, float] = field(default_factory=dict)
    """Minus the slope of the row's loss by each sum, so that a weight moves by rate·δ·input."""
    pocket: "Mapping[str, Array]" = field(default_factory=dict)
    """The weights that went into the pocket at this row."""


@dataclass(frozen=True)
class Monitor:
    """What the growth loop gives a rule: when to stop, and whom to tell of its epochs and rows."""

    deadline: float | None = None
    """A reading of `time.monotonic()`."""
    max_error: float | None = None
    on_epoch: tuple[Callable[[Epoch], object], ...] = ()
    on_row: Callable[[Presentation], object] | None = None

    @property
    def listens(self) -> bool:
        """Whether there is any use in reporting an epoch."""
        return bool(self.on_epoch) or self.max_error is not None

    def report(self, epoch: Epoch) -> bool:
        """Tell the observers. Returns whether the error is low enough to stop."""
        for observe in self.on_epoch:
            observe(epoch)
        return self.max_error is not None and epoch.error <= self.max_error


class Event(dict[str, Any]):
    """One thing that a strategy did, as plain data: `step`, its name `event`, and its facts. Keys are attributes."""

    preview: "Callable[[], Network] | None" = None
    """Builds the network as it stood, if the strategy offers that within a step."""

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"this event has no {key!r}")
        return self[key]


@hookspec
def neurogrow_components(kind: str) -> Iterable[type[Component]]:
    """The plugin's components of one kind, such as "strategy". Those of other kinds are ignored."""
    raise NotImplementedError


@hookspec
def neurogrow_defaults() -> Mapping[str, Sequence[Any]]:
    """The names to try, best first, where a spec gives none.

    Plugins are asked in pluggy's order. The built-in ones are `tryfirst`, so only another such comes before them.

    The keys are "strategy"; "exact" and "declared" (strategies for an exact fit and for a declared
    network); "threshold" and "smooth" (rules for such units); "criterion"; "hidden" (the activation that
    messages propose for a hidden layer); and "baseline", which holds no names but the spec of a linear model.
    "max_bytes" holds an exporter's name and options: the `weight_bytes` of that export are what the budget counts.
    """
    raise NotImplementedError


@hookspec
def neurogrow_observe(progress: Progress) -> None:
    """Called after each step of growth."""


@hookspec
def neurogrow_observe_epoch(epoch: Epoch) -> None:
    """Called after each epoch of a rule, on the thread that trains."""


@hookspec
def neurogrow_observe_row(presentation: Presentation) -> None:
    """Called for each row shown to a network that does not grow. Listening to this slows training a great deal."""


@hookspec
def neurogrow_observe_event(event: Event) -> None:
    """Called for each thing that a growing strategy tells `task.trace`, once its step is over."""


def components_in(module: ModuleType) -> list[type[Component]]:
    """The named components that a module defines; for a package, those of its public modules too."""
    found = [
        member
        for member in vars(module).values()
        if inspect.isclass(member)
        and issubclass(member, Component)
        and member.__module__ == module.__name__
        and "name" in vars(member)
    ]
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not child.name.startswith("_"):
            found += components_in(importlib.import_module(f"{module.__name__}.{child.name}"))
    return found

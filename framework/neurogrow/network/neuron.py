"""The immutable parts of a network: inputs, neurons and snapshots."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from neurogrow.arrays import Array
from neurogrow.components.activation import Activation
from neurogrow.errors import NetworkError


@dataclass(frozen=True, slots=True)
class Input:
    """`width` columns of the data or, if `norm_of` names other inputs, the sum of their squares."""

    width: int = 1
    """How many columns it bundles."""
    norm_of: tuple[str, ...] = ()
    """The inputs whose squares it sums; empty if the data feeds it."""


@dataclass(frozen=True, slots=True, eq=False)
class Neuron:
    """One immutable unit: a weighted sum, a weighted squared distance, a curve or a look-up."""

    activation: Activation
    """The function from its field to its output."""
    sources: tuple[str, ...] = ()
    """The inputs and neurons that it reads."""
    weights: Array = field(default_factory=lambda: np.empty(0))
    """One for each column of its sources, in order. A distance unit may have none, which means all ones."""
    bias: float = 0.0
    """Added to the field, which for a sum is `bias + Σ weights·x`."""
    centre: Array | None = None
    """Makes it a distance unit, with the field `bias + Σ weights·(x − centre)²`."""
    gate: str | None = None
    """It runs where this neuron's output is positive, and gives 0 elsewhere."""
    group: str | None = None
    """The group in which it competes, through a joint activation."""
    role: str | None = None
    """A word for its part in the network, shown in diagrams."""
    frozen: bool = False
    """Whether training must leave it as it is."""
    knots: Array | None = None
    """Makes it a curve of its one source, with the heights `weights` at these values, and flat beyond the ends."""
    look_up: bool = False
    """Makes its source give indices, each of which adds that entry of `weights` to the field; any other adds 0."""
    blank: bool = False
    """Whether it was given no weights. They are then 0, and a fit starts from random ones."""
    parents: tuple[str, ...] = field(init=False, repr=False)
    """Its sources and its gate."""

    def __post_init__(self) -> None:
        assign = object.__setattr__
        assign(self, "sources", sources := tuple(self.sources))
        assign(self, "parents", sources if self.gate is None or self.gate in sources else (*sources, self.gate))
        assign(self, "weights", _immutable(self.weights))
        assign(self, "bias", float(self.bias))
        if self.blank and self.weights.any():
            assign(self, "blank", False)
        if self.centre is not None:
            assign(self, "centre", _immutable(self.centre))
            assign(self, "activation", self.activation.on_distance())
        if self.knots is not None:
            assign(self, "knots", _immutable(self.knots))
            _check_curve(self, self.knots)
        if self.look_up and (len(sources) != 1 or not self.weights.size or self.knots is not None):
            raise NetworkError("a look-up has one source, at least one entry, and no knots")
        if self.look_up and (self.centre is not None or self.group is not None):
            raise NetworkError("a look-up has neither a centre nor a group")
        if not math.isfinite(self.bias):
            raise NetworkError(f"a bias must be finite, not {self.bias}")
        if self.activation.joint and self.group is None:
            raise NetworkError(f"a {self.activation.name} neuron must name the `group` that it competes in")
        if self.group is not None and not self.activation.joint:
            raise NetworkError(f"a group needs a joint activation, such as winner, not {self.activation.name}")

    @property
    def is_sum(self) -> bool:
        """Whether its field is a weighted sum: it is no distance unit, curve or look-up."""
        return self.centre is None and self.knots is None and not self.look_up

    @property
    def n_parameters(self) -> int:
        """How many numbers it stores."""
        if self.knots is not None:
            return 2 * self.knots.size + (self.bias != 0)
        if self.look_up:
            return self.weights.size + (self.bias != 0)
        if self.centre is None:
            return self.weights.size + 1
        return self.centre.size + self.weights.size + (self.bias != 0)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A network at one moment. It shares its neurons with the network, so it costs a pointer each."""

    inputs: Mapping[str, Input]
    """The inputs by name, derived ones included."""
    neurons: Mapping[str, Neuron]
    """The neurons by name."""
    outputs: tuple[str, ...]
    """The outputs' names, in order."""
    weight_decay: float = 0.0
    """The decay under which the weights were trained."""

    @property
    def n_parameters(self) -> int:
        """How many numbers its neurons store."""
        return sum(neuron.n_parameters for neuron in self.neurons.values())


def groups_of(neurons: Mapping[str, Neuron]) -> dict[str, list[str]]:
    """The members of each competing group, in order."""
    groups: dict[str, list[str]] = {}
    for name, neuron in neurons.items():
        if neuron.group is not None:
            groups.setdefault(neuron.group, []).append(name)
    return groups


def _check_curve(neuron: Neuron, knots: Array) -> None:
    if len(neuron.sources) != 1 or neuron.centre is not None or neuron.group is not None:
        raise NetworkError("a curve has one source, and neither a centre nor a group")
    if knots.size < 2 or (knots[1:] <= knots[:-1]).any():
        raise NetworkError("a curve needs two or more knots, in rising order")
    if neuron.weights.size != knots.size:
        raise NetworkError(f"a curve has a height for each of its {knots.size} knots, not {neuron.weights.size}")


def _immutable(values: ArrayLike) -> Array:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise NetworkError(f"weights and centres must be numbers: {error}") from None
    if array.flags.writeable or array.ndim != 1:
        array = array.flatten()
        array.flags.writeable = False
    if array.size and np.count_nonzero(np.isfinite(array)) < array.size:
        raise NetworkError("weights and centres must be finite")
    return array

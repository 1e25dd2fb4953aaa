"""A plan: a network laid out as a few array operations, for the executor and the exporters.

A row's values live in numbered slots. The inputs fill the first ones, and each stage in turn
reads the slots in its `sources` and fills its own `slots`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.components.activation import Activation
from neurogrow.executor.bank import Bank


def as_slice(slots: Index) -> Index | slice:
    """Consecutive slots as a slice, so that reading them copies nothing."""
    if len(slots) and (slots[1:] - slots[:-1] == 1).all():
        return slice(int(slots[0]), int(slots[-1]) + 1)
    return slots


@dataclass(frozen=True, eq=False)
class _Stage:
    sources: Index
    slots: slice
    weights: Array
    """(neurons, sources). A missing edge has weight 0."""
    bias: Array
    centres: Array | None
    """If given, a field is `bias + Σ weights·(x − centres)²`, and a group's best field is its smallest."""

    @cached_property
    def reads(self) -> Index | slice:
        return as_slice(self.sources)


@dataclass(frozen=True, eq=False)
class Layer(_Stage):
    """Neurons that run as one matrix product. A joint activation sees all of them, distances negated."""

    names: tuple[str, ...]
    """Its neurons, in the order of their slots."""
    activation: Activation | None
    """None for a derived input, whose value is its field."""
    gate: int | None
    """The slot that must be positive for the layer to run; elsewhere it gives 0."""
    columns: tuple[Index, ...]
    """For each neuron, the columns of `weights` that hold its own weight vector, in order."""
    knots: Array | None = None
    """If given, the layer is one curve of one source, and its `weights` are the heights at these knots."""
    look_up: bool = False
    """Whether the layer is one look-up, whose `weights` are the entries that its sources name."""

    @property
    def is_sum(self) -> bool:
        """Whether its fields are weighted sums."""
        return self.centres is None and not self.is_table

    @property
    def is_table(self) -> bool:
        """Whether it is a curve or a look-up."""
        return self.knots is not None or self.look_up


@dataclass(frozen=True, eq=False)
class Tree(_Stage):
    """Winner-take-all groups that gate one another. A row costs the depth, not the size.

    Node 0 stands for the start and has no weights of its own. From node n, the nodes
    `first[n] : first[n] + count[n]` compete; the winner adds its `payload` to the stage's slots and
    is the next n, until `count[n]` is 0. Each slot is the tree's share of one later neuron's field.
    """

    first: Index
    """Each node's first child."""
    count: Index
    """Each node's number of children."""
    payload: Array
    """What each node adds to the slots when it wins, (nodes, slots)."""
    depth: int
    """The most decisions on the way to a leaf."""

    def children(self, nodes: Index) -> tuple[Index, Index]:
        """The nodes' children in one list, and where each node's begin."""
        count = self.count[nodes]
        starts = count.cumsum() - count
        children = (self.first[nodes] - starts).repeat(count)
        children += np.arange(len(children))
        return children, starts

    @cached_property
    def path_sums(self) -> Array:
        """The sum of the payloads on the path to each node."""
        sums, level = self.payload.copy(), np.zeros(1, dtype=np.intp)
        while len(level):
            above, level = np.repeat(level, self.count[level]), self.children(level)[0]
            sums[level] += sums[above]
        return sums

    @cached_property
    def shares_weights(self) -> bool:
        """Whether all nodes have the same weights, as the prototypes of one tree do."""
        return bool((self.weights == self.weights[0]).all())


@dataclass(frozen=True, eq=False)
class Plan:
    """A network laid out as a few array operations over numbered slots."""

    inputs: tuple[str, ...]
    """The nodes that fill the first slots."""
    n_inputs: int
    """How many slots the inputs fill."""
    n_slots: int
    """How many values a row needs in all."""
    stages: tuple[Layer | Tree, ...]
    """The operations, in order."""
    outputs: Index
    """The outputs' slots."""
    slots: Mapping[str, slice]
    """Where each node's value is. The nodes inside a tree have none."""

    @cached_property
    def _has_input_stage(self) -> bool:
        """Whether the first stage reads only inputs, and no other reads any."""
        reads = [stage.sources < self.n_inputs for stage in self.stages]
        gates = [stage.gate for stage in self.stages if isinstance(stage, Layer) and stage.gate is not None]
        return bool(reads and reads[0].all()) and not gates and not any(map(np.any, reads[1:]))

    @cached_property
    def _banked(self) -> tuple[Bank | None, Sequence[Layer | Tree]]:
        """The ungated, linear curves and look-ups of one input each, and the other stages."""
        tables = [
            stage
            for stage in self.stages
            if isinstance(stage, Layer) and stage.is_table and stage.gate is None
            if len(stage.sources) == 1 and stage.sources[0] < self.n_inputs
            if stage.activation and stage.activation.is_linear
        ]
        banked = set(tables)
        return Bank(tables) if tables else None, [stage for stage in self.stages if stage not in banked]

"""Deciding which inputs and neurons a diagram of layers draws singly, and which it folds into blocks."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cached_property

import networkx as nx

from neurogrow.components.activation import Winner
from neurogrow.views.captions import Captions

OPENED_AT_ONCE = 32
MIN_JOINED_INPUTS = 5
"""From this many on, curves are drawn in their columns even if they would fit singly."""
INPUTS = ("inputs",)
Member = int | str
"""An input by its place among the features, or else a neuron or a derived input by its name."""


class Folding:
    def __init__(self, captions: Captions) -> None:
        self.captions, network = captions, captions.network
        self.neurons, self.outputs, self.hidden = network.neurons, network.outputs, network.hidden
        self.inputs: list[Member] = list(range(len(captions.features)))
        self.block: dict[Member, Hashable] = {}
        """For each folded member, a key that it shares with the rest of its block."""
        self.column: dict[Member, Hashable] = {}
        """The same for the inputs and neurons that are drawn as one column, unless that is folded too."""
        self.readers: dict[str, list[str]] = {name: [] for name in self.neurons}
        for name, neuron in self.neurons.items():
            for parent in neuron.parents:
                self.readers.get(parent, []).append(name)
        self.height: dict[str, int] = {}
        """The most edges from a neuron to an output. Its keys run from the outputs backwards."""
        self.owner: dict[str, str | None] = {}
        """The one output of several that a neuron serves, if every neuron serves only one."""
        for name in reversed([name for name in nx.topological_sort(network.graph) if name in self.neurons]):
            after = self.readers[name]
            self.height[name] = max((self.height[other] + 1 for other in after), default=0)
            owners = {self.owner[other] for other in after} | ({name} & set(self.outputs))
            self.owner[name] = owners.pop() if len(owners) == 1 and len(self.outputs) > 1 else None
        if None in self.owner.values() or captions.column_of:
            self.owner = dict.fromkeys(self.owner)

    @cached_property
    def corrects(self) -> dict[str, str]:
        """Each daughter's parent, if the threshold units form binary trees in which every one reads all the inputs."""
        inputs = set(self.captions.network.inputs)
        reading = {name: n.activation for name, n in self.neurons.items() if inputs <= set(n.sources) and not n.gate}
        units = {name for name, activation in reading.items() if activation.threshold or isinstance(activation, Winner)}
        parents = {name: [reader for reader in self.readers[name] if reader in units] for name in self.hidden}
        if not units.issuperset(parents) or any(len(found) > 1 for found in parents.values()):
            return {}
        parent_of = {name: found[0] for name, found in parents.items() if found}
        daughters = Counter(parent_of.values())
        return parent_of if len(parent_of) > 1 and max(daughters.values()) <= 2 else {}

    def drawn_as(self, member: Member) -> Hashable:
        return self.block.get(member) or self.column.get(member, member)

    def members(self) -> dict[Hashable, list[Member]]:
        """What each node stands for, from the inputs to the outputs."""
        members: dict[Hashable, list[Member]] = {}
        for member in [*self.inputs, *self.captions.network.derived_inputs, *self.hidden, *self.outputs]:
            members.setdefault(self.drawn_as(member), []).append(member)
        return members

    def stages(self) -> Iterator[None]:
        """Fold more and more: trees, then columns, layers, depths and classes. Yields after each step."""
        if not self.captions.column_of or len(self.inputs) < MIN_JOINED_INPUTS:
            yield
        trees = self._trees_of_gates()
        self._gather(list(trees), trees.get if len(set(trees.values())) <= 8 else lambda name: ("trees",))
        hidden = [name for name in self.hidden if name not in trees and name not in self.captions.column_of]
        if self.captions.column_of:
            self._join_columns()
        yield
        if self.corrects:
            for kept in (20, 16, 13, 10, 8, 6, 4, 2):
                self._fold_daughters(kept)
                yield
        else:
            yield from self._fold_layers(hidden)
        self._gather(hidden, lambda name: ("branch", self.owner[name]))
        yield
        self._fold_inputs(0)
        self._gather(hidden, lambda name: ("hidden",))
        yield
        self._gather(self.outputs, lambda name: ("outputs",))
        yield
        self._gather([name for name in self.neurons if name not in self.column], lambda name: ("all",))
        yield

    def open(self, blocks: Collection[str]) -> None:
        """Take the first neurons or columns out of these blocks."""
        for left in self.members().values():
            while left and left[0] in self.block and block_key(left) in blocks:
                # By depth, so that what is left of a block makes no cycle with what has left it.
                deepest = sorted(left, key=lambda member: -self.height.get(str(member), len(self.neurons)))
                freed = list(dict.fromkeys(self.column.get(member, member) for member in deepest))[:OPENED_AT_ONCE]
                for member in left:
                    if self.column.get(member, member) in freed:
                        del self.block[member]
                left = [member for member in left if member in self.block]

    def _join_columns(self) -> None:
        """Draw each column with its curves and look-ups, the most important columns first."""
        columns = [feature.column.name for feature in self.captions.features]
        self.column |= {place: ("column", column) for place, column in enumerate(columns)}
        self.column |= {name: ("column", column) for name, column in self.captions.column_of.items()}
        ranked = dict.fromkeys([*self.captions.importance, *self.captions.column_of.values(), *columns])
        rank = {column: place for place, column in enumerate(ranked)}
        self.inputs = [*sorted(range(len(columns)), key=lambda place: rank[columns[place]])]

    def _fold_inputs(self, kept: int) -> None:
        """Fold all but the first `kept` columns. Inputs that are not joined into columns fold together."""
        nodes = list(dict.fromkeys(self.column.get(place, place) for place in self.inputs))
        if len(nodes) > kept + 1:
            folded = set(nodes[kept:] if self.column else nodes)
            members = [*self.inputs, *self.column]
            self.block |= {member: INPUTS for member in members if self.column.get(member, member) in folded}

    def _fold_layers(self, hidden: Sequence[str]) -> Iterator[None]:
        owner, height = self.owner, self.height
        top = {owner[name]: height[name] for name in sorted(hidden, key=height.__getitem__)}

        def layer(name: str) -> Hashable:
            return "layer", owner[name], height[name], self.neurons[name].role, self.neurons[name].activation.name

        for n_inputs, min_size in ((19, 9 if self.column else 17), (13, 9), (11, 6), (8, 2), (4, 2)):
            self._fold_inputs(n_inputs)
            yield
            self._gather(hidden, layer, min_size)
            yield
        for margin in (3, 2, 1):
            middle = [name for name in hidden if margin < height[name] <= top[owner[name]] - margin]
            self._gather(middle, lambda name: ("middle", owner[name]))
            yield

    def _fold_daughters(self, n_kept: int) -> None:
        """Keep the daughters that have the largest families. The others join their nearest folded ancestor."""
        sizes = dict.fromkeys(self.neurons, 1)
        for name in reversed(self.height):
            if name in self.corrects:
                sizes[self.corrects[name]] += sizes[name]
        kept = set(sorted(self.corrects, key=lambda name: -sizes[name])[:n_kept])
        heads: dict[str, Hashable] = {}
        for name in self.height:
            if name in self.corrects and name not in kept:
                heads[name] = heads.get(self.corrects[name], ("family", name))
        self._gather(list(heads), heads.get)

    def _trees_of_gates(self) -> dict[str, Hashable]:
        gating = {self.neurons[n.gate].group for n in self.neurons.values() if n.gate in self.neurons} - {None}
        trees: dict[str, Hashable] = {}
        for name in reversed(self.height) if gating else ():
            neuron = self.neurons[name]
            if name not in self.outputs and (neuron.gate in trees or neuron.group in gating):
                trees[name] = trees.get(neuron.gate or "", ("tree", neuron.group))
        return trees

    def _gather(self, names: Sequence[str], key: Callable[[str], Hashable], min_size: int = 2) -> None:
        keys = {name: key(name) for name in names}
        sizes = Counter(keys.values())
        self.block |= {name: key for name, key in keys.items() if key is not None and sizes[key] >= min_size}


def block_key(members: Sequence[Member]) -> str:
    """A block is named by its first member."""
    return members[0] if isinstance(members[0], str) else f"input {members[0]}"

"""A network: a networkx DAG of neurons that changes only through checked edits."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, cast

import networkx as nx
import numpy as np
from networkx.classes.graphviews import generic_graph_view
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError

from neurogrow.arrays import Array
from neurogrow.components.activation import Activation
from neurogrow.components.registry import Registry
from neurogrow.errors import NetworkError, listing, suggest
from neurogrow.network.budget import Budget
from neurogrow.network.describing import Numbers, neuron_from
from neurogrow.network.graph import Topology, describe_cycle, find_cycle, show_input, show_neurons
from neurogrow.network.neuron import Input, Neuron, Snapshot, groups_of

if TYPE_CHECKING:
    import graphviz

    from neurogrow.model.exporting import Exported
    from neurogrow.model.model import Model
    from neurogrow.views.rendering import Picture


class Network:
    """A networkx DAG of neurons that changes only through checked edits.

    Nodes hold an `input` or a `neuron`; edges a `weight`, a `centre`, `knots` and `heights`, or `gate=True`.
    `inputs` are names, or a mapping from names to widths. An edit that fails changes nothing.
    """

    def __init__(self, inputs: Iterable[str] | Mapping[str, int], registry: Registry | None = None) -> None:
        self._graph: nx.DiGraph[str] = Topology()
        self._registry = registry
        self._inputs: dict[str, Input] = {}
        self._bundles: set[str] = set()
        """The inputs of more than one column."""
        self._neurons: dict[str, Neuron] = {}
        """An index of the graph's neurons, in its order: reading them through networkx is several times slower."""
        self._revisions: dict[str, object] = {}
        self._serials: dict[str, int] = {}
        self._outputs: tuple[str, ...] = ()
        self._n_parameters = 0
        self.prefix = ""
        """Starts every name that `new_name` makes, so that networks grown apart can be joined."""
        self.budget = Budget()
        self.weight_decay = 0.0
        """The λ of the objective `Σ loss + λ‖w‖²/2` that training last minimised; criteria read it."""
        for name in _names(inputs, "inputs"):
            self._add_input(name, Input(inputs[name] if isinstance(inputs, Mapping) else 1))

    # Reading

    @property
    def graph(self) -> nx.DiGraph[str]:
        """A live view of the DAG, whose structure and attributes are read-only. Its `copy()` may be changed."""
        return cast("nx.DiGraph[str]", generic_graph_view(self._graph, nx.DiGraph))

    @property
    def registry(self) -> Registry:
        """The plugins in which activations are looked up by name."""
        if self._registry is None:
            self._registry = Registry()
        return self._registry

    @property
    def inputs(self) -> list[str]:
        """The inputs that the data feeds, in the order of its columns."""
        return [name for name, given in self._inputs.items() if not given.norm_of]

    @property
    def derived_inputs(self) -> dict[str, Input]:
        """The inputs that are computed from others, such as ‖x‖²."""
        return {name: given for name, given in self._inputs.items() if given.norm_of}

    @property
    def neurons(self) -> dict[str, Neuron]:
        """Every neuron by name, in a new dict."""
        return dict(self._neurons)

    @property
    def outputs(self) -> list[str]:
        """The neurons that give the answer, in order."""
        return list(self._outputs)

    @property
    def hidden(self) -> list[str]:
        """The neurons that are not outputs."""
        outputs = set(self._outputs)
        return [name for name in self._neurons if name not in outputs]

    @property
    def n_neurons(self) -> int:
        """Every node but the inputs."""
        return len(self._neurons)

    @property
    def n_parameters(self) -> int:
        """Every stored weight, bias, prototype coordinate, knot and height."""
        return self._n_parameters

    @property
    def n_patches(self) -> int:
        """The neurons that a strategy set itself, where its rule found none that helped."""
        return sum(neuron.role == "patch" for neuron in self._neurons.values())

    @property
    def differentiable(self) -> bool:
        """Whether every neuron has a derivative."""
        return all(neuron.activation.differentiable for neuron in self._neurons.values())

    @property
    def levels(self) -> Array:
        """(2, outputs): the values by which the outputs say no, and yes."""
        return np.array([self._neurons[name].activation.levels for name in self._outputs]).T

    def from_levels(self, values: Array) -> Array:
        """The outputs' values rescaled so that 0 means no and 1 means yes."""
        low, high = self.levels
        return np.asarray((values - low) / (high - low))

    def to_levels(self, labels: Array) -> Array:
        """The outputs' values that stand for these 0/1 labels."""
        low, high = self.levels
        return np.asarray(low + labels * (high - low))

    @property
    def output_activation(self) -> Activation | None:
        """That of the outputs if they are one layer: alike, ungated, and all of any group that they compete in."""
        first, *_ = outputs = [self._neurons[name] for name in self._outputs]
        alike = all((n.activation, n.group, n.gate) == (first.activation, first.group, None) for n in outputs)
        whole_group = first.group is None or len(groups_of(self._neurons)[first.group]) == len(outputs)
        return first.activation if alike and whole_group else None

    def width(self, *names: str) -> int:
        """How many columns these distinct nodes give together."""
        if len(names) == 1:
            return self._inputs[names[0]].width if names[0] in self._bundles else 1
        return len(names) + sum(self._inputs[name].width - 1 for name in self._bundles.intersection(names))

    def spans(self, sources: Iterable[str]) -> Iterator[tuple[str, slice]]:
        """Each source with its part of a weight vector."""
        start = 0
        for source in sources:
            stop = start + (self._inputs[source].width if source in self._inputs else 1)
            yield source, slice(start, stop)
            start = stop

    def revision(self, name: str) -> object:
        """A token that is replaced whenever the node's output may have changed."""
        return self._revisions.get(name)

    def __contains__(self, name: object) -> bool:
        return name in self._neurons or name in self._inputs

    def __getitem__(self, name: str) -> Neuron:
        try:
            return self._neurons[name]
        except KeyError:
            raise NetworkError(f"no neuron {name!r}{suggest(name, self._neurons)}") from None

    def __repr__(self) -> str:
        return f"<Network: {self.width(*self.inputs)} inputs, {self.n_neurons} neurons, {self.n_parameters} parameters>"

    # Using it as a model whose inputs and outputs are not encoded

    def predict(self, rows: Any) -> NDArray[Any]:
        """The outputs for rows in any form that a model takes: (rows,) for one output, else (rows, outputs)."""
        from neurogrow.model.loading import predict_plainly

        return predict_plainly(self, rows)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a model file, which `neurogrow.load` and the commands open."""
        self._as_model().save(path, force=force)

    def export(self, path: str | os.PathLike[str], **options: Any) -> Exported:
        """Write it as `Model.export` does, with the same options."""
        return self._as_model().export(path, **options)

    def to_networkx(self) -> nx.DiGraph[str]:
        """A plain graph of its own, with a node for each input column and each neuron."""
        return self._as_model().to_networkx()

    @staticmethod
    def from_networkx(graph: nx.DiGraph[Any], registry: Registry | None = None) -> Network:
        """The network of a graph such as `to_networkx` gives. It is checked as a spec is."""
        from neurogrow.model.loading import network_of_graph

        return network_of_graph(graph, registry or Registry())

    def _as_model(self) -> Model:
        from neurogrow.model.loading import plain_model

        return plain_model(self)

    def render(self, path: str | os.PathLike[str] | None = None, **options: Any) -> Picture | None:
        """Draw the network to a file or, with no path, in a notebook, with the options of `neurogrow.render`."""
        from neurogrow.views.rendering import render

        return render(self, path, **options)

    def to_graphviz(self, **options: Any) -> graphviz.Digraph:
        """The graph that `render` draws, with the same options."""
        from neurogrow.views.rendering import to_graphviz

        return to_graphviz(self, **options)

    def _repr_svg_(self) -> str:
        from neurogrow.views.rendering import svg_of

        return svg_of(self)

    # Editing

    def activation(self, activation: str | Mapping[str, Any] | Activation) -> Activation:
        """The activation of that name; as in a spec, a mapping has the `name` and its options."""
        if isinstance(activation, Activation):
            return activation
        options = dict(activation) if isinstance(activation, Mapping) else {"name": activation}
        name = str(options.pop("name", ""))
        try:
            return cast("Activation", self.registry.find("activation", name)(**options))
        except ValidationError as error:
            faults = (f"{listing(fault['loc'])}: {fault['msg'].lower()}" for fault in error.errors())
            raise NetworkError(f"activation {name}: {'; '.join(faults)}") from None

    def new_name(self, stem: str) -> str:
        """A name that no node has: the stem and a number."""
        stem = self.prefix + stem.replace(" ", "-")
        while True:
            self._serials[stem] = self._serials.get(stem, 0) + 1
            if (name := f"{stem}{self._serials[stem]}") not in self:
                return name

    def add_neuron(
        self,
        activation: str | Mapping[str, Any] | Activation,
        sources: Sequence[str] = (),
        *,
        weights: Numbers | None = None,
        name: str | None = None,
        **fields: Any,
    ) -> str:
        """Add a neuron and return its name. It takes a spec's keys, such as `threshold`, and the fields of `Neuron`.

        `weights` and `centre` are vectors over the `sources`, or mappings that name them. Without either it is `blank`.
        """
        name = self.prefix + name if name else self.new_name(fields.get("role") or "n")
        try:
            neuron = neuron_from(self.activation(activation), self.width, sources, weights=weights, **fields)
        except NetworkError as error:
            raise NetworkError(f"{name}: {error}") from None
        self.add_neurons({name: neuron})
        return name

    def add_layer(
        self,
        activation: str | Activation,
        sources: Sequence[str],
        weights: Array,
        biases: Array,
        **fields: Any,
    ) -> list[str]:
        """Add a neuron for each row of `weights`, (neurons, source columns), in one edit."""
        shared, stem = self.activation(activation), fields.get("role") or "n"
        layer = {
            self.new_name(stem): Neuron(shared, tuple(sources), row, bias, **fields)
            for row, bias in zip(weights, biases, strict=True)
        }
        self.add_neurons(layer)
        return list(layer)

    def add_neurons(self, neurons: Mapping[str, Neuron]) -> None:
        """Add many neurons, which may feed one another, in one edit."""
        if taken := [name for name in neurons if name in self]:
            raise NetworkError(f"the network already has {listing(map(repr, taken))}")
        self.edit(neurons)

    def add_squared_norm(self) -> str:
        """The derived input ‖x‖², added if it is not there yet. With it a threshold unit can be a sphere."""
        wanted = Input(norm_of=tuple(self.inputs))
        name = next((name for name, given in self._inputs.items() if given == wanted), None)
        if name is None:
            name = self.new_name("‖x‖²") if "‖x‖²" in self else "‖x‖²"
            self._add_input(name, wanted)
        return name

    def split_inputs(self, widths: Sequence[int]) -> list[str]:
        """Divide the inputs into parts of these widths, so that a neuron can read some and not the rest.

        The parts of `x` are `x.1`, `x.2` and so on. The function stays the same. Returns the new inputs.
        """
        ends = set(accumulate(widths))
        parts: dict[str, dict[str, Input]] = {}
        for name, span in self.spans(self.inputs):
            sizes = np.diff([span.start, *sorted(end for end in ends if span.start < end < span.stop), span.stop])
            stem = f"{name}."
            while any(f"{stem}{number}" in self for number in range(1, len(sizes) + 1)):
                stem += "."
            names = [f"{stem}{number}" for number in range(1, len(sizes) + 1)] if len(sizes) > 1 else [name]
            parts[name] = {part: Input(int(size)) for part, size in zip(names, sizes, strict=True)}

        def spread(names: Sequence[str]) -> tuple[str, ...]:
            return tuple(part for name in names for part in parts.get(name, [name]))

        inputs = {part: given for each in parts.values() for part, given in each.items()}
        inputs |= {name: Input(norm_of=spread(given.norm_of)) for name, given in self.derived_inputs.items()}
        neurons = {name: replace(neuron, sources=spread(neuron.sources)) for name, neuron in self._neurons.items()}
        self.restore(Snapshot(inputs, neurons, self._outputs, self.weight_decay))
        return self.inputs

    def update(self, name: str, **fields: Any) -> None:
        """Change some of a neuron's fields."""
        if "activation" in fields:
            fields["activation"] = self.activation(fields["activation"])
        if "threshold" in fields:
            fields["bias"] = 0.0 - fields.pop("threshold")
        self.edit({name: replace(self[name], **fields)})

    def set_weights(self, name: str, weights: ArrayLike, bias: float) -> None:
        """Give a neuron new weights and a new bias."""
        self.update(name, weights=weights, bias=bias, blank=False)

    def set_weight(self, source: str, target: str, weight: ArrayLike) -> None:
        """Change the weight of one edge. That of a bundle is a number for each column, or one for all."""
        neuron, span = self[target], self._span(source, target)
        if neuron.knots is not None or neuron.look_up:
            raise NetworkError(f"{target!r} is a curve or a look-up, so its edge has no weight; use `set_weights`")
        if np.size(weight) not in (1, self.width(source)):
            raise NetworkError(
                f"{target}: {source!r} gives {self.width(source)} values, but has {np.size(weight)} here"
            )
        weights = neuron.weights.copy() if neuron.weights.size else np.ones(self.width(*neuron.sources))
        weights[span] = weight
        self.set_weights(target, weights, neuron.bias)

    def connect(self, source: str, target: str, weight: ArrayLike = 0.0) -> None:
        """Give a summing neuron one more source."""
        neuron = self[target]
        added = np.broadcast_to(weight, self.width(source))
        self.update(target, sources=(*neuron.sources, source), weights=np.append(neuron.weights, added))

    def disconnect(self, source: str, target: str) -> None:
        """Take one source, with its weights, from a neuron."""
        neuron, span = self[target], self._span(source, target)
        self.update(
            target,
            sources=tuple(other for other in neuron.sources if other != source),
            weights=np.delete(neuron.weights, span),
            centre=None if neuron.centre is None else np.delete(neuron.centre, span),
        )

    def remove(self, *names: str) -> None:
        """Remove neurons that feed no others. Outputs among them stop being outputs."""
        self.edit({}, remove=names)

    def remove_unused(self) -> None:
        """Remove the neurons and derived inputs on which no output depends."""
        self.edit({}, remove=set(self.neurons) - self.upstream(self._outputs))
        self._drop_inputs([name for name in self.derived_inputs if not self._graph.out_degree(name)])

    def upstream(self, names: Iterable[str], known: Collection[str] = ()) -> set[str]:
        """These nodes and all that they depend on, the other members of their groups included, short of `known`."""
        return self._reachable(names, self._graph.predecessors, known)

    def downstream(self, names: Iterable[str]) -> set[str]:
        """These nodes and all that depend on them, the other members of their groups included."""
        return self._reachable(names, self._graph.successors)

    def set_outputs(self, names: Sequence[str]) -> None:
        """Choose the neurons that give the answer, in order."""
        for name in _names(names, "outputs"):
            self[name]
        if len(set(names)) < len(names):
            raise NetworkError(f"an output is listed twice in {listing(names)}")
        self._outputs = tuple(names)

    def edit(self, neurons: Mapping[str, Neuron], remove: Collection[str] = ()) -> None:
        """Add or replace `neurons` and remove others, all at once. Every other edit comes down to this."""
        old = {name: self[name] for name in (*remove, *(name for name in neurons if name in self._revisions))}
        gone = set(remove) - neurons.keys()
        staying = self._revisions.keys() - gone if gone else self._revisions
        batch = set(neurons)
        for name, neuron in neurons.items():
            self._check_neuron(name, neuron, batch, staying)
        for name in gone:
            if fed := [n for n in self._graph.successors(name) if n not in gone and n not in neurons]:
                raise NetworkError(f"cannot remove {name!r}, which feeds {listing(map(repr, fed))}")
        joined = {neuron.group for neuron in neurons.values()} - {None}
        members = [name for name, neuron in self._neurons.items() if neuron.group in joined] if joined else []
        affected = self.downstream([*old, *members])
        self._check_acyclic(neurons, old, affected - gone)
        parameters = self._n_parameters + sum(neuron.n_parameters for neuron in neurons.values())
        parameters -= sum(neuron.n_parameters for neuron in old.values())
        self.budget.check(self.n_neurons + len(neurons) - len(old), parameters)

        self._graph.remove_nodes_from(gone)
        show_neurons(self._graph, neurons, self._divide)
        self._revisions.update(dict.fromkeys((*neurons, *affected), object()))
        self._neurons.update(neurons)
        for name in gone:
            del self._revisions[name], self._neurons[name]
        if gone:
            self._serials.clear()  # so that the numbers of discarded trials leave no gaps
        self._outputs = tuple(name for name in self._outputs if name not in gone)
        self._n_parameters = parameters

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """Allow edits even if the time is up, to keep what was learned or to go back. The size limits still hold."""
        budget, self.budget = self.budget, replace(self.budget, deadline=None)
        try:
            yield
        finally:
            self.budget = budget

    # Snapshots

    def snapshot(self) -> Snapshot:
        """The network as it is now, for `restore`."""
        return Snapshot(dict(self._inputs), self.neurons, self._outputs, self.weight_decay)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back, or forward, to a snapshot. Only what differs is touched, unless its inputs are divided otherwise."""
        if self._inputs and self.inputs != [name for name, given in snapshot.inputs.items() if not given.norm_of]:
            self.budget.check(len(snapshot.neurons), snapshot.n_parameters)
            kept = {"prefix": self.prefix, "budget": self.budget}
            vars(self).update(vars(self.from_snapshot(snapshot, self._registry)) | kept)
            return
        added = [name for name in snapshot.inputs if name not in self._inputs]
        for name in added:
            self._add_input(name, snapshot.inputs[name])
        now = self.neurons
        changed = {name: neuron for name, neuron in snapshot.neurons.items() if now.get(name) is not neuron}
        try:
            self.edit(changed, remove=now.keys() - snapshot.neurons.keys())
        except Exception:
            self._drop_inputs(added)
            raise
        self._drop_inputs(self._inputs.keys() - snapshot.inputs.keys())
        self.set_outputs(snapshot.outputs)
        self.weight_decay = snapshot.weight_decay

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot, registry: Registry | None = None) -> Network:
        """A new network in the state of a snapshot."""
        network = cls([], registry)
        network.restore(snapshot)
        return network

    def copy(self) -> Network:
        """An independent network with the same neurons and prefix, and no budget."""
        copy = self.from_snapshot(self.snapshot(), self._registry)
        copy.prefix = self.prefix
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_snapshot, (self.snapshot(),)

    # Checks and upkeep

    def _span(self, source: str, target: str) -> slice:
        spans = dict(self.spans(self[target].sources))
        if source not in spans:
            raise NetworkError(f"{source!r} does not feed {target!r}{suggest(source, spans)}")
        return spans[source]

    def _add_input(self, name: str, given: Input) -> None:
        if name in self:
            raise NetworkError(f"the network already has {name!r}")
        if unknown := [source for source in given.norm_of if source not in self.inputs]:
            raise NetworkError(f"no input {unknown[0]!r}{suggest(unknown[0], self.inputs)}")
        self._inputs[name] = given
        if given.width != 1:
            self._bundles.add(name)
        self._revisions[name] = object()
        show_input(self._graph, name, given)

    def _drop_inputs(self, names: Iterable[str]) -> None:
        for name in names:
            self._graph.remove_node(name)
            self._bundles.discard(name)
            del self._inputs[name], self._revisions[name]

    def _check_neuron(self, name: str, neuron: Neuron, batch: Collection[str], staying: Collection[str]) -> None:
        if unknown := set(neuron.parents).difference(staying).difference(batch):
            raise NetworkError(f"{name}: no neuron {min(unknown)!r}{suggest(min(unknown), [*self._graph, *batch])}")
        if len(set(neuron.sources)) < len(neuron.sources):
            raise NetworkError(f"{name}: a source is listed twice in {listing(neuron.sources)}")
        if neuron.gate in self._inputs:
            raise NetworkError(f"{name}: its gate must be a neuron, not the input {neuron.gate!r}")
        if neuron.look_up:
            return
        width = self.width(*neuron.sources)
        if neuron.knots is not None:
            if width != 1:
                raise NetworkError(f"{name}: a curve takes one value, but its source gives {width}")
            return
        if neuron.centre is not None and neuron.centre.size != width:
            raise NetworkError(f"{name}: its sources give {width} values, but its centre has {neuron.centre.size}")
        if neuron.weights.size != width and (neuron.centre is None or neuron.weights.size):
            raise NetworkError(f"{name}: its sources give {width} values, but it has {neuron.weights.size} weights")

    def _reachable(
        self, names: Iterable[str], neighbours: Callable[[str], Iterable[str]], known: Collection[str] = ()
    ) -> set[str]:
        """A breadth-first search of the graph, in which reaching one member of a group reaches all."""
        groups: dict[str, list[str]] = {}
        found: set[str] = set()
        reached = set(names)
        while reached := {name for name in reached - found if name not in known}:
            found |= reached
            entered = {self[name].group for name in reached if name not in self._inputs}
            if any(entered) and not groups:
                groups = groups_of(self._neurons)
            reached = set(chain.from_iterable(map(neighbours, reached)))
            reached.update(*(groups[group] for group in entered if group))
        return found

    def _check_acyclic(self, new: Mapping[str, Neuron], old: Mapping[str, Neuron], affected: set[str]) -> None:
        """A new cycle needs an edge from a later neuron of the batch, or from downstream of the edit."""
        unsafe = affected | new.keys()
        for name, neuron in new.items():
            kept = old[name].parents if name in old else ()
            if not unsafe.isdisjoint(set(neuron.parents).difference(kept) if kept else neuron.parents):
                break
            if not old:
                unsafe.discard(name)
        else:
            return
        scope = {name: self[name] for name in sorted(affected)} | dict(new)
        if cycle := find_cycle((p, name) for name, neuron in scope.items() for p in neuron.parents if p in scope):
            raise NetworkError(describe_cycle(cycle))

    def _divide(self, sources: Sequence[str], vector: Array) -> list[Any]:
        """Each source's part of a vector: a number or, for a bundle, an array."""
        if len(vector) == len(sources):
            return list(vector.tolist())
        if len(sources) == 1:
            return [vector]
        return [vector[span] if source in self._bundles else vector[span.start] for source, span in self.spans(sources)]


def _names(given: Iterable[str], what: str) -> Iterable[str]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise NetworkError(f"the {what} are a list of names, such as ['a', 'b']; not {given!r}")
    return given

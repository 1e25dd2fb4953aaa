"""Between a spec's `network` section and a `Network`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from neurogrow import limits
from neurogrow.arrays import Array
from neurogrow.components.activation import Activation
from neurogrow.components.registry import Registry
from neurogrow.errors import NetworkError, SpecError, suggest
from neurogrow.executor.compiler import compile_plan
from neurogrow.network.declaration import NetworkSpec, NeuronSpec
from neurogrow.network.describing import neuron_from
from neurogrow.network.graph import describe_cycle, find_cycle
from neurogrow.network.network import Network
from neurogrow.network.neuron import Input, Neuron, Snapshot
from neurogrow.spec.document import MAX_PROBLEMS, KeyPath, Problem
from neurogrow.spec.problems import build_component


def check_names(section: Any, path: KeyPath) -> Iterator[Problem]:
    """Unknown names and cycles. This reads the raw data, so that they are found beside any other fault."""
    if not isinstance(section, dict) or not isinstance(neurons := section.get("neurons"), dict):
        return
    inputs = [item.get("name") if isinstance(item, dict) else item for item in _items(section.get("inputs"))]
    known = dict.fromkeys([*map(str, inputs), *neurons])
    seen: set[str] = set()
    for place, name in enumerate(map(str, inputs)):
        if name in seen or name in neurons:
            yield (*path, "inputs", place), f"{name!r} is defined twice"
        seen.add(name)
    edges, unknown, backward = [], 0, False
    for name, neuron in neurons.items():
        for where, parent in _references(neuron):
            if parent in neurons:
                edges.append((parent, name))
                backward |= parent not in seen
            elif parent not in known and (unknown := unknown + 1) <= MAX_PROBLEMS:
                hint = suggest(parent, (other for other in known if other != name))
                yield (*path, "neurons", name, *where), f"no input or neuron {parent!r}{hint}"
        seen.add(name)
    for place, name in enumerate(_items(section.get("outputs"))):
        if isinstance(name, str) and name not in neurons and (unknown := unknown + 1) <= MAX_PROBLEMS:
            yield (*path, "outputs", place), f"no neuron {name!r}{suggest(name, neurons)}"
    if backward and (cycle := find_cycle(edges)):
        yield (*path, "neurons", cycle[0]), describe_cycle(cycle)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _references(neuron: Any) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(neuron, dict):
        for key in ("weights", "centre"):
            if isinstance(neuron.get(key), dict):
                yield from (((key, name), name) for name in neuron[key])
        listed = enumerate(_items(neuron.get("sources")))
        yield from ((("sources", place), name) for place, name in listed if isinstance(name, str))
        for key in ("curve", "look_up"):
            if isinstance(table := neuron.get(key), dict) and isinstance(table.get("source"), str):
                yield (key, "source"), table["source"]
        if isinstance(neuron.get("gate"), str):
            yield ("gate",), neuron["gate"]


def build_network(spec: NetworkSpec, path: KeyPath, registry: Registry, problems: list[Problem]) -> Network | None:
    """The network of named neurons, or None after adding its faults to `problems`."""
    inputs = {given.name: Input(1 if given.norm_of else given.width, tuple(given.norm_of)) for given in spec.inputs}
    widths = {name: given.width for name, given in inputs.items()}
    size = sum(1 + sum(widths.get(s, 1) for s in n.sources or n.centre or n.weights) for n in spec.neurons.values())
    if max(size - len(spec.neurons), sum(widths.values())) > limits.PARAMETERS:
        problems.append((path, f"it has more weights than the limit of {limits.PARAMETERS:,}"))
        return None
    before = len(problems)
    activations: dict[str, Activation] = {}
    neurons = {}
    for name, neuron in spec.neurons.items():
        where = (*path, "neurons", name)
        key = f"{neuron.activation.name}{neuron.activation.model_extra}"
        if key not in activations:
            activations[key] = build_component(
                registry, "activation", neuron.activation, (*where, "activation"), problems
            )
        try:
            if activations[key] is not None:
                neurons[name] = _neuron(neuron, activations[key], widths)
        except NetworkError as error:
            problems.append((where, str(error)))
    if len(problems) > before:
        return None
    try:
        network = Network([], registry)
        if sum(neuron.n_parameters for neuron in neurons.values()) > limits.PARAMETERS:
            raise NetworkError(f"it has more weights than the limit of {limits.PARAMETERS:,}")
        network.restore(Snapshot(inputs, neurons, tuple(spec.outputs), spec.weight_decay))
        if any(neuron.group is not None for neuron in neurons.values()):
            compile_plan(network)
    except NetworkError as error:
        problems.append((path, str(error)))
        return None
    return network


def _neuron(spec: NeuronSpec, activation: Activation, widths: Mapping[str, int]) -> Neuron:
    words = {key: value for key, value in spec if key != "activation"}
    words |= {key: dict(words[key]) for key in ("curve", "look_up") if words[key]}
    words["weights"] = spec.weights or None
    return neuron_from(activation, lambda source: widths.get(source, 1), **words)


def check_layers(sizes: Sequence[int], n_inputs: int = 1) -> None:
    weights = sum((before + 1) * size for before, size in zip([n_inputs, *sizes], sizes, strict=False))
    if sum(sizes) > limits.NEURONS:
        raise SpecError(f"the layers have {sum(sizes):,} neurons, and the limit is {limits.NEURONS:,}")
    if weights > limits.PARAMETERS:
        raise SpecError(f"the layers have {weights:,} weights, and the limit is {limits.PARAMETERS:,}")


def add_layers(network: Network, layers: Sequence[tuple[int, Activation]]) -> None:
    """Stack declared hidden layers on the inputs, with all weights 0."""
    check_layers([size for size, _ in layers], network.width(*network.inputs))
    sources = tuple(network.inputs)
    for depth, (size, activation) in enumerate(layers, 1):
        group = f"h{depth}" if activation.joint else None
        neuron = Neuron(activation, sources, np.zeros(network.width(*sources)), group=group)
        sources = tuple(f"h{depth}.{n}" for n in range(1, size + 1))
        network.add_neurons(dict.fromkeys(sources, neuron))


def describe_network(snapshot: Snapshot, *, to_train: bool = False) -> dict[str, Any]:
    """The `network` section that builds this network again, bit for bit. One `to_train` leaves blank neurons blank."""
    widths = {name: given.width for name, given in snapshot.inputs.items()}
    activations: dict[Activation, Any] = {}

    def by_source(neuron: Neuron, vector: Array) -> dict[str, Any]:
        values, parts, start = vector.tolist(), {}, 0
        for source in neuron.sources:
            width = widths.get(source, 1)
            parts[source] = values[start] if width == 1 else values[start : start + width]
            start += width
        return parts

    def describe(neuron: Neuron) -> dict[str, Any]:
        if neuron.activation not in activations:
            options = neuron.activation.as_spec(defaults=False)
            activations[neuron.activation] = options if len(options) > 1 else options["name"]
        fields = {
            "activation": activations[neuron.activation],
            "role": neuron.role,
            "group": neuron.group,
            "gate": neuron.gate,
            "frozen": neuron.frozen or None,
            "bias": neuron.bias or None,
            "centre": None if neuron.centre is None else by_source(neuron, neuron.centre),
            "weights": by_source(neuron, neuron.weights) if neuron.weights.size else None,
        }
        if to_train and neuron.blank:
            fields |= {"weights": None, "sources": list(neuron.sources)}
        if neuron.knots is not None:
            curve = {"source": neuron.sources[0], "knots": neuron.knots.tolist(), "heights": neuron.weights.tolist()}
            fields |= {"weights": None, "curve": curve}
        if neuron.look_up:
            fields |= {"weights": None, "look_up": {"source": neuron.sources[0], "entries": neuron.weights.tolist()}}
        return {key: value for key, value in fields.items() if value is not None}

    def describe_input(name: str, given: Input) -> Any:
        if given.norm_of:
            return {"name": name, "norm_of": list(given.norm_of)}
        return name if given.width == 1 else {"name": name, "width": given.width}

    return {
        "inputs": [describe_input(name, given) for name, given in snapshot.inputs.items()],
        "neurons": {name: describe(neuron) for name, neuron in snapshot.neurons.items()},
        "outputs": list(snapshot.outputs),
    } | ({"weight_decay": snapshot.weight_decay} if snapshot.weight_decay else {})

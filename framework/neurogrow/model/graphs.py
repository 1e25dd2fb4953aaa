"""A model as a plain networkx graph, and such a graph as a spec's network."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from neurogrow.arrays import Array
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.errors import SpecError
from neurogrow.network.neuron import Neuron

if TYPE_CHECKING:
    from neurogrow.model.model import Model


def to_networkx(model: Model) -> nx.DiGraph[str]:
    """An independent graph with a node for each encoded feature and each neuron. All attributes are scalars.

    Weights act on the encoded features, whose nodes say how they are made. A feature whose name is
    taken gets a prime; its `label` stays as it was.
    """
    network, encoding = model.network, model.encoding
    graph: nx.DiGraph[str] = nx.DiGraph(task=encoding.task)
    neurons, derived = network.neurons, network.derived_inputs
    for column in encoding.used:
        for feature, attributes in zip(column.features, _describe_features(column), strict=True):
            name = feature
            while name in graph or name in neurons or name in derived:
                name += "'"
            graph.add_node(name, label=feature, kind="input", column=column.name, **attributes)
    features = list(graph)
    bundles = {name: features[span] for name, span in network.spans(network.inputs)}

    def unfold(sources: tuple[str, ...]) -> list[str]:
        return [part for source in sources for part in bundles.get(source, (source,))]

    graph.add_nodes_from((name, {"label": name, "kind": "derived"}) for name in derived)
    graph.add_nodes_from((name, {"label": name} | _describe_neuron(neuron)) for name, neuron in neurons.items())
    for name, given in derived.items():
        graph.add_edges_from(((source, name) for source in unfold(given.norm_of)), weight=1.0, centre=0.0)
    for name, neuron in neurons.items():
        sources = unfold(neuron.sources)
        edges: list[dict[str, Any]] = [{"weight": weight} for weight in neuron.weights.tolist() or [1.0] * len(sources)]
        if neuron.knots is not None:
            edges = [{"knots": _spaced(neuron.knots), "heights": _spaced(neuron.weights)}]
        if neuron.look_up:
            edges = [{"look_up": True}] * len(sources)
        if neuron.centre is not None:
            edges = [edge | {"centre": centre} for edge, centre in zip(edges, neuron.centre.tolist(), strict=True)]
        graph.add_edges_from((source, name, edge) for source, edge in zip(sources, edges, strict=True))
        if neuron.gate is not None:
            graph.add_edge(neuron.gate, name, gate=True)
    for place, (name, meaning) in enumerate(zip(network.outputs, model.output_names, strict=True)):
        graph.nodes[name].update(kind="output", predicts=meaning, place=place)
    for depth, generation in enumerate(nx.topological_generations(graph)):
        graph.add_nodes_from(generation, depth=depth)
    if encoding.task == "regression":
        for name, target in zip(network.outputs, encoding.targets, strict=True):
            graph.nodes[name].update(offset=target.offset, scale=target.scale)
            if target.floor is not None:
                graph.nodes[name]["floor"] = target.floor
    return graph


def _spaced(numbers: Array) -> str:
    return " ".join(map(repr, numbers.tolist()))


def _describe_features(column: NumberColumn | CategoryColumn) -> Iterator[dict[str, Any]]:
    """The inputs of the value itself have plain attributes. Any other has its `transforms`, as JSON."""
    direct: list[dict[str, Any]] = []
    if isinstance(column, CategoryColumn) and column.indexed:
        direct = [
            {
                "categories": json.dumps(column.categories),
                "fill": float(len(column.categories) if column.flags_gaps else -1),
            }
        ]
    elif isinstance(column, CategoryColumn) and column.direct:
        coding = {"signed": True, "fill": column.fill} if column.signed else {"signed": False}
        direct = [{"category": text, **coding} for text in column.categories[-1 if column.signed else 0 :]]
    elif isinstance(column, NumberColumn) and column.direct:
        attributes = {"fill": column.fill, "offset": column.offset, "scale": column.scale}
        attributes |= zip(("low", "high"), column.limits or (), strict=False)
        if column.log_scale:
            attributes |= {"log_centre": column.log_scale.centre, "log_spread": column.log_scale.spread}
        direct = [{key: value for key, value in attributes.items() if value is not None}]
    yield from direct
    for feature in column.inputs[len(direct) :]:
        if feature.word is None:
            yield {"transforms": json.dumps(feature.model_dump()["transforms"])}
        elif isinstance(column, CategoryColumn):
            yield {"word": feature.word} | ({"words": json.dumps(column.words)} if feature.word == 0 else {})


def _describe_neuron(neuron: Neuron) -> dict[str, Any]:
    attributes = {
        "kind": "hidden",
        "activation": neuron.activation.name,
        "bias": neuron.bias,
        "role": neuron.role,
        "group": neuron.group,
        "frozen": neuron.frozen or None,
        "blank": neuron.blank or None,
        "entries": _spaced(neuron.weights) if neuron.look_up else None,
    }
    for option, value in neuron.activation:
        attributes[f"activation_{option}"] = value if isinstance(value, int | float | None) else str(value)
    return {key: value for key, value in attributes.items() if value is not None}


def describe_graph(graph: nx.DiGraph[Any]) -> dict[str, Any]:
    """The `network` section of a spec for a graph such as `to_networkx` gives. Its faults are left for that check."""
    if not isinstance(graph, nx.DiGraph) or graph.is_multigraph():
        raise SpecError(f"expected a networkx DiGraph, not a {type(graph).__name__}")
    inputs: dict[str, dict[str, Any]] = {}
    neurons, places = {}, {}
    for node, attributes in graph.nodes.items():
        name, kind = str(node), attributes.get("kind", "hidden")
        edges = {str(source): _plain(edge) for source, edge in graph.pred[node].items()}
        if kind not in ("input", "derived", "hidden", "output"):
            raise SpecError(f"node {name!r}: its `kind` must be input, derived, hidden or output; not {kind!r}")
        if kind == "input" and edges:
            raise SpecError(f"node {name!r}: an input cannot be fed, but has an edge from {min(edges)!r}")
        if {"bias", "threshold"} <= attributes.keys():
            remedy = f"to keep the threshold, write `del graph.nodes[{node!r}]['bias']`"
            raise SpecError(f"node {name!r}: it has a `threshold` and also a `bias`, which is its negative; {remedy}")
        if kind in ("input", "derived"):
            inputs[name] = {"name": name, "norm_of": list(edges)}
        else:
            neurons[name] = _neuron_section(_plain(attributes), edges)
        if kind == "output":
            places[name] = attributes.get("place", len(graph))
    for look_up in (neuron["look_up"] for neuron in neurons.values() if "look_up" in neuron):
        look_up["source"] = _bundled(look_up["source"], inputs)
    return {"inputs": list(inputs.values()), "neurons": neurons, "outputs": sorted(places, key=places.__getitem__)}


def _neuron_section(node: dict[str, Any], edges: dict[str, dict[str, Any]]) -> dict[str, Any]:
    section: dict[str, Any] = {
        key: node[key] for key in ("bias", "threshold", "role", "group", "frozen") if key in node
    }
    if "activation" in node:
        options = {key.removeprefix("activation_"): node[key] for key in node if key.startswith("activation_")}
        section["activation"] = {"name": node["activation"], **options}
    if gates := [source for source, edge in edges.items() if edge.get("gate")]:
        section["gate"] = _only(gates)
    read = {source: edge for source, edge in edges.items() if edge != {"gate": True}}
    weights = {source: edge.get("weight") for source, edge in read.items()}
    if "entries" in node:
        return section | {"look_up": {"source": list(read), "entries": _unspaced(node["entries"])}}
    if curve := next((edge for edge in read.values() if "knots" in edge), None):
        points = {key: _unspaced(curve.get(key)) for key in ("knots", "heights")}
        return section | {"curve": {"source": _only(list(read)), **points}}
    if any("centre" in edge for edge in read.values()):
        section["centre"] = {source: edge.get("centre") for source, edge in read.items()}
        return section if all(weight in (None, 1) for weight in weights.values()) else section | {"weights": weights}
    unset = (None, 0) if node.get("blank") else (None,)
    return section | ({"sources": list(read)} if all(w in unset for w in weights.values()) else {"weights": weights})


def _bundled(sources: list[str], inputs: dict[str, dict[str, Any]]) -> str | list[str]:
    """A look-up reads a text's words as one input, so they are joined under the first one's name."""
    if len(sources) < 2 or sources[0] not in inputs:
        return _only(sources)
    inputs[sources[0]]["width"] = len(sources)
    for source in sources[1:]:
        inputs.pop(source, None)
    return sources[0]


def _only(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


def _plain(attributes: dict[str, Any]) -> dict[str, Any]:
    return {key: v.tolist() if isinstance(v, np.generic | np.ndarray) else v for key, v in attributes.items()}


def _unspaced(numbers: Any) -> Any:
    try:
        return [float(number) for number in numbers.split()] if isinstance(numbers, str) else numbers
    except ValueError:
        return numbers

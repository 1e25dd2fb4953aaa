"""A model as a plain networkx graph."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import networkx as nx

from neurogrow.arrays import Array
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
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
    for name, meaning in zip(network.outputs, model.output_names, strict=True):
        graph.nodes[name].update(kind="output", predicts=meaning)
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
        direct = [
            {"category": text, "signed": column.signed} for text in column.categories[-1 if column.signed else 0 :]
        ]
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
        "entries": _spaced(neuron.weights) if neuron.look_up else None,
    }
    for option, value in neuron.activation:
        attributes[f"activation_{option}"] = value if isinstance(value, int | float | None) else str(value)
    return {key: value for key, value in attributes.items() if value is not None}

"""The number that an explanation speaks of, as a function of the network's inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx
import numpy as np

from neurogrow.arrays import Array
from neurogrow.data.task import Task
from neurogrow.model.model import Model
from neurogrow.network.neuron import Neuron


@dataclass(frozen=True)
class Response:
    unit: str
    """Such as "value", "probability" or "log-odds"."""
    names: list[str]
    """The targets, classes or clusters that it has a number for. Of two classes, that is the rarer."""
    additive: bool
    """Whether it is a sum of functions of one column each."""
    of: Callable[[Array], Array]
    """From (rows, inputs) to (rows, names)."""


def response_of(model: Model) -> Response:
    """The additive one, if the model has one; otherwise its answer."""
    return _additive_response(model) or answer_of(model)


def answer_of(model: Model) -> Response:
    """The predicted values, or the probabilities."""
    encoding = model.encoding
    if encoding.task == "regression":
        return Response("value", _names(model), False, lambda inputs: encoding.decide(model.forward(inputs)))
    shown = [encoding.targets[0].rarer] if encoding.two_classes else slice(-len(model.network.outputs), None)
    return Response(
        "probability", _names(model), False, lambda inputs: encoding.probabilities(model.forward(inputs))[:, shown]
    )


def _additive_response(model: Model) -> Response | None:
    network, encoding = model.network, model.encoding
    first, *others = (network[name].activation for name in network.outputs)
    if any(other != first for other in others) or not has_additive_fields(model):
        return None
    if encoding.task == "regression":
        if not first.is_linear:
            return None
        scales, offsets = np.array([(target.scale, target.offset) for target in encoding.targets]).T
        return Response("value", _names(model), True, lambda inputs: _fields(model, inputs) * scales + offsets)
    shape = first.known_shape
    if shape and shape.name == "softmax":  # which a shift of all the fields leaves as it is
        return Response("centred log-odds", _names(model), True, lambda inputs: _centred(_fields(model, inputs)))
    unit, factor = ("log-odds", shape.steepness) if shape and shape.name == "sigmoid" else ("weighted sum", 1.0)
    sign = -1 if encoding.two_classes and encoding.targets[0].rarer == 0 else 1
    return Response(unit, _names(model), True, lambda inputs: sign * factor * _fields(model, inputs))


def _fields(model: Model, inputs: Array) -> Array:
    rows = Task("clustering", inputs, inputs[:, :0], np.ones(len(inputs)))
    return np.column_stack([rows.field(model.network, name) for name in model.network.outputs])


def _centred(fields: Array) -> Array:
    return np.asarray(fields - fields.mean(axis=1, keepdims=True))


def _names(model: Model) -> list[str]:
    if model.encoding.two_classes:
        return [str(model.labels[model.encoding.targets[0].rarer])]
    return model.output_names


class Dependence(NamedTuple):
    columns: frozenset[int]
    additive: bool


def has_additive_fields(model: Model) -> bool:
    """Whether each output's field is a sum of functions of one column each. The graph and the encoding decide it."""
    network = model.network
    owners = np.repeat(np.arange(len(model.encoding.used)), [len(features) for features in model.encoding.inputs])
    columns_of = {name: owners[span] for name, span in network.spans(network.inputs)}
    nodes = {name: Dependence(frozenset(owners.tolist()), True) for name in network.derived_inputs}

    def field_of(neuron: Neuron) -> Dependence:
        terms = []
        for source, span in network.spans(neuron.sources):
            read = neuron.weights[span] != 0 if neuron.is_sum else np.ones(span.stop - span.start, dtype=bool)
            if source in columns_of:
                terms.append(Dependence(frozenset(columns_of[source][read].tolist()), True))
            elif read.any():
                terms.append(nodes[source])
        columns = frozenset[int]().union(*(term.columns for term in terms))
        return Dependence(columns, len(columns) <= 1 or (neuron.is_sum and all(term.additive for term in terms)))

    for name in filter(network.neurons.__contains__, nx.topological_sort(network.graph)):
        neuron = network[name]
        is_read = network.graph.out_degree(name) > 0
        if neuron.gate is not None or (neuron.group is not None and is_read):
            return False
        field = field_of(neuron)
        if name in network.outputs and not field.additive:
            return False
        nodes[name] = Dependence(
            field.columns, len(field.columns) <= 1 or (field.additive and neuron.activation.is_linear)
        )
    return True

"""Whether each output's field is a sum of functions of one column each. The graph and the encoding decide it."""

from typing import NamedTuple

import networkx as nx
import numpy as np

from neurogrow.model.model import Model
from neurogrow.network.neuron import Neuron


class Dependence(NamedTuple):
    columns: frozenset[int]
    additive: bool


def has_additive_fields(model: Model) -> bool:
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

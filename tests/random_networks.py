"""Random DAGs that use every primitive, and a naive evaluator to check the executor against."""

import networkx as nx
import numpy as np

import neurogrow as ng

REGISTRY = ng.Registry()
SMOOTH = ["linear", "tanh", "logistic", "relu", "gaussian"]


def random_network(rng, smooth=False, look_ups=False):
    """Bundles, ‖x‖², skip edges, distance units, curves, groups and gates; unless `smooth`, steps and trees too."""
    network = ng.Network({f"x{n}": int(rng.integers(1, 4)) for n in range(rng.integers(1, 4))}, REGISTRY)
    nodes = network.inputs + ([network.add_squared_norm()] if rng.random() < 0.3 else [])
    gates = []

    def some_sources():
        return [str(name) for name in rng.choice(nodes, rng.integers(1, min(4, len(nodes)) + 1), replace=False)]

    def add(activation, sources, distance, **fields):
        width = network.width(*sources)
        weights = rng.normal(size=width) * 0.7
        if distance:
            weights = np.abs(weights) * 0.3 if rng.random() < 0.5 else None
            fields["centre"] = rng.normal(size=width)
        return network.add_neuron(activation, sources, weights=weights, bias=rng.normal() * 0.5, **fields)

    def branch(sources, distance, gate, depth):
        group = network.new_name("group")
        members = [add("winner", sources, distance, group=group, gate=gate) for _ in range(rng.integers(2, 4))]
        below = [branch(sources, distance, name, depth - 1) for name in members if depth and rng.random() < 0.6]
        return members + [name for names in below for name in names]

    for source in network.inputs if look_ups else ():
        table = {"weights": rng.normal(size=rng.integers(1, 4)), "bias": rng.normal(), "look_up": True}
        nodes.append(network.add_neuron(str(rng.choice(["linear", "tanh"])), [source], **table))
    for _ in range(rng.integers(2, 9)):
        kind, distance = rng.random(), rng.random() < 0.25
        gate = str(rng.choice(gates)) if gates and rng.random() < 0.25 else None
        if kind < 0.12 and not smooth:
            tree = branch(some_sources(), distance, None, 3)
            new = [add("linear", [*tree[n:], *some_sources()[:n]], False) for n in range(rng.integers(1, 3))]
        elif kind < 0.35:
            activation, group = "softmax" if smooth or rng.random() < 0.5 else "winner", network.new_name("group")
            new = [add(activation, some_sources(), distance, group=group, gate=gate) for _ in range(rng.integers(2, 4))]
        elif kind > 0.85 and (single := [name for name in nodes if network.width(name) == 1]):
            knots = np.sort(rng.normal(size=rng.integers(2, 6)))
            curve = {"knots": knots, "weights": rng.normal(size=len(knots)), "bias": rng.normal(), "gate": gate}
            new = [network.add_neuron(str(rng.choice(["linear", "tanh"])), [str(rng.choice(single))], **curve)]
        else:
            activation = network.activation(str(rng.choice(SMOOTH if smooth else [*SMOOTH, "step", "sign"])))
            if activation.name == "logistic":
                activation = type(activation)(slope=float(rng.uniform(0.5, 2)))
            sources = some_sources()
            new = [add(activation, sources, distance, gate=gate) for _ in range(rng.integers(1, 4))]
        nodes += new
        gates += [name for name in new if network[name].activation.name in ("winner", "step", "sign", "tanh", "relu")]
    graph = network.graph
    network.set_outputs([name for name in nodes if name in network.neurons and not graph.out_degree(name)])
    return network


def naive_outputs(network, row):
    """One row through the networkx graph, a neuron at a time, reading weights from the edges."""
    graph = network.graph
    assert nx.is_directed_acyclic_graph(graph)
    values = {name: row[span] for name, span in network.spans(network.inputs)}

    def field(name):
        total = graph.nodes[name]["neuron"].bias
        for source, _, edge in graph.in_edges(name, data=True):
            if "knots" in edge:
                total += np.interp(np.sum(value(source)), edge["knots"], edge["heights"])
            elif "entries" in edge:
                total += sum(edge["entries"][int(x)] for x in value(source) if 0 <= x < len(edge["entries"]))
            elif "centre" in edge:
                total += np.sum(edge.get("weight", 1) * (value(source) - edge["centre"]) ** 2)
            elif "weight" in edge:
                total += np.sum(edge["weight"] * value(source))
        return total

    def compute(name):
        if "input" in graph.nodes[name]:
            return sum(np.sum(value(source) ** 2) for source in graph.predecessors(name))
        neuron = graph.nodes[name]["neuron"]
        if neuron.gate is not None and value(neuron.gate) <= 0:
            return 0.0
        if neuron.group is None:
            return neuron.activation.value(np.array([[field(name)]]))[0, 0]
        rivals = [other for other, rival in network.neurons.items() if rival.group == neuron.group]
        fields = np.array([field(rival) for rival in rivals]) * (1 if neuron.centre is None else -1)
        if neuron.activation.name == "winner":
            return float(rivals[int(np.argmax(fields))] == name)
        return np.exp(fields - fields.max())[rivals.index(name)] / np.exp(fields - fields.max()).sum()

    def value(name):
        if name not in values:
            values[name] = compute(name)
        return values[name]

    return np.array([value(name) for name in network.outputs])

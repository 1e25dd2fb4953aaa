import copy
import pickle

import networkx as nx
import numpy as np
import pytest

import neurogrow as ng
from neurogrow.spec.networks import describe_network


@pytest.fixture
def network():
    network = ng.Network({"x": 2, "z": 1})
    network.add_neuron("tanh", ["x"], weights=[1, 2], name="a")
    network.add_neuron("tanh", ["a", "z"], weights=[3, 4], bias=5, name="b")
    network.set_outputs(["b"])
    return network


def test_neurons_are_nodes_and_weights_are_on_edges(network):
    graph = network.graph
    assert isinstance(graph, nx.DiGraph)
    assert set(graph.edges) == {("x", "a"), ("a", "b"), ("z", "b")}
    assert graph.edges["x", "a"]["weight"].tolist() == [1, 2]
    assert graph.edges["z", "b"]["weight"] == 4
    assert (network.n_neurons, network.n_parameters) == (2, 6)


@pytest.mark.parametrize(
    "write",
    [
        lambda graph: graph.edges["z", "b"].update(weight=9),
        lambda graph: nx.set_edge_attributes(graph, 9, "weight"),
        lambda graph: graph["z"]["b"].pop("weight"),
        lambda graph: nx.set_node_attributes(graph, None, "neuron"),
    ],
)
def test_the_graph_refuses_a_write_that_the_neuron_would_not_get_and_a_copy_takes_it(network, write):
    graph = network.graph
    with pytest.raises(ng.NetworkError, match="read-only"):
        write(graph)
    write(graph.copy())
    write(copy.deepcopy(graph))
    assert graph.edges["z", "b"]["weight"] == 4 and graph.nodes["b"]["neuron"] is network["b"]
    network.set_weights("b", [3, 7], 0)
    assert graph.edges["z", "b"]["weight"] == 7


def test_the_graph_and_the_weights_cannot_be_changed_behind_its_back(network):
    with pytest.raises(nx.NetworkXError):
        network.graph.add_edge("b", "a")
    given = np.array([7.0, 8.0])
    network.set_weights("a", given, 0)
    given[0] = 0
    assert network["a"].weights.tolist() == [7, 8]
    with pytest.raises(ValueError, match="read-only"):
        network["a"].weights[0] = 0


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda n: n.add_neuron("tanh", ["aa"]), "no neuron 'aa'; did you mean 'a'"),
        (lambda n: n.add_neuron("tanj", ["a"]), "did you mean 'tanh'"),
        (lambda n: n.add_neuron("tanh", ["a"], name="b"), "already has 'b'"),
        (lambda n: n.add_neuron("tanh", ["x"], weights=[1]), "give 2 values, but it has 1"),
        (lambda n: n.add_neuron("tanh", ["x"], centre=[1]), "its centre has 1"),
        (lambda n: n.add_neuron("winner", ["x"]), "group"),
        (lambda n: n.add_neuron("tanh", ["x"], gate="z"), "gate must be a neuron"),
        (lambda n: n.connect("a", "b"), "listed twice"),
        (lambda n: n.connect("b", "a"), "cycle: (a -> b -> a|b -> a -> b)"),
        (lambda n: n.connect("a", "a"), "cycle: a -> a"),
        (lambda n: n.update("a", gate="b"), "cycle"),
        (lambda n: n.set_weights("a", [np.nan, 1], 0), "finite"),
        (lambda n: n.set_weights("a", [1, 1], np.inf), "finite"),
        (lambda n: n.remove("a"), "feeds 'b'"),
        (lambda n: n.disconnect("z", "a"), "does not feed"),
        (lambda n: n.set_outputs(["x"]), "no neuron 'x'"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(network, edit, message):
    before = describe_network(network.snapshot()), set(network.graph.edges)
    with pytest.raises(ng.NeurogrowError, match=message):
        edit(network)
    assert (describe_network(network.snapshot()), set(network.graph.edges)) == before


def test_a_bulk_edit_may_look_ahead_but_not_in_a_circle(network):
    unit = network.activation("linear")
    network.add_neurons({"d": ng.Neuron(unit, ("c",), [1]), "c": ng.Neuron(unit, ("b",), [1])})
    assert nx.has_path(network.graph, "b", "d")
    with pytest.raises(ng.NetworkError, match="cycle"):
        network.add_neurons({"e": ng.Neuron(unit, ("f",), [1]), "f": ng.Neuron(unit, ("e",), [1])})


def test_a_snapshot_shares_what_did_not_change_and_brings_the_rest_back(network):
    before = network.snapshot()
    saved = describe_network(before)
    norm = network.add_squared_norm()
    network.connect(network.add_neuron("step", [norm]), "b", 2.0)
    network.disconnect("z", "b")
    assert network.snapshot().neurons["a"] is before.neurons["a"]
    network.restore(before)
    assert describe_network(network.snapshot()) == saved
    assert set(network.graph.edges) == {("x", "a"), ("a", "b"), ("z", "b")}
    assert network.n_parameters == 6


def test_the_squared_norm_is_no_neuron(network):
    assert network.add_squared_norm() == network.add_squared_norm()
    assert (network.n_neurons, network.inputs) == (2, ["x", "z"])


def test_the_budget_is_enforced_inside_edits(network):
    network.budget = ng.toolkit.Budget(max_neurons=3)
    with pytest.raises(ng.toolkit.BudgetReached):
        network.add_layer("tanh", ["x"], np.ones((2, 2)), np.zeros(2))
    assert network.n_neurons == 2


def test_unused_neurons_go_but_rivals_of_an_output_stay(network):
    network.add_neuron("tanh", [network.add_squared_norm()])
    rivals = [network.add_neuron("winner", ["b"], group="g") for _ in range(2)]
    network.set_outputs(rivals[:1])
    network.remove_unused()
    assert list(network.neurons) == ["a", "b", *rivals]
    assert not network.derived_inputs


def test_a_network_can_be_pickled(network):
    assert describe_network(pickle.loads(pickle.dumps(network)).snapshot()) == describe_network(network.snapshot())


def test_one_name_is_not_split_into_letters():
    with pytest.raises(ng.NetworkError, match="inputs are a list of names"):
        ng.Network("x1")
    with pytest.raises(ng.NetworkError, match="outputs are a list of names"):
        ng.Network(["x"]).set_outputs("or")


def test_a_threshold_can_be_updated():
    network = ng.Network(["x"])
    network.update(network.add_neuron("step", weights={"x": 1}, threshold=0.5, name="y"), threshold=2.5)
    assert network["y"].bias == -2.5

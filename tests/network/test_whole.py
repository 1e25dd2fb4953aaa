"""A network built in Python does what the same spec does."""

import base64
import re

import networkx as nx
import numpy as np
import pytest

import neurogrow as ng
from neurogrow.spec.networks import describe_network
from neurogrow.spec.sources import open_document
from tests.random_networks import REGISTRY, random_network

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def built(section):
    network = ng.Network(section["inputs"], REGISTRY)
    for name, words in section["neurons"].items():
        network.add_neuron(name=name, **words)
    network.set_outputs(section["outputs"])
    return network


def example(name):
    spec = dict(open_document(name).data)
    return built(spec.pop("network")), spec


def test_xor_runs_saves_and_exports(here):
    xor, _ = example("xor")
    xor.save("xor.yaml")
    assert xor.predict(CORNERS).tolist() == ng.load("xor.yaml").predict(CORNERS).tolist() == [0, 1, 1, 0]
    xor.export("xor.graphml")
    xor.set_weight("h2", "y", 0)
    assert xor.predict(CORNERS).tolist() == [0, 1, 1, 1]
    assert ng.Network.from_networkx(nx.read_graphml("xor.graphml")).predict(CORNERS).tolist() == [0, 1, 1, 0]


def test_every_kind_of_neuron_is_said_in_a_spec_s_words():
    neurons = {
        "c": {"activation": "linear", "curve": {"source": "a", "knots": [0, 2], "heights": [1, 5]}},
        "t": {"activation": "linear", "look_up": {"source": "b", "entries": [10, 20]}},
        "d": {"activation": "linear", "centre": {"a": 3, "b": 0}, "weights": {"b": 100, "a": 1}},
        "s": {"activation": {"name": "logistic", "slope": 2.0}, "weights": {"a": 1}, "threshold": 0.5},
    }
    network = built({"inputs": ["a", "b"], "neurons": neurons, "outputs": list(neurons)})
    assert network.predict([[1, 1]])[0] == pytest.approx([3, 20, 104, 1 / (1 + np.exp(-1))])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ({"treshold": 1}, "y: a neuron has no 'treshold'; did you mean 'threshold'"),
        ({"bias": 1, "threshold": 1}, "not both"),
        ({"weights": {"x3": 1}}, "no neuron 'x3'"),
        ({"weights": {"x1": "one"}}, "must be numbers"),
        ({"sources": ["x1", "x2"], "weights": {"x1": 1}}, "has numbers for x1"),
        ({"curve": {"source": "x1"}}, "has the keys source, knots, heights"),
        ({"activation": {"name": "step", "slope": 1}}, "activation step: slope"),
    ],
)
def test_a_slip_is_named(words, cause):
    with pytest.raises(ng.NetworkError, match=cause):
        ng.Network(["x1", "x2"], REGISTRY).add_neuron(**{"activation": "step", "name": "y"} | words)


@pytest.mark.parametrize("name", ["delta", "backprop"])
def test_it_trains_as_its_spec_does_and_is_left_as_it_was(name):
    network, settings = example(name)
    short = {"rule.epochs": 5}
    assert ng.trace(network, settings | short).equals(ng.trace(name, short))
    assert ng.fit(network, settings | short).as_spec() == ng.fit(name, short).as_spec()
    assert not network["y"].weights.any()


def test_zeros_that_are_given_are_the_start():
    network, settings = example("delta")
    network.set_weights("y", [0, 0], 0)
    assert ng.trace(network, settings)["sum y"][0] == 0 != ng.trace("delta")["sum y"][0]


def test_an_activation_that_no_plugin_offers_trains():
    class Sine(ng.Activation):
        name = "sine"

        def value(self, field):
            return np.sin(field)

        def derivative(self, field, value):
            return np.cos(field)

    network, x = ng.Network(["x"]), np.linspace(-1, 1, 20)
    network.set_outputs([network.add_neuron(Sine(), weights={"x": 1}, name="y")])
    model = ng.fit(network, {"rule": "lbfgs"}, table={"x": x, "y": np.sin(1.5 * x)})
    assert model.network["y"].weights == pytest.approx([1.5], abs=0.01)


def test_a_model_grows_further_as_its_file_does(here):
    model = ng.fit("cascade", {"stop.max_neurons": 2})
    model.save("small.json")
    settings = {"data": open_document("cascade").data["data"], "stop.max_neurons": 3}
    grown = ng.fit(model, settings)
    assert grown.as_spec() == ng.fit("small.json", settings).as_spec()
    assert (model.network.n_neurons, grown.network.n_neurons) == (2, 3)


@pytest.mark.parametrize(("source", "table"), [(42, "iris"), (42, None), (CORNERS, "iris")])
def test_a_source_is_never_ignored(source, table):
    with pytest.raises(ng.SpecError, match="the source must be a spec, a Network or a Model"):
        ng.fit(source, table=table)


@pytest.mark.parametrize("seed", range(20))
def test_a_graph_gives_the_network_back(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    network.set_outputs(network.outputs[::-1])
    back, rows = ng.Network.from_networkx(network.to_networkx(), REGISTRY), rng.normal(size=(9, 12))
    rows = rows[:, : network.width(*network.inputs)]
    assert back.predict(rows) == pytest.approx(network.predict(rows))
    assert (back.outputs, back.n_parameters) == (network.outputs, network.n_parameters)


def test_a_graph_keeps_blank_and_frozen_neurons_and_a_look_up_of_words():
    network, _ = example("backprop")
    network.update("h1", weights=[1, 2], frozen=True)
    before, after = (each.snapshot() for each in (network, ng.Network.from_networkx(network.to_networkx())))
    assert describe_network(before, to_train=True) == describe_network(after, to_train=True)
    text = ng.Network({"words": 2})
    text.set_outputs([text.add_neuron("linear", look_up={"source": "words", "entries": [1, 10, 100]})])
    assert ng.Network.from_networkx(text.to_networkx()).predict([[0, 2]]) == [101]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda graph: graph.add_edge("y", "h1", weight=1), "cycle"),
        (lambda graph: graph.add_edge("x1", "y"), "y.weights.x1"),
        (lambda graph: graph.add_edge("x1", "x2"), "an input cannot be fed"),
        (lambda graph: graph.add_node("new"), "neurons.new.*activation"),
        (lambda graph: graph.add_node("y", activation="stpe"), "did you mean 'step'"),
        (lambda graph: graph.add_node("y", bias=np.nan), "finite"),
        (lambda graph: graph.remove_node("y"), "outputs"),
    ],
)
def test_an_edited_graph_is_checked_as_a_spec(edit, cause):
    edit(graph := example("xor")[0].to_networkx())
    with pytest.raises(ng.SpecError, match=cause):
        ng.Network.from_networkx(graph, REGISTRY)


def test_results_show_in_a_notebook_and_labels_stay_text():
    table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": ["<b>", "no", "no", "<b>"]}
    film = ng.animate({"strategy": "tower"}, table=table)
    assert base64.b64decode(re.search('base64,(.*)"', film._repr_html_())[1]).startswith(b"GIF")
    scores = film.model.evaluate(table)._repr_html_()
    assert "100.0%" in scores
    assert "<td>&lt;b&gt;</td><td>2</td><td>0</td>" in scores
    assert film.model.history._repr_html_().count("<tr>") == 1 + len(film.model.history.steps)


@pytest.mark.parametrize("rows", [[[0, 1, 1]], np.ones((2, 3)), [[1]]])
def test_a_network_refuses_rows_of_another_width(rows):
    with pytest.raises(ng.DataError, match="the network takes 2: x1, x2"):
        ng.load("xor").network.predict(rows)


def test_a_node_with_a_threshold_and_a_bias_is_told_how_to_mend_it():
    graph = ng.load("and").network.to_networkx()
    [name] = (name for name, kind in graph.nodes(data="kind") if kind == "output")
    graph.nodes[name]["threshold"] = 0.25
    with pytest.raises(ng.SpecError, match=rf"del graph.nodes\['{name}'\]\['bias'\]"):
        ng.Network.from_networkx(graph)
    del graph.nodes[name]["bias"]
    assert ng.Network.from_networkx(graph)[name].bias == -0.25

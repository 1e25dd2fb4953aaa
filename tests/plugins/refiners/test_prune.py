from collections import Counter

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow_plugins.refiners.prune import Prune
from neurogrow_plugins.rules.evidence import WEIGHT_DECAY
from tests.exported import look_up_model

RULE = {"name": "backprop", "optimizer": "lbfgs", "weight_decay": 0.01}


def two_useful_columns(seed, rows):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 8))
    return pd.DataFrame(X, columns=list("abcdefgh")).assign(y=np.tanh(2 * X[:, 1] - X[:, 5]) + rng.normal(0, 0.1, rows))


def test_useless_columns_and_neurons_go_and_the_error_on_new_rows_falls(tmp_path):
    spec = {"version": 1, "network": {"layers": [{"size": 4, "activation": "tanh"}]}, "rule": RULE}
    table, test = two_useful_columns(0, 150), two_useful_columns(1, 2000)
    whole, pruned = ng.fit(spec, table=table), ng.fit(spec, {"refine": ["prune"]}, table=table)
    network = pruned.network
    used = {column for column, name in zip("abcdefgh", network.inputs, strict=True) if network.graph.out_degree(name)}
    assert used >= {"b", "f"} and len(used) <= 3
    assert len(network.hidden) < 4
    assert network.n_parameters < whole.network.n_parameters / 4
    pruned.save(tmp_path / "model.json")
    assert ng.load(tmp_path / "model.json").evaluate(test).rmse < whole.evaluate(test).rmse


def test_on_a_linear_model_the_surgeon_is_backward_elimination_with_no_retraining():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 6)) @ rng.normal(size=(6, 6))
    y = X @ rng.normal(size=6) + rng.normal(size=40)

    def least_squares(columns):
        w, error = np.linalg.lstsq(np.column_stack([np.ones(40), X[:, columns]]), y)[:2]
        return w, error[0]

    network, left = ng.Network({"x": 6}), list(range(6))
    w = least_squares(left)[0]
    network.set_outputs([network.add_neuron("linear", ["x"], weights=w[1:], bias=w[0], name="y")])
    proposals = Prune(share=0.5, epochs=0).refine(network, ng.Task("regression", X, y[:, None], np.ones(40)), rng)
    for proposal, size in zip(proposals, [3, 1, 0], strict=True):
        while len(left) > size:
            left = min(([c for c in left if c != gone] for gone in left), key=lambda rest: least_squares(rest)[1])
        assert proposal["y"].sources == tuple(f"x.{column + 1}" for column in left)
        np.testing.assert_allclose([proposal["y"].bias, *proposal["y"].weights], least_squares(left)[0], atol=1e-5)


def test_a_tolerance_buys_a_smaller_network():
    spec = {"version": 1, "data": {"dataset": "diabetes"}, "strategy": "fixed", "rule": RULE}
    strict, loose = (ng.fit(spec, {"refine": [{"name": "prune", "tolerance": t}]}) for t in (0.0, 0.2))
    assert loose.network.n_parameters < strict.network.n_parameters
    assert strict.history.held_out_error < loose.history.held_out_error


@pytest.mark.parametrize("strategy", ["tiling", "tower", "upstart", "netlines"])
def test_an_exact_threshold_network_shrinks_and_stays_exact(strategy):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(45, 4))).assign(y=rng.choice(list("abc"), 45))
    spec = {"version": 1, "strategy": strategy, "rule": "pocket", "stop": {"exact": True}}
    whole, pruned = ng.fit(spec, table=table), ng.fit(spec, {"refine": ["prune"]}, table=table)
    assert pruned.network.n_parameters < whole.network.n_parameters
    assert pruned.evaluate(table).accuracy == 1


def test_a_neuron_that_the_user_froze_keeps_its_weights():
    neurons = {
        "h": {"activation": "tanh", "weights": {"a": 0.001, "b": 2, "f": -1}, "frozen": True},
        "y": {"activation": "linear", "sources": ["a", "b", "f", "h"]},
    }
    network = {"inputs": ["a", "b", "f"], "neurons": neurons, "outputs": ["y"]}
    model = ng.fit(
        {"version": 1, "network": network, "rule": RULE, "refine": ["prune"]}, table=two_useful_columns(0, 150)
    )
    assert {"a", "f"}.isdisjoint(model.network["y"].sources)
    assert model.network["h"].weights.tolist() == [0.001, 2, -1]


def test_a_tree_is_refused_before_the_data_is_read():
    with pytest.raises(ng.SpecError, match="prune cannot follow sgnt"):
        ng.fit({"version": 1, "data": {"file": "absent.csv"}, "strategy": "sgnt", "refine": ["prune"]})


def test_curves_keep_their_shape():
    rng = np.random.default_rng(0)
    inputs, knots, heights = rng.normal(size=(300, 3)), np.linspace(-2, 2, 5), np.array([4.0, 1, 3, 1, 4])
    network = ng.Network(["a", "b", "c"])
    curve = network.add_neuron("linear", ["a"], knots=knots, weights=heights)
    network.set_outputs([network.add_neuron("linear", [curve, "b", "c"], weights=[1, 1, 1e-4])])
    task = ng.Task(
        "regression", inputs, (np.interp(inputs[:, 0], knots, heights) + inputs[:, 1])[:, None], np.ones(300)
    )
    proposal = next(Prune().refine(network, task, rng))
    assert proposal.graph.out_degree("c") == 0
    assert task.squared_error(proposal) < 1e-4


def test_a_curved_regression_keeps_the_decay_under_which_it_can_be_retrained():
    table = two_useful_columns(0, 300)
    model = ng.fit(table, {"strategy.curves": True})
    network, targets = model.network, model.encoding.encode_targets(model.table_of(table))
    task = ng.Task("regression", model.encoding.encode(table), targets, np.ones(300))

    def retrained(decay):
        objective = ng.Objective(copy := network.copy(), list(network.neurons), task, weight_decay=decay)
        objective.write(ng.lbfgs(objective, objective.start, 30))
        return task.squared_error(copy) / task.squared_error(network)

    assert retrained(network.weight_decay) < 1.15 < 2 < retrained(WEIGHT_DECAY)


def test_a_useless_look_up_goes_and_the_others_keep_their_entries_and_bundles():
    model, rows = look_up_model(6000, ("town", "note", "subject"))
    inputs = model.encoding.encode(rows, Counter())
    network, useful = model.network, model.network.copy()
    useful.set_weights(useful.outputs[0], [1, 0, 1, 1], 0)
    targets = ng.toolkit.run(ng.toolkit.compile_plan(useful), inputs)
    task = ng.Task("regression", inputs, targets, np.ones(len(inputs)))
    pruned = next(Prune().refine(network.copy(), task, None))
    tables = {name: neuron for name, neuron in pruned.neurons.items() if neuron.look_up}
    assert [neuron.sources for neuron in tables.values()] == [("town",), ("subject",)]
    assert all((neuron.weights == network[name].weights).all() for name, neuron in tables.items())
    assert task.squared_error(pruned) < 1e-6

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow_plugins.refiners.smooth import Smooth

STRATEGIES = ["tiling", "tower", "pyramid", "upstart", "netlines", "monoplane", "netspheres"]


def rings(seed, rows, classes=2, noise=0.25):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    radius = np.linalg.norm(X, axis=1) + rng.normal(0, noise, rows)
    return pd.DataFrame(X, columns=["a", "b"]).assign(ring=np.digitize(radius, [1.2, 1.7][: classes - 1]))


def fit(table, strategy, refine="smooth", **stop):
    return ng.fit({"version": 1, "strategy": strategy, "rule": "pocket", "refine": [refine], "stop": stop}, table=table)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_exact_fit_becomes_smooth_and_stays_exact(strategy, classes):
    table = rings(0, 30, classes)
    model = fit(table, strategy, {"name": "smooth", "epochs": 5}, exact=True)
    assert all(neuron.activation.differentiable for neuron in model.network.neurons.values())
    assert model.evaluate(table).accuracy == 1
    assert model.history.stop_reason == "exact"


def test_steep_twins_compute_what_step_sign_distance_and_winner_units_did():
    rng = np.random.default_rng(0)
    network = ng.Network({"x": 2})
    hidden = [
        network.add_neuron("step", ["x", network.add_squared_norm()], weights=[1, 0, -1], bias=0.5),
        network.add_neuron("sign", ["x"], centre=[0.5, 0], bias=-1),
        network.add_neuron("sign", ["x"], weights=[1, -1]),
    ]
    network.set_outputs(network.add_layer("winner", hidden, np.eye(3) * [3, 1, 2], np.zeros(3), group="classes"))
    inputs = rng.normal(size=(200, 2))
    hard = ng.toolkit.run(ng.toolkit.compile_plan(network), inputs)
    task = ng.Task("classification", inputs, hard, np.ones(200), exact=True)
    steep = next(Smooth(gain=1e6).refine(network, task, rng))
    assert [n.activation.name for n in steep.neurons.values()] == ["logistic", "tanh", "tanh", *["softmax"] * 3]
    assert hard.any(axis=0).all()
    np.testing.assert_allclose(ng.toolkit.run(ng.toolkit.compile_plan(steep), inputs), hard, atol=1e-6)


@pytest.mark.filterwarnings("ignore:Refining with .* changed nothing")
def test_smoothing_lowers_the_error_on_new_rows():
    gains = []
    for rng in map(np.random.default_rng, range(4)):  # on any one table, held-out rows may turn it down
        X = rng.normal(size=(4100, 12))
        rows = pd.DataFrame(X).assign(y=X.sum(axis=1) + rng.normal(0, 2, len(X)) > 0)
        table, test = rows[:100], rows[100:]
        hard = ng.fit({"version": 1, "strategy": "tower", "rule": "pocket"}, table=table)
        smooth = fit(table, "tower")
        assert smooth.network.n_parameters == hard.network.n_parameters
        gains.append(smooth.evaluate(test).accuracy - hard.evaluate(test).accuracy)
    assert np.mean(gains) > 0.005


def test_the_coder_cuts_real_columns_at_quantiles_and_two_valued_ones_once():
    inputs = np.column_stack([np.arange(100.0), np.arange(100) % 2, np.zeros(100)])
    coder = Smooth(bits=3).input_layer(
        ng.Network({"x": 3}), ng.Task("classification", inputs, inputs[:, :1], np.ones(100))
    )
    cuts = [(*neuron.sources, -neuron.bias) for neuron in coder.neurons.values()]
    assert cuts == [("x.1", 24.5), ("x.1", 49.5), ("x.1", 74.5), ("x.2", 0.5)]


@pytest.mark.parametrize(("strategy", "classes"), [("tower", 2), ("netlines", 3), ("netspheres", 2)])
def test_with_bits_only_the_coder_reads_the_inputs(strategy, classes, tmp_path):
    table = rings(0, 120, classes, noise=0)
    model = fit(table, strategy, {"name": "smooth", "bits": 4, "epochs": 20}, max_neurons=20)
    network = model.network
    assert {network[name].role for source in network.inputs for name in network.graph.successors(source)} == {"coder"}
    assert network.n_neurons <= 20
    assert "coder" in model.history.roles
    model.save(tmp_path / "model.json")
    np.testing.assert_array_equal(ng.load(tmp_path / "model.json").outputs(table), model.outputs(table))
    assert model.evaluate(table).accuracy > table.ring.value_counts(normalize=True).max() + 0.1


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"strategy": "widen", "refine": ["smooth"]}, r"refine\[0\]: smooth cannot follow widen: it needs threshold"),
        ({"strategy": "sgnt", "refine": ["smooth"]}, "smooth cannot follow sgnt"),
        ({"strategy": "tower", "refine": ["smooth", "smooth"]}, r"refine\[1\]"),
        ({"refine": [{"name": "smooth", "bits": 2}], "stop": {"exact": True}}, "rules out an exact fit"),
    ],
)
def test_it_is_refused_before_the_data_is_read(spec, message):
    with pytest.raises(ng.SpecError, match=message):
        ng.fit({"version": 1, "data": {"file": "absent.csv"}, **spec})


def test_a_threshold_on_a_look_up_becomes_smooth():
    network = ng.Network(["x"])
    network.set_outputs([network.add_neuron("step", ["x"], weights=[-1, 2, -3], look_up=True, name="y")])
    task = ng.Task("classification", np.arange(3.0)[:, None], np.array([[0.0], [1], [0]]), np.ones(3))
    smooth = next(Smooth(weight_decay=0.01).refine(network, task, np.random.default_rng(0)))
    assert (smooth["y"].activation.name, smooth["y"].look_up, task.error(smooth)) == ("logistic", True, 0)

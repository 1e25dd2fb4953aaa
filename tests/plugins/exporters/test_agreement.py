"""onnxruntime and the compiled C against the executor."""

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from tests.exported import (
    RowRefused,
    assert_agrees,
    has_tree,
    model_of,
    regression_on,
    run_c,
    run_onnx,
)
from tests.random_networks import REGISTRY, random_network
from tests.trained import cases, new_rows, trained

pytestmark = [
    pytest.mark.parametrize("run", [run_c, run_onnx], ids=["c", "onnx"]),
    pytest.mark.filterwarnings("ignore:column .* not seen in training"),
    pytest.mark.filterwarnings("ignore:Values outside the training range"),
]


@pytest.mark.parametrize("seed", range(12))
def test_random_dags_give_the_executors_values(run, seed, tmp_path):
    rng = np.random.default_rng(seed)
    model = model_of(random_network(rng, look_ups=seed % 2))
    assert_agrees(run, model, rng.normal(size=(100, model.plan.n_inputs)), tmp_path)


@pytest.mark.parametrize("task", ["clustering", "multilabel"])
@pytest.mark.parametrize("seed", [20, 21])
def test_any_outputs_are_decided_as_the_model_decides(run, seed, task, tmp_path):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    network.set_outputs([str(name) for name in rng.permutation(network.outputs)])
    model = model_of(network, task)
    assert_agrees(run, model, rng.normal(size=(100, model.plan.n_inputs)), tmp_path)


@pytest.mark.parametrize(("strategy", "case"), cases())
def test_every_strategy_and_task_with_gaps_and_unseen_categories(run, strategy, case, tmp_path):
    assert_agrees(run, trained(strategy, case), new_rows(), tmp_path)


def every_kind_of_column():
    columns = [
        {"kind": "number", "name": "size", "fill": 49.0, "offset": 50.0, "scale": 10.0},
        {"kind": "category", "name": "soil", "categories": ["Sand", "clay", "lœss"]},
        {"kind": "unused", "name": "constant"},
        {"kind": "number", "name": "income", "fill": 1.0, "log_scale": {"centre": 2.0, "spread": 3.0}, "scale": 2.0},
        {"kind": "category", "name": "wet", "categories": ["no", "yes"], "signed": True},
        {"kind": "date", "name": "day", "fill": 18_600.0, "offset": 18_700.0, "scale": 250.0},
        {"kind": "number", "name": "flag", "fill": 0.5, "offset": 0.5, "scale": 0.5},
    ]
    targets = [{"name": f"y{n}", "offset": -3.0 * n, "scale": n + 1.0} for n in range(8)]
    order = ["wet", "income", "flag", "soil", "day", "size"]
    network = ng.Network({"x": 8}, REGISTRY)
    network.set_outputs(network.add_layer("linear", ["x"], np.eye(8), np.zeros(8)))
    encoding = {"task": "regression", "columns": columns, "targets": targets, "order": order}
    return ng.Model(network, ng.toolkit.Encoding.model_validate(encoding))


@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-12), ("float32", 1e-5)])
def test_every_kind_of_column_is_encoded_as_the_model_encodes_it(run, precision, tolerance, tmp_path):
    assert_agrees(run, every_kind_of_column(), new_rows(), tmp_path, tolerance, precision=precision)


def test_a_spelling_counts_only_where_the_model_takes_it(run, tmp_path):
    column = {"kind": "category", "name": "c", "categories": ["3", "ab", "AB", "Null", "x"]}
    network = ng.Network({"x": 5}, REGISTRY)
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[1, 2, 3, 4, 5])])
    model = regression_on(network, [column])
    rows = pd.DataFrame({"c": ["3", "3.0", "ab", "AB", "Ab", "Null", "null", "NULL", "X", "a", "abc", None]})
    assert run(model, rows, tmp_path)[1].ravel().tolist() == [1, 1, 2, 3, 0, 4, 0, 0, 5, 0, 0, 0]


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_row_that_the_model_refuses_is_refused(run, value, tmp_path):
    model, rows = ng.load("xor"), np.array([[0, 1], [1, value]])
    with pytest.raises(ng.DataError):
        model.predict(rows)
    with pytest.raises(RowRefused):
        run(model, rows, tmp_path)


def test_near_ties_go_to_the_first_in_groups_trees_and_decisions(run, tmp_path):
    """Each pair's second neuron leads by x: within the tolerance for the first rows, beyond it for the last."""
    network = ng.Network(["x"], REGISTRY)

    def pair(activation, **fields):
        return [network.add_neuron(activation, ["x"], weights=[weight], bias=1, **fields) for weight in (0, 1)]

    group, root = pair("winner", group="flat"), pair("winner", group="root")
    leaves = pair("winner", group="below", gate=root[0])
    network.set_outputs([group[1], network.add_neuron("linear", [root[1], *leaves], weights=[4, 1, 2])])
    rows = np.array([[0], [1e-12], [9e-10], [2e-9]])
    assert has_tree(model_of(network))
    assert run(model_of(network), rows, tmp_path)[1].tolist() == [[0, 1], [0, 1], [0, 1], [1, 4]]
    network.set_outputs(pair("linear"))
    assert run(model_of(network, "clustering"), rows, tmp_path)[0].ravel().tolist() == ["0", "0", "0", "1"]


def test_a_single_cluster_is_certain(run, tmp_path):
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("logistic", ["x"], weights=[1])])
    assert_agrees(run, model_of(network, "clustering"), np.array([[-1.0], [2.0]]), tmp_path)


def test_a_threshold_sees_a_columns_exact_code(run, tmp_path):
    """49 * (1 / 49) is less than 1."""
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("step", ["x"], weights=[1], bias=-1)])
    columns = [{"kind": "number", "name": "x", "offset": 49.0, "scale": 49.0}]
    model = regression_on(network, columns)
    assert run(model, np.array([[0.0], [98.0]]), tmp_path)[1].tolist() == [[0], [1]]


def test_neurons_with_no_sources_or_no_weights_keep_their_bias(run, tmp_path):
    network = ng.Network(["x"], REGISTRY)
    constant, idle = network.add_neuron("tanh", bias=0.5), network.add_neuron("step", ["x"])
    network.set_outputs([constant, idle, network.add_neuron("relu", ["x", constant], weights=[1, 0])])
    assert_agrees(run, model_of(network), np.array([[-1.0], [0.0], [2.0]]), tmp_path)


def forest(rng, n_trees, depth, width=4, n_classes=10):
    """Prototype trees of uneven shape, whose leaves vote for a class."""
    network, winner = ng.Network({"x": width}, REGISTRY), ng.toolkit.Winner()
    neurons, votes = {}, [[] for _ in range(n_classes)]

    def branch(gate, group, centre, level):
        for child in range(rng.integers(2, 5)):
            name, own = f"{group}.{child}", centre + rng.normal(size=width) * 0.7**level
            neurons[name] = ng.Neuron(winner, ("x",), centre=own, gate=gate, group=group)
            if level < depth and (level == 1 or rng.random() < 0.9):
                branch(name, name, own, level + 1)
            else:
                votes[rng.integers(n_classes)].append(name)

    for tree in range(n_trees):
        branch(None, f"tree{tree}", np.zeros(width), 1)
    linear = network.activation("linear")
    outputs = {f"y{n}": ng.Neuron(linear, own, np.full(len(own), 1 / n_trees)) for n, own in enumerate(votes)}
    network.add_neurons(neurons | outputs)
    network.set_outputs(list(outputs))
    return model_of(network, labels=list(range(n_classes)))


def test_an_ensemble_of_trees_weighs_little_more_than_its_prototypes(run, tmp_path):
    rng = np.random.default_rng(0)
    model = forest(rng, n_trees=3, depth=6)
    assert_agrees(run, model, rng.normal(size=(300, 4)), tmp_path)
    nodes = model.network.n_neurons
    exported = model.export(tmp_path / ("net.c" if run is run_c else "net.onnx"))
    assert nodes > 1000
    assert nodes * 4 * 8 * 0.95 < exported.weight_bytes < nodes * (4 * 8 + 16)
    assert (exported.scratch_bytes or 0) < 500


@pytest.mark.parametrize("seed", [3, 5, 8])
def test_float32_stays_close(run, seed, tmp_path):
    rng = np.random.default_rng(seed)
    model = model_of(random_network(rng))
    assert_agrees(run, model, rng.normal(size=(50, model.plan.n_inputs)), tmp_path, 1e-4, precision="float32")

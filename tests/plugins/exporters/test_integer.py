"""Integer C on this machine, against the model."""

import itertools
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from tests.exported import (
    SANITISED,
    build,
    curved_model,
    hostile_model,
    model_of,
    readings_of,
    regression_on,
    run_integer,
)
from tests.programs import program
from tests.random_networks import REGISTRY, random_network
from tests.trained import cases, new_rows, trained

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def decisions(model, rows):
    return model.encoding.decide(model.outputs(rows))


def assert_close(model, rows, folder, precision, most_changed, **options):
    answers = run_integer(model, readings_of(model, rows, folder, precision, **options), folder)
    expected = decisions(model, rows)
    allowed = 0
    if model.encoding.task == "regression":
        units = re.findall(r"#define NET_TARGET_UNIT_\w+ (.*)", (folder / "net.h").read_text())
        answers = answers * np.array(units, dtype=float)
        scales = np.maximum(expected.std(axis=0), [target.scale for target in model.encoding.targets])
        allowed = scales * {"int8": 0.08, "int16": 0.002}[precision]
    assert (np.abs(answers - expected) > allowed).any(axis=1).mean() <= most_changed


@pytest.mark.parametrize(("strategy", "case"), cases())
def test_every_strategy_and_task_with_gaps_and_unseen_categories(strategy, case, tmp_path):
    precision = "int16" if strategy == "kolmogorov" else "int8"
    assert_close(trained(strategy, case), new_rows(), tmp_path, precision, 0.04)


def test_curves_of_curves_magnify_rounding_and_are_refused_in_int8(tmp_path):
    with pytest.raises(ng.OutputError, match="Use int16"):
        trained("kolmogorov", "regression").export(tmp_path / "net.c", precision="int8")


@pytest.mark.parametrize(("precision", "ceiling", "tolerance"), [("int8", 100, 0.02), ("int16", 10_000, 0.001)])
def test_an_exponential_keeps_its_small_values_and_saturates(precision, ceiling, tolerance, tmp_path):
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("exp", ["x"], weights=[1])])
    model = regression_on(network, [{"kind": "number", "name": "x"}])
    rows = pd.DataFrame({"x": np.arange(-80, 120) / 4})
    answers = run_integer(model, readings_of(model, rows, tmp_path, precision), tmp_path)[:, 0]
    unit = float(re.findall(r"#define NET_TARGET_UNIT_\w+ (.*)", (tmp_path / "net.h").read_text())[0])
    np.testing.assert_allclose(answers * unit, np.minimum(np.exp(rows["x"]), ceiling), tolerance, tolerance)
    assert f"saturates at {ceiling:,}" in " ".join(model.export(tmp_path / "net.c", precision=precision).notes)


def test_counts_fit_in_bytes_and_an_exposure_is_refused_with_a_remedy(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=400), "years": rng.uniform(1, 3, 400)})
    rows["claims"] = rng.poisson(rows["years"] * np.exp(np.sin(2 * rows["x"]) + 2))
    settings = {"data.loss": "poisson", "stop.max_bytes": 500}
    assert_close(ng.fit(rows, settings), rows, tmp_path, "int8", 0.04)
    with pytest.raises(ng.NeurogrowError, match=r"exposure \('years'\).*--precision float32"):
        ng.fit(rows, settings | {"data.exposure": "years"})


@pytest.mark.parametrize("precision", ["int8", "int16"])
def test_curves_look_ups_and_every_kind_of_input(precision, tmp_path):
    model, rows = curved_model()
    assert_close(model, rows, tmp_path, precision, 0)


@pytest.mark.parametrize("precision", ["int8", "int16"])
def test_a_dates_cycles_go_on_long_after_training(precision, tmp_path):
    model, rows = curved_model()
    assert_close(model, rows.assign(day=rows["day"] + pd.Timedelta(days=36_000)), tmp_path, precision, 0)


def quantisable(seed):
    """The first random network from this seed on that is not refused."""
    for number in itertools.count(seed):
        network = random_network(np.random.default_rng(number))
        gates = {network[neuron.gate].activation.name for neuron in network.neurons.values() if neuron.gate}
        if not {"tanh"} & gates and all(neuron.activation.name != "softmax" for neuron in network.neurons.values()):
            break
    return model_of(network)


@pytest.mark.parametrize("seed", range(0, 160, 20))
def test_random_dags_give_the_executors_values(seed, tmp_path):
    model = quantisable(seed)
    assert_close(model, np.random.default_rng(seed).normal(size=(200, model.plan.n_inputs)), tmp_path, "int16", 0.01)


@pytest.mark.parametrize("precision", ["int8", "int16"])
def test_the_worst_rows_overflow_nothing(precision, tmp_path):
    """Every weight pulls one way, so that rows at the ends of the type reach the bound of each sum."""
    network = ng.Network({"x": 600}, REGISTRY)
    first = network.add_layer("relu", ["x", network.add_squared_norm()], np.ones((2, 601)), np.ones(2))
    network.set_outputs([network.add_neuron("linear", [*first, "x"], weights=np.full(602, sign)) for sign in (-9, 9)])
    model = model_of(network)
    most = np.iinfo(readings_of(model, np.zeros((1, 600)), tmp_path, precision).dtype)
    rows = np.repeat(np.array([[most.max], [-most.max], [0]], most.dtype), 600, axis=1)
    answers = run_integer(model, rows, tmp_path, SANITISED)
    assert (answers[:2, 1] > 1000 * abs(answers[2, 1])).all()
    np.testing.assert_allclose(answers[:2, 0], -answers[:2, 1], rtol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_threshold_networks_with_whole_weights_are_exact(seed, tmp_path):
    rng, network = np.random.default_rng(seed), ng.Network({"x": 4}, REGISTRY)
    sources = ["x"]
    for activation in ["step", "sign"] * 4:
        weights = rng.integers(-4, 5, network.width(*sources)) * [1, 31, 1000][seed]
        weights[0] += seed == 1
        sources = [*sources, network.add_neuron(activation, sources, weights=weights, bias=rng.integers(-4, 5) / 2)]
    network.set_outputs(sources[1:])
    rows = np.array(list(itertools.product([-32767, -2, -1, 0, 1, 2, 32767], repeat=4)))
    model = model_of(network, "multilabel")
    assert (readings_of(model, rows, tmp_path, "int8") == rows).all()
    np.testing.assert_array_equal(run_integer(model, rows.astype(np.int16), tmp_path), decisions(model, rows))


def test_a_tie_on_two_valued_columns_is_exact(tmp_path):
    network = ng.Network({"x": 2}, REGISTRY)
    network.set_outputs([network.add_neuron("step", ["x"], weights=[sign * 3, sign * 3]) for sign in (-1, 1)])
    coding = {"kind": "number", "two_valued": True}
    columns = [
        coding | {"name": str(h), "fill": h, "offset": h, "scale": h, "limits": [-h, 3 * h]} for h in (0.5, 24.5)
    ]
    targets = [{"name": name, "labels": [0, 1]} for name in "ab"]
    model = ng.Model(network, ng.toolkit.Encoding(task="multilabel", columns=columns, targets=targets))
    rows = pd.DataFrame(itertools.product([0, 1, np.nan], [0, 49, np.nan]), columns=["0.5", "24.5"])
    assert_close(model, rows, tmp_path, "int8", 0)
    assert "#define NET_UNIT_0_5 1.0\n" in (tmp_path / "net.h").read_text()


def test_a_missing_reading_is_refused_where_the_model_refuses_it(tmp_path):
    model = ng.load("xor")
    rows = readings_of(model, np.array([[0, 1], [1, 1]]), tmp_path, "int8")
    rows[1, 1] = -32768
    assert run_integer(model, rows, tmp_path).tolist() == [[1], [-1]]


def test_a_worst_case_that_costs_the_resolution_is_pointed_out(tmp_path):
    network = ng.Network(["x"], REGISTRY)
    square = network.add_neuron("relu", [network.add_squared_norm()], centre=[0], name="square")
    network.set_outputs([square])
    for precision, told in (("int8", True), ("int16", False)):
        notes = model_of(network).export(tmp_path / "net.c", precision=precision).notes
        assert any("'square' can grow so large" in note for note in notes) == told


@pytest.mark.parametrize("activation", ["linear", "tanh"])
def test_a_network_that_reads_no_column_keeps_its_bias(activation, tmp_path):
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron(activation, bias=0.5)])
    model = regression_on(network, [{"kind": "number", "name": "x", "fill": 0.0}])
    assert_close(model, [[1.0]], tmp_path, "int8", 0)


@pytest.mark.parametrize("weight", [-1e-12, 1e-12])
def test_a_competitor_that_is_too_small_for_the_others_scale_is_0(weight, tmp_path):
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[own]) for own in (weight, 1)])
    model = model_of(network, "clustering")
    readings = readings_of(model, np.array([[-30], [-0.1], [0], [0.1], [30]]), tmp_path, "int8")
    assert run_integer(model, readings, tmp_path, SANITISED).ravel().tolist() == [0, 0, 0, 1, 1]


def test_units_can_be_chosen(tmp_path):
    model, rows = curved_model()
    assert_close(model, rows, tmp_path, "int8", 0, units={"size": 1e-5})
    header = (tmp_path / "net.h").read_text()
    assert "#define NET_UNIT_SIZE 1e-05\n" in header
    assert "typedef int32_t net_reading;" in header


def test_an_activation_needs_only_its_value(tmp_path):
    class Cube(ng.Activation):
        name = "cube"

        def value(self, field):
            return field**3

    network = ng.Network(["x"], ng.Registry([Cube]))
    network.set_outputs([network.add_neuron("cube", [network.add_neuron("tanh", ["x"], weights=[1])], weights=[2])])
    assert_close(model_of(network), np.linspace(-3, 3, 50)[:, None], tmp_path, "int8", 0)


def refused(kind):
    network = ng.Network(["a", "b"], REGISTRY)
    if kind == "softmax":
        last = [network.add_neuron("softmax", [source], weights=[1], group="g", name=f"n{source}") for source in "ab"]
    elif kind == "gate":
        last = [network.add_neuron("relu", ["a"], weights=[1], gate=network.add_neuron("tanh", ["b"]), name="na")]
    else:
        last = [network.add_neuron("step", ["a", "b"], weights=[1000, 1], name="na")]
    network.set_outputs(last)
    return model_of(network, "multilabel")


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("softmax", {}, r"'softmax' \(of the neuron 'na'\) has no integer form"),
        ("gate", {}, "'na' is gated by a smooth one"),
        ("large", {}, "'na' are too large to stay exact in int8"),
        ("large", {"units": {"c": 1.0}}, "names 'c', which is not one of"),
        ("large", {"units": {"x1": 1e-12}}, "'x1' needs readings of more than 32 bits"),
        ("large", {"units": {"x1": 1.0}, "precision": "float32"}, "`units` are for int8 and int16"),
    ],
)
def test_what_integers_cannot_do_is_refused_by_name(kind, options, message, tmp_path):
    with pytest.raises(ng.OutputError, match=message):
        refused(kind).export(tmp_path / "net.c", **{"precision": "int8"} | options)
    assert not list(tmp_path.iterdir())


def test_names_stay_text(tmp_path):
    model, rows = hostile_model()
    assert_close(model, rows, tmp_path, "int8", 0)


def test_the_reported_bytes_are_those_that_the_compiler_lays_out(tmp_path):
    exported = curved_model()[0].export(tmp_path / "net.c", precision="int8")
    build(tmp_path, "-c", "net.c")
    listed = subprocess.check_output([program("nm"), "-S", "net.o"], cwd=tmp_path, text=True)
    assert exported.weight_bytes == sum(int(size, 16) for size in re.findall(r" (\w+) r ", listed))
    assert f"value v[{exported.scratch_bytes // 2}]" in (tmp_path / "net.c").read_text()


def test_the_check_counts_the_rows_that_rounding_changes(tmp_path):
    program("cc")
    check = ng.load("xor").export(tmp_path / "net.c", precision="int8", check=[[0, 1], [0.4, 0.4], [1, 1]]).check
    assert check.changed == [2]
    model, rows = curved_model()
    check = model.export(tmp_path / "net.c", precision="int16", check=rows).check
    assert check.changed == []
    assert 0 < check.largest_change < 0.01 * model.encoding.targets[0].scale

import numpy as np
import pytest
from scipy import special

import neurogrow as ng
from neurogrow.testing import check_activation
from tests.exported import model_of, run_c, run_onnx
from tests.random_networks import REGISTRY
from tests.toys import Cube

KINDS = REGISTRY.all(ng.Activation)
WITH_OPTIONS = [KINDS["logistic"](slope=2.5), KINDS["gaussian"](squared=True)]
ALL = [kind() for kind in KINDS.values()] + WITH_OPTIONS
FINITE = [activation for activation in ALL if activation.name != "exp"]
"""Those that no field makes overflow."""
FIELDS = np.random.default_rng(0).normal(size=(20, 3)) * 2
EXTREMES = np.array([[0, 0, -1e-30], [1e-30, 1e-6, -2e-5], [-50, -60, -40], [800, -800, 30], [1e15, -1e15, 0]])


def each(activations):
    return pytest.mark.parametrize("activation", activations, ids=repr)


def slopes(function, field):
    """Central differences of each row's `function` by each of its fields."""
    steps = 1e-6 * np.eye(field.shape[1])
    return np.column_stack([(function(field + step) - function(field - step)) / 2e-6 for step in steps])


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("logistic", special.expit),
        ("softmax", lambda field: special.softmax(field, axis=1)),
        ("gaussian", lambda field: np.exp(-(field**2) / 2)),
        ("relu", lambda field: field * (field > 0)),
        ("step", lambda field: np.heaviside(field, 1)),
        ("sign", lambda field: 2 * np.heaviside(field, 1) - 1),
        ("winner", lambda field: np.eye(3)[field.argmax(axis=1)]),
    ],
)
def test_values_keep_their_relative_accuracy_in_the_tails(name, oracle):
    field = np.vstack([FIELDS, EXTREMES])
    np.testing.assert_allclose(KINDS[name]().value(field), oracle(field), rtol=1e-12)


@each(FINITE)
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_extreme_fields_give_finite_values_of_their_own_type(activation, dtype):
    field = EXTREMES.astype(dtype)
    field.flags.writeable = False
    value = activation.value(field)
    assert value.dtype == dtype
    assert np.isfinite(value).all()


@each(WITH_OPTIONS)
def test_options_keep_the_contract(activation):
    check_activation(activation)


@each([activation for activation in ALL if activation.probabilistic])
def test_cross_entropy_is_that_of_the_output_read_as_a_probability(activation):
    targets = np.eye(3)[np.arange(len(FIELDS)) % 3]
    low, high = activation.levels
    chance = (activation.value(FIELDS) - low) / (high - low)
    surprise = targets * -np.log(chance) + (0 if activation.joint else (1 - targets) * -np.log1p(-chance))
    loss, slope = activation.cross_entropy(FIELDS, targets)
    np.testing.assert_allclose(loss, surprise.sum(axis=1), rtol=1e-8)
    np.testing.assert_allclose(slope, slopes(lambda f: activation.cross_entropy(f, targets)[0], FIELDS), atol=1e-7)
    assert np.isfinite(activation.cross_entropy(EXTREMES, targets[:5])[0]).all()


def test_a_gaussian_distance_unit_does_not_square_its_distance_again():
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("gaussian", ["x"], centre=[1.0])])
    assert model_of(network).predict([[3.0]]) == pytest.approx(np.exp(-2))


def side_by_side(activations):
    network = ng.Network({"x": 3}, REGISTRY)
    layers = [
        network.add_layer(a, ["x"], np.eye(3), np.zeros(3), group=a.name if a.joint else None) for a in activations
    ]
    network.set_outputs([name for layer in layers for name in layer])
    return model_of(network)


def test_the_sql_forms_are_the_same_functions(tmp_path):
    assert side_by_side(ALL).export(tmp_path / "net.sql", check=FIELDS).check.largest_change < 1e-9


@pytest.mark.parametrize("run", [run_c, run_onnx])
@pytest.mark.parametrize(("precision", "tolerance"), [("float64", 1e-14), ("float32", 1e-6)])
@pytest.mark.parametrize(("activations", "field"), [(ALL, FIELDS), (FINITE, EXTREMES)], ids=["usual", "extreme"])
def test_the_exported_forms_are_the_same_functions(run, precision, tolerance, activations, field, tmp_path):
    field = field.astype(precision).astype(float)
    expected = np.hstack([activation.value(field) for activation in activations])
    values = run(side_by_side(activations), field, tmp_path, precision)[1]
    np.testing.assert_allclose(values, expected, rtol=tolerance, atol=tolerance)
    sure = np.abs(expected) > 1e-30  # a small output may still open a gate
    np.testing.assert_array_equal(np.sign(values)[sure], np.sign(expected)[sure])


class Leaky(KINDS["relu"]):
    name = "leaky"

    def value(self, field):
        return np.maximum(field, field / 10)


@each([Cube(), Leaky()])
@pytest.mark.parametrize(("file", "form"), [("net.c", "C"), ("net.onnx", "ONNX"), ("net.sql", "SQL")])
def test_one_with_no_form_of_its_own_is_refused_by_name(activation, file, form, tmp_path):
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron(activation, ["x"], name="y")])
    with pytest.raises(ng.OutputError, match=f"'{activation.name}' .*'y'.* has no {form} form"):
        model_of(network).export(tmp_path / file)
    assert not list(tmp_path.iterdir())

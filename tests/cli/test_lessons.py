"""What a course asks `fit` to show."""

import re

import pytest

import neurogrow as ng


def test_collapsing_shows_the_matrix_product():
    network = ng.Network(["a", "b"])
    network.add_neuron("linear", weights={"a": 1, "b": 2}, name="h1")
    network.add_neuron("linear", weights={"a": 3, "b": 4}, name="h2")
    network.set_outputs([network.add_neuron("linear", weights={"h1": 5, "h2": 6}, name="y")])
    collapse = network.registry.find("refiner", "collapse")()
    after = next(collapse.refine(network.copy(), None, None))
    matrices = " ".join(collapse.describe(network, after).split())
    assert matrices.endswith("W2 (1×2) 5.000 6.000 W1 (2×2) 1.000 2.000 3.000 4.000 W (1×2) 23.000 34.000")
    assert after["y"].weights.tolist() == [23, 34]
    network.connect("a", "y", 1)
    assert "product" not in collapse.describe(network, next(collapse.refine(network.copy(), None, None)))


def test_a_formula_s_value_is_printed_with_both_counts(cli):
    told = cli("fit", "gpe").err
    pattern = r"GPE is (\S+), .* error of (\S+) and 61 parameters, of which (\S+) are effective"
    value, error, effective = map(float, re.search(pattern, told).groups())
    assert 2 < effective < 15
    assert value == pytest.approx(error * (100 + effective) / (100 - effective), rel=0.005)


def test_layers_end_in_logistic_outputs_under_squared_error():
    settings = {"strategy": {"name": "fixed", "output_activation": "logistic"}, "rule.loss": "squared"}
    model = ng.fit("fixed", settings)
    assert [model.network[name].activation.name for name in model.network.outputs] == ["logistic"] * 3
    assert model.evaluate("iris").accuracy > 0.9
    assert model.predict_proba("iris").sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(("example", "cause"), [("approximation", "is for labels"), ("delta", "these are step")])
def test_an_output_activation_is_never_ignored(example, cause):
    with pytest.raises(ng.TrainingError, match=cause):
        ng.fit(example, {"strategy": {"name": "fixed", "output_activation": "logistic"}})


def test_binarise_then_train_is_found_by_that_name(cli):
    assert "write `smooth`" in cli("fit", "iris", "--refine", "binarise").err
    assert "binarise-then-train" in cli("examples").out

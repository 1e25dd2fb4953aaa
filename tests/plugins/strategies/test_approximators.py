"""Kolmogorov networks and splitting, and the helpers on which they stand."""

import numpy as np
import pytest

import neurogrow as ng
from neurogrow.testing import check_strategy
from neurogrow.toolkit import add_outputs, loss_gradient
from neurogrow_plugins.strategies.kolmogorov import Kolmogorov, add_term, place_knots
from neurogrow_plugins.strategies.splitting import Splitting, split, splitting_matrix


def small(kind, n_outputs):
    rng = np.random.default_rng(0)
    targets = rng.normal(size=(40, 1)) if kind == "regression" else np.eye(3)[rng.integers(3, size=40), :n_outputs]
    task = ng.Task(kind, rng.normal(size=(40, 2)), targets, rng.uniform(0.5, 2, 40))
    network = ng.Network(["a", "b"])
    hidden = network.add_layer("tanh", ["a", "b"], rng.normal(size=(2, 2)), rng.normal(size=2))
    for output in add_outputs(network, task, hidden):
        network.set_weights(output, rng.normal(size=2), 0.1)
    return network, task


def loss(network, task):
    objective = ng.Objective(network, network.outputs, task, compiled=False)
    return objective(objective.start)[0]


@pytest.mark.parametrize(("kind", "n_outputs"), [("regression", 1), ("classification", 1), ("classification", 3)])
def test_a_split_changes_the_loss_as_its_matrix_says(kind, n_outputs):
    network, task = small(kind, n_outputs)
    name, offset, before = network.hidden[1], 1e-3 * np.array([0.5, -1, 2]), loss(network, task)
    slopes = loss_gradient(network, task, network.hidden)[:, 1]
    matrix = splitting_matrix(network, name, task.augmented(network, network.inputs), slopes)
    split(network, name, offset)
    assert loss(network, task) - before == pytest.approx(offset @ matrix @ offset / 2, rel=1e-3)


def test_a_new_term_and_finer_knots_keep_the_function():
    (network, task), rng = small("regression", 1), np.random.default_rng(1)
    before = task.outputs(network)
    add_term(network, task, 5, rng)
    assert task.outputs(network) == pytest.approx(before)
    curves = "inner1", "inner2", "outer1"
    for name in curves:
        network.set_weights(name, rng.normal(size=5), 0)
    place_knots(network, task, "outer1", 5)
    before = task.outputs(network)
    for name in curves[::-1]:
        place_knots(network, task, name, 9)
    assert task.outputs(network) == pytest.approx(before, abs=1e-5)
    assert [len(network[name].knots) for name in curves] == [9, 9, 9]


def test_kolmogorov_ends_at_2n_plus_1_terms():
    spec = {"data": {"dataset": "sine"}, "strategy": {"name": "kolmogorov", "max_knots": 5}, "rule": {"epochs": 5}}
    assert [step.neurons for step in ng.fit(spec, {"stop.patience": 9}).history.search] == [4, 7, 10]


@pytest.mark.parametrize("name", ["kolmogorov", "splitting"])
def test_it_approximates_a_smooth_function_of_two_inputs(name):
    model = ng.fit({"data": {"dataset": "saddle"}, "strategy": name, "stop": {"max_neurons": 13}})
    x, y = np.random.default_rng(1).uniform(-1, 1, (2, 500))
    assert model.evaluate({"x": x, "y": y, "z": np.exp(np.sin(np.pi * x) + y**2)}).r2 > 0.99


def test_the_kolmogorov_example_finds_that_one_term_is_enough():
    network = ng.fit("kolmogorov").network
    assert len(network[network.outputs[0]].sources) == 1


@pytest.mark.parametrize("strategy", [Kolmogorov, Splitting])
def test_it_keeps_the_contract(strategy):
    check_strategy(strategy)


def test_splitting_refuses_units_with_no_second_derivative():
    with pytest.raises(ng.TrainingError, match="relu has none"):
        ng.fit("splitting", {"strategy.activation": "relu"})

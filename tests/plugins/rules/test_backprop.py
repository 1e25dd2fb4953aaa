import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import neurogrow as ng
from neurogrow.gradient import program
from neurogrow_plugins.activations.smooth import Logistic, Tanh
from neurogrow_plugins.rules.backprop import Backprop
from tests.random_networks import REGISTRY

BUILT_IN = "tanh", "relu", "gaussian", "softmax", Logistic(slope=1.7), "linear"


def problem(output, rows=150, hidden=BUILT_IN):
    """A DAG with skip edges and scattered sources, and weighted rows for it to learn."""
    rng = np.random.default_rng(0)
    network = ng.Network({"x": 3}, REGISTRY)
    nodes = ["x"]

    def add(activation, sources, size):
        weights = rng.normal(0, 0.5, (size, network.width(*sources)))
        group = network.new_name("group") if activation == "softmax" else None
        return network.add_layer(activation, sources, weights, rng.normal(0, 0.5, size), group=group)

    for activation in hidden:
        nodes += add(activation, [name for name in nodes if name == nodes[-1] or rng.random() < 0.5], 2)
    network.set_outputs(add(output, nodes, 3)[::-1])
    inputs = rng.normal(size=(rows, 3))
    noisy = inputs + rng.normal(size=(rows, 3))
    kind, targets = {
        "linear": ("regression", noisy),
        "softmax": ("classification", np.eye(3)[noisy.argmax(axis=1)]),
    }.get(output, ("multilabel", (noisy > 0).astype(float)))
    return network, ng.Task(kind, inputs, targets, rng.uniform(0.5, 2, rows))


def trained(network, task, neurons=None, **options):
    network = network.copy()
    Backprop(**options).train(network, neurons or list(network.neurons), task, np.random.default_rng(0))
    return network


def parameters(network):
    return np.concatenate([np.append(neuron.weights, neuron.bias) for neuron in network.neurons.values()])


OUTPUTS = [("linear", None), ("softmax", None), ("softmax", "squared"), (Logistic(slope=0.6), None), ("tanh", None)]


@pytest.mark.parametrize(("output", "loss"), OUTPUTS)
@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "sgd", "batch_size": 1, "learning_rate": 0.005},
        {"optimizer": "sgd", "batch_size": "full", "momentum": 0.9},
        {"optimizer": "adam", "batch_size": 32},
    ],
)
def test_the_kernel_agrees_with_numpy(monkeypatch, output, loss, options):
    network, task = problem(output)
    neurons = list(network.neurons)[1:]
    del neurons[4]  # a frozen neuron in a layer with a trained one
    options = options | {"epochs": 3, "weight_decay": 2.0, "loss": loss}
    with monkeypatch.context() as patch:
        patch.setattr(ng.Objective, "_in_numpy", None)  # so that NumPy cannot stand in
        compiled = trained(network, task, neurons, **options)
    monkeypatch.setattr(program, "_has_compiled_form", lambda *_: False)
    plain = trained(network, task, neurons, **options)
    assert np.abs(parameters(plain) - parameters(network)).max() > 0.01
    np.testing.assert_allclose(parameters(compiled), parameters(plain), atol=2e-5)


def test_a_subclass_of_a_built_in_activation_is_trained_by_its_own_maths():
    class Flat(Tanh):
        def derivative(self, field, value):
            return 0 * field

    network, task = problem("linear", hidden=[Flat()])
    after = trained(network, task, epochs=2, weight_decay=0.0)
    assert all(np.array_equal(after[name].weights, network[name].weights) for name in network.hidden)
    assert task.error(after) < task.error(network)


def test_a_distance_unit_moves_to_the_bump_that_it_should_fit():
    inputs = np.linspace(-3, 3, 60)[:, None]
    task = ng.Task("regression", inputs, np.exp(-0.5 * (inputs - 1) ** 2), np.ones(60))
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("gaussian", ["x"], centre=[0.0], name="bump")])
    assert trained(network, task, epochs=200)["bump"].centre == pytest.approx([1], abs=0.01)


def test_one_pattern_moves_the_weights_as_in_the_textbook():
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("logistic", ["x"], weights=[0.3], bias=-0.1, name="y")])
    task = ng.Task("classification", np.array([[2.0]]), np.array([[1.0]]), np.ones(1))
    after = trained(network, task, optimizer="sgd", learning_rate=0.5, epochs=1, loss="squared", weight_decay=0.0)
    y = 1 / (1 + np.exp(-0.5))
    delta = (y - 1) * y * (1 - y)
    np.testing.assert_allclose(parameters(after), [0.3 - 0.5 * delta * 2, -0.1 - 0.5 * delta], rtol=1e-6)


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "lbfgs", "quickprop"])
@pytest.mark.parametrize("output", ["linear", "softmax"])
def test_each_optimiser_reaches_the_optimum_of_a_linear_model(optimizer, output):
    network, task = problem(output, hidden=())
    after = trained(network, task, optimizer=optimizer, weight_decay=5.0)
    if output == "linear":
        peer = Ridge(alpha=5).fit(task.inputs, task.targets, task.weights)
    else:
        peer = LogisticRegression(C=1 / 5, tol=1e-8).fit(task.inputs, task.classes, task.weights)
    np.testing.assert_allclose([after[name].weights for name in after.outputs], peer.coef_, atol=0.02)
    assert after.weight_decay == 5


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("rate", "symptom"), [(3.0, r"epoch \d: the loss rose"), (1e200, "epoch 1: .* no longer finite")]
)
def test_divergence_names_the_epoch_and_leaves_the_network_alone(monkeypatch, compiled, rate, symptom):
    monkeypatch.setattr(program, "_has_compiled_form", lambda *_: compiled)
    network, task = problem("linear", hidden=())
    before = network.neurons
    rule = Backprop(optimizer="sgd", learning_rate=rate, epochs=9, batch_size=75)
    with pytest.raises(ng.TrainingError, match=symptom):
        rule.train(network, network.outputs, task, np.random.default_rng(0))
    assert network.neurons == before


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "lbfgs", "quickprop"])
def test_an_interrupted_run_keeps_what_it_has_learned(optimizer):
    checks = iter(range(10))

    class Impatient(ng.toolkit.Budget):
        def check(self, neurons=0, parameters=0):
            if not neurons and next(checks, None) is None:
                raise KeyboardInterrupt

    network, task = problem("linear")
    before = task.error(network)
    network.budget = Impatient()
    with pytest.raises(KeyboardInterrupt):
        Backprop(optimizer=optimizer, epochs=10**9).train(network, network.outputs, task, np.random.default_rng(0))
    assert task.error(network) < 0.8 * before


def test_the_deadline_is_noticed_after_an_epoch():
    network, task = problem("linear")
    one_epoch = trained(network, task, epochs=1, learning_rate=0.01)
    network.budget = replace(network.budget, deadline=time.monotonic() - 1)
    with pytest.raises(ng.toolkit.BudgetReached, match="max_seconds"):
        Backprop(epochs=10**9, learning_rate=0.01).train(network, list(network.neurons), task, np.random.default_rng(0))
    np.testing.assert_array_equal(parameters(network), parameters(one_epoch))


def test_frozen_neurons_are_computed_once():
    rows = []

    class Counted(Tanh):
        def value(self, field):
            rows.append(len(field))
            return super().value(field)

    network, task = problem("linear", hidden=[Counted()])
    trained(network, task, network.outputs, optimizer="lbfgs")
    assert sum(rows) == len(task)


def test_cross_entropy_is_refused_for_regression():
    with pytest.raises(ng.TrainingError, match="cross-entropy needs labels"):
        trained(*problem("linear"), loss="cross-entropy")


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 0},
        {"momentum": 0.9},
        {"optimizer": "lbfgs", "learning_rate": 0.1},
        {"optimizer": "quickprop", "batch_size": 8},
        {"optimizer": "lbfgs", "falling": True},
    ],
)
def test_an_option_that_would_do_nothing_is_refused(options):
    with pytest.raises(ng.SpecError, match=list(options)[-1]):
        ng.fit(
            {"version": 1, "data": {"dataset": "iris"}, "strategy": "fixed", "rule": {"name": "backprop", **options}}
        )

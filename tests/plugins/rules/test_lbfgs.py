import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import neurogrow as ng
from neurogrow_plugins.rules.backprop import Backprop
from neurogrow_plugins.rules.lbfgs import Lbfgs

KINDS = [("regression", 2), ("classification", 1), ("classification", 3), ("multilabel", 2)]


def problem(kind, outputs, hidden=()):
    """Weighted rows in several blocks, off centre and of unequal spread, and a random network with direct edges."""
    rng = np.random.default_rng(0)
    plain = rng.normal(size=(600, 3))
    targets = np.sin(plain @ rng.normal(size=(3, outputs))) + rng.normal(0, 0.3, (600, outputs))
    if kind != "regression":
        targets = targets == targets.max(axis=1, keepdims=True) if outputs == 3 else targets > 0
    task = ng.Task(kind, plain * [0.5, 1, 4] + [1, 0, -2], targets.astype(float), rng.uniform(0.5, 3, 600))
    network = ng.Network({"x": 3})
    units = [network.add_neuron(name, ["x"], weights=rng.normal(0, 0.5, 3)) for name in hidden]
    last = "softmax" if task.one_of_many else "logistic" if task.has_labels else "linear"
    weights, group = rng.normal(0, 0.3, (outputs, 3 + len(units))), "classes" if task.one_of_many else None
    network.set_outputs(network.add_layer(last, [*units, "x"], weights, np.zeros(outputs), group=group))
    return network, task


def train(network, task, **options):
    Lbfgs(**options).train(network, list(network.neurons), task, np.random.default_rng(0))


def objective(network, task, decay):
    plain = ng.Objective(network, list(network.neurons), task, weight_decay=decay, compiled=False)
    return plain(plain.start)


@pytest.mark.parametrize(("kind", "outputs"), KINDS[:3])
def test_with_no_hidden_unit_it_is_ridge_or_logistic_regression(kind, outputs):
    network, task = problem(kind, outputs)
    train(network, task, weight_decay=20.0, tolerance=0.0)
    peer = Ridge(20) if kind == "regression" else LogisticRegression(C=1 / 20, tol=1e-8)
    peer.fit(task.inputs, task.targets if kind == "regression" else task.classes, task.weights)
    assert [network[name].weights for name in network.outputs] == pytest.approx(peer.coef_, abs=3e-3)
    assert network.weight_decay == 20


@pytest.mark.parametrize(("kind", "outputs"), KINDS)
def test_it_ends_where_the_gradient_of_backpropagation_vanishes(kind, outputs):
    network, task = problem(kind, outputs, ["tanh", "relu", "tanh", "relu"])
    before = objective(network, task, 3.0)
    train(network, task, weight_decay=3.0, tolerance=0.0, epochs=1000)
    after = objective(network, task, 3.0)
    assert after[0] < before[0]
    assert np.abs(after[1]).max() < 0.02 * np.abs(before[1]).max()


def test_it_minimises_what_backprop_does():
    (ours, task), (theirs, _) = (problem("classification", 3) for _ in range(2))
    for network in ours, theirs:
        norm = network.add_squared_norm()
        for name in network.outputs:
            network.connect(norm, name)
    train(ours, task, weight_decay=300.0, tolerance=0.0, epochs=500)
    rule = Backprop(optimizer="lbfgs", weight_decay=300.0, epochs=500)
    rule.train(theirs, theirs.outputs, task, np.random.default_rng(0))
    np.testing.assert_allclose(task.outputs(ours), task.outputs(theirs), atol=2e-3)


def test_when_time_runs_out_the_network_keeps_what_it_has_learned():
    network, task = problem("regression", 2, ["tanh"])
    before, network.budget = task.error(network), ng.toolkit.Budget(deadline=time.monotonic() - 1)
    with pytest.raises(ng.toolkit.BudgetReached):
        train(network, task)
    assert task.error(network) < before


def test_other_networks_are_trained_too_and_only_in_the_neurons_named():
    network, task = problem("regression", 2, ["gaussian", "tanh"])
    before, (kept, *trained) = task.error(network), network.neurons
    untouched = network[kept]
    Lbfgs().train(network, trained, task, np.random.default_rng(0))
    assert network[kept] is untouched
    assert task.error(network) < before / 2


def test_a_loss_that_is_not_finite_is_reported_as_divergence():
    network, task = problem("regression", 2)
    with pytest.raises(ng.TrainingError, match="diverged in epoch 1"):
        train(network, replace(task, targets=task.targets * 1e30))

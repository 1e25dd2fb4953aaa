import numpy as np
import pytest

import neurogrow as ng
from neurogrow_plugins.criteria import _curvature
from neurogrow_plugins.criteria._curvature import Curvature
from tests.random_networks import random_network


def numerical_jacobian(function, inputs, of="values"):
    """(rows, outputs, parameters), by central differences."""
    start = function.parameters

    def outputs(parameters):
        return getattr(function.forward(parameters, inputs), of)[:, function.plan.outputs]

    return np.stack([(outputs(start + h) - outputs(start - h)) / 2e-6 for h in 1e-6 * np.eye(len(start))], axis=-1)


@pytest.mark.parametrize("seed", range(12))
def test_effective_parameters_agree_with_a_numerical_jacobian_on_any_dag(seed, monkeypatch):
    monkeypatch.setattr(_curvature, "BLOCK_VALUES", 1000)
    rng = np.random.default_rng(seed)
    network = random_network(rng, smooth=True)
    network.weight_decay = 0.5
    inputs, weights = rng.normal(size=(80, network.width(*network.inputs))), rng.uniform(0.5, 3, 80)
    task = ng.Task("regression", inputs, np.zeros((80, len(network.outputs))), weights)
    function = ng.Differentiable(network, list(network.neurons))
    objective = ng.Objective(network, list(network.neurons), task)  # which puts the decay on a curve's hats
    jacobian = numerical_jacobian(function, inputs) @ objective.hats.to_heights(np.eye(len(function.free))).T
    gram = np.einsum("n,nkp,nkq->pq", weights, jacobian, jacobian)
    spreads = np.ones(function.plan.n_slots)  # a weight on ‖x‖² decays as if that input were standardised
    for name in network.derived_inputs.keys() & function.plan.slots:
        spreads[function.plan.slots[name]] = max(np.cov(task.signals(network, [name]).T, aweights=weights, ddof=0), 1)
    stiffness = np.zeros(len(function.store))
    for layer, parts in zip(function.layers, function.split(stiffness), strict=True):
        parts[0][:] = spreads[layer.sources] if layer.is_sum else layer.knots is not None
    hessian = gram + np.diag(
        0.5 * (function.is_weight | function.is_height) * stiffness[function.free] + 1e-10 * gram.diagonal() + 1e-100
    )
    scale = np.sqrt(np.outer(hessian.diagonal(), hessian.diagonal()))
    wanted = np.trace(np.linalg.solve(hessian / scale, gram / scale))
    # Rounding in the differences can make an idle parameter, such as a softmax's common bias, look like one more.
    assert Curvature(network, task).effective_parameters() == pytest.approx(wanted, abs=0.05)


@pytest.mark.parametrize(("activation", "outputs"), [("logistic", 1), ("tanh", 2), ("softmax", 3)])
def test_the_hessian_of_a_linear_classifier_is_that_of_its_cross_entropy(activation, outputs):
    rng = np.random.default_rng(0)
    network, group = ng.Network({"x": 3}), "classes" if activation == "softmax" else None
    network.set_outputs(
        network.add_layer(activation, ["x"], rng.normal(size=(outputs, 3)), np.zeros(outputs), group=group)
    )
    network.weight_decay = 2.0
    targets = np.eye(3)[rng.integers(3, size=50), :outputs]
    task = ng.Task("multilabel" if outputs == 2 else "classification", rng.normal(size=(50, 3)), targets, np.ones(50))
    curvature = Curvature(network, task)
    start, weights = curvature.function.parameters, np.flatnonzero(curvature.function.is_weight)
    steps = 1e-5 * np.eye(len(start))
    hessian = (
        50 * np.array([curvature.objective(start + h)[1] - curvature.objective(start - h)[1] for h in steps]) / 2e-5
    )
    inverse = curvature.inverse(start, weights)[0]
    np.testing.assert_allclose(inverse, np.linalg.inv(hessian[np.ix_(weights, weights)]), atol=1e-7)


def test_without_decay_a_repeated_input_is_not_counted_twice():
    column = np.random.default_rng(0).normal(size=(30, 2))
    network = ng.Network({"x": 4})
    network.set_outputs([network.add_neuron("linear", ["x"])])
    task = ng.Task("regression", np.hstack([column, 1e6 * column]), column[:, :1], np.ones(30))
    assert Curvature(network, task).effective_parameters() == pytest.approx(3, abs=1e-3)


def test_a_network_too_large_for_its_hessian_is_refused():
    network = ng.Network({"x": 6000})
    network.set_outputs([network.add_neuron("linear", ["x"])])
    with pytest.raises(ng.TrainingError, match=r"6,001 parameters.*at most 5,000.*counted"):
        Curvature(network, ng.Task("regression", np.zeros((2, 6000)), np.zeros((2, 1)), np.ones(2)))


def test_a_look_up_has_the_effective_parameters_of_ridge_regression_on_its_counts():
    indices = np.random.default_rng(0).integers(-1, 6, (40, 3)).astype(float)
    network = ng.Network({"x": 3})
    network.set_outputs([network.add_neuron("linear", ["x"], weights=np.ones(5), look_up=True)])
    network.weight_decay = 7.0
    counts = (indices[:, :, None] == np.arange(5)).sum(axis=1)
    eigenvalues = np.linalg.eigvalsh(counts.T @ counts)
    curvature = Curvature(network, ng.Task("regression", indices, np.zeros((40, 1)), np.ones(40)))
    assert curvature.effective_parameters() == pytest.approx((eigenvalues / (eigenvalues + 7)).sum())

import numpy as np
import pytest

import neurogrow as ng
from tests.random_networks import random_network


def some_neurons(network, rng):
    names = list(network.neurons)
    return [str(name) for name in rng.choice(names, rng.integers(1, len(names) + 1), replace=False)]


def rows_for(network, rng):
    return rng.normal(size=(6, network.width(*network.inputs)))


@pytest.mark.parametrize("by_field", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_gradients_agree_with_finite_differences(seed, by_field):
    rng = np.random.default_rng(seed)
    network = random_network(rng, smooth=True, look_ups=seed % 4 > 1)
    if seed % 2:  # an output may feed other neurons too
        network.set_outputs([*network.hidden[:1], *network.outputs])
    function = ng.Differentiable(network, list(network.neurons) if seed % 3 else some_neurons(network, rng))
    inputs, start = rows_for(network, rng), function.parameters
    slopes = rng.normal(size=(len(inputs), len(network.outputs)))

    def loss(parameters):
        done = function.forward(parameters, inputs)
        return np.sum((done.fields if by_field else done.values)[:, function.plan.outputs] * slopes)

    gradient = function.backward(function.forward(start, inputs), slopes, by_field=by_field)
    expected = [(loss(start + nudge) - loss(start - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(start))]
    np.testing.assert_allclose(gradient, expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_written_parameters_give_the_same_outputs_and_touch_only_the_trained_neurons(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, smooth=True, look_ups=seed % 4 > 1)
    before, trained, inputs = network.neurons, some_neurons(network, rng), rows_for(network, rng)
    function = ng.Differentiable(network, trained)
    moved = function.parameters + rng.normal(0, 0.1, len(function.free))
    expected = function.forward(moved, inputs).values[:, function.plan.outputs]
    function.write(moved)
    np.testing.assert_allclose(ng.toolkit.run(ng.toolkit.compile_plan(network), inputs), expected, atol=1e-12)
    assert {name for name in before if network[name] is not before[name]} == set(trained)


@pytest.mark.parametrize("seed", range(30))
def test_skipping_frozen_neurons_does_not_change_a_step(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, smooth=True, look_ups=seed % 4 > 1)
    trained, inputs = some_neurons(network, rng)[:2], rows_for(network, rng)
    slopes = rng.normal(size=(len(inputs), len(network.outputs)))
    task = ng.Task("regression", inputs, slopes, np.ones(len(inputs)))
    outputs = []
    for skip in False, True:
        copy = network.copy()
        function = ng.Differentiable(copy, trained, skip_frozen=skip)
        done = function.forward(function.parameters, task.signals(copy, function.plan.inputs))
        function.write(function.parameters - 0.01 * function.backward(done, slopes))
        outputs.append(ng.toolkit.run(ng.toolkit.compile_plan(copy), inputs))
    np.testing.assert_allclose(*outputs, atol=1e-10)


def chain(first):
    network = ng.Network(["x"])
    network.add_neuron(first, ["x"], name="a")
    network.add_neuron("tanh", ["a"], name="b")
    network.set_outputs([network.add_neuron("linear", ["b"], name="c")])
    return network


def test_frozen_neurons_become_the_inputs_of_the_plan():
    function = ng.Differentiable(chain("step"), ["b"], skip_frozen=True)
    assert function.plan.inputs == ("a",)
    assert [layer.names for layer in function.layers] == [("b",), ("c",)]


def test_a_threshold_unit_cannot_be_trained():
    with pytest.raises(ng.TrainingError, match="'a' is a step unit"):
        ng.Differentiable(chain("step"), ["a"])

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

import neurogrow as ng
from neurogrow.encoding.losses import Deviance, Pinball
from neurogrow.gradient import objective as module
from neurogrow_plugins.activations.smooth import Logistic
from tests.random_networks import REGISTRY, SMOOTH, random_network

ROWS = 300  # more than one block


def random_problem(seed):
    """A DAG of sums, curves and look-ups with skip edges and scattered sources, some of its neurons, and rows."""
    rng = np.random.default_rng(seed)
    network = ng.Network({f"x{n}": int(rng.integers(1, 4)) for n in range(3)}, REGISTRY)
    nodes = [*network.inputs, network.add_squared_norm()]

    def add(activation, size):
        sources = [name for name in nodes if name == nodes[-1] or rng.random() < 0.5]
        weights = rng.normal(0, 0.3, (size, network.width(*sources)))
        group = network.new_name("group") if activation == "softmax" else None
        return network.add_layer(activation, sources, weights, rng.normal(0, 0.5, size), group=group)

    for source in (name for name in network.inputs * 2 if network.width(name) == 1):
        knots = np.sort(rng.uniform(-1, 2, rng.integers(2, 12)))
        nodes.append(network.add_neuron("linear", [source], knots=knots, weights=rng.normal(size=len(knots)), bias=0.3))
    for source in network.inputs[: seed % 3] * 2:
        entries = rng.normal(size=rng.integers(1, 4))
        nodes.append(network.add_neuron("linear", [source], weights=entries, bias=0.2, look_up=True))
    kinds = [*SMOOTH, "silu", "softmax", Logistic(slope=1.7)]
    for _ in range(rng.integers(5)):
        nodes += add(kinds[rng.integers(len(kinds))], rng.integers(2, 5))
    last = ["linear", "softmax", "tanh", Logistic(slope=0.6)][seed % 4]
    network.set_outputs(add(last, 3)[::-1])
    noisy = rng.normal(size=(ROWS, 3))
    kind, targets = {
        "linear": ("regression", noisy),
        "softmax": ("classification", np.eye(3)[noisy.argmax(axis=1)]),
    }.get(last, ("multilabel", (noisy > 0).astype(float)))
    inputs = rng.normal(0.5, 1.2, (ROWS, network.width(*network.inputs)))
    trained = [name for name in network.neurons if name == network.outputs[0] or rng.random() < 0.8]
    return network, trained, ng.Task(kind, inputs, targets, rng.uniform(0.5, 2, ROWS))


@pytest.mark.parametrize("seed", range(40))
def test_the_compiled_objective_agrees_with_the_numpy_backward_pass(seed):
    options = {"weight_decay": 2.0, "loss": "squared" if seed % 5 == 0 else None, "standardised": seed % 3 == 0}
    compiled, plain = (ng.Objective(*random_problem(seed), **options, compiled=each) for each in (True, False))
    compiled.sparsity[::2] = plain.sparsity[::2] = 0.01
    assert compiled.program and not plain.program
    for rows in None, np.random.default_rng(seed).permutation(ROWS)[:37]:
        (value, gradient), (expected, slopes) = compiled(compiled.start, rows), plain(plain.start, rows)
        assert value == pytest.approx(expected, rel=2e-5)
        np.testing.assert_allclose(gradient, slopes, atol=2e-5 * np.abs(slopes).max())


@pytest.mark.parametrize("seed", range(0, 12, 4))
@pytest.mark.parametrize(
    ("loss", "oracle"),
    [
        (Deviance(power=1), lambda *given, **more: metrics.mean_poisson_deviance(*given, **more) / 2),
        (Deviance(power=1.3), lambda *given, **more: metrics.mean_tweedie_deviance(*given, power=1.3, **more) / 2),
        (Pinball(quantile=0.8), lambda *given, **more: metrics.mean_pinball_loss(*given, alpha=0.8, **more)),
    ],
)
def test_the_other_losses_are_those_of_scikit_learn_with_their_gradients(loss, oracle, seed):
    network, trained, task = random_problem(seed)
    for name in network.outputs:
        network.update(name, activation=loss.output_activation, weights=network[name].weights / 3)
    task = replace(task, targets=task.targets.clip(0), loss=loss)
    compiled, plain = (ng.Objective(network, trained, task, compiled=each) for each in (True, False))
    assert compiled.program
    by_output = zip(task.targets.T, task.outputs(network).T, strict=True)
    expected = sum(oracle(truth, own, sample_weight=task.weights) for truth, own in by_output)
    (value, gradient), (exact, slopes) = compiled(plain.start), plain(plain.start)
    assert [value, exact] == pytest.approx([expected] * 2, rel=2e-5)
    np.testing.assert_allclose(gradient, slopes, atol=2e-5 * np.abs(slopes).max())
    nudge = 1e-7 * np.random.default_rng(0).normal(size=len(slopes))
    assert 2 * slopes @ nudge == pytest.approx(plain(plain.start + nudge)[0] - plain(plain.start - nudge)[0], rel=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_it_has_the_gradient_that_it_claims_across_blocks(monkeypatch, seed):
    objective = ng.Objective(*random_problem(seed), weight_decay=2.0, compiled=False)
    objective.sparsity[::2] = 0.01
    start = objective.start
    whole = objective(start)[0]
    monkeypatch.setattr(module, "BLOCK_VALUES", 1)
    nudge = 1e-7 * np.random.default_rng(0).normal(size=len(start))
    value, gradient = objective(start)
    assert value == pytest.approx(whole)
    assert 2 * gradient @ nudge == pytest.approx(objective(start + nudge)[0] - objective(start - nudge)[0], rel=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_standardising_changes_the_parameters_and_not_the_function(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, smooth=True, look_ups=seed % 3 == 0)  # with gates and distance units
    inputs = rng.normal(1, 1.5, (30, network.width(*network.inputs)))
    task = ng.Task("regression", inputs, rng.normal(size=(30, len(network.outputs))), np.ones(30))
    trained = list(network.neurons)[seed % 2 :]
    standardised = ng.Objective(network, trained, task, weight_decay=3.0, standardised=True, compiled=False)
    moved = standardised.start + rng.normal(0, 0.05, len(standardised.start))
    standardised.write(moved)
    plain = ng.Objective(network, trained, task, weight_decay=3.0, compiled=False)
    assert plain(plain.start)[0] == pytest.approx(standardised(moved)[0])


@pytest.mark.parametrize("compiled", [True, False])
def test_dropout_leaves_the_mean_of_a_unit_and_spreads_it_by_its_share(compiled):
    network = ng.Network({"x": 1}, REGISTRY)
    hidden = network.add_layer("relu", ["x"], np.ones((5, 1)), np.zeros(5))
    network.set_outputs([network.add_neuron("linear", hidden, weights=np.ones(5))])
    task = ng.Task("regression", np.ones((20_000, 1)), np.full((20_000, 1), 5.0), np.ones(20_000))
    objective = ng.Objective(network, list(network.neurons), task, dropout=0.2, compiled=compiled)
    epoch, losses = objective.batches(np.arange(20_000), 20_000, np.random.default_rng(0)), []
    moved = ng.sgd([epoch], objective.start, 1.0, watch=lambda loss, _: losses.append(loss))
    variance = 0.2 / 0.8  # of each unit, whose expected squared error is half of that
    assert losses == [pytest.approx(5 * variance / 2, rel=0.1)]
    np.testing.assert_allclose((objective.start - moved)[:-1], variance, rtol=0.2)
    assert objective(objective.start)[0] == 0


@pytest.mark.parametrize("seed", range(12))
def test_a_long_table_gives_the_same_objective_in_parts(monkeypatch, seed):
    whole = ng.Objective(*random_problem(seed), weight_decay=2.0, compiled=False)
    expected, slopes = whole(whole.start)
    monkeypatch.setattr(module, "LONG", 70)
    in_parts = ng.Objective(*random_problem(seed), weight_decay=2.0)
    in_parts.decay[:] = whole.decay  # the spread of ‖x‖² is taken from a sample
    value, gradient = in_parts(in_parts.start)
    assert value == pytest.approx(expected, rel=2e-5)
    np.testing.assert_allclose(gradient, slopes, atol=2e-5 * np.abs(slopes).max())

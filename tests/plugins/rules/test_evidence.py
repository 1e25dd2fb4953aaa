import numpy as np
import pytest

import neurogrow as ng
from neurogrow_plugins.rules import _prior
from neurogrow_plugins.rules.evidence import Evidence


def sparse_truth(rows=300, columns=100, scale=1.0):
    """Three columns decide, and the rest are noise."""
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(rows, columns)), np.r_[1.0, -1.0, 0.5, np.zeros(columns - 3)]
    y = scale * (X @ truth + rng.normal(0, 0.5, rows))
    return ng.Task("regression", X, y[:, None], np.ones(rows)), truth


def weights_of(task, **options):
    network = ng.Network({"x": task.inputs.shape[1]})
    network.set_outputs([network.add_neuron("linear", ["x"], weights=np.full(task.inputs.shape[1], 0.01))])
    Evidence(**options).train(network, network.outputs, task, np.random.default_rng(0))
    return network[network.outputs[0]].weights


def test_learned_penalties_shrink_idle_columns_more_than_a_fixed_one(monkeypatch):
    task, truth = sparse_truth()
    learned = weights_of(task, saliency=0)
    monkeypatch.setattr(_prior, "DAMPING", 0.0)
    fixed = weights_of(task, saliency=0)
    assert np.square(learned - truth).sum() < 0.85 * np.square(fixed - truth).sum()


def test_it_prunes_what_saves_too_little_loss():
    task, truth = sparse_truth()
    weights = weights_of(task)
    assert weights[:3] == pytest.approx(truth[:3], abs=0.1)
    assert np.count_nonzero(weights_of(task, saliency=2)) < np.count_nonzero(weights) < 80
    assert weights_of(task, saliency=0).all()


def test_keep_leaves_the_most_salient():
    assert np.flatnonzero(weights_of(sparse_truth()[0], keep=0.03)).tolist() == [0, 1, 2]


def test_nearly_equal_columns_are_told_apart():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 1)) + 0.1 * rng.normal(size=(200, 2))
    task = ng.Task("regression", X, 7 * (X[:, :1] - X[:, 1:]), np.ones(200))
    assert weights_of(task, saliency=0) == pytest.approx([7, -7], rel=0.03)

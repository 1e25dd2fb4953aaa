import numpy as np
import pytest

import neurogrow as ng
from neurogrow_plugins.strategies.ran import ResourceAllocating

INPUTS = np.random.default_rng(0).normal(size=(60, 2))
TASK = ng.Task("regression", INPUTS, np.sin(2 * INPUTS[:, :1]), np.ones(60))


def grown(**options):
    network = ng.Network({"x": 2})
    for _ in ResourceAllocating(**{"presentations": 300} | options).grow(network, TASK, None, np.random.default_rng(0)):
        pass
    return network


def centres(network):
    return np.array([network[name].centre for name in network.hidden])


def test_as_published_a_new_unit_sits_on_its_row_and_corrects_it():
    network = grown(neighbours=1, learning_rate=0.0)
    (row,) = np.flatnonzero((centres(network)[-1] == INPUTS).all(axis=1))
    assert TASK.outputs(network)[row] == pytest.approx(TASK.targets[row])
    nearest = np.linalg.norm(centres(network)[:-1] - INPUTS[row], axis=1).min()
    assert network[network.hidden[-1]].weights == pytest.approx(2 / (0.87 * nearest) ** 2)


def test_by_default_no_centre_is_a_training_row_even_if_it_never_moves():
    assert np.linalg.norm(centres(grown(learning_rate=0.0))[:, None] - INPUTS, axis=2).min() > 1e-3


def test_a_row_is_novel_only_if_it_is_both_far_and_wrong():
    assert len(grown(tolerance=5.0).hidden) == 0 < len(grown(resolution=1.0).hidden) < len(grown().hidden)


def test_gradient_descent_lowers_the_error():
    coarse = {"resolution": 0.5, "presentations": 2000}
    assert TASK.error(grown(**coarse)) < 0.5 * TASK.error(grown(learning_rate=0.0, **coarse))

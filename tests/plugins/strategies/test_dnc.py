import itertools

import numpy as np
import pytest

import neurogrow as ng
from neurogrow_plugins.strategies.dnc import DynamicNodeCreation


@pytest.mark.parametrize(
    ("data", "usual"),
    [({"dataset": "parity", "bits": 4}, 4), ({"dataset": "boolean", "function": "symmetry", "bits": 4}, 2)],
)
def test_it_ends_within_three_units_of_the_usual_minimum_as_ash_reports(data, usual):
    model = ng.fit("dnc", {"data": data})
    assert model.history.steps[-1].error == 0 and len(model.network.hidden) <= usual + 3


def test_a_unit_is_added_only_once_a_window_gains_little_of_the_error_at_the_last_addition(monkeypatch):
    errors = iter([1.0, 0.5, 0.2, 0.16, 0.2, 0.1, 0.06, 0.059])  # the fall of 0.04 is small first, and large later
    monkeypatch.setattr(ng.Task, "mean_loss", lambda task, network: next(errors))
    trained = []

    class Recorder(ng.Rule):
        def train(self, network, neurons, task, rng):
            trained.append(len(neurons))

    task = ng.Task("regression", np.zeros((1, 1)), np.zeros((1, 1)), np.ones(1))
    list(itertools.islice(DynamicNodeCreation().grow(ng.Network(["x"]), task, Recorder(), np.random.default_rng(0)), 2))
    assert trained == [2, 2, 2, 3, 3, 3]

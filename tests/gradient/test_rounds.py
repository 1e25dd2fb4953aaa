import numpy as np
import pytest

import neurogrow as ng
from neurogrow.toolkit import shuffled_rounds
from tests.random_networks import REGISTRY


@pytest.mark.parametrize("longest", [2000, 600, 100])
def test_every_row_is_shown_about_as_often(monkeypatch, longest):
    monkeypatch.setattr("neurogrow.gradient.objective.LONG", longest)
    network = ng.Network({"x": 1}, REGISTRY)
    network.set_outputs([network.add_neuron("linear")])
    numbered = ng.Task("regression", np.arange(1000.0)[:, None], np.zeros((1000, 1)), np.ones(1000))
    objective = ng.Objective(network, network.outputs, numbered)
    shown = [
        batches.objective.task.inputs[batches.order, 0].astype(int)
        for batches in shuffled_rounds(objective, 25, 80, 10, np.random.default_rng(0))
    ]
    assert set(np.bincount(np.concatenate(shown), minlength=1000)) == {20}

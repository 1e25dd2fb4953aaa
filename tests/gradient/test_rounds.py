import numpy as np
import pytest

import neurogrow as ng
from neurogrow.gradient import rounds
from neurogrow.toolkit import shuffled_rounds
from tests.random_networks import REGISTRY


def mean_of(targets):
    """A lone bias that learns the targets' mean. Each row's input is its number."""
    network = ng.Network({"x": 1}, REGISTRY)
    network.set_outputs([network.add_neuron("linear")])
    task = ng.Task("regression", np.arange(len(targets), dtype=float)[:, None], targets[:, None], np.ones(len(targets)))
    return ng.Objective(network, network.outputs, task)


@pytest.mark.parametrize("longest", [2000, 600, 100])
def test_every_row_is_shown_about_as_often(monkeypatch, longest):
    monkeypatch.setattr(rounds, "LONG", longest)
    shown = []
    for series in shuffled_rounds(mean_of(np.zeros(1000)), 25, 80, 10, np.random.default_rng(0)):
        for shard in getattr(series, "shards", [series]):
            shown += shard.objective.task.inputs[shard.order, 0].astype(int).tolist()
    assert set(np.bincount(shown, minlength=1000)) == {20}


def test_shards_are_averaged(monkeypatch):
    monkeypatch.setattr(rounds, "LONG", 600)
    objective = mean_of(np.tile([1.0, 5.0], 500))  # one shard sees only ones, the other only fives
    series = shuffled_rounds(objective, 3, 100, 10, np.random.default_rng(0))
    assert ng.sgd(series, objective.start, 0.2) == pytest.approx([3.0])

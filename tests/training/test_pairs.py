"""Every strategy with every rule that can train its units."""

import itertools
import time

import numpy as np
import pytest
from sklearn.datasets import make_classification

import neurogrow as ng
from neurogrow.spec.recipe import trainable_units

REGISTRY = ng.Registry()
X, Y = make_classification(80, 4, n_informative=4, n_redundant=0, flip_y=0.3, random_state=0)
DEEP = {"layers": [{"size": 4, "activation": "tanh"}, {"size": 3, "activation": "tanh"}]}
PAIRS = [
    (strategy, rule)
    for strategy, kind in REGISTRY.all(ng.Strategy).items()
    for rule, other in REGISTRY.all(ng.Rule).items()
    if other.units in trainable_units(kind, ())
]
OTHER_VALUES = {
    "dropout": {"dropout": 0.3},
    "saliency": {"saliency": 20.0},
    "keep": {"keep": 0.5},
    "hold": {"hold": True},
    "epochs": {"epochs": 1},
    "learning_rate": {"learning_rate": 0.03},
    "falling": {"falling": True, "learning_rate": 0.02},
    "weight_decay": {"weight_decay": 5.0},
    "tolerance": {"tolerance": 0.9},
    "temperature": {"temperature": 0.05},
    "final_temperature": {"final_temperature": 3.0},
    "asymmetries": {"asymmetries": [50.0]},
    "optimizer": {"optimizer": "quickprop"},
    "batch_size": {"batch_size": 7},
    "momentum": {"momentum": 0.5, "optimizer": "sgd"},
    "shuffle": {"shuffle": False},
    "loss": {"loss": "squared"},
}
"""For each option of a rule, a value that should matter, and any other options that it needs."""
IDLE = {("cascade", "dropout"), ("kolmogorov", "dropout"), ("kolmogorov", "loss")}
"""Neither trains a hidden layer to drop units from, and a regression has only one loss."""


def fitted(strategy, rule, options, **parameters):
    network = DEEP if strategy == "fixed" and REGISTRY.find("rule", rule).units == "smooth" else None
    classifies = "classification" in REGISTRY.find("strategy", strategy).tasks
    estimator = ng.GrowingClassifier if classifies else ng.GrowingRegressor
    unfitted = estimator(strategy, {"name": rule, **options}, network=network, **parameters)
    return unfitted.fit(X, Y, X_val=X, y_val=Y).model_


@pytest.mark.parametrize(("strategy", "rule"), PAIRS)
def test_the_time_limit_cuts_even_the_first_training_short(monkeypatch, strategy, rule):
    endless = {"epochs": 20_000, "tolerance": 0.0}
    options = {key: value for key, value in endless.items() if key in REGISTRY.find("rule", rule).model_fields}
    asked, time_is_up = [], ng.Rule.time_is_up
    monkeypatch.setattr(ng.Rule, "time_is_up", lambda self: asked.append(time_is_up(self)) or asked[-1])
    monkeypatch.setattr(time, "monotonic", itertools.count(step=10).__next__)
    assert fitted(strategy, rule, options, max_seconds=1).history.stop_reason == "max_seconds"
    assert all(asked) and len(asked) < 50
    assert asked or "epochs" not in options


@pytest.mark.parametrize(("strategy", "rule"), PAIRS)
def test_each_option_of_the_rule_changes_the_network(strategy, rule):
    fields = REGISTRY.find("rule", rule).model_fields

    def weights(options):
        options = ({"epochs": 30} if "epochs" in fields else {}) | options
        neurons = fitted(strategy, rule, options, max_neurons=8).network.neurons.values()
        return np.concatenate([np.append(neuron.weights, neuron.bias) for neuron in neurons]).tolist()

    found = {}
    for option in fields:
        if (strategy, option) in IDLE:
            continue
        changed = OTHER_VALUES[option]
        if "optimizer" in fields and option != "optimizer":
            changed = {"optimizer": "adam"} | changed  # a strategy's default may be one that has no batches
        others = tuple((key, value) for key, value in changed.items() if key != option)
        if others not in found:
            found[others] = weights(dict(others))
        assert weights(changed) != found[others], option

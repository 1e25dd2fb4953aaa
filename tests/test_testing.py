import numpy as np
import pytest

import neurogrow as ng
from neurogrow.testing import ContractError, check_activation, check_rule, check_strategy

CHECKS = {ng.Strategy: check_strategy, ng.Rule: check_rule, ng.Activation: check_activation}
BUILT_IN = [
    pytest.param(check, component, id=name)
    for kind, check in CHECKS.items()
    for name, component in ng.Registry().all(kind).items()
]


@pytest.mark.parametrize(("check", "component"), BUILT_IN)
def test_every_built_in_keeps_its_contract(check, component):
    check(component)


class Broken(ng.Strategy):
    """One unit, with a fault."""

    name = "broken"
    fault: str

    def grow(self, network, task, rule, rng):
        unit = network.add_neuron("step", network.inputs, role="secret" if self.fault == "role" else None)
        if self.fault != "lazy":
            rule.train(network, [unit], task, np.random.default_rng() if self.fault == "random" else rng)
        if self.fault == "vandal":
            task.inputs[0, 0] += 0.01
        if self.fault != "headless":
            network.set_outputs([unit])
        yield


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("lazy", "did not learn"),
        ("random", "one seed gave two models"),
        ("vandal", "changed the task"),
        ("headless", "no outputs"),
        ("role", "do not explain"),
    ],
)
def test_a_broken_strategy_fails(fault, message):
    class WithDelta(Broken):
        """One unit, with a fault."""

        default_rule = "delta"

    with pytest.raises(ContractError, match=message):
        check_strategy(WithDelta(fault=fault))


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda x, t: np.zeros(x.shape[1]), "rows wrong"),
        (lambda x, t: np.linalg.lstsq(x, t)[0] + np.random.default_rng().normal(0, 1e-6), "two results"),
        (lambda x, t: np.full(x.shape[1], np.nan), "finite"),
    ],
)
def test_a_broken_rule_fails(fit, message):
    class Faulty(ng.ThresholdRule):
        """A rule with a fault."""

        name = "faulty"

        def fit(self, inputs, targets, row_weights, start, rng):
            return fit(inputs, targets)

    with pytest.raises(ContractError, match=message):
        check_rule(Faulty)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.sin, "derivative disagrees"),
        (lambda field: np.tanh(field, out=field), "changed its argument"),
        (lambda field: np.tanh(field.astype(float)), "float32"),
        (np.exp, "not finite"),
        (lambda field: np.tanh(field - field.mean()), "other rows"),
    ],
)
def test_a_broken_activation_fails(value, message):
    class Faulty(ng.Activation):
        """An activation with a fault."""

        name = "faulty"

        def value(self, field):
            return value(field)

        def derivative(self, field, value):
            return 1 - value**2

    with pytest.raises(ContractError, match=message):
        check_activation(Faulty)

import numpy as np
import pytest

import neurogrow as ng
from neurogrow_plugins.rules.minimerror import Minimerror
from neurogrow_plugins.rules.perceptron import Delta, Pocket
from neurogrow_plugins.rules.thermal import Thermal
from tests.tables import parity

KEEPERS = [Pocket, Thermal, Minimerror]
MIN_ON_PARITY = {2: 1, 3: 2, 4: 5}


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def fitted(rule, inputs, targets, weights=None, start=None, seed=0):
    weights = np.ones(len(inputs)) if weights is None else weights
    start = np.zeros(inputs.shape[1]) if start is None else start
    return rule.fit(inputs, targets, weights, start, np.random.default_rng(seed))


def errors(weights, inputs, targets):
    return int(((inputs @ weights >= 0) != (targets > 0)).sum())


def separable(seed, margin=0.1):
    rng = np.random.default_rng(seed)
    inputs, plane = with_ones(rng.normal(size=(200, 5))), rng.normal(size=6)
    inputs = inputs[np.abs(inputs @ plane) > margin * np.linalg.norm(plane)]
    return inputs, np.sign(inputs @ plane), plane


@pytest.mark.parametrize("rule", [Delta(epochs=1000), Pocket(), Thermal(), Minimerror()], ids=lambda rule: rule.name)
def test_separable_rows_are_separated(rule):
    for seed in range(5):
        inputs, targets, _ = separable(seed)
        assert errors(fitted(rule, inputs, targets), inputs, targets) == 0


@pytest.mark.parametrize("falling", [False, True])
def test_delta_takes_the_textbooks_steps(falling):
    inputs, targets = with_ones(parity(3)[0]), 2.0 * parity(3)[1] - 1
    expected, order = np.array([0.1, -0.2, 0.3, 0.05]), np.random.default_rng(0).permutation(8)
    found = fitted(Delta(epochs=4, learning_rate=0.7, falling=falling), inputs, targets, start=expected.copy())
    for epoch in range(4):
        for x, target in zip(inputs[order], targets[order] > 0, strict=True):
            expected += 0.7 * (1 - falling * epoch / 4) * (int(target) - int(x @ expected >= 0)) * x
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("rule", KEEPERS)
@pytest.mark.parametrize("bits", MIN_ON_PARITY)
def test_the_fewest_possible_errors_are_found_on_parity(rule, bits):
    X, y = parity(bits)
    inputs, targets = with_ones(2.0 * X - 1), 2.0 * y - 1
    counts = [errors(fitted(rule(), inputs, targets, seed=seed), inputs, targets) for seed in range(3)]
    assert min(counts) == MIN_ON_PARITY[bits]


@pytest.mark.parametrize("rule", KEEPERS)
def test_the_result_is_never_worse_than_the_start(rule):
    inputs, targets, plane = separable(0, margin=0)
    targets[:20] *= -1
    assert errors(fitted(rule(epochs=1), inputs, targets, start=plane), inputs, targets) <= 20


@pytest.mark.parametrize("rule", KEEPERS)
def test_the_lightest_row_is_the_one_given_up(rule):
    X, y = parity(2)
    inputs, targets = with_ones(2.0 * X - 1), 2.0 * y - 1
    for light in range(4):
        found = fitted(rule(), inputs, targets, np.where(np.arange(4) == light, 1.0, 4.0))
        assert np.flatnonzero((inputs @ found >= 0) != (targets > 0)).tolist() == [light]


def test_minimerror_leaves_a_wider_margin_than_the_pocket():
    inputs, targets, _ = separable(1, margin=0.3)
    planes = [fitted(rule(), inputs, targets) for rule in (Minimerror, Pocket)]
    wide, narrow = ((targets * (inputs @ plane)).min() / np.linalg.norm(plane[1:]) for plane in planes)
    assert wide > max(narrow, 0.25)


def test_a_settled_threshold_lies_midway_between_the_rows():
    inputs = with_ones(np.array([0.0, 1.0, 3.0, 7.0]))
    np.testing.assert_allclose(ng.toolkit.settle_threshold(inputs, np.array([-3.0, 1.0])), [-2, 1])

import numpy as np

from neurogrow_plugins.rules.l1 import L1


def test_an_epoch_follows_the_gradient_of_the_absolute_error():
    rng = np.random.default_rng(0)
    inputs, targets = np.column_stack([np.ones(20), rng.normal(size=(20, 2))]), rng.choice([-1.0, 1.0], 20)
    row_weights, start = rng.uniform(1, 3, 20), rng.normal(size=3)

    def error(weights):
        return row_weights / row_weights.mean() @ np.abs((targets > 0) - 1 / (1 + np.exp(-inputs @ weights)))

    slopes = [(error(start + nudge) - error(start - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(3)]
    found = L1(epochs=1, learning_rate=1e-6).fit(inputs, targets, row_weights, start, rng)
    np.testing.assert_allclose((start - found) / 1e-6, slopes, rtol=1e-3)


def test_far_outliers_do_not_tilt_the_line():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([np.ones(200), rng.normal(size=(200, 2))])
    targets = np.sign(inputs[:, 1])
    inputs[:6, 1:], targets[:6] = (8, 8), -1
    weights = L1().fit(inputs, targets, np.ones(200), np.zeros(3), rng)
    assert (np.sign(inputs @ weights) == targets)[6:].mean() > 0.97

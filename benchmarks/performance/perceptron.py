"""Whole fits, scaling included, on made-up rows that a plane labels.

Whole `GrowingClassifier.fit` calls against scikit-learn's `Perceptron` behind a `StandardScaler`, for the same
number of epochs. The rows are Gaussian and a random plane labels them. For `pocket`, 5 % of the labels are flipped.
Neither side stops early. Accuracy is measured on 20,000 fresh rows with true labels.
"""

import numpy as np
from sklearn.linear_model import Perceptron
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import neurogrow as ng
from benchmarks.results import Ratio, best_time

FEATURES = 64
FRESH_ROWS = 20_000


def ratios(folder):
    yield race("delta", rows=10_000, epochs=50, noise=0.0, target=1.5)
    yield race("pocket", rows=100_000, epochs=10, noise=0.05, target=1.0)


def race(rule, rows, epochs, noise, target):
    rng = np.random.default_rng(0)
    X, fresh = np.split(rng.normal(size=(rows + FRESH_ROWS, FEATURES)), [rows])
    normal = rng.normal(size=FEATURES)
    y = (X @ normal > 0) ^ (rng.random(rows) < noise)
    ours = ng.GrowingClassifier("fixed", {"name": rule, "epochs": epochs})
    peer = make_pipeline(StandardScaler(), Perceptron(max_iter=epochs, tol=None, random_state=0))
    times = [best_time(lambda model=model: model.fit(X, y), repeats=5) for model in (ours, peer)]
    assert ours.score(X, y) < 1, "it stopped early, and so did less work than the peer"
    accuracies = [model.score(fresh, fresh @ normal > 0) for model in (ours, peer)]
    return Ratio(
        f"`{rule}`, {rows:,} × {FEATURES}, {epochs} epochs",
        "scikit-learn `Perceptron`",
        *times,
        target=target,
        remark="accuracy {:.1%} against {:.1%}".format(*accuracies),
    )

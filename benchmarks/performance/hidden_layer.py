"""Ours choose their size on held-out folds, while the peer trains one size once.

Whole `fit` calls on all 846 rows of vehicle, with default options, so that each strategy also chooses its size on
held-out folds. The peer is scikit-learn's default MLP behind a `StandardScaler`, which has one size and trains once.
Times and sizes are means over 40 seeds, since the number of steps varies widely from one to the next.
"""

import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import neurogrow as ng
from benchmarks.data import load
from benchmarks.results import Ratio, best_time

SEEDS = range(40)


def ratios(folder):
    X, y = load(folder, "vehicle")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        theirs = mean_time([make_pipeline(StandardScaler(), MLPClassifier(random_state=seed)) for seed in SEEDS], X, y)
    for strategy in "netlines", "monoplane", "netspheres":
        models = [ng.GrowingClassifier(strategy, random_state=seed) for seed in SEEDS]
        ours = mean_time(models, X, y)
        remark = f"{np.mean([model.network_.n_neurons for model in models]):.0f} neurons"
        yield Ratio(f"`{strategy}`, vehicle", "`MLPClassifier`", ours, theirs, 1 / 3, remark=remark)


def mean_time(models, X, y):
    return np.mean([best_time(partial(model.fit, X, y), repeats=1) for model in models])

"""How much longer a step of growth takes, in the strategy where that is most.

The first table has 2,000 rows, 10 Gaussian columns, a column of 10 categories, and 3 classes; the class is a quantile
of x₁x₂ + x₃, the category's effect and a little noise. Each strategy that classifies may have 4 neurons for each class,
and chooses its size on a separate table, so that the number of folds plays no part. A step's time is that of one whole
fit, over its number of steps.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.results import Bound, timed

SIZES = {"rows": 2000, "columns": 10, "classes": 3, "categories": 10}
NEURONS_A_CLASS = 4


def ratios(folder):
    rises = {key: {} for key in SIZES}
    for name, strategy in ng.Registry().all(ng.Strategy).items():
        if "classification" not in strategy.tasks:
            continue
        step_time(name, **SIZES | {"rows": 300})  # loads the kernels
        first = step_time(name, **SIZES)
        for key, size in SIZES.items():
            rises[key][name] = step_time(name, **SIZES | {key: 10 * size}) / first
    for key, rise in rises.items():
        worst = max(rise, key=rise.get)
        yield Bound(f"ten times the {key}", rise[worst], 15, "×", f"`{worst}`; the default {rise['widen']:.1f}×")


def step_time(strategy, rows, columns, classes, categories):
    X, y = table(rows + rows // 4, columns, classes, categories)
    model = ng.GrowingClassifier(strategy, max_neurons=NEURONS_A_CLASS * classes, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        seconds = timed(partial(model.fit, X[:rows], y[:rows], X_val=X[rows:], y_val=y[rows:]))
    history = model.model_.history
    return seconds / max(len(history.search), len(history.steps))


def table(rows, columns, classes, categories):
    rng = np.random.default_rng(0)
    X, kinds = rng.normal(size=(rows, columns)), rng.integers(categories, size=rows)
    field = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(0, 0.5, categories)[kinds] + rng.normal(0, 0.2, rows)
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=[f"kind {kind}" for kind in kinds])
    return frame, pd.qcut(field, classes, labels=False)

"""The closed forms are those of linear and ridge regression on 60 random rows of 8 inputs, computed from the hat
matrix. The figure is the largest relative difference over the four criteria.

The noisy sine has 100 training rows with a noise of 0.3, and 5,000 test rows. Each criterion chooses a size with its
default options. The best size is the one with the least test error among all steps of a run that goes on to 16 hidden
units, under any of the four criteria.
"""

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.results import Figure
from tests.closed_forms import closed_forms, ridge_model

CRITERIA = ["fpe", "gcv", "gpe", "nic"]


def figures(folder, seeds):
    for task, decay in [("linear regression", 0.0), ("ridge regression", 10.0)]:
        gaps = [gap_to_closed_forms(decay, seed) for seed in seeds]
        yield Figure(", ".join(CRITERIA), task, "difference from the closed forms", gaps, most=1e-6)
    for strategy in ["widen", "cascade"]:
        excesses = np.array([excess_errors(strategy, seed) for seed in seeds])
        for criterion, values in zip(CRITERIA, excesses.T, strict=True):
            measure = "test error above the best size's, %"
            yield Figure(f"{strategy} with {criterion}", "noisy sine", measure, list(values), most=20)


def gap_to_closed_forms(decay, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 8))
    y = X @ rng.normal(size=8) + rng.normal(size=60)
    model, table = ridge_model(X, y, decay)
    wanted = closed_forms(X, y, decay)
    return max(abs(ng.estimate_error(model, table, name).error / wanted[name] - 1) for name in CRITERIA)


def sine(rng, rows):
    x = rng.uniform(-np.pi, np.pi, rows)
    return pd.DataFrame({"x": x, "y": np.sin(x) + rng.normal(0, 0.3, rows)})


def excess_errors(strategy, seed):
    rng = np.random.default_rng(seed)
    training, test = sine(rng, 100), sine(rng, 5000)
    chosen, every = [], []
    for criterion in CRITERIA:
        spec = {"version": 1, "strategy": strategy, "stop": {"criterion": criterion}, "seed": seed}
        chosen.append(ng.fit(spec, table=training).evaluate(test).rmse ** 2)
        long = ng.fit(spec, {"stop.patience": 100, "stop.max_neurons": 17}, table=training).as_spec()
        for step in long["history"]["steps"]:
            every.append(ng.load(long | {"network": step["network"]}).evaluate(test).rmse ** 2)
    return 100 * (np.array(chosen) / min(*every, *chosen) - 1)

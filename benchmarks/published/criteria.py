"""The sine has 100 training rows with a noise of 0.3. The best size is the one with the least test error among all
steps up to 16 hidden units. The tests hold the four criteria to their closed forms.
"""

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.results import Figure

CRITERIA = ["fpe", "gcv", "gpe", "nic"]


def figures(folder, seeds):
    for strategy in ["widen", "cascade"]:
        excesses = np.array([excess_errors(strategy, seed) for seed in seeds])
        yield Figure(
            strategy, f"sine: % of test error above the best size's, by {', '.join(CRITERIA)}", excesses.T, most=20
        )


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

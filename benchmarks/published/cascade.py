"""Parity uses Gaussian candidates, as the paper does. On MONK 3, the outputs alone make the published 12 errors. Six
training rows are mislabelled, and with so few rows the held-out score often prefers a hidden unit that learns them.
"""

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.data import splits
from benchmarks.pages import report
from benchmarks.results import Figure
from neurogrow_plugins.datasets.boolean import Parity

GAUSSIAN = {"name": "cascade", "activations": ["gaussian"]}


def figures(folder, seeds):
    units = grow_exactly("cascade", {"dataset": "spirals"}, seeds)
    yield Figure("cascade", "hidden units: two spirals", units, "15 (12–19)", most=15)

    units = [grow_exactly(GAUSSIAN, {"dataset": "parity", "bits": bits}, seeds) for bits in range(2, 9)]
    yield Figure("cascade", "hidden units: parity of 2 to 8 bits", units, "1, 1, 2, 2–3, 3, 4–5, 4–5", most=5)

    correct = [[unseen_parity(share, seed) for seed in seeds] for share in (0.5, 0.25)]
    yield Figure("cascade", "10-bit parity from a half, a quarter: % right on the rest", correct, "96, 90")

    [(X, y, X_test, y_test)] = splits(folder, "monks3")
    for method, most in {"cascade": None, "no hidden unit": 1}.items():
        models = [ng.GrowingClassifier("cascade", max_neurons=most, random_state=seed).fit(X, y) for seed in seeds]
        errors = [int((model.predict(X_test) != y_test).sum()) for model in models]
        yield Figure(method, "MONK 3: test errors of 432", errors, "12")


def grow_exactly(strategy, data, seeds):
    """The hidden units of each run."""
    spec = {"version": 1, "data": data, "strategy": strategy, "stop": {"exact": True, "max_neurons": 50}}
    models = [ng.fit(spec | {"seed": seed}) for seed in seeds]
    report("exact runs", sum(model.history.stop_reason == "exact" for model in models), least=len(seeds))
    return [len(model.network.hidden) for model in models]


def unseen_parity(share, seed):
    rng = np.random.default_rng(seed)
    rows = rng.permutation(pd.DataFrame(Parity(bits=10).columns(rng)).to_numpy())
    seen, unseen = np.split(rows, [int(share * len(rows))])
    model = ng.GrowingClassifier(GAUSSIAN, exact=True, random_state=seed).fit(seen[:, :-1], seen[:, -1])
    return 100 * model.score(unseen[:, :-1], unseen[:, -1])

"""`n_jobs=2` by the wall clock, with the same model as a result. Only a part of `cascade` and of `sgnt` is independent
work.

The training of a cascade's outputs is not, nor the building of a tree's graph. Linear algebra keeps to one thread.
Small jobs gain less, since their time goes to Python and not to the kernels.
"""

import time
from functools import partial

import numpy as np

import neurogrow as ng
from benchmarks.data import load
from benchmarks.results import Ratio, timed

WORK = [
    ("folds: the default on pendigits, 6 folds", "pendigits-train", {"criterion": {"folds": 6}}),
    ("classes: `netlines` on pendigits", "pendigits-train", {"strategy": "netlines", "max_neurons": 40}),
    (
        "candidates: `cascade` on letter, a pool of 16",
        "letter",
        {"strategy": {"name": "cascade", "candidates": 16}, "max_neurons": 32},
    ),
    (
        "members: 8 `sgnt` trees on letter",
        "letter",
        {"strategy": {"name": "sgnt", "trees": 8, "passes": 3}, "max_neurons": 4000},
    ),
]


def ratios(folder):
    for title, table, options in WORK:
        X, y = load(folder, table)
        two, one = (ng.GrowingClassifier(**options, n_jobs=jobs) for jobs in (2, 1))
        one.fit(X[:500], y[:500])  # loads the kernels
        turns = [[timed(partial(model.fit, X, y), time.perf_counter) for model in (two, one)] for _ in range(2)]
        assert two.model_.as_spec() == one.model_.as_spec()
        yield Ratio(title, "one core", *np.min(turns, axis=0), 1.5 if title.startswith("folds") else 1)
    for jobs in 2, 1:  # starts the processes, and loads their kernels
        ng.compare("iris", jobs=jobs)
    times = [timed(partial(ng.compare, folder / "vehicle.csv", jobs=jobs), time.perf_counter) for jobs in (2, 1)]
    yield Ratio("`compare` on vehicle, processes already started", "one core", *times, 1.5)

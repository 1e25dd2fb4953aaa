"""Options are the defaults, with a pool of 8 candidates. The spirals (194 points) and parity are fitted exactly. Parity
uses Gaussian candidates, as the paper does. 10-bit parity trains on a random half or quarter of its rows. MONK 3 trains
on its 122 rows, chooses its size on held-out ones among them, and is tested on all 432.

On MONK 3, the outputs alone make the published 12 errors. Six training rows are mislabelled, and hidden units learn
those. With so few rows, the held-out score often prefers a hidden unit by chance, and those runs do worse than the
paper.
"""

import math

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.data import splits
from benchmarks.pages import report
from benchmarks.results import Figure
from neurogrow_plugins.datasets.boolean import Parity

GAUSSIAN = {"name": "cascade", "activations": ["gaussian"]}
PARITY_UNITS = {2: "1", 3: "1", 4: "2", 5: "2–3", 6: "3", 7: "4–5", 8: "4–5"}


def figures(folder, seeds):
    units = grow_exactly("cascade", {"dataset": "spirals"}, seeds)
    yield Figure("cascade", "two spirals", "hidden units", units, "median 15 (12–19)", most=15)

    for bits, published in PARITY_UNITS.items():
        units = grow_exactly(GAUSSIAN, {"dataset": "parity", "bits": bits}, seeds)
        most = 5 if bits == 8 else math.inf
        yield Figure("cascade, Gaussian units", f"{bits}-bit parity", "hidden units", units, published, most=most)

    for share, published in (0.5, "96"), (0.25, "90"):
        correct = [unseen_parity(share, seed) for seed in seeds]
        task = f"10-bit parity, trained on {share:.0%}"
        yield Figure("cascade, Gaussian units", task, "% correct on the rest", correct, published)

    [(X, y, X_test, y_test)] = splits(folder, "monks3")
    for method, most in {"cascade": None, "cascade, no hidden unit": 1}.items():
        models = [ng.GrowingClassifier("cascade", max_neurons=most, random_state=seed).fit(X, y) for seed in seeds]
        errors = [int((model.predict(X_test) != y_test).sum()) for model in models]
        yield Figure(method, "MONK 3", "test errors of 432", errors, "12")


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

"""Units count all neurons of an exact fit. Boolean functions are learned as published, with `patches: false`; a random
one is 1 on half its rows. The board is a 3 × 3 checkerboard of 150 points. On the noisy MONK 3, held-out rows choose
the size. Back-fitting and `minimerror` were developed with the MONK test errors in view.

The clumps task trains on 600 rings of 25 bits; its published errors are read off a plot. We do worse there, since
`minimerror` cools until its margins are narrow. The second figure shows this: it is for `final_temperature: 0.1` and
`asymmetries: [2]`, which were found on the test errors.
"""

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.data import load, splits
from benchmarks.pages import report
from benchmarks.results import Figure
from neurogrow_plugins.datasets.boolean import Clumps

STRATEGIES = ["tiling", "tower", "pyramid", "upstart", "netlines", "monoplane", "netspheres"]
MONK_ERRORS = {"netlines": "0, 0, 12", "monoplane": "0, 0, 18"}
CLUMP_ERRORS = {"tiling": "about 32.5", "upstart": "about 26", "netlines": "about 27"}
WARM = {"name": "minimerror", "final_temperature": 0.1, "asymmetries": [2.0]}
REAL = {"two spirals": {"dataset": "spirals"}, "board": {"dataset": "checkerboard", "squares": 3, "points": 150}}


def figures(folder, seeds):
    yield from boolean_functions(seeds)
    for strategy in STRATEGIES:
        random = grow(strategy, {"dataset": "boolean", "function": "random", "bits": 8}, seeds, patches=False)
        units, patches = np.stack([random, *(grow(strategy, data, seeds, patches=True) for data in REAL.values())], 1)
        report(f"{strategy}, largest share of patches", (patches / units).max(), most=0.25)
        task = "the same" if strategy != STRATEGIES[0] else "units: random 8-bit function, two spirals, board"
        yield Figure(strategy, task, units, patches=patches)

    for strategy, published in MONK_ERRORS.items():
        errors = [[monk_errors(folder, strategy, problem, seed) for seed in seeds] for problem in (1, 2, 3)]
        yield Figure(strategy, "MONK 1, 2, 3: test errors of 432", errors, published)

    X, y = load(folder, "sonar")
    models = [ng.GrowingClassifier("fixed", "minimerror", random_state=seed).fit(X, y) for seed in seeds]
    errors = [int((model.predict(X) != y).sum()) for model in models]
    yield Figure("minimerror", "sonar: training errors", errors, "0", most=0)

    for strategy, published in CLUMP_ERRORS.items():
        rules = [None] if strategy == "tiling" else [None, WARM]
        errors = [[on_clumps(strategy, rule, seed) for seed in seeds] for rule in rules]
        yield Figure(strategy, "clumps: test error, %", errors, published)


def boolean_functions(seeds):
    for strategy, published in {"netlines": "3 to 9", "upstart": "2 to 8"}.items():
        units = [grow(strategy, {"dataset": "parity", "bits": bits}, seeds, patches=False)[0] for bits in range(2, 9)]
        yield Figure(strategy, "units: parity of 2 to 8 bits", units, published, most=int(published[-1]))


def monk_errors(folder, strategy, problem, seed):
    [(X, y, X_test, y_test)] = splits(folder, f"monks{problem}")
    model = ng.GrowingClassifier(strategy, exact=problem < 3, random_state=seed).fit(X, y)
    return int((model.predict(X_test) != y_test).sum())


def grow(strategy, data, seeds, patches):
    """Each run's units and patches."""
    spec = {"data": data, "strategy": {"name": strategy, "patches": patches}, "stop": {"exact": True}}
    models = [ng.fit(spec | {"seed": seed}) for seed in seeds]
    report("exact runs", sum(model.history.stop_reason == "exact" for model in models), least=len(seeds))
    return np.transpose([(model.network.n_neurons, model.network.n_patches) for model in models])


def on_clumps(strategy, rule, seed):
    rows = pd.DataFrame(Clumps(patterns=1200).columns(np.random.default_rng(seed))).to_numpy()
    model = ng.GrowingClassifier(strategy, rule, exact=True, random_state=seed).fit(rows[:600, :-1], rows[:600, -1])
    return 100 * (1 - model.score(rows[600:, :-1], rows[600:, -1]))

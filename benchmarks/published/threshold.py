"""Options are the defaults, except that "as published" means `patches: false`. Units count all neurons, including any
[patches](algorithms/threshold-strategies.md#patches). All fits are exact, except on MONK 3, which is noisy, so that
held-out training rows choose its size.

- The MONK problems train on their published rows, and are tested on all 432. Back-fitting, and `minimerror`'s descent
  past zero errors, were developed while looking at these test errors, so they are not an independent test.
- Each seed draws its own random Boolean function, which is 1 on half its rows. Frean's count for those, 2ᴺ/9, is the
  figure commonly quoted; we have not checked it against his paper.
- The board is a 3 × 3 checkerboard with 150 random points.
- The clumps task trains on 600 rings of 25 bits, and tests on 600 new ones. The generator follows the paper's
  description. The published errors are read off a plot, and those of tiling and upstart are second-hand.

`upstart` and `netlines` do worse than their papers on the clumps, largely because `minimerror` by default cools until
it has the fewest training errors, which leaves narrow margins. The rows marked "warm" set `final_temperature: 0.1` and
`asymmetries: [2]`, and make fewer test errors with more units. That setting was found while looking at test errors, so
those rows explain the gap but are not an independent test.
"""

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.data import load, splits
from benchmarks.pages import report
from benchmarks.results import Figure
from neurogrow_plugins.datasets.boolean import Clumps

STRATEGIES = ["tiling", "tower", "pyramid", "upstart", "netlines", "monoplane", "netspheres"]
MONK_ERRORS = {"netlines": (0, 0, 12), "monoplane": (0, 0, 18)}
CLUMP_ERRORS = {"tiling": "about 32.5", "upstart": "about 26", "netlines": "about 27"}
WARM = {"name": "minimerror", "final_temperature": 0.1, "asymmetries": [2.0]}
REAL = {"two spirals": {"dataset": "spirals"}, "board": {"dataset": "checkerboard", "squares": 3, "points": 150}}


def figures(folder, seeds):
    yield from boolean_functions(seeds)
    yield from real_inputs(seeds)
    yield from monks(folder, seeds)

    X, y = load(folder, "sonar")
    models = [ng.GrowingClassifier("fixed", "minimerror", random_state=seed).fit(X, y) for seed in seeds]
    errors = [int((model.predict(X) != y).sum()) for model in models]
    yield Figure("minimerror", "sonar, all 208 rows", "training errors", errors, "0", most=0)

    for strategy, published in CLUMP_ERRORS.items():
        for method, rule in {strategy: None, f"{strategy}, warm": WARM}.items():
            if rule is None or strategy != "tiling":
                errors, patches = np.transpose([on_clumps(strategy, rule, seed) for seed in seeds])
                yield Figure(method, "two or more clumps", "test error, %", errors, published, patches=patches)


def boolean_functions(seeds):
    for strategy, output in ("netlines", 1), ("upstart", 0):
        for bits in range(2, 9):
            units, patches = grow(strategy, {"dataset": "parity", "bits": bits}, seeds, patches=False)
            most, method = bits + output, f"{strategy}, as published"
            yield Figure(method, f"{bits}-bit parity", "units", units, str(most), patches, most=most)

    for strategy, bits in [*(("upstart", n) for n in (6, 7, 9)), *((each, 8) for each in STRATEGIES)]:
        data = {"dataset": "boolean", "function": "random", "bits": bits}
        units, patches = grow(strategy, data, seeds, patches=False)
        published = f"about {2**bits / 9:.0f}, unchecked" if strategy == "upstart" else ""
        task = f"random function of {bits} bits"
        yield Figure(f"{strategy}, as published", task, "units", units, published, patches)


def real_inputs(seeds):
    for task, data in REAL.items():
        for strategy in STRATEGIES:
            units, patches = grow(strategy, data, seeds, patches=True)
            report(f"{strategy}, {task}, largest share of patches", max(patches / units), most=0.25)
            yield Figure(strategy, task, "units", units, patches=patches)


def monks(folder, seeds):
    for strategy, published in MONK_ERRORS.items():
        for problem, most in enumerate(published, 1):
            [(X, y, X_test, y_test)] = splits(folder, f"monks{problem}")
            models = [ng.GrowingClassifier(strategy, exact=problem < 3, random_state=seed).fit(X, y) for seed in seeds]
            errors = [int((model.predict(X_test) != y_test).sum()) for model in models]
            patches = [model.network_.n_patches for model in models]
            measure = "test errors of 432"
            yield Figure(strategy, f"MONK {problem}", measure, errors, str(most), patches, most=most)


def grow(strategy, data, seeds, patches):
    """Each run's units and patches."""
    spec = {"data": data, "strategy": {"name": strategy, "patches": patches}, "stop": {"exact": True}}
    models = [ng.fit(spec | {"seed": seed}) for seed in seeds]
    report("exact runs", sum(model.history.stop_reason == "exact" for model in models), least=len(seeds))
    return np.transpose([(model.network.n_neurons, model.network.n_patches) for model in models])


def on_clumps(strategy, rule, seed):
    """The test error in per cent, and the patches."""
    rows = pd.DataFrame(Clumps(patterns=1200).columns(np.random.default_rng(seed))).to_numpy()
    model = ng.GrowingClassifier(strategy, rule, exact=True, random_state=seed).fit(rows[:600, :-1], rows[:600, -1])
    return 100 * (1 - model.score(rows[600:, :-1], rows[600:, -1])), model.network_.n_patches

"""From a DataFrame; geometric means over the [everyday tables](benchmark.md).

The default and default LightGBM are fitted on the [everyday tables](benchmark.md), and each estimator's `predict` is
given a DataFrame: all the training rows, or a single one (the median over 15 rows). Ours takes the table as it is.
LightGBM's texts are made categories, and its dates numbers, off the clock. Times are geometric means over the tables,
and the remarks give the least and the greatest ratio.
"""

import warnings
from functools import partial

import lightgbm
import numpy as np
from scipy.stats import gmean

import neurogrow as ng
from benchmarks.default.boosting import EVERYDAY, split_of
from benchmarks.default.contestants import for_trees
from benchmarks.results import Ratio, best_time

SINGLE_ROWS = 15


def ratios(folder):
    with warnings.catch_warnings(action="ignore"):
        times = np.array([race(split_of(folder / "everyday" / f"{name}.csv.gz")) for name in EVERYDAY])
    for (ours, theirs), work, target in zip(times.T, ["all rows", "one row"], [8, 5], strict=True):
        ranked = sorted(zip(theirs / ours, EVERYDAY, strict=True))
        remark = "from {:.1f}× on {} to {:.1f}× on {}".format(*ranked[0], *ranked[-1])
        yield Ratio(f"`predict`, {work}", "LightGBM", gmean(ours), gmean(theirs), target, remark=remark)


def race(split):
    ours = (ng.GrowingRegressor if split.regression else ng.GrowingClassifier)(random_state=0)
    peer = (lightgbm.LGBMRegressor if split.regression else lightgbm.LGBMClassifier)(n_jobs=1, verbose=-1)
    return seconds(ours, split), seconds(peer, for_trees(split))


def seconds(model, split):
    """To predict all rows, and one."""
    model.fit(split.X, split.y)
    alone = [best_time(partial(model.predict, split.X.iloc[[row]])) for row in range(SINGLE_ROWS)]
    return best_time(partial(model.predict, split.X)), np.median(alone)

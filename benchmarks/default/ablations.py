"""Each row switches one part off. Figures are over the whole method's, on folds of the training rows of eleven tables
and on parity. A difference under 0.02 is within the seeds' spread."""

from contextlib import ExitStack
from unittest import mock

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.default import contestants
from benchmarks.default.boosting import LOSS, NUMBERS, split_of
from benchmarks.default.contestants import Split
from benchmarks.pages import table

TABLES = {
    "everyday": ("churn", "hpc", "computers", "california"),
    "harder": ("salaries", "cardio", "cells", "meats", "energy"),
    "": ("segment", "pendigits-train"),
}
SEEDS = range(2)
RULE, PRIOR = "neurogrow_plugins.rules.evidence", "neurogrow_plugins.rules._prior"
WIDEN = "neurogrow_plugins.strategies.widen"
ABLATIONS = {
    "penalties are not learned": {f"{PRIOR}.DAMPING": 0},
    "no L1 penalty": {f"{PRIOR}.SPARSITY": 0},
    "penalties from the first update": {f"{RULE}.WARM_UP": 1e-9},
    "no pruning": {f"{RULE}.PRUNINGS": {}},
    "edges get their whole learned penalty": {f"{PRIOR}.EDGE_LENIENCY": 1},
    "dropout ignores the noise": {f"{WIDEN}._growth.DROPOUT_A_NOISE": 1e9},
    "dropout ignores the neighbours": {f"{WIDEN}._growth.NEIGHBOURS": 1},
    "no label smoothing": {f"{RULE}.SMOOTHING": 0},
    "no L-BFGS at the end": {f"{RULE}.POLISHED_ROWS": 0},
    "short tables get ten epochs only": {f"{RULE}.MIN_UPDATES": 0},
    "only the first width": {f"{WIDEN}._growth.WIDTHS": (24,)},
    "penalties do not loosen": {f"{WIDEN}._growth.LOOSENING": 1},
    "new units start half as steep": {f"{WIDEN}._growth.STEEPNESS": 1},
    "no bolder step on a plateau": {f"{WIDEN}._growth.PLATEAU": np.inf},
    "one curve or look-up a column": {f"{WIDEN}._draft.CURVES": 1, f"{WIDEN}._draft.LOOK_UPS": 1},
    "eight knots at most": {f"{WIDEN}._columns.MAX_KNOTS": 8},
}


def inner_fold(split, seed):
    held = np.random.default_rng(0).permutation(len(split.y)) % 5 == seed
    return Split(split.X[~held], split.y[~held], split.X[held], split.y[held], split.regression)


def parity():
    X = np.random.default_rng(0).permutation(1024)[:640, None] >> np.arange(10) & 1
    return Split(pd.DataFrame(X), X.sum(axis=1) % 2, None, None, regression=False)


def measure(splits, changes):
    """(tables, figures)."""
    with ExitStack() as stack:
        for constant, value in changes.items():
            stack.enter_context(mock.patch(constant, value))
        outcomes = [[contestants.widen(inner_fold(split, seed), seed) for seed in SEEDS] for split in splits]
    return np.mean(outcomes, axis=1)


def sections(folder):
    splits = {
        name: split_of(folder / suite / f"{name}.csv{'.gz' if suite else ''}")
        for suite, names in TABLES.items()
        for name in names
    } | {"parity": parity()}
    whole, rows = measure(splits.values(), {}), []
    for name, changes in ABLATIONS.items():
        print(name, flush=True)
        ratios = measure(splits.values(), changes) / whole
        worst = ratios[:, LOSS].argmax()
        means = [f"{gmean(ratios[:, field]):.2f}" for field in (LOSS, NUMBERS)]
        rows.append([name, *means, f"{list(splits)[worst]}, {ratios[worst, LOSS]:.2f}"])
    return [
        "## What each part is worth",
        __doc__,
        table(["change", "loss", "parameters", "worst table"], rows),
    ]

"""Synthetic tables on which trees should be at their best: 4,000 rows to learn and 4,000 to test."""

import numpy as np
import pandas as pd

from benchmarks.default.contestants import Split

ROWS = 8000


def sharp_thresholds(rng):
    X = pd.DataFrame(rng.uniform(size=(ROWS, 6)), columns=list("abcdef"))
    y = 2 * (X.a > 0.37) - 3 * (X.b > 0.81) + 2 * ((X.c > 0.5) & (X.d < 0.3))
    return X, y + rng.normal(0, 0.3, ROWS)


def special_days(rng):
    """Sales in the shops of a chain over three years, with a rush on three days of each year."""
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(3 * 365, size=ROWS), unit="D")
    shop = rng.integers(8, size=ROWS)
    rush = np.isin(days.strftime("%m-%d"), ["02-14", "10-31", "12-24"])
    y = 10 + shop + 2 * (days.weekday >= 5) + 2 * np.sin(days.dayofyear.to_numpy() / 58) + 10 * rush
    X = pd.DataFrame({"date": days.strftime("%Y-%m-%d"), "shop": np.array(list("ABCDEFGH"))[shop]})
    return X, y + rng.normal(0, 1, ROWS)


def many_classes(rng):
    """Thirty classes, each a cell of a grid on two of eight columns. One label in twenty is drawn at random."""
    X = pd.DataFrame(rng.uniform(size=(ROWS, 8)), columns=list("abcdefgh"))
    cell = (6 * X.a).astype(int) * 5 + (5 * X.b).astype(int)
    return X, np.where(rng.random(ROWS) < 0.05, rng.integers(30, size=ROWS), cell)


TABLES = {"sharp thresholds": sharp_thresholds, "special days": special_days, "30 classes": many_classes}


def split_of(make, seed):
    X, y = make(np.random.default_rng(seed))
    y, half = np.asarray(y), ROWS // 2
    return Split(X[:half], y[:half], X[half:], y[half:], regression=y.dtype.kind == "f")

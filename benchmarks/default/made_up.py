"""Synthetic tables on which trees should be at their best: 4,000 rows to learn and 4,000 to test."""

import numpy as np
import pandas as pd

from benchmarks.default.contestants import Split

ROWS = 8000


def sharp_thresholds(rng, rows):
    X = pd.DataFrame(rng.uniform(size=(rows, 6)), columns=list("abcdef"))
    y = 2 * (X.a > 0.37) - 3 * (X.b > 0.81) + 2 * ((X.c > 0.5) & (X.d < 0.3))
    return X, y + rng.normal(0, 0.3, rows)


def special_days(rng, rows):
    """Sales in the shops of a chain over three years, with a rush on three days of each year."""
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(3 * 365, size=rows), unit="D")
    shop = rng.integers(8, size=rows)
    rush = np.isin(days.strftime("%m-%d"), ["02-14", "10-31", "12-24"])
    y = 10 + shop + 2 * (days.weekday >= 5) + 2 * np.sin(days.dayofyear.to_numpy() / 58) + 10 * rush
    X = pd.DataFrame({"date": days.strftime("%Y-%m-%d"), "shop": np.array(list("ABCDEFGH"))[shop]})
    return X, y + rng.normal(0, 1, rows)


def many_classes(rng, rows):
    """Thirty classes, each a cell of a grid on two of eight columns. One label in twenty is drawn at random."""
    X = pd.DataFrame(rng.uniform(size=(rows, 8)), columns=list("abcdefgh"))
    cell = (6 * X.a).astype(int) * 5 + (5 * X.b).astype(int)
    return X, np.where(rng.random(rows) < 0.05, rng.integers(30, size=rows), cell)


def claims(rng, rows):
    """Motor policies. The young and the old claim more, and the young most of all in strong cars."""
    X = pd.DataFrame({"age": rng.integers(18, 85, rows), "power": rng.integers(4, 15, rows)})
    region = rng.integers(20, size=rows)
    X["region"], X["density"] = [f"R{number}" for number in region], rng.lognormal(5, 1.5, rows).round()
    X["years"] = rng.uniform(0.05, 1, rows).round(2)
    by_age = 0.9 * np.exp((18 - X.age) / 8) + 0.4 * (X.age > 72) + 0.5 * ((X.age < 26) & (X.power > 10))
    rate = np.exp(by_age + 0.04 * X.power + 0.12 * np.log1p(X.density) + rng.normal(0, 0.25, 20)[region] - 2.8)
    return X, rng.poisson(rate * X.years).astype(float)


def amounts(rng, rows):
    """What one claim costs."""
    X, _ = claims(rng, rows)
    return X, _cost_of(np.ones(rows), X, rng)


def costs(rng, rows):
    """What all of a policy's claims cost, which is mostly 0."""
    X, counts = claims(rng, rows)
    return X, _cost_of(counts, X, rng)


def _cost_of(counts, X, rng):
    return rng.gamma(1.5 * counts, 400 * np.exp(0.1 * X.power + 0.3 * (X.age < 30))).round()


INSURANCE = {"claims": claims, "amounts": amounts, "costs": costs}
TABLES = {"sharp thresholds": sharp_thresholds, "special days": special_days, "30 classes": many_classes}


def split_of(make, seed, rows=ROWS):
    X, y = make(np.random.default_rng(seed), rows)
    y, half = np.asarray(y), rows // 2
    return Split(X[:half], y[:half], X[half:], y[half:], regression=y.dtype.kind == "f")

"""How far off a row is likely to be: the mean error at like predictions, times a factor for each telling column."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.encoding.tally import Tally
from neurogrow.results.findings import SpreadFactor

MAX_BINS, ROWS_A_BIN = 10, 50
MAX_FACTORS = 5
FALSE_ALARMS = 0.01
"""The chance that a column gets a factor although the errors depend on none."""
MIN_SPREAD = 0.02
"""As a share of the mean error, so that a stretch without errors does not make the ratios endless."""
MAX_RATIO = 6.0
"""An error counts as at most this many mean ones, so that one wild row makes no factor."""


class Raw(NamedTuple):
    """A column's raw numbers. Those of categories have no order."""

    values: Array
    is_category: bool


def by_prediction(errors: Array, predicted: Array, weights: Array) -> list[list[float]]:
    """Points [prediction, mean error]."""
    least = MIN_SPREAD * np.average(errors, weights=weights) or 1.0
    bins = bins_of(predicted, weights, min(MAX_BINS, len(errors) // ROWS_A_BIN))
    return _points(predicted, bins, weights, means_in(bins, errors, weights).clip(least))


def learn_factors(ratios: Array, columns: Mapping[str, Raw], weights: Array) -> list[SpreadFactor]:
    """Forward selection: the column whose bins differ most in the errors' ratios, for as long as that is no chance."""
    from scipy.special import chdtrc

    bins, factors = {name: _bins(raw, weights) for name, raw in columns.items()}, list[SpreadFactor]()
    while bins and len(factors) < MAX_FACTORS and ratios.any():
        scaled = (ratios / np.average(ratios, weights=weights)).clip(max=MAX_RATIO)
        tests = {name: _analysis_of_variance(scaled, own, weights) for name, own in bins.items()}
        name = max(tests, key=lambda name: tests[name].excess)
        if not chdtrc(tests[name].freedom, tests[name].statistic) < FALSE_ALARMS / len(columns):
            break
        own, raw = bins.pop(name), columns[name]
        shrunk = tests[name].shrunk_means / np.average(scaled, weights=weights)
        other, *rest = shrunk.clip(MIN_SPREAD)
        known = own > 0
        points = _points(raw.values[known], own[known] - 1, weights[known], np.array(rest), exact=raw.is_category)
        factors.append(SpreadFactor(column=name, points=points, other=rounded(other)))
        ratios = ratios / factor_at(factors[-1], raw)
    return factors


def factor_at(factor: SpreadFactor, raw: Raw) -> Array:
    if not factor.points:
        return np.full(len(raw.values), factor.other)
    is_known = np.isin(raw.values, [x for x, _ in factor.points]) if raw.is_category else ~np.isnan(raw.values)
    return np.where(is_known, through(factor.points, raw.values), factor.other)


def between_categories(truth: Array, columns: Mapping[str, Raw], weights: Array) -> dict[str, float]:
    """The standard deviation of each column's categories' means, unless many of these rows have an unknown one."""
    found = {}
    for name, (values, is_category) in columns.items():
        if is_category and (known := values >= 0).sum() > max(len(values) - ROWS_A_BIN, ROWS_A_BIN):
            bins = np.unique(values[known], return_inverse=True)[1]
            found[name] = rounded(np.sqrt(_analysis_of_variance(truth[known], bins, weights[known]).between))
    return {name: deviation for name, deviation in found.items() if deviation}


class _Analysis(NamedTuple):
    statistic: float
    """Chi-squared, if the bins' true means are equal."""
    freedom: int
    between: float
    """The variance of their true means."""
    shrunk_means: Array

    @property
    def excess(self) -> float:
        """The statistic in standard deviations above what chance gives."""
        return float((self.statistic - self.freedom) / np.sqrt(2 * self.freedom or 1))


def _analysis_of_variance(values: Array, bins: Index, weights: Array) -> _Analysis:
    sizes, means = np.bincount(bins, weights), means_in(bins, values, weights)
    mean = np.average(values, weights=weights)
    freedom, explained = int(np.count_nonzero(sizes)) - 1, sizes @ np.square(means - mean)
    within = weights @ np.square(values - means[bins]) / max(len(values) - freedom - 1, 1) or 1e-300
    between = max(explained - freedom * within, 0) / weights.sum()
    trust = sizes * between / (sizes * between + within)
    return _Analysis(float(explained / within), freedom, between, mean + trust * (means - mean))


def _bins(raw: Raw, weights: Array) -> Index:
    """Bin 0 holds the missing cells, and the categories that have too few rows."""
    values, bins = raw.values, np.zeros(len(weights), np.intp)
    if raw.is_category:
        places = np.where(values >= 0, values + 1, 0).astype(np.intp)
        known = (places > 0) & (np.bincount(places)[places] >= ROWS_A_BIN // 2)
        bins[known] = 1 + np.unique(places[known], return_inverse=True)[1]
    elif (known := ~np.isnan(values)).any():
        bins[known] = 1 + bins_of(values[known], weights[known], min(MAX_BINS, known.sum() // ROWS_A_BIN))
    return bins


def _points(values: Array, bins: Index, weights: Array, heights: Array, exact: bool = False) -> list[list[float]]:
    """Each bin's mean value, with its height. Rounding hides the rows, and may tie two bins."""
    if not len(values):
        return []
    place = round if exact else Tally.of(values, weights).rounded
    points = {
        float(place(x)): rounded(y) for x, y in zip(means_in(bins, values, weights).tolist(), heights, strict=True)
    }
    return [[x, y] for x, y in sorted(points.items())]


def bins_of(values: Array, weights: Array, count: int) -> Index:
    """Each row's number among bins of about equal weight, from the lowest values up. Equal ones stay together."""
    edges = at_ranks(values, weights, weights.sum() * np.arange(1, count) / max(count, 1))
    bins = np.searchsorted(edges, values)
    return np.asarray(np.cumsum(np.bincount(bins) > 0)[bins] - 1)


def means_in(bins: Index, values: Array, weights: Array) -> Array:
    return np.asarray(np.bincount(bins, weights * values) / np.bincount(bins, weights).clip(1e-300))


def at_ranks(values: Array, weights: Array, ranks: Array) -> Array:
    order = np.argsort(values)
    places = np.searchsorted(np.cumsum(weights[order]), ranks - 1e-9)
    return np.asarray(values[order[places.clip(max=len(values) - 1)]])


def through(points: list[list[float]], at: Array | float) -> Array:
    x, y = np.array(points).T
    return np.asarray(np.interp(at, x, y))


def rounded(value: float) -> float:
    return float(f"{value:.3g}")

"""Prediction intervals: split conformal prediction on locally weighted residuals (Lei et al. 2018).

A row's spread is the mean error at like predictions, times a factor for each column that the errors depend on. A
held-out error is divided by it. An interval reaches from a low quantile of these ratios to a high one, times the spread
of its own row. Under a deviance it also holds the quantiles of that distribution, since held-out errors know nothing of
larger exposures.
"""

from collections.abc import Collection, Mapping
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from neurogrow.arrays import Array, Index, Mask
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.losses import Deviance, TargetLoss
from neurogrow.encoding.tally import Tally
from neurogrow.errors import DataError
from neurogrow.results.findings import HeldOut, Residuals, SpreadFactor
from neurogrow.tables.cells import with_gaps
from neurogrow.tables.table import Table, as_table

COVERAGES = (0.1, 0.25, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.98, 0.99, 0.995, 0.999)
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


def learn_residuals(
    predicted: Array, truth: Array, weights: Array, columns: Mapping[str, Raw], loss: TargetLoss | None
) -> Residuals | None:
    """The weights count rows. None if there are too few for any coverage."""
    points = _by_prediction(np.abs(truth - predicted), predicted, weights)
    ratios = (truth - predicted) / _through(points, predicted)
    factors = _learn_factors(np.abs(ratios), columns, weights)
    for factor in factors:
        ratios /= _factor_at(factor, columns[factor.column])

    rows, coverages = weights.sum(), np.array(COVERAGES)
    whole, one_side = (np.ceil(share * (rows + 1) - 1e-9) for share in (coverages, (1 + coverages) / 2))  # + a new row
    either_way = at_ranks(np.abs(ratios), weights, whole)  # for a coverage that has too few rows in each tail

    def reaches(signed: Array) -> list[list[float]]:
        found = np.maximum.accumulate(np.where(one_side <= rows, at_ranks(signed, weights, one_side), either_way))
        return [[c, _rounded(max(r, 0))] for c, r, n in zip(COVERAGES, found, whole, strict=True) if n <= rows]

    if whole[0] > rows:
        return None
    between = _between_categories(truth, columns, weights)
    dispersion = _rounded(loss.dispersion(predicted, truth, weights)) if isinstance(loss, Deviance) else 0.0
    return Residuals(
        dispersion=dispersion,
        spread=points,
        quantiles=reaches(ratios),
        below=reaches(-ratios),
        factors=factors,
        between=between,
    )


def raw_columns(encoding: Encoding, table: Table, names: Collection[str] | None = None) -> dict[str, Raw]:
    """The used columns, or some of them."""
    named = zip(encoding.used, encoding.used_columns(table), strict=True)
    return {c.name: Raw(c.read(table, name), c.takes_text) for c, name in named if names is None or c.name in names}


def check_coverage(encoding: Encoding, held_out: HeldOut | None, coverage: float) -> list[Residuals]:
    """Each target's residuals, if they can give intervals of this coverage."""
    if not 0 < coverage < 1:
        raise DataError(f"an interval's coverage must lie between 0 and 1, such as 0.9; got {coverage:g}")
    if encoding.task != "regression":
        raise DataError(f"intervals are for values, and this model does {encoding.task}; ask for its probabilities")
    if held_out is None or any(target.name not in held_out.residuals for target in encoding.targets):
        raise DataError(
            "this model has no intervals: they come from errors on held-out rows, and it has none saved; "
            "train it again with --criterion validation or a --validation table"
        )
    residuals = [held_out.residuals[target.name] for target in encoding.targets]
    if coverage > (most := min(own.quantiles[-1][0] for own in residuals)):
        rows = held_out.scores.rows
        raise DataError(
            f"the {rows:,} held-out rows of this model give a coverage of at most {most:g}, not {coverage:g}"
        )
    return residuals


def bounds(
    encoding: Encoding, held_out: HeldOut | None, rows: Any, predicted: Array, coverage: float
) -> tuple[Array, Array]:
    """The lower and upper ends for the predictions of these rows, all (rows, targets)."""
    residuals, table = check_coverage(encoding, held_out, coverage), with_gaps(as_table(rows), encoding.missing)
    reach = _reach(residuals, encoding, table, predicted, coverage)
    for second in held_out.second if held_out else ():
        if len(second.residuals) == len(encoding.targets):
            further = _reach(list(second.residuals.values()), encoding, table, predicted, coverage).clip(min=reach)
            reach = np.where(_is_later(encoding, table, second.column)[:, None], further, reach)
    return np.maximum(predicted - reach[0], encoding.floors), predicted + reach[1]


def _reach(residuals: list[Residuals], encoding: Encoding, table: Table, predicted: Array, coverage: float) -> Array:
    """Downwards and upwards, (2, rows, targets)."""
    reach = np.empty((2, *predicted.shape))
    needed = {name for own in residuals for name in (*own.between, *(factor.column for factor in own.factors))}
    columns = raw_columns(encoding, table, needed)
    unseen = _unseen(encoding, columns)
    for n, own in enumerate(residuals):
        widths = _through(own.spread, predicted[:, n])
        for factor in own.factors:
            widths *= _factor_at(factor, columns[factor.column])
        quantiles = [[_through(points, coverage)] for points in (own.below or own.quantiles, own.quantiles)]
        unknown = np.sqrt(sum(unseen[name] * deviation**2 for name, deviation in own.between.items()))
        reach[..., n] = np.hypot(widths * quantiles, unknown * NormalDist().inv_cdf((1 + coverage) / 2))
        if own.dispersion and isinstance(loss := encoding.loss, Deviance):
            mean = predicted[:, n]
            low, high = (loss.quantile_at((1 + side * coverage) / 2, mean, own.dispersion) for side in (-1, 1))
            reach[..., n] = np.maximum(reach[..., n], [mean - low, high - mean])
    return reach


def _unseen(encoding: Encoding, columns: Mapping[str, Raw]) -> dict[str, Mask]:
    """For the category columns among these, the rows for which the network has learned nothing."""
    learned_gaps = {column.name for column in encoding.used if column.flags_gaps}
    return {name: raw.values < 0 if name in learned_gaps else ~(raw.values >= 0) for name, raw in columns.items()}


def _is_later(encoding: Encoding, table: Table, dates: str) -> Mask:
    for column, name in zip(encoding.used, encoding.used_columns(table), strict=True):
        if column.name == dates and not column.takes_text and column.range:
            return np.asarray(column.read(table, name) > column.range[1])
    return np.zeros(len(table), dtype=bool)


def _by_prediction(errors: Array, predicted: Array, weights: Array) -> list[list[float]]:
    """Points [prediction, mean error]."""
    least = MIN_SPREAD * np.average(errors, weights=weights) or 1.0
    bins = bins_of(predicted, weights, min(MAX_BINS, len(errors) // ROWS_A_BIN))
    return _points(predicted, bins, weights, means_in(bins, errors, weights).clip(least))


def _learn_factors(ratios: Array, columns: Mapping[str, Raw], weights: Array) -> list[SpreadFactor]:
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
        factors.append(SpreadFactor(column=name, points=points, other=_rounded(other)))
        ratios = ratios / _factor_at(factors[-1], raw)
    return factors


def _factor_at(factor: SpreadFactor, raw: Raw) -> Array:
    if not factor.points:
        return np.full(len(raw.values), factor.other)
    is_known = np.isin(raw.values, [x for x, _ in factor.points]) if raw.is_category else ~np.isnan(raw.values)
    return np.where(is_known, _through(factor.points, raw.values), factor.other)


def _between_categories(truth: Array, columns: Mapping[str, Raw], weights: Array) -> dict[str, float]:
    """The standard deviation of each column's categories' means, unless many of these rows have an unknown one."""
    found = {}
    for name, (values, is_category) in columns.items():
        if is_category and (known := values >= 0).sum() > max(len(values) - ROWS_A_BIN, ROWS_A_BIN):
            bins = np.unique(values[known], return_inverse=True)[1]
            found[name] = _rounded(np.sqrt(_analysis_of_variance(truth[known], bins, weights[known]).between))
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
        float(place(x)): _rounded(y) for x, y in zip(means_in(bins, values, weights).tolist(), heights, strict=True)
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


def _through(points: list[list[float]], at: Array | float) -> Array:
    x, y = np.array(points).T
    return np.asarray(np.interp(at, x, y))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")

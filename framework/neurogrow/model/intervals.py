"""Prediction intervals: split conformal prediction on locally weighted residuals (Lei et al. 2018).

A held-out error is divided by the spread of the errors at like predictions. An interval reaches a quantile of
these ratios, times the spread at its own prediction, to either side.
"""

from typing import Any

import numpy as np

from neurogrow.arrays import Array, Index, Mask
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.tally import Tally
from neurogrow.errors import DataError
from neurogrow.results.findings import Bin, HeldOut, Residuals
from neurogrow.tables.table import Table, as_table

COVERAGES = (0.1, 0.25, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.98, 0.99, 0.995, 0.999)
MAX_SPREADS, ROWS_A_SPREAD = 10, 50
MIN_SPREAD = 0.02
"""As a share of the mean error, so that a stretch without errors does not make the ratios endless."""
MAX_BINS, ROWS_A_BIN = 20, 10


def learn_residuals(predicted: Array, truth: Array, weights: Array) -> Residuals | None:
    """The weights count rows. None if there are too few for any coverage."""
    errors, rows = np.abs(truth - predicted), weights.sum()
    least = MIN_SPREAD * np.average(errors, weights=weights) or 1.0
    tally = Tally.of(predicted, weights)
    spread = [
        [tally.rounded(_mean(predicted, weights, part)), _rounded(max(_mean(errors, weights, part), least))]
        for part in _like_predictions(predicted, weights, min(MAX_SPREADS, len(errors) // ROWS_A_SPREAD))
    ]
    spread = list({prediction: [prediction, error] for prediction, error in spread}.values())  # rounding may tie two
    ratios = errors / _through(spread, predicted)
    ranks = np.ceil(np.array(COVERAGES) * (rows + 1) - 1e-9)  # the + 1 stands for the new row
    found = zip(COVERAGES, _at_ranks(ratios, weights, ranks), ranks, strict=True)
    quantiles = [[coverage, _rounded(ratio)] for coverage, ratio, rank in found if rank <= rows]
    return Residuals(spread=spread, quantiles=quantiles) if quantiles else None


def bin_predictions(predicted: Array, truth: Array, weights: Array) -> list[Bin]:
    """True against predicted values, for a plot. Too few rows give none."""
    if len(truth) < ROWS_A_BIN:
        return []
    bins, rounded = [], Tally.of(truth, weights).rounded
    for part in _like_predictions(predicted, weights, min(MAX_BINS, len(truth) // ROWS_A_BIN)):
        rows = weights[part].sum()
        low, high = map(rounded, _at_ranks(truth[part], weights[part], rows * np.array([0.1, 0.9])).tolist())
        means = {"predicted": rounded(_mean(predicted, weights, part)), "true": rounded(_mean(truth, weights, part))}
        bins.append(Bin(rows=round(rows), low=low, high=high, **means))
    return bins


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
    reach = _reach(check_coverage(encoding, held_out, coverage), predicted, coverage)
    for second in held_out.second if held_out else ():
        if len(second.residuals) == len(encoding.targets):
            later = _is_later(encoding, as_table(rows), second.column)
            reach[later] = _reach(list(second.residuals.values()), predicted[later], coverage).clip(min=reach[later])
    return np.maximum(predicted - reach, encoding.floors), predicted + reach


def _reach(residuals: list[Residuals], predicted: Array, coverage: float) -> Array:
    return np.column_stack(
        [
            _through(own.spread, values) * _through(own.quantiles, np.array(coverage))
            for own, values in zip(residuals, predicted.T, strict=True)
        ]
    )


def _is_later(encoding: Encoding, table: Table, dates: str) -> Mask:
    for column, name in zip(encoding.used, encoding.used_columns(table), strict=True):
        if column.name == dates and not column.takes_text and column.range:
            return np.asarray(column.read(table, name) > column.range[1])
    return np.zeros(len(table), dtype=bool)


def _like_predictions(predicted: Array, weights: Array, parts: int) -> list[Index]:
    """The rows in parts of about equal weight, from the lowest predictions up. Equal ones stay together."""
    edges = np.unique(_at_ranks(predicted, weights, weights.sum() * np.arange(1, parts) / max(parts, 1)))
    part = np.searchsorted(edges, predicted)
    return [np.flatnonzero(part == number) for number in np.unique(part)]


def _at_ranks(values: Array, weights: Array, ranks: Array) -> Array:
    order = np.argsort(values)
    places = np.searchsorted(np.cumsum(weights[order]), ranks - 1e-9)
    return np.asarray(values[order[places.clip(max=len(values) - 1)]])


def _through(points: list[list[float]], at: Array) -> Array:
    x, y = np.array(points).T
    return np.asarray(np.interp(at, x, y))


def _mean(values: Array, weights: Array, part: Index) -> float:
    return float(values[part] @ weights[part] / weights[part].sum())


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")

"""Prediction intervals: split conformal prediction on locally weighted residuals (Lei et al. 2018).

A held-out error is divided by its row's spread. An interval reaches from a low quantile of these ratios to a high one,
times the spread of its own row. Under a deviance it also holds the quantiles of that distribution, since held-out
errors know nothing of larger exposures.
"""

from collections.abc import Collection, Mapping
from statistics import NormalDist
from typing import Any

import numpy as np

from neurogrow.arrays import Array, Mask
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.losses import Deviance, TargetLoss
from neurogrow.errors import DataError
from neurogrow.model import spread
from neurogrow.model.spread import Raw, at_ranks, through
from neurogrow.results.findings import HeldOut, Residuals
from neurogrow.tables.cells import with_gaps
from neurogrow.tables.table import Table, as_table

COVERAGES = (0.1, 0.25, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.98, 0.99, 0.995, 0.999)


def learn_residuals(
    predicted: Array, truth: Array, weights: Array, columns: Mapping[str, Raw], loss: TargetLoss | None
) -> Residuals | None:
    """The weights count rows. None if there are too few for any coverage."""
    points = spread.by_prediction(np.abs(truth - predicted), predicted, weights)
    ratios = (truth - predicted) / through(points, predicted)
    factors = spread.learn_factors(np.abs(ratios), columns, weights)
    for factor in factors:
        ratios /= spread.factor_at(factor, columns[factor.column])

    rows, coverages = weights.sum(), np.array(COVERAGES)
    whole, one_side = (np.ceil(share * (rows + 1) - 1e-9) for share in (coverages, (1 + coverages) / 2))  # + a new row
    either_way = at_ranks(np.abs(ratios), weights, whole)  # for a coverage that has too few rows in each tail

    def reaches(signed: Array) -> list[list[float]]:
        found = np.maximum.accumulate(np.where(one_side <= rows, at_ranks(signed, weights, one_side), either_way))
        return [[c, spread.rounded(max(r, 0))] for c, r, n in zip(COVERAGES, found, whole, strict=True) if n <= rows]

    if whole[0] > rows:
        return None
    between = spread.between_categories(truth, columns, weights)
    dispersion = spread.rounded(loss.dispersion(predicted, truth, weights)) if isinstance(loss, Deviance) else 0.0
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
        widths = through(own.spread, predicted[:, n])
        for factor in own.factors:
            widths *= spread.factor_at(factor, columns[factor.column])
        quantiles = [[through(points, coverage)] for points in (own.below or own.quantiles, own.quantiles)]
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
